//! The charts of a simulation. Each function returns `None` if there is nothing to draw.

use indexmap::IndexMap;

use crate::replay::metrics::DistanceHistogram;
use crate::replay::simulation::{Cadence, Findings, SettingKind, SettingScore};
use crate::report::charts::{self, DetectionTimes, MAX_SERIES};
use crate::report::estimates::percent;
use crate::report::page::{Axis, Plot, Point, Section, Series};

/// The kinds of setting in the plot of recall against savings, with their names in its legend.
const LEGEND: [(SettingKind, &str); 6] = [
    (SettingKind::Distance, "distance cutoffs"),
    (SettingKind::Budget, "budgets"),
    (SettingKind::Recall, "recall targets"),
    (SettingKind::Policy, "policies"),
    (SettingKind::Affected, "all that is affected"),
    (SettingKind::Mixed, "combinations"),
];
/// A smaller share saved than this is only floating-point error.
const MIN_SAVING: f64 = 1e-9;

/// Plots what each distance cutoff saves, with a line for each cadence.
pub fn cutoff_section(scores: &[SettingScore]) -> Option<Section> {
    let mut points_by_cut: IndexMap<&str, Vec<Point>> = IndexMap::new();
    let mut max_cutoff = 0;
    for score in scores {
        if score.kind == SettingKind::Distance
            && let Some(cutoff) = score.max_distance
            && let Some(saved) = score.saved_against_affected
        {
            let tooltip = format!("{}: {} saved", title(score), percent(saved));
            let point = Point::new(f64::from(cutoff), saved, tooltip);
            points_by_cut.entry(&score.cut).or_default().push(point);
            max_cutoff = max_cutoff.max(cutoff);
        }
    }
    if points_by_cut.is_empty() {
        return None;
    }

    let has_durations = scores[0].test_seconds.is_some();
    let y_title = if has_durations {
        "Test time saved"
    } else {
        "Test runs saved"
    };
    let mut plot = Plot::new(
        Axis::integers("Cutoff (--max-distance)", max_cutoff),
        Axis::shares(
            y_title,
            points_by_cut.values().flatten().map(|point| point.y),
        ),
    );
    for (cut, mut points) in points_by_cut {
        points.sort_by(|left, right| left.x.total_cmp(&right.x));
        plot.add_joined_dots(Series::new(format!("cut {cut}"), points));
    }
    let note = "What leaving out the tests beyond each distance saves, against running all that is \
                affected.";
    Some(Section::new("Savings against cutoff", note).plot(plot))
}

/// Plots each setting's recall against what it saves, with a colour for each kind of setting.
pub fn tradeoff_section(scores: &[SettingScore], recall_target: f64) -> Option<Section> {
    let mut all_series = Vec::new();
    for (kind, name) in LEGEND {
        let of_kind = scores.iter().filter(|score| score.kind == kind);
        let points: Vec<Point> = of_kind.filter_map(tradeoff_point).collect();
        if !points.is_empty() {
            all_series.push(Series::new(name, points));
        }
    }
    if all_series.is_empty() {
        return None;
    }

    let savings = Series::all_points(&all_series).map(|point| point.x);
    let recalls = Series::all_points(&all_series).map(|point| point.y);
    let mut plot = Plot::new(
        Axis::shares("Saved, against all that is affected", savings),
        Axis::high_shares("Breakages caught", recalls.chain([recall_target])),
    );
    plot.set_goal(recall_target);
    for series in all_series {
        plot.add_dots(series);
    }
    let note = format!(
        "Each dot is a setting, and the best are at the top right. The dashed line is the target \
         of {}.",
        percent(recall_target)
    );
    Some(Section::new("Recall against time saved", note).plot(plot))
}

/// Makes a setting's dot for [`tradeoff_section`]. A setting with one limit is labelled with it.
fn tradeoff_point(score: &SettingScore) -> Option<Point> {
    let saved = score.saved_against_affected?;
    let recall = score.findings.as_ref()?.recall?;
    // A policy that only orders tests would hide behind the dot of all that is affected.
    if score.kind == SettingKind::Policy && saved < MIN_SAVING {
        return None;
    }
    let mut point = charts::tradeoff_point(&title(score), saved, recall.value);
    if matches!(
        score.kind,
        SettingKind::Distance | SettingKind::Budget | SettingKind::Recall
    ) && let Some((_flag, limit)) = score.name.split_once('=')
    {
        point.label = limit.to_owned();
    }
    Some(point)
}

/// Plots how soon breakages were found.
///
/// A line for every setting would be too many, so the middle one stands for each kind and cadence.
pub fn detection_section(scores: &[SettingScore]) -> Option<Section> {
    let mut groups: IndexMap<_, Vec<(&SettingScore, &Findings)>> = IndexMap::new();
    for score in scores {
        if let Some(findings) = &score.findings {
            groups
                .entry((score.kind, &score.cut))
                .or_default()
                .push((score, findings));
        }
    }
    let mut lines = Vec::new();
    for group in groups.values().take(MAX_SERIES) {
        let (score, findings) = group[group.len() / 2];
        lines.push(DetectionTimes {
            name: title(score),
            seconds: findings.delays.clone(),
            total: findings.breakages.total(),
        });
    }
    let plot = charts::detection_plot("Time since the commit", "Breakages found", &lines)?;
    let note = "The share of the breakages that a setting had found, by the time since the commit \
                that caused each. Waiting for a worker or for a milestone counts.";
    Some(Section::new("Faults found against time", note).plot(plot))
}

/// Draws a box plot of each setting's APFD.
pub fn apfd_section(scores: &[SettingScore]) -> Option<Section> {
    charts::apfd_section(scores.iter().filter_map(|score| {
        let findings = score.findings.as_ref()?;
        Some((title(score), findings.round_metrics.as_slice()))
    }))
}

/// Plots the distances of the affected tests.
pub fn distance_section(distances: &DistanceHistogram) -> Option<Section> {
    let plot = charts::distance_plot(&[("pairs", distances)])?;
    let note = "Each changelist with each test that it affects, by the fewest edges from a changed \
                file to the test.";
    Some(Section::new("How far the affected tests are", note).plot(plot))
}

/// Returns a setting's name in a chart, which includes its cadence if it has milestones.
fn title(score: &SettingScore) -> String {
    match score.setting.cadence {
        Cadence::Commit => score.name.clone(),
        cadence => format!("{}, cut {cadence}", score.name),
    }
}
