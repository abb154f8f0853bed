//! The section on how far tests are from a change, which `replay` and `insights` both have.

use super::page::{Chart, ColumnChart, ColumnGroup, Section, Stacking};
use super::text::number;
use crate::replay::metrics::DistanceHistogram;

/// The most columns in one chart. More would be too thin to see.
pub const MAX_COLUMNS: u32 = 80;
/// The name of the histogram of each changelist with each test that it affects.
pub const AFFECTED_TESTS: &str = "affected tests";

/// Sums up named histograms and plots them side by side. Returns `None` if they are all empty.
pub fn distance_section(
    note: &str,
    histograms: &[(&'static str, &DistanceHistogram)],
) -> Option<Section> {
    let mut histograms = histograms.to_vec();
    histograms.retain(|(_, histogram)| histogram.total() > 0);
    let mut rows = Vec::new();
    for (name, histogram) in &histograms {
        let quantile = |share: f64| histogram.quantile(share).unwrap_or(0).to_string();
        rows.push([
            name.to_string(),
            quantile(0.5),
            quantile(0.9),
            quantile(1.0),
            number(histogram.total() as usize),
        ]);
    }
    let note = format!(
        "A test's distance is the fewest dependency edges from a changed file to it. {note}"
    );
    let titles = [
        "Of",
        ">Median",
        ">Nine in ten within",
        ">Farthest",
        ">Count",
    ];
    let caption = "The share of each row's count that lies at each distance.";
    let section = Section::new("How far tests are from the change", note).table(titles, rows);
    Some(section.chart(Some(chart(&histograms)?), caption))
}

fn chart(histograms: &[(&'static str, &DistanceHistogram)]) -> Option<Chart> {
    let distances = histograms.iter().map(|(_, counts)| counts.max_distance());
    let max_distance = distances.max()?;
    let bin_width = (max_distance * histograms.len() as u32).div_ceil(MAX_COLUMNS);
    let mut groups = Vec::new();
    for first in (1..=max_distance).step_by(bin_width as usize) {
        let last = first + bin_width - 1;
        let mut values = Vec::new();
        for (_, histogram) in histograms {
            let count: u64 = (first..=last).map(|at| histogram.count_at(at)).sum();
            values.push(count as f64 / histogram.total() as f64);
        }
        groups.push(ColumnGroup {
            first,
            last,
            values,
        });
    }
    let series = histograms.iter().map(|(name, _)| *name).collect();
    let chart = ColumnChart::new(
        ["Distance", "Share"],
        series,
        &groups,
        Stacking::SharesBeside,
    );
    Some(Chart::Columns(chart))
}
