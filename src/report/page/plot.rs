//! Lines, dots and columns on two axes.

use itertools::Itertools;

use super::Axis;

/// Of the room that a number has on its axis.
const COLUMN_WIDTH: f64 = 0.8;
/// Labels that are nearer than this to each other, across and up, would overlap.
const LABEL_ROOM: (f64, f64) = (9.0, 6.0);

pub struct Plot {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
    /// A level to reach.
    pub(super) goal: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Shown beside it if there is room, and under the pointer.
    pub label: String,
    pub tip: String,
}

/// One series. Its places count from the top left.
#[derive(Default)]
pub struct Layer {
    pub name: String,
    pub line: String,
    pub dots: Vec<Point>,
    /// Each with its width and its height.
    pub columns: Vec<(Point, f64, f64)>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            layers: Vec::new(),
            goal: None,
        }
    }

    pub fn goal(self, level: f64) -> Self {
        Self {
            goal: Some(self.place(0.0, level).1),
            ..self
        }
    }

    pub fn dots(&mut self, name: &str, points: Vec<Point>, are_joined: bool) {
        let mut dots: Vec<Point> = Vec::new();
        for point in points {
            let (x, y) = self.place(point.x, point.y);
            let mut labelled = self
                .layers
                .iter()
                .flat_map(|it| &it.dots)
                .chain(&dots)
                .filter(|it| !it.label.is_empty());
            let has_room = !labelled
                .any(|it| (it.x - x).abs() < LABEL_ROOM.0 && (it.y - y).abs() < LABEL_ROOM.1);
            dots.push(Point {
                x,
                y,
                label: if has_room { point.label } else { String::new() },
                tip: point.tip,
            });
        }
        let line = line(dots.iter().filter(|_| are_joined).map(|dot| (dot.x, dot.y)));
        self.layers.push(Layer {
            name: name.into(),
            line,
            dots,
            ..Layer::default()
        });
    }

    /// The share of `total` that the sorted values have reached.
    pub fn steps(&mut self, name: &str, values: &[f64], total: usize) {
        let level = |count: usize| count as f64 / total as f64;
        let rises = values
            .iter()
            .enumerate()
            .flat_map(|(before, it)| [(*it, level(before)), (*it, level(before + 1))]);
        let corners = [(0.0, 0.0)]
            .into_iter()
            .chain(rises)
            .chain([(f64::MAX, level(values.len()))]);
        // Corners that no eye can tell apart would only make the page larger.
        let places = corners
            .map(|(x, y)| self.place(x, y))
            .map(|(x, y)| ((x * 4.0).round() / 4.0, (y * 4.0).round() / 4.0));
        let line = line(places.dedup());
        self.layers.push(Layer {
            name: name.into(),
            line,
            ..Layer::default()
        });
    }

    /// Side by side, within `room` around each `x`.
    pub fn columns(&mut self, series: Vec<(&str, Vec<Point>)>, room: f64) {
        let width = room * COLUMN_WIDTH / series.len() as f64;
        for (index, (name, points)) in series.into_iter().enumerate() {
            let left = index as f64 * width - room * COLUMN_WIDTH / 2.0;
            let columns = points.into_iter().map(|it| {
                self.column(
                    Point {
                        x: it.x + left,
                        ..it
                    },
                    width,
                    0.0,
                )
            });
            self.layers.push(Layer {
                name: name.into(),
                columns: columns.collect(),
                ..Layer::default()
            });
        }
    }

    /// On top of each other. All series have the same `x` values.
    pub fn stack(&mut self, series: Vec<(&str, Vec<Point>)>, width: f64) {
        let mut floors = vec![0.0; series.first().map_or(0, |(_, points)| points.len())];
        for (name, points) in series {
            let columns = points
                .into_iter()
                .zip(&mut floors)
                .filter(|(it, _)| it.y > 0.0)
                .map(|(it, floor)| {
                    let top = Point {
                        x: it.x - width * COLUMN_WIDTH / 2.0,
                        y: *floor + it.y,
                        ..it
                    };
                    let floor = std::mem::replace(floor, top.y);
                    self.column(top, width * COLUMN_WIDTH, floor)
                });
            self.layers.push(Layer {
                name: name.into(),
                columns: columns.collect(),
                ..Layer::default()
            });
        }
    }

    fn column(&self, corner: Point, width: f64, floor: f64) -> (Point, f64, f64) {
        let ((x, y), (right, bottom)) = (
            self.place(corner.x, corner.y),
            self.place(corner.x + width, floor),
        );
        (Point { x, y, ..corner }, right - x, bottom - y)
    }

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        (self.x.place(x), 100.0 - self.y.place(y))
    }
}

fn line(places: impl Iterator<Item = (f64, f64)>) -> String {
    places.map(|(x, y)| format!("{x:.2},{y:.2}")).join(" ")
}
