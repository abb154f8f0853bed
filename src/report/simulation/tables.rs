//! The three tables of a simulation, each with a row for a setting: cost, breakages and order.

use crate::replay::simulation::{SettingKind, SettingScore};
use crate::report::estimates::{percent, plain, with_margin};
use crate::report::page::{NO_VALUE, Section};
use crate::report::text::{number, span};

/// Makes the table of what each setting ran and saved.
pub fn cost_section(scores: &[SettingScore]) -> Section {
    let has_durations = scores[0].test_seconds.is_some();
    let unit = if has_durations {
        "test time"
    } else {
        "test runs"
    };
    let note = format!(
        "Savings are in {unit}, against running the affected tests or every test at each commit, \
         with no cache. A round is a commit or a milestone that ran a test."
    );
    let titles = [
        "Setting",
        "Cut",
        ">Rounds",
        ">Test runs",
        ">Test time",
        ">Saved on affected",
        ">Saved on everything",
    ];
    let mut rows = Vec::new();
    for score in scores {
        let saved_against_affected = match score.kind {
            SettingKind::Everything => None,
            _ => score.saved_against_affected,
        };
        rows.push([
            score.name.clone(),
            score.cut.clone(),
            number(score.rounds),
            number(score.test_runs),
            score.test_seconds.map_or(NO_VALUE.into(), span),
            percent_cell(saved_against_affected),
            percent_cell(score.saved_against_everything),
        ]);
    }
    Section::new("Cost", note).table(titles, rows)
}

/// Makes the table of the breakages and fixes that each setting found.
pub fn breakages_section(scores: &[SettingScore]) -> Section {
    let note = "Caught is at the breaking changelist, or at its milestone. Unknown is where the \
                test would have run on inputs that have no result. Detection is the median time \
                from the commit to the test's end, and suspects the mean number of changelists to \
                choose among. Fixes are caught/late/missed/unknown.";
    let titles = [
        "Setting",
        "Cut",
        ">Caught",
        ">Late",
        ">Missed",
        ">Unknown",
        ">Recall",
        ">Detection",
        ">Suspects",
        ">Fixes",
    ];
    let mut rows = Vec::new();
    for score in scores {
        let Some(findings) = &score.findings else {
            continue;
        };
        let fixes = &findings.fixes;
        rows.push([
            score.name.clone(),
            score.cut.clone(),
            number(findings.breakages.caught),
            number(findings.breakages.late),
            number(findings.breakages.missed),
            number(findings.breakages.unknown),
            with_margin(findings.recall, percent),
            findings
                .median_seconds_to_detection
                .map_or(NO_VALUE.into(), span),
            findings
                .mean_suspects
                .map_or(NO_VALUE.into(), |mean| format!("{mean:.1}")),
            format!(
                "{}/{}/{}/{}",
                fixes.caught, fixes.late, fixes.missed, fixes.unknown
            ),
        ]);
    }
    Section::new("Breakages", note).table(titles, rows)
}

/// Makes the table of how early the failures came within rounds, for the settings that had any.
pub fn order_section(scores: &[SettingScore]) -> Section {
    let note = "Means over the rounds with a failure, in the waves of `tapsel test`. Within a wave \
                the order is by chance, and deferred tests count as last.";
    let titles = [
        "Setting",
        "Cut",
        ">APFDc",
        ">APFD",
        ">APFDc of new failures",
        ">Test time to first",
        ">Rank",
    ];
    let three_decimals = |value: f64| format!("{value:.3}");
    let mut rows = Vec::new();
    for score in scores {
        let Some(findings) = &score.findings else {
            continue;
        };
        let all = &findings.order.all_failures;
        if all.failures == 0 {
            continue;
        }
        rows.push([
            score.name.clone(),
            score.cut.clone(),
            with_margin(all.apfdc, three_decimals),
            plain(all.apfd, three_decimals),
            plain(findings.order.new_failures.apfdc, three_decimals),
            plain(all.seconds_to_first_failure, span),
            plain(all.rank_of_first_failure, |rank| format!("{rank:.1}")),
        ]);
    }
    Section::new("Order", note).table(titles, rows)
}

/// Writes a share that may be absent as a percentage.
pub fn percent_cell(share: Option<f64>) -> String {
    share.map_or(NO_VALUE.into(), percent)
}
