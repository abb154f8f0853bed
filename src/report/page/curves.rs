//! A small chart for each setting, of the share of the failures that it had found by each time.
//!
//! One chart with a line for each setting could not be read beyond a handful of them. The small
//! charts share their axes, and each shows one line in grey for comparison.

use itertools::Itertools;

use super::axis::{Axis, Coordinates};
use super::table::{Badge, Row, Table};
use crate::report::text::percent;

/// The most ticks that a small chart has room to label.
const MAX_LABELLED_TICKS: usize = 4;

/// The small charts, ready for `templates/curves.html`.
pub struct Curves {
    pub(super) x: Axis,
    pub(super) curves: Vec<Curve>,
    /// The `points` of the line that every chart shows for comparison.
    pub(super) reference: String,
    /// The share that each setting had found at each tick.
    pub(super) figures: Table,
}

/// When one setting found each of the failures that it found.
pub struct FindTimes {
    pub name: String,
    pub badge: Badge,
    /// The seconds until each find, sorted.
    pub seconds: Vec<f64>,
    /// How many failures there were to find.
    pub total: usize,
}

pub(super) struct Curve {
    pub name: String,
    pub badge: Badge,
    /// The `points` of an SVG polyline.
    pub points: String,
}

impl Curves {
    /// Draws each setting against `reference`. Returns `None` if none of them found anything.
    pub fn new(settings: &[FindTimes], reference: &FindTimes) -> Option<Self> {
        if settings.iter().all(|setting| setting.seconds.is_empty()) {
            return None;
        }
        let all_seconds = settings.iter().flat_map(|setting| &setting.seconds);
        let x = Axis::seconds("", all_seconds.copied());
        let mut curves = Vec::new();
        let mut rows = Vec::new();
        for setting in settings {
            curves.push(Curve {
                name: setting.name.clone(),
                badge: setting.badge,
                points: setting.staircase(&x),
            });
            let mut cells = vec![setting.name.clone()];
            for tick in &x.ticks {
                let found = setting.seconds.partition_point(|time| *time <= tick.value);
                cells.push(percent(setting.share(found)));
            }
            rows.push(Row::new(cells).badge(setting.badge));
        }
        let mut titles = vec!["Setting".to_owned()];
        titles.extend(x.ticks.iter().map(|tick| format!(">Within {}", tick.text)));
        Some(Self {
            reference: reference.staircase(&x),
            figures: Table::new(&titles, rows),
            x,
            curves,
        })
    }

    /// Returns how the label of a tick is anchored, or `None` if there is no room for it. The
    /// template passes the index by reference.
    pub(super) fn label_anchor(&self, index: &usize) -> Option<&'static str> {
        let count = self.x.ticks.len();
        if *index == 0 {
            Some("start")
        } else if *index == count - 1 {
            Some("end")
        } else if count < MAX_LABELLED_TICKS || *index == (count - 1) / 2 {
            Some("middle")
        } else {
            None
        }
    }
}

impl FindTimes {
    fn share(&self, found: usize) -> f64 {
        found as f64 / self.total.max(1) as f64
    }

    /// Returns the `points` of a line that rises by one step at each find.
    fn staircase(&self, x: &Axis) -> String {
        let y = Axis::shares("", [1.0]);
        let corner =
            |seconds: f64, found: usize| Coordinates::of(x, seconds, &y, self.share(found));
        let mut corners = vec![corner(0.0, 0)];
        for (index, &seconds) in self.seconds.iter().enumerate() {
            corners.push(corner(seconds, index));
            corners.push(corner(seconds, index + 1));
        }
        corners.push(corner(f64::MAX, self.seconds.len()));

        // Corners within half a percent look the same, and would only make the page larger.
        let round = |offset: f64| (offset * 2.0).round() / 2.0;
        let corners = corners.iter();
        corners
            .map(|corner| format!("{},{}", round(corner.x), round(corner.y)))
            .dedup()
            .join(" ")
    }
}
