//! A chart of columns over the whole numbers from 1, such as distances or changelists.

use super::axis::{Axis, Coordinates};
use super::table::{Row, Table};
use crate::report::text::{decimal, number, percent};

/// The share of its slot on the x axis that a group of columns fills.
const SLOT_FILL: f64 = 0.8;
/// The least height of an axis of counts, at which its ticks are still whole numbers.
const MIN_COUNT_AXIS: f64 = 5.0;

/// A column chart, ready for `templates/columns.html`.
pub struct ColumnChart {
    pub(super) x: Axis,
    pub(super) y: Axis,
    /// The names in the legend. The style sheet gives each name its colour.
    pub(super) series: Vec<&'static str>,
    pub(super) columns: Vec<Column>,
    /// The numbers that are drawn, with a row for each group and a column for each series.
    pub(super) figures: Table,
}

/// The values that are drawn at one place on the x axis.
pub struct ColumnGroup {
    /// The first and the last of the whole numbers that it stands for.
    pub first: u32,
    pub last: u32,
    /// A value for each series.
    pub values: Vec<f64>,
}

/// How the columns of a group are arranged.
#[derive(Clone, Copy, PartialEq)]
pub enum Stacking {
    /// Shares, side by side.
    SharesBeside,
    /// Counts, on top of each other.
    CountsOnTop,
}

/// A rectangle whose height shows a value.
pub(super) struct Column {
    pub group: String,
    pub series: &'static str,
    pub value: String,
    pub top_left: Coordinates,
    pub width: f64,
    pub height: f64,
}

impl ColumnChart {
    /// Draws groups that follow each other from 1. `titles` are those of the x and the y axis.
    pub fn new(
        titles: [&'static str; 2],
        series: Vec<&'static str>,
        groups: &[ColumnGroup],
        stacking: Stacking,
    ) -> Self {
        let [x_title, y_title] = titles;
        let x = Axis::integers(x_title, groups.last().map_or(1, |group| group.last));
        let y = stacking.axis(y_title, groups);
        let mut columns = Vec::new();
        let mut rows = Vec::new();
        for group in groups {
            let slot = f64::from(group.last - group.first + 1);
            let mut width = slot * SLOT_FILL;
            let mut left = f64::from(group.first + group.last) / 2.0 - width / 2.0;
            let mut bottom = 0.0;
            if stacking == Stacking::SharesBeside {
                width /= series.len() as f64;
            }
            let mut cells = vec![group.name()];
            for (name, &value) in series.iter().zip(&group.values) {
                cells.push(stacking.format(value));
                let top_left = Coordinates::of(&x, left, &y, bottom + value);
                let bottom_right = Coordinates::of(&x, left + width, &y, bottom);
                if value > 0.0 {
                    columns.push(Column {
                        group: group.name(),
                        series: name,
                        value: stacking.format(value),
                        top_left,
                        width: bottom_right.x - top_left.x,
                        height: bottom_right.y - top_left.y,
                    });
                }
                match stacking {
                    Stacking::SharesBeside => left += width,
                    Stacking::CountsOnTop => bottom += value,
                }
            }
            rows.push(Row::new(cells));
        }

        let mut column_titles = vec![x_title.to_owned()];
        column_titles.extend(series.iter().map(|name| format!(">{name}")));
        Self {
            figures: Table::new(&column_titles, rows),
            x,
            y,
            series,
            columns,
        }
    }
}

impl ColumnGroup {
    fn name(&self) -> String {
        if self.first == self.last {
            self.first.to_string()
        } else {
            format!("{} to {}", self.first, self.last)
        }
    }
}

impl Stacking {
    /// Makes a y axis that holds the tallest column or stack.
    fn axis(self, title: &'static str, groups: &[ColumnGroup]) -> Axis {
        match self {
            Self::SharesBeside => {
                Axis::shares(title, groups.iter().flat_map(|group| group.values.clone()))
            }
            Self::CountsOnTop => {
                let heights = groups.iter().map(|group| group.values.iter().sum());
                Axis::linear(title, heights.chain([MIN_COUNT_AXIS]), |height| {
                    number(height as usize)
                })
            }
        }
    }

    fn format(self, value: f64) -> String {
        match self {
            Self::SharesBeside => percent(value),
            Self::CountsOnTop => decimal(value, 1),
        }
    }
}
