//! The axis of a chart, which has round ticks and maps values to offsets.
//!
//! An offset is a percentage of the axis's length, so that a chart fits any width while its text
//! keeps its size.

use crate::report::text::round_percent;

/// The most steps into which the values on a linear axis are divided.
const MAX_STEPS: f64 = 5.0;
/// The ticks of an axis of time: each one's seconds, and its text.
const TIME_TICKS: [(f64, &str); 8] = [
    (0.1, "0.1 s"),
    (1.0, "1 s"),
    (10.0, "10 s"),
    (120.0, "2 min"),
    (3600.0, "1 h"),
    (86_400.0, "1 day"),
    (2_592_000.0, "30 days"),
    (94_608_000.0, "3 years"),
];

/// A titled range of values, with its ticks.
pub struct Axis {
    pub(super) title: &'static str,
    min: f64,
    max: f64,
    scale: Scale,
    pub(super) ticks: Vec<Tick>,
}

/// How values are spread along an axis.
#[derive(Clone, Copy)]
enum Scale {
    Linear,
    Logarithmic,
}

/// A labelled mark on an axis.
pub(super) struct Tick {
    pub value: f64,
    pub offset: f64,
    pub text: String,
}

/// A location in a plot, in percent from the top left.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Coordinates {
    pub x: f64,
    pub y: f64,
}

impl Coordinates {
    /// Finds where two values lie on their axes. In SVG, y grows downwards.
    pub fn of(x_axis: &Axis, x: f64, y_axis: &Axis, y: f64) -> Self {
        Self {
            x: x_axis.offset(x),
            y: (10_000.0 - 100.0 * y_axis.offset(y)).round() / 100.0,
        }
    }
}

impl Axis {
    /// Makes an axis between round numbers that holds zero and all the values.
    pub fn linear(
        title: &'static str,
        values: impl IntoIterator<Item = f64>,
        format: fn(f64) -> String,
    ) -> Self {
        let mut min = 0.0;
        let mut max = 0.0;
        for value in values {
            min = value.min(min);
            max = value.max(max);
        }
        if max <= min {
            max = 1.0;
        }
        Self::with_round_ticks(title, min, max, format)
    }

    /// Makes a linear axis for shares, which it shows as percentages.
    pub fn shares(title: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::linear(title, values, round_percent)
    }

    /// Makes an axis for shares near 100%. It goes down to 90%, or as far as the values need.
    pub fn high_shares(title: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let min = values.into_iter().fold(0.9, f64::min);
        Self::with_round_ticks(title, min, 1.0, round_percent)
    }

    /// Makes an axis for the whole numbers from 1 to `max`, with room for a column at each.
    pub fn integers(title: &'static str, max: u32) -> Self {
        // Twice as many ticks fit if their numbers are short.
        let steps = if max < 100 {
            2.0 * MAX_STEPS
        } else {
            MAX_STEPS
        };
        let step = round_up(f64::from(max) / steps).max(1.0) as usize;
        let mut axis = Self::new(title, 0.5, f64::from(max.max(1)) + 0.5, Scale::Linear);
        for number in (step..=max as usize).step_by(step) {
            axis.add_tick(number as f64, number.to_string());
        }
        axis
    }

    /// Makes a logarithmic axis of time, between the two [`TIME_TICKS`] that hold the values.
    pub fn seconds(title: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let max = values.iter().copied().fold(0.0, f64::max);
        let min = values.iter().copied().fold(max, f64::min);
        // The clamping leaves at least two ticks, even for values beyond either end of the table.
        let ticks_up_to_min = TIME_TICKS.partition_point(|(seconds, _)| *seconds <= min);
        let first = ticks_up_to_min.saturating_sub(1).min(TIME_TICKS.len() - 2);
        let ticks_below_max = TIME_TICKS.partition_point(|(seconds, _)| *seconds < max);
        let last = ticks_below_max.clamp(first + 1, TIME_TICKS.len() - 1);

        let mut axis = Self::new(
            title,
            TIME_TICKS[first].0,
            TIME_TICKS[last].0,
            Scale::Logarithmic,
        );
        for &(seconds, text) in &TIME_TICKS[first..=last] {
            axis.add_tick(seconds, text.to_owned());
        }
        axis
    }

    /// Makes a linear axis with a tick at each multiple of a round step, and its ends on ticks.
    fn with_round_ticks(
        title: &'static str,
        min: f64,
        max: f64,
        format: fn(f64) -> String,
    ) -> Self {
        let step = round_up((max - min) / MAX_STEPS);
        // The tolerance keeps floating-point error from adding a step at either end.
        let first = (min / step + 1e-9).floor() as i64;
        let last = (max / step - 1e-9).ceil() as i64;
        let mut axis = Self::new(
            title,
            first as f64 * step,
            last as f64 * step,
            Scale::Linear,
        );
        for multiple in first..=last {
            let value = multiple as f64 * step;
            axis.add_tick(value, format(value));
        }
        axis
    }

    /// Makes an axis with no ticks.
    fn new(title: &'static str, min: f64, max: f64, scale: Scale) -> Self {
        Self {
            title,
            min,
            max,
            scale,
            ticks: Vec::new(),
        }
    }

    /// Adds a tick at a value.
    fn add_tick(&mut self, value: f64, text: String) {
        let offset = self.offset(value);
        self.ticks.push(Tick {
            value,
            offset,
            text,
        });
    }

    /// Returns where a value lies, from 0 to 100 with two decimals. One outside lies at the end.
    pub(super) fn offset(&self, value: f64) -> f64 {
        let value = value.clamp(self.min, self.max);
        let share = match self.scale {
            Scale::Linear => (value - self.min) / (self.max - self.min),
            Scale::Logarithmic => (value.ln() - self.min.ln()) / (self.max.ln() - self.min.ln()),
        };
        (share * 10_000.0).round() / 100.0
    }
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    for digit in [1.0, 2.0, 5.0] {
        // A value that is round but for floating-point error stays as it is.
        if digit * power >= value * 0.999 {
            return digit * power;
        }
    }
    10.0 * power
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn ticks(axis: Axis) -> String {
        axis.ticks
            .iter()
            .map(|tick| format!("{}@{}", tick.text, tick.offset))
            .join(", ")
    }

    #[test]
    fn ticks_are_round_and_hold_the_values() {
        assert_eq!(
            ticks(Axis::shares("", [0.27])),
            "0%@0, 10%@33.33, 20%@66.67, 30%@100"
        );
        assert_eq!(
            ticks(Axis::shares("", [-0.3, 1.0])),
            "-50%@0, 0%@33.33, 50%@66.67, 100%@100"
        );
        assert_eq!(
            ticks(Axis::shares("", [0.003])),
            "0%@0, 0.1%@33.33, 0.2%@66.67, 0.3%@100"
        );
        assert_eq!(
            ticks(Axis::high_shares("", [0.72])),
            "70%@0, 80%@33.33, 90%@66.67, 100%@100"
        );
        assert_eq!(ticks(Axis::integers("", 2)), "1@25, 2@75");
        assert_eq!(ticks(Axis::seconds("", [2.0, 9.0])), "1 s@0, 10 s@100");
    }

    #[test]
    fn no_values_and_extreme_ones_still_have_offsets() {
        for values in [vec![], vec![0.0], vec![1e12], vec![0.0, 1e-9]] {
            for axis in [
                Axis::shares("", values.clone()),
                Axis::seconds("", values),
                Axis::integers("", 0),
            ] {
                for value in [0.0, 1.0, 1e13] {
                    assert!((0.0..=100.0).contains(&axis.offset(value)));
                }
            }
        }
    }
}
