//! Named rows on one axis: bars with intervals, and box plots.

use itertools::Itertools;

use super::Axis;

pub struct Bars {
    pub(super) axis: Axis,
    pub(super) rows: Vec<Row>,
}

/// A stretch is its start and its length.
pub struct Row {
    pub name: String,
    pub value: String,
    pub bar: (f64, f64),
    pub whisker: Option<(f64, f64)>,
    pub median: Option<f64>,
}

impl Bars {
    pub fn new(axis: Axis) -> Self {
        Self {
            axis,
            rows: Vec::new(),
        }
    }

    pub fn bar(&mut self, name: &str, size: f64, interval: Option<[f64; 2]>, value: String) {
        let whisker = interval.map(|interval| self.stretch(interval));
        self.rows.push(Row {
            name: name.into(),
            value,
            bar: self.stretch([0.0, size]),
            whisker,
            median: None,
        });
    }

    /// The box holds the middle half, and the whiskers reach the ends. With no values there is no row.
    pub fn boxed(&mut self, name: &str, values: impl Iterator<Item = f64>) {
        let values = values.sorted_by(f64::total_cmp).collect_vec();
        let Some(last) = values.len().checked_sub(1) else {
            return;
        };
        let [least, low, median, high, most] = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share: f64| {
            let rank = share * last as f64;
            values[rank.floor() as usize] * (1.0 - rank.fract())
                + values[rank.ceil() as usize] * rank.fract()
        });
        self.rows.push(Row {
            name: name.into(),
            value: format!("{median:.2}"),
            bar: self.stretch([low, high]),
            whisker: Some(self.stretch([least, most])),
            median: Some(self.axis.place(median)),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn stretch(&self, ends: [f64; 2]) -> (f64, f64) {
        let [start, end] = ends.map(|end| self.axis.place(end));
        (start, end - start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_holds_the_middle_half() {
        let mut bars = Bars::new(Axis::shares("", [1.0].into_iter()));
        bars.boxed("none", [].into_iter());
        bars.boxed("some", [0.9, 0.1, 0.5, 0.3].into_iter());
        let [row] = &bars.rows[..] else {
            panic!("one row has values")
        };
        assert_eq!(
            (row.whisker, row.bar, row.median),
            (Some((10.0, 80.0)), (25.0, 35.0), Some(40.0))
        );
    }
}
