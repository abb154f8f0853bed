//! The first sentence and the first table of a simulation's report.

use super::ranked::{RankedSetting, with_findings};
use crate::replay::simulation::{SettingKind, SettingScore, Simulation};
use crate::report::comparison::{best_remark, setting_name, tradeoff_chart, why_none};
use crate::report::estimates::{TimeColumn, fraction, optional};
use crate::report::page::{NO_VALUE, Point, Section};
use crate::report::text::{count, number, percent, round_percent};

const SAVED_WITH_CACHE: &str = "Saved with a cache";
const SAVED_WITH_NO_CACHE: &str = "Saved with no cache";
const CAUGHT: &str = "Breakages caught";

/// Says in one sentence what to do, and what that would have saved.
pub fn sentence(simulation: &Simulation, settings: &[RankedSetting]) -> String {
    let advice = &simulation.advice;
    let affected = simulation.affected_baseline();
    let unit = unit(affected);
    let saved = |score: &SettingScore| percent(score.saved_against_everything.unwrap_or(0.0));
    let (opening, running) = match simulation.simulated {
        Some(_) => ("On invented results, ", "running"),
        None => ("", "Running"),
    };
    if let Some(choice) = advice.best.saving_choice()
        && let name = setting_name(&choice.name, &choice.cut)
        && let Some((setting, findings)) = with_findings(settings).find(|(it, _)| it.name == name)
    {
        return format!(
            "{opening}`{name}` is the cheapest way to catch {} of the breakages: it caught {} of {}, \
             and saved {} of the {unit} with a remote cache, or {} without one.",
            round_percent(advice.best.recall_target),
            number(findings.breakages.caught),
            number(findings.breakages.total()),
            percent(choice.saved_against_affected),
            saved(setting.score),
        );
    }
    let ending = match affected.findings {
        Some(_) => {
            let reason = why_none(advice, &advice.best, "changelist");
            format!("but set no limit yet: {reason}")
        }
        None => "and none with one, since Bazel then skips the others too".to_owned(),
    };
    format!(
        "{opening}{running} only the affected tests would have saved {} of the {unit} without a remote \
         cache, {ending}.",
        saved(affected)
    )
}

/// Makes the table of what each setting saved and caught, with its chart.
pub fn section(simulation: &Simulation, settings: &[RankedSetting]) -> Section {
    let mut rows = Vec::new();
    let mut points = Vec::new();
    for setting in settings {
        let score = setting.score;
        let mut runs = number(score.test_runs);
        let mut caught = NO_VALUE.to_owned();
        if let Some(findings) = &score.findings {
            runs = NO_VALUE.to_owned();
            caught = fraction(findings.breakages.caught, findings.breakages.total());
            if let Some((saved, recall)) = setting.saved_with_cache.zip(findings.recall) {
                points.push(Point {
                    name: setting.name.clone(),
                    badge: setting.badge,
                    x: saved,
                    y: recall.value,
                });
            }
        }
        let row = setting.row([
            optional(setting.saved_with_cache, percent),
            optional(score.saved_against_everything, percent),
            caught,
            runs,
        ]);
        let remark = best_remark(&simulation.advice, &setting.name);
        rows.push(row.bar(setting.saved_with_cache, None).remark(remark));
    }

    let affected = simulation.affected_baseline();
    let title = match affected.findings {
        Some(_) => format!(
            "The {} that each setting saves, and what it catches",
            unit(affected)
        ),
        None => "The test runs that each setting saves".to_owned(),
    };
    let titles = [
        "Setting",
        &format!(">{SAVED_WITH_CACHE}"),
        &format!(">{SAVED_WITH_NO_CACHE}"),
        &format!(">{CAUGHT}"),
        ">Test runs",
    ];
    let (chart, caption) = tradeoff_chart([SAVED_WITH_CACHE, CAUGHT], points, &simulation.advice);
    let everything = simulation.everything_baseline();
    let times = TimeColumn::new([affected.test_seconds, everything.test_seconds]);
    let cost = |score: &SettingScore| match score.test_seconds {
        Some(seconds) => times.cell(Some(seconds)),
        None => count(score.test_runs, "run"),
    };
    let with_cache = format!(
        "The share saved of the {} that the affected tests take. A remote cache already skips the \
         others.",
        cost(affected)
    );
    let with_no_cache = format!(
        "The share saved of the {} that every test at each commit takes.",
        cost(everything)
    );
    let caught = "A breakage is a test that turns from passing to failing. It is caught if it runs at \
                  the changelist that broke it, or at the first milestone after that.";
    Section::new(title, "")
        .table(titles, rows)
        .explain("Setting", setting_meaning(settings))
        .explain(SAVED_WITH_CACHE, with_cache)
        .explain(SAVED_WITH_NO_CACHE, with_no_cache)
        .explain(CAUGHT, caught)
        .chart(chart, caption)
}

/// Explains the kinds of setting that the table has.
fn setting_meaning(settings: &[RankedSetting]) -> String {
    let mut meaning =
        "`everything` runs every test, and `affected` those that a changelist can affect."
            .to_owned();
    for (word, explanation) in [
        (
            "max-distance=",
            "skips those that are more dependency edges away.",
        ),
        (
            "budget=",
            "runs the likeliest to fail, for that much test time.",
        ),
        (
            "recall=",
            "skips the unlikeliest, and aims to catch that share.",
        ),
        ("cut ", "tests many changelists together, in milestones."),
    ] {
        if settings.iter().any(|setting| setting.name.contains(word)) {
            meaning += &format!(" `{}` {explanation}", word.trim_end_matches(['=', ' ']));
        }
    }
    if settings
        .iter()
        .any(|it| it.score.kind == SettingKind::Policy)
    {
        meaning += " The other names are values of `--policy`.";
    }
    meaning
}

/// Names what cost is counted in.
fn unit(score: &SettingScore) -> &'static str {
    match score.test_seconds {
        Some(_) => "test time",
        None => "test runs",
    }
}
