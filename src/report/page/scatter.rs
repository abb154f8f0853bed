//! A chart with a dot for each setting, and beside it the setting's badge.
//!
//! Dots and badges are placed in percent of the plot, with room for the smallest plot that the style
//! sheet allows. A larger plot only moves them further apart, so badges never collide.

use std::ops::RangeInclusive;

use itertools::{Itertools, iproduct};

use super::axis::{Axis, Coordinates};
use super::table::Badge;

/// The size of the smallest plot, in pixels.
const MIN_WIDTH: f64 = 240.0;
const MIN_HEIGHT: f64 = 320.0;
/// Half the room that a dot, a badge for one setting and a badge for several take, in pixels.
const DOT_RADIUS: f64 = 5.0;
const BADGE_RADIUS: f64 = 11.0;
const GROUP_RADIUS: f64 = 22.0;
/// The places that are tried for a badge, in percent. They stay clear of the axes' own labels.
const BADGE_COLUMNS: RangeInclusive<i32> = 7..=97;
const BADGE_ROWS: RangeInclusive<i32> = -5..=96;

/// A scatter plot, ready for `templates/scatter.html`. Its axes have the titles of two columns.
pub struct Scatter {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) dots: Vec<Dot>,
    pub(super) labels: Vec<DotLabel>,
    /// The y coordinate of a dashed line that marks a level to reach.
    pub(super) goal: f64,
}

/// A setting to plot, in the units of the axes.
pub struct Point {
    pub name: String,
    pub badge: Badge,
    pub x: f64,
    pub y: f64,
}

pub(super) struct Dot {
    pub name: String,
    pub badge: Badge,
    pub centre: Coordinates,
}

/// The badge of a dot, or of several dots in one place, with a line that leads there.
pub(super) struct DotLabel {
    pub text: String,
    /// The setting's hue. Several settings have none.
    pub hue: Option<u32>,
    pub centre: Coordinates,
    pub dot: Coordinates,
}

/// The rectangle that a dot or a badge takes in the smallest plot.
struct Footprint {
    centre: Coordinates,
    half_width: f64,
    half_height: f64,
}

impl Scatter {
    /// Plots points that come in the order of their badges' numbers.
    pub fn new(x: Axis, y: Axis, points: Vec<Point>, goal: f64) -> Self {
        let mut dots = Vec::new();
        for point in points {
            dots.push(Dot {
                centre: Coordinates::of(&x, point.x, &y, point.y),
                name: point.name,
                badge: point.badge,
            });
        }
        Self {
            goal: Coordinates::of(&x, 0.0, &y, goal).y,
            labels: place_labels(&dots),
            x,
            y,
            dots,
        }
    }
}

/// Gives each dot a badge in the nearest free place. If the plot is full, the last get none.
fn place_labels(dots: &[Dot]) -> Vec<DotLabel> {
    let mut taken = Vec::new();
    for dot in dots {
        taken.push(Footprint {
            centre: dot.centre,
            half_width: DOT_RADIUS,
            half_height: DOT_RADIUS,
        });
    }
    let mut labels = Vec::new();
    for group in dots.chunk_by(|left, right| left.centre == right.centre) {
        let dot = group[0].centre;
        let ends = [&group[0], &group[group.len() - 1]].map(|dot| dot.badge.number);
        let is_single = group.len() == 1;
        let places = iproduct!(BADGE_ROWS, BADGE_COLUMNS).map(|(y, x)| Footprint {
            centre: Coordinates {
                x: x.into(),
                y: y.into(),
            },
            half_width: if is_single {
                BADGE_RADIUS
            } else {
                GROUP_RADIUS
            },
            half_height: BADGE_RADIUS,
        });
        let nearest = places
            .filter(|place| !taken.iter().any(|other| place.overlaps(other)))
            .min_by(|left, right| left.distance_to(dot).total_cmp(&right.distance_to(dot)));
        if let Some(place) = nearest {
            labels.push(DotLabel {
                text: ends.iter().dedup().join("–"),
                hue: is_single.then_some(group[0].badge.hue),
                centre: place.centre,
                dot,
            });
            taken.push(place);
        }
    }
    labels
}

impl Footprint {
    fn overlaps(&self, other: &Footprint) -> bool {
        let across = (self.centre.x - other.centre.x).abs() * MIN_WIDTH / 100.0;
        let down = (self.centre.y - other.centre.y).abs() * MIN_HEIGHT / 100.0;
        across < self.half_width + other.half_width && down < self.half_height + other.half_height
    }

    /// Returns how far away a point is, in a plot that is square.
    fn distance_to(&self, point: Coordinates) -> f64 {
        (self.centre.x - point.x).hypot(self.centre.y - point.y)
    }
}
