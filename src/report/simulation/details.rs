//! The details of a simulation: what each setting cost, what it found, and how soon.

use super::ranked::{RankedSetting, with_findings};
use crate::replay::metrics::Estimate;
use crate::replay::simulation::{Findings, SettingKind};
use crate::report::comparison::{self, Order};
use crate::report::estimates::{TimeColumn, fraction, interval, optional};
use crate::report::page::{Chart, Curves, FindTimes, Section};
use crate::report::text::{decimal, number, percent};

/// Makes the table of what each setting ran.
pub fn cost_section(settings: &[RankedSetting]) -> Section {
    let times = TimeColumn::new(settings.iter().map(|setting| setting.score.test_seconds));
    let mut rows = Vec::new();
    for setting in settings {
        let score = setting.score;
        let row = setting.row([
            times.cell(score.test_seconds),
            number(score.test_runs),
            number(score.rounds),
        ]);
        rows.push(row.bar(score.test_seconds.or(Some(score.test_runs as f64)), None));
    }
    Section::new("What each setting costs", "With no cache.")
        .table(["Setting", ">Test time", ">Test runs", ">Rounds"], rows)
        .explain(
            "Test time",
            "The durations of its runs, added up. Building is not counted.",
        )
        .explain(
            "Rounds",
            "The commits or milestones at which it ran a test.",
        )
}

/// Makes the table of the breakages and fixes that each setting found, if there were any.
pub fn breakages_section(settings: &[RankedSetting]) -> Option<Section> {
    let mut rows = Vec::new();
    for (setting, findings) in with_findings(settings) {
        let breakages = &findings.breakages;
        if breakages.total() + findings.fixes.total() == 0 {
            return None;
        }
        let row = setting.row([
            fraction(breakages.caught, breakages.total()),
            interval(findings.recall, percent),
            number(breakages.late),
            number(breakages.missed),
            number(breakages.unknown),
            fraction(findings.fixes.caught, findings.fixes.total()),
        ]);
        let recall = findings.recall;
        rows.push(row.bar(recall.map(|it| it.value), recall.and_then(|it| it.interval)));
    }
    let titles = [
        "Setting",
        ">Caught",
        ">True rate",
        ">Late",
        ">Missed",
        ">Unknown",
        ">Fixes seen",
    ];
    let section = Section::new("What became of the breakages", "")
        .table(titles, rows)
        .explain(
            "Caught",
            "Seen at the changelist that broke the test, or at its milestone.",
        )
        .explain(
            "True rate",
            "The 95% confidence interval of the share caught.",
        )
        .explain("Late", "Seen only afterwards.")
        .explain(
            "Missed",
            "Never seen, before the test was fixed or the history ended.",
        )
        .explain(
            "Unknown",
            "Not known to be caught, but the test ran on inputs that have no result.",
        )
        .explain(
            "Fixes seen",
            "The tests that turned back to passing, and were seen to at once.",
        );
    Some(section)
}

/// Makes the table and the charts of how soon breakages were found, if any was.
pub fn detection_section(settings: &[RankedSetting]) -> Option<Section> {
    let medians = with_findings(settings).map(|(_, found)| found.median_seconds_to_detection);
    let times = TimeColumn::new(medians);
    let mut rows = Vec::new();
    for (setting, findings) in with_findings(settings) {
        let median = findings.median_seconds_to_detection;
        let mean = Estimate::mean(findings.delays.iter().copied());
        let row = setting.row([
            times.cell(median),
            times.cell(mean.map(|mean| mean.value)),
            fraction(findings.delays.len(), findings.breakages.total()),
            optional(findings.mean_suspects, |mean| decimal(mean, 1)),
        ]);
        rows.push(row.bar(median, None));
    }

    let affected = with_findings(settings).find(|(setting, _)| {
        setting.score.kind == SettingKind::Affected && setting.name == setting.score.name
    });
    let all: Vec<FindTimes> = with_findings(settings).map(find_times).collect();
    let curves = Curves::new(&all, &find_times(affected?))?;
    let caption = "The share of the breakages that a setting had found, from 0 to 100%, by the time \
                   since the commit. The grey line is `affected`.";
    let titles = [
        "Setting",
        ">Median delay",
        ">Mean delay",
        ">Found",
        ">Mean suspects",
    ];
    let delay = "From the commit to the end of the failing test, for the breakages that were found. \
                 Waiting for a worker or a milestone counts, and building does not.";
    let suspects = "The changelists that affect the test since it was last seen to pass.";
    let section = Section::new("How soon breakages are found", "")
        .table(titles, rows)
        .explain("Median delay", delay)
        .explain("Found", "The breakages that were caught or late.")
        .explain("Mean suspects", suspects);
    Some(section.chart(Some(Chart::Curves(curves)), caption))
}

fn find_times((setting, findings): (&RankedSetting, &Findings)) -> FindTimes {
    FindTimes {
        name: setting.name.clone(),
        badge: setting.badge,
        seconds: findings.delays.clone(),
        total: findings.breakages.total(),
    }
}

/// Makes the table of how early the failures came within rounds, if there were any.
pub fn order_section(settings: &[RankedSetting]) -> Option<Section> {
    let mut orders = Vec::new();
    for (setting, findings) in with_findings(settings) {
        orders.push(Order {
            name: setting.name.clone(),
            badge: setting.badge,
            builds: &findings.round_metrics,
        });
    }
    let mut section = comparison::order_section(&orders, "round")?;
    section.note += " A round is a commit or a milestone. It runs in the waves of `tapsel test`, and \
                     within a wave the order is by chance.";
    Some(section)
}
