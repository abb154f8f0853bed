//! Charts that several reports have.

use itertools::Itertools;

use super::estimates::percent;
use super::number;
use super::page::{Axis, Bars, Plot, Point, Section};
use crate::replay::{Distances, Measures};

/// There are no more colours.
pub const MAX_LINES: usize = 8;
pub const MAX_COLUMNS: u32 = 80;

/// Each series as shares of its own total. Nothing if all are empty.
pub fn histogram(series: &[(&str, &Distances)]) -> Option<Plot> {
    let farthest = series
        .iter()
        .map(|(_, distances)| distances.farthest())
        .max()
        .filter(|most| *most > 0)?;
    // Where columns would be too thin to see, each holds several distances.
    let size = (farthest * series.len() as u32).div_ceil(MAX_COLUMNS);
    let columns = series
        .iter()
        .filter(|(_, distances)| distances.total() > 0)
        .map(|(name, distances)| {
            let point = |first: u32| {
                let (last, sum) = (
                    first + size - 1,
                    (first..first + size)
                        .map(|it| distances.at(it))
                        .sum::<u64>(),
                );
                let (y, place) = (
                    sum as f64 / distances.total() as f64,
                    [first, last].iter().dedup().join(" to "),
                );
                let tip = format!(
                    "{name} at {place}: {} ({})",
                    number(sum as usize),
                    percent(y)
                );
                Point {
                    x: f64::from(first + last) / 2.0,
                    y,
                    label: String::new(),
                    tip,
                }
            };
            (
                *name,
                (1..=distances.farthest())
                    .step_by(size as usize)
                    .map(point)
                    .collect(),
            )
        });
    let columns: Vec<(&str, Vec<Point>)> = columns.collect();
    let shares = Axis::shares(
        "Share",
        columns
            .iter()
            .flat_map(|(_, points)| points)
            .map(|point| point.y),
    );
    let mut plot = Plot::new(
        Axis::numbers("Distance", farthest.next_multiple_of(size)),
        shares,
    );
    plot.columns(columns, size.into());
    Some(plot)
}

/// Each series has a name, the sorted seconds at which it found something, and how much there was to find.
pub fn found(
    time: &'static str,
    share: &'static str,
    series: Vec<(String, Vec<f64>, usize)>,
) -> Option<Plot> {
    let seconds = series.iter().flat_map(|(_, seconds, _)| seconds).copied();
    seconds.clone().next()?;
    let mut plot = Plot::new(
        Axis::seconds(time, seconds),
        Axis::shares(share, [1.0].into_iter()),
    );
    series
        .iter()
        .filter(|(.., total)| *total > 0)
        .for_each(|(name, seconds, total)| plot.steps(name, seconds, *total));
    Some(plot)
}

/// What a setting saved, and what it caught.
pub fn bargain(name: &str, x: f64, y: f64) -> Point {
    Point {
        x,
        y,
        label: String::new(),
        tip: format!("{name}: {} saved, {} caught", percent(x), percent(y)),
    }
}

pub fn apfd<'m>(series: impl Iterator<Item = (String, &'m [Measures])>) -> Option<Section> {
    let mut bars = Bars::new(Axis::linear("APFD", [1.0].into_iter(), |area| {
        format!("{area:.1}")
    }));
    for (name, runs) in series {
        bars.boxed(
            &name,
            runs.iter()
                .filter(|run| run.all.failures > 0)
                .map(|run| run.all.apfd),
        );
    }
    let note = "APFD of each run with a failure: near 1 if the failures come first, and 0.5 by chance. A box holds the \
                middle half, and its mark is the median.";
    (!bars.is_empty()).then(|| Section::new("How early failures come", note).bars(bars))
}
