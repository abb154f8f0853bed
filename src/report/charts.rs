//! Builds the charts that more than one of the reports of `replay` and `insights` has.

use super::estimates::percent;
use super::page::{Axis, BarChart, Plot, Point, Section, Series};
use super::text::number;
use crate::replay::metrics::{BuildMetrics, DistanceHistogram};

/// The most series in one plot, which is the number of colours in the style sheet.
pub const MAX_SERIES: usize = 8;
/// The most columns in one plot. More would be too thin to see.
pub const MAX_COLUMNS: u32 = 80;

/// When one setting or policy found each of the faults that it found.
pub struct DetectionTimes {
    pub name: String,
    /// The seconds until each find, sorted.
    pub seconds: Vec<f64>,
    /// How many faults there were to find.
    pub total: usize,
}

/// Plots named histograms side by side, each as shares of its own total.
///
/// Returns `None` if they are all empty.
pub fn distance_plot(histograms: &[(&str, &DistanceHistogram)]) -> Option<Plot> {
    let max_distance = histograms
        .iter()
        .map(|(_, histogram)| histogram.max_distance())
        .max()?;
    if max_distance == 0 {
        return None;
    }
    let bin_width = (max_distance * histograms.len() as u32).div_ceil(MAX_COLUMNS);
    let mut series = Vec::new();
    for &(name, histogram) in histograms {
        if histogram.total() > 0 {
            series.push(binned_series(name, histogram, bin_width));
        }
    }
    let mut plot = Plot::new(
        Axis::integers("Distance", max_distance.next_multiple_of(bin_width)),
        Axis::shares("Share", Series::all_points(&series).map(|point| point.y)),
    );
    plot.add_grouped_columns(series, bin_width.into());
    Some(plot)
}

/// Makes a point for each `bin_width` distances, with their share of the histogram's total.
fn binned_series(name: &str, histogram: &DistanceHistogram, bin_width: u32) -> Series {
    let mut points = Vec::new();
    for first in (1..=histogram.max_distance()).step_by(bin_width as usize) {
        let last = first + bin_width - 1;
        let count: u64 = (first..=last)
            .map(|distance| histogram.count_at(distance))
            .sum();
        let share = count as f64 / histogram.total() as f64;
        let bin = if first == last {
            first.to_string()
        } else {
            format!("{first} to {last}")
        };
        let tooltip = format!(
            "{name} at {bin}: {} ({})",
            number(count as usize),
            percent(share)
        );
        points.push(Point::new(f64::from(first + last) / 2.0, share, tooltip));
    }
    Series::new(name, points)
}

/// Plots the share of the faults that each line had found, against time.
///
/// Returns `None` if none of them found anything.
pub fn detection_plot(
    x_title: &'static str,
    y_title: &'static str,
    lines: &[DetectionTimes],
) -> Option<Plot> {
    if lines.iter().all(|line| line.seconds.is_empty()) {
        return None;
    }
    let all_seconds = lines.iter().flat_map(|line| &line.seconds).copied();
    let mut plot = Plot::new(
        Axis::seconds(x_title, all_seconds),
        Axis::shares(y_title, [1.0]),
    );
    for line in lines {
        if line.total > 0 {
            plot.add_cumulative_line(&line.name, &line.seconds, line.total);
        }
    }
    Some(plot)
}

/// Makes the point of one setting in a plot of recall against the share saved.
pub fn tradeoff_point(name: &str, saved: f64, recall: f64) -> Point {
    let tooltip = format!(
        "{name}: {} saved, {} caught",
        percent(saved),
        percent(recall)
    );
    Point::new(saved, recall, tooltip)
}

/// Makes a section with a box plot of APFD for each named list of builds.
///
/// Returns `None` if no build had a failure.
pub fn apfd_section<'a>(
    named_builds: impl Iterator<Item = (String, &'a [BuildMetrics])>,
) -> Option<Section> {
    let mut chart = BarChart::new(Axis::linear("APFD", [1.0], |apfd| format!("{apfd:.1}")));
    for (name, builds) in named_builds {
        let failed = builds
            .iter()
            .filter(|build| build.all_failures.failures > 0);
        chart.add_box_plot(&name, failed.map(|build| build.all_failures.apfd).collect());
    }
    if chart.is_empty() {
        return None;
    }
    let note = "APFD of each run with a failure: near 1 if the failures come first, and 0.5 by \
                chance. A box holds the middle half, and its mark is the median.";
    Some(Section::new("How early failures come", note).bars(chart))
}
