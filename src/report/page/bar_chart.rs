//! A chart of named horizontal rows on one axis. A row is a bar with an interval, or a box plot.

use super::axis::Axis;

/// The rows of a chart, ready for `templates/bars.html`.
pub struct BarChart {
    pub(super) axis: Axis,
    pub(super) rows: Vec<BarRow>,
}

/// One row of a [`BarChart`].
pub(super) struct BarRow {
    pub name: String,
    /// The text at the right end of the row.
    pub value: String,
    /// The bar, or the box of a box plot.
    pub bar: Segment,
    /// The thin line that shows an interval, or the full range in a box plot.
    pub whisker: Option<Segment>,
    /// The offset of the median's mark in a box plot.
    pub median: Option<f64>,
}

/// A part of an axis, in percent of its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Segment {
    pub start: f64,
    pub length: f64,
}

impl BarChart {
    /// Makes a chart with no rows.
    pub fn new(axis: Axis) -> Self {
        Self {
            axis,
            rows: Vec::new(),
        }
    }

    /// Adds a bar from zero to `value`, with a whisker over `interval` and `text` beside it.
    pub fn add_bar(&mut self, name: &str, value: f64, interval: Option<[f64; 2]>, text: String) {
        self.rows.push(BarRow {
            name: name.into(),
            value: text,
            bar: self.segment(0.0, value),
            whisker: interval.map(|[low, high]| self.segment(low, high)),
            median: None,
        });
    }

    /// Adds a box over the middle half of the values, with whiskers to both extremes.
    ///
    /// With no values it adds nothing.
    pub fn add_box_plot(&mut self, name: &str, mut values: Vec<f64>) {
        if values.is_empty() {
            return;
        }
        values.sort_by(f64::total_cmp);
        let median = quantile(&values, 0.5);
        self.rows.push(BarRow {
            name: name.into(),
            value: format!("{median:.2}"),
            bar: self.segment(quantile(&values, 0.25), quantile(&values, 0.75)),
            whisker: Some(self.segment(values[0], values[values.len() - 1])),
            median: Some(self.axis.offset(median)),
        });
    }

    /// Whether the chart has no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Returns the part of the axis between two values.
    fn segment(&self, low: f64, high: f64) -> Segment {
        let start = self.axis.offset(low);
        Segment {
            start,
            length: self.axis.offset(high) - start,
        }
    }
}

/// Returns a quantile of some sorted values, interpolating between the two nearest.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let below = sorted[rank.floor() as usize];
    let above = sorted[rank.ceil() as usize];
    below * (1.0 - rank.fract()) + above * rank.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_holds_the_middle_half() {
        let mut chart = BarChart::new(Axis::shares("", [1.0]));
        chart.add_box_plot("none", Vec::new());
        chart.add_box_plot("some", vec![0.9, 0.1, 0.5, 0.3]);
        let [row] = &chart.rows[..] else {
            panic!("one row has values")
        };
        assert_eq!(
            row.whisker,
            Some(Segment {
                start: 10.0,
                length: 80.0
            })
        );
        assert_eq!(
            row.bar,
            Segment {
                start: 25.0,
                length: 35.0
            }
        );
        assert_eq!(row.median, Some(40.0));
    }
}
