//! A chart of dots, lines and columns on two axes.
//!
//! Callers give [`Point`]s in the units of the axes. The plot keeps only shapes, whose coordinates
//! are percentages of its size from the top left corner, as SVG has them.

use itertools::Itertools;

use super::axis::Axis;

/// The share of its slot on the x axis that a column, or a group of them, fills.
const COLUMN_FILL: f64 = 0.8;
/// Two labels would overlap if they were nearer than both of these, in percent of the plot.
const LABEL_WIDTH: f64 = 9.0;
const LABEL_HEIGHT: f64 = 6.0;

/// A chart on two axes, ready for `templates/plot.html`.
pub struct Plot {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
    /// The y coordinate of a dashed line that marks a level to reach.
    pub(super) goal: Option<f64>,
}

/// A value to plot, in the units of the axes.
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The text beside a dot, which is shown only if there is room.
    pub label: String,
    /// The text that is shown under the pointer.
    pub tooltip: String,
}

/// Points that share a colour and a name in the legend.
pub struct Series {
    pub name: String,
    pub points: Vec<Point>,
}

/// The shapes of one series.
#[derive(Default)]
pub(super) struct Layer {
    pub name: String,
    /// The `points` of an SVG polyline. It is empty if there is no line.
    pub line: String,
    pub dots: Vec<Dot>,
    pub columns: Vec<Column>,
}

/// A location in a plot, in percent from the top left.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Coordinates {
    pub x: f64,
    pub y: f64,
}

/// A circle that marks a point.
pub(super) struct Dot {
    pub centre: Coordinates,
    pub label: String,
    pub tooltip: String,
}

/// A rectangle whose height shows a value.
pub(super) struct Column {
    pub top_left: Coordinates,
    pub width: f64,
    pub height: f64,
    pub tooltip: String,
}

impl Point {
    /// Makes a point with no label.
    pub fn new(x: f64, y: f64, tooltip: String) -> Self {
        Self {
            x,
            y,
            label: String::new(),
            tooltip,
        }
    }
}

impl Series {
    /// Gives some points a name.
    pub fn new(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self {
            name: name.into(),
            points,
        }
    }

    /// Lists the points of all of these series, to size an axis by.
    pub fn all_points(series: &[Series]) -> impl Iterator<Item = &Point> {
        series.iter().flat_map(|series| &series.points)
    }
}

impl Plot {
    /// Makes an empty plot.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            layers: Vec::new(),
            goal: None,
        }
    }

    /// Draws a dashed line across the plot at this y value.
    pub fn set_goal(&mut self, level: f64) {
        self.goal = Some(self.coordinates(0.0, level).y);
    }

    /// Adds a dot for each point. A label that would overlap an earlier one is dropped.
    pub fn add_dots(&mut self, series: Series) {
        let layer = self.dot_layer(series);
        self.layers.push(layer);
    }

    /// Adds a dot for each point, and a line through them in order.
    pub fn add_joined_dots(&mut self, series: Series) {
        let mut layer = self.dot_layer(series);
        layer.line = polyline(layer.dots.iter().map(|dot| dot.centre));
        self.layers.push(layer);
    }

    /// Adds a staircase that rises by one `total`th at each of the sorted x values.
    pub fn add_cumulative_line(&mut self, name: &str, values: &[f64], total: usize) {
        let level = |count: usize| count as f64 / total as f64;
        let mut corners = vec![self.coordinates(0.0, 0.0)];
        for (index, &value) in values.iter().enumerate() {
            corners.push(self.coordinates(value, level(index)));
            corners.push(self.coordinates(value, level(index + 1)));
        }
        corners.push(self.coordinates(f64::MAX, level(values.len())));

        // Corners within a quarter of a percent look the same, and would only make the page larger.
        for corner in &mut corners {
            corner.x = (corner.x * 4.0).round() / 4.0;
            corner.y = (corner.y * 4.0).round() / 4.0;
        }
        corners.dedup();
        self.layers.push(Layer {
            name: name.into(),
            line: polyline(corners),
            ..Layer::default()
        });
    }

    /// Adds the series as columns side by side, in a slot of `slot_width` around each x value.
    pub fn add_grouped_columns(&mut self, all_series: Vec<Series>, slot_width: f64) {
        let group_width = slot_width * COLUMN_FILL;
        let width = group_width / all_series.len() as f64;
        for (index, series) in all_series.into_iter().enumerate() {
            let shift = index as f64 * width - group_width / 2.0;
            let mut columns = Vec::new();
            for point in series.points {
                columns.push(self.column(point.x + shift, width, 0.0, point));
            }
            self.layers.push(Layer {
                name: series.name,
                columns,
                ..Layer::default()
            });
        }
    }

    /// Adds the series as columns on top of each other. They must all have the same x values.
    pub fn add_stacked_columns(&mut self, all_series: Vec<Series>, slot_width: f64) {
        let width = slot_width * COLUMN_FILL;
        let stack_count = all_series.first().map_or(0, |series| series.points.len());
        let mut stack_heights = vec![0.0; stack_count];
        for series in all_series {
            let mut columns = Vec::new();
            for (point, stack_height) in series.points.into_iter().zip(&mut stack_heights) {
                if point.y > 0.0 {
                    let bottom = *stack_height;
                    *stack_height += point.y;
                    columns.push(self.column(point.x - width / 2.0, width, bottom, point));
                }
            }
            self.layers.push(Layer {
                name: series.name,
                columns,
                ..Layer::default()
            });
        }
    }

    /// Makes the dots of a series, and keeps the labels that there is room for.
    fn dot_layer(&self, series: Series) -> Layer {
        let mut dots: Vec<Dot> = Vec::new();
        for point in series.points {
            let centre = self.coordinates(point.x, point.y);
            let mut earlier_dots = self
                .layers
                .iter()
                .flat_map(|layer| &layer.dots)
                .chain(&dots);
            let is_crowded = earlier_dots.any(|dot| dot.has_label_near(centre));
            let label = if is_crowded {
                String::new()
            } else {
                point.label
            };
            dots.push(Dot {
                centre,
                label,
                tooltip: point.tooltip,
            });
        }
        Layer {
            name: series.name,
            dots,
            ..Layer::default()
        }
    }

    /// Makes a column that rises from `bottom` by the point's y value. All are in the axes' units.
    fn column(&self, left: f64, width: f64, bottom: f64, point: Point) -> Column {
        let top_left = self.coordinates(left, bottom + point.y);
        let bottom_right = self.coordinates(left + width, bottom);
        Column {
            top_left,
            width: bottom_right.x - top_left.x,
            height: bottom_right.y - top_left.y,
            tooltip: point.tooltip,
        }
    }

    /// Converts values to coordinates. In SVG, y grows downwards.
    fn coordinates(&self, x: f64, y: f64) -> Coordinates {
        Coordinates {
            x: self.x.offset(x),
            y: 100.0 - self.y.offset(y),
        }
    }
}

impl Dot {
    /// Whether this dot has a label that one at `other` would overlap.
    fn has_label_near(&self, other: Coordinates) -> bool {
        !self.label.is_empty()
            && (self.centre.x - other.x).abs() < LABEL_WIDTH
            && (self.centre.y - other.y).abs() < LABEL_HEIGHT
    }
}

/// Writes corners as the `points` attribute of an SVG polyline.
fn polyline(corners: impl IntoIterator<Item = Coordinates>) -> String {
    corners
        .into_iter()
        .map(|corner| format!("{:.2},{:.2}", corner.x, corner.y))
        .join(" ")
}
