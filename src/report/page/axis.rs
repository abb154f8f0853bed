//! From values to places, which are percentages so that a chart fits any width and its text keeps its size.

const MAX_TICKS: f64 = 5.0;
/// Round times, in seconds.
const TIMES: [(f64, &str); 8] = [
    (0.1, "0.1 s"),
    (1.0, "1 s"),
    (10.0, "10 s"),
    (120.0, "2 min"),
    (3600.0, "1 h"),
    (86_400.0, "1 day"),
    (2_592_000.0, "30 days"),
    (94_608_000.0, "3 years"),
];

pub struct Axis {
    pub(super) title: &'static str,
    low: f64,
    high: f64,
    is_logarithmic: bool,
    /// Each with its place.
    pub(super) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From zero or below, to the round number that holds all the values.
    pub fn linear(
        title: &'static str,
        values: impl Iterator<Item = f64>,
        show: fn(f64) -> String,
    ) -> Self {
        let (least, most) = values.fold((0.0, 0.0), |(least, most), it| {
            (it.min(least), it.max(most))
        });
        Self::between(title, least, if most > least { most } else { 1.0 }, show)
    }

    fn between(title: &'static str, least: f64, most: f64, show: fn(f64) -> String) -> Self {
        let step = round_up((most - least) / MAX_TICKS);
        let (first, last) = (
            (least / step + 1e-9).floor() as i64,
            (most / step - 1e-9).ceil() as i64,
        );
        let ticks = (first..=last).map(|number| number as f64 * step);
        Self::new(title, [first as f64 * step, last as f64 * step], false).with(ticks, show)
    }

    pub fn shares(title: &'static str, values: impl Iterator<Item = f64>) -> Self {
        Self::linear(title, values, percentage)
    }

    /// Up to the whole, and only as far down as it takes.
    pub fn high_shares(title: &'static str, values: impl Iterator<Item = f64>) -> Self {
        Self::between(title, values.fold(0.9, f64::min), 1.0, percentage)
    }

    /// From 1, with room for a column at each number.
    pub fn numbers(title: &'static str, most: u32) -> Self {
        let step = round_up(
            f64::from(most)
                / if most < 100 {
                    2.0 * MAX_TICKS
                } else {
                    MAX_TICKS
                },
        )
        .max(1.0) as usize;
        let ticks = (step..=most as usize)
            .step_by(step)
            .map(|number| number as f64);
        Self::new(title, [0.5, f64::from(most.max(1)) + 0.5], false)
            .with(ticks, |number| format!("{number}"))
    }

    pub fn seconds(title: &'static str, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (least, most) = (
            values.clone().fold(f64::MAX, f64::min),
            values.fold(0.0, f64::max),
        );
        let first = TIMES
            .iter()
            .rposition(|(time, _)| *time <= least.min(most))
            .unwrap_or(0)
            .min(TIMES.len() - 2);
        let last = TIMES
            .partition_point(|(time, _)| *time < most)
            .clamp(first + 1, TIMES.len() - 1);
        let axis = Self::new(title, [TIMES[first].0, TIMES[last].0], true);
        Self {
            ticks: TIMES[first..=last]
                .iter()
                .map(|(time, name)| (axis.place(*time), name.to_string()))
                .collect(),
            ..axis
        }
    }

    fn new(title: &'static str, [low, high]: [f64; 2], is_logarithmic: bool) -> Self {
        Self {
            title,
            low,
            high,
            is_logarithmic,
            ticks: Vec::new(),
        }
    }

    fn with(self, ticks: impl Iterator<Item = f64>, show: fn(f64) -> String) -> Self {
        Self {
            ticks: ticks
                .map(|value| (self.place(value), show(value)))
                .collect(),
            ..self
        }
    }

    /// From 0 to 100, to two decimals.
    pub(super) fn place(&self, value: f64) -> f64 {
        let scale = |value: f64| {
            if self.is_logarithmic {
                value.ln()
            } else {
                value
            }
        };
        let share = (scale(value.clamp(self.low, self.high)) - scale(self.low))
            / (scale(self.high) - scale(self.low));
        (share * 10_000.0).round() / 100.0
    }
}

fn percentage(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|round| *round >= value * 0.999)
        .unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis) -> String {
        axis.ticks
            .iter()
            .map(|(place, text)| format!("{text}@{place}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn ticks_are_round_and_hold_the_values() {
        assert_eq!(
            ticks(Axis::shares("", [0.27].into_iter())),
            "0%@0, 10%@33.33, 20%@66.67, 30%@100"
        );
        assert_eq!(
            ticks(Axis::shares("", [-0.3, 1.0].into_iter())),
            "-50%@0, 0%@33.33, 50%@66.67, 100%@100"
        );
        assert_eq!(
            ticks(Axis::shares("", [0.003].into_iter())),
            "0%@0, 0.1%@33.33, 0.2%@66.67, 0.3%@100"
        );
        assert_eq!(
            ticks(Axis::high_shares("", [0.72].into_iter())),
            "70%@0, 80%@33.33, 90%@66.67, 100%@100"
        );
        assert_eq!(ticks(Axis::numbers("", 2)), "1@25, 2@75");
        assert_eq!(
            ticks(Axis::seconds("", [2.0, 9.0].into_iter())),
            "1 s@0, 10 s@100"
        );
    }

    #[test]
    fn no_values_and_extreme_ones_still_have_places() {
        for values in [&[][..], &[0.0], &[1e12], &[0.0, 1e-9]] {
            let values = values.iter().copied();
            for axis in [
                Axis::shares("", values.clone()),
                Axis::seconds("", values),
                Axis::numbers("", 0),
            ] {
                assert!(
                    [0.0, 1.0, 1e13]
                        .iter()
                        .all(|value| (0.0..=100.0).contains(&axis.place(*value)))
                );
            }
        }
    }
}
