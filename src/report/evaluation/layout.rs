//! Puts the page of an evaluation together: its answer, and then the details.

use itertools::Itertools;

use super::figures::EvaluationReport;
use crate::replay::advice::Advice;
use crate::replay::metrics::Summary;
use crate::replay::simulation::limits_name;
use crate::replay::trial::{Evaluation, Trial};
use crate::report::comparison::{
    Order, best_remark, choices, first_failure_times, order_section, tradeoff_chart, why_none,
};
use crate::report::estimates::{TimeColumn, fraction, interval, plain};
use crate::report::page::{Badge, Chart, Curves, FindTimes, Page, Point, Row, Section};
use crate::report::text::{count, number, percent, round_percent, span};

const SAVED: &str = "Time saved";
const CAUGHT: &str = "New failures caught";

/// A trial as the report shows it.
struct RankedTrial<'t> {
    name: String,
    badge: Badge,
    trial: &'t Trial,
    summary: Summary,
}

/// Lays out the report. `source` is the name of the file of results.
pub fn page(source: &str, evaluation: &Evaluation, report: &EvaluationReport) -> Page {
    let trials = RankedTrial::all(evaluation);
    let advice = &report.advice;
    let mut page = Page {
        command: "replay",
        title: format!("What selecting tests would have saved in {source}"),
        answer: Some(sentence(&trials, advice)),
        lead: format!(
            "{}. Each setting learns from the first {}, and is judged on the other {}.",
            count(evaluation.total_builds, "build"),
            number(evaluation.warmup_builds),
            number(evaluation.total_builds - evaluation.warmup_builds)
        ),
        choices: choices(advice, "new failures", "build"),
        sections: vec![answer_section(&trials, advice)],
        ..Page::default()
    };
    let own_name = limits_name(&evaluation.trials[0].limits);
    page.details.extend(orders_section(&trials, &own_name));
    page.details.extend(failures_section(&trials));
    page.details.extend(fallbacks_section(&trials));
    page
}

impl<'t> RankedTrial<'t> {
    /// Lists the trials: those that save the most first, and then those that find failures soonest.
    fn all(evaluation: &'t Evaluation) -> Vec<Self> {
        let summaries = evaluation.trials.iter().map(Trial::summary).enumerate();
        let sorted = summaries.sorted_by_key(|(_, summary)| {
            // Rounding keeps floating-point error from parting the trials that cost the same.
            let saved = summary.time_saved.map_or(0.0, |saved| saved.value);
            let wait = mean_wait(summary).unwrap_or(0.0);
            [-saved * 1e9, wait * 1e3].map(|key| key.round() as i64)
        });
        let mut trials = Vec::new();
        for (index, summary) in sorted {
            let trial = &evaluation.trials[index];
            trials.push(Self {
                name: limits_name(&trial.limits),
                badge: Badge::new(trials.len() + 1, index),
                trial,
                summary,
            });
        }
        trials
    }

    fn new_failures_caught(&self) -> usize {
        let builds = self.trial.builds.iter();
        builds.map(|build| build.new_failures.caught as usize).sum()
    }

    fn find_times(&self) -> FindTimes {
        FindTimes {
            name: self.name.clone(),
            badge: self.badge,
            seconds: first_failure_times(&self.trial.builds),
            total: self.summary.all_failures.failed_builds,
        }
    }
}

fn mean_wait(summary: &Summary) -> Option<f64> {
    Some(summary.all_failures.seconds_to_first_failure?.value)
}

/// Says in one sentence what to do, and what that would have saved.
fn sentence(trials: &[RankedTrial], advice: &Advice) -> String {
    if let Some(choice) = advice.best.saving_choice()
        && let Some(best) = trials.iter().find(|trial| trial.name == choice.name)
    {
        return format!(
            "`{}` is the cheapest way to catch {} of the new failures: it caught {} of {}, and saved \
             {} of the test time.",
            best.name,
            round_percent(advice.best.recall_target),
            number(best.new_failures_caught()),
            number(best.summary.new_failures.failures as usize),
            percent(choice.saved_against_affected)
        );
    }
    let reason = why_none(advice, &advice.best, "build");
    format!("Keep running every test: {reason}.")
}

/// Makes the table of what each trial saved and caught, with its chart.
fn answer_section(trials: &[RankedTrial], advice: &Advice) -> Section {
    let waits = TimeColumn::new(trials.iter().map(|trial| mean_wait(&trial.summary)));
    let mut rows = Vec::new();
    let mut points = Vec::new();
    for trial in trials {
        let summary = &trial.summary;
        let saved = summary.time_saved.map(|saved| saved.value);
        let row = Row::new([
            trial.name.clone(),
            plain(summary.time_saved, percent),
            fraction(
                trial.new_failures_caught(),
                summary.new_failures.failures as usize,
            ),
            waits.cell(mean_wait(summary)),
        ]);
        let remark = best_remark(advice, &trial.name);
        rows.push(row.badge(trial.badge).bar(saved, None).remark(remark));
        if let Some((saved, recall)) = saved.zip(summary.new_failures.test_recall) {
            points.push(Point {
                name: trial.name.clone(),
                badge: trial.badge,
                x: saved,
                y: recall.value,
            });
        }
    }

    // Every trial has the same builds.
    let builds = trials[0].trial.builds.iter();
    let saved = format!(
        "The share saved of the {} that the builds' tests took. A result that the file marks as cached \
         costs nothing, so this is on top of any cache that the builds had.",
        span(builds.map(|build| build.total_seconds).sum())
    );
    let wait = format!(
        "The test time until the first failing test has ended, over the {} with one. Skipped \
         tests count as run last.",
        count(trials[0].summary.all_failures.failed_builds, "build")
    );
    let setting = "`recall` skips the tests that are unlikeliest to fail, and aims to catch that \
                   share. Any other name is a limit, or a value of `--policy`. Most policies only \
                   order the tests, which shortens the wait and saves nothing. `timeouts` is never \
                   advised, since tapsel does not enforce them.";
    let caught =
        "A failure is new if the test did not fail when it last ran, and caught if the test runs.";
    let titles = [
        "Setting",
        &format!(">{SAVED}"),
        &format!(">{CAUGHT}"),
        ">Mean wait",
    ];
    let (chart, caption) = tradeoff_chart([SAVED, CAUGHT], points, advice);
    Section::new(
        "The test time that each setting saves, and what it catches",
        "",
    )
    .table(titles, rows)
    .explain("Setting", setting)
    .explain(SAVED, saved)
    .explain(CAUGHT, caught)
    .explain("Mean wait", wait)
    .chart(chart, caption)
}

/// Makes the table and the charts of how early failures came. `own_name` is the user's own setting.
fn orders_section(trials: &[RankedTrial], own_name: &str) -> Option<Section> {
    let mut orders = Vec::new();
    for trial in trials {
        orders.push(Order {
            name: trial.name.clone(),
            badge: trial.badge,
            builds: &trial.trial.builds,
        });
    }
    let all: Vec<FindTimes> = trials.iter().map(RankedTrial::find_times).collect();
    let curves = Curves::new(&all, all.iter().find(|times| times.name == own_name)?);
    let caption = format!(
        "The share of those builds in which a setting had found a failure, from 0 to 100%, by the \
         test time spent. The grey line is `{own_name}`."
    );
    Some(order_section(&orders, "build")?.chart(curves.map(Chart::Curves), caption))
}

/// Makes the table of how many failures each trial ran, if there were any.
fn failures_section(trials: &[RankedTrial]) -> Option<Section> {
    let mut rows = Vec::new();
    for trial in trials {
        let all = &trial.summary.all_failures;
        let recall = all.test_recall?;
        let builds = trial.trial.builds.iter();
        let caught: Vec<usize> = builds.map(|it| it.all_failures.caught as usize).collect();
        let builds = trial.trial.builds.iter();
        let runs = builds.map(|build| build.selected_tests as usize).sum();
        let row = Row::new([
            trial.name.clone(),
            fraction(caught.iter().sum(), all.failures as usize),
            interval(Some(recall), percent),
            fraction(
                caught.iter().filter(|it| **it > 0).count(),
                all.failed_builds,
            ),
            fraction(caught.iter().sum(), runs),
        ]);
        rows.push(
            row.badge(trial.badge)
                .bar(Some(recall.value), recall.interval),
        );
    }
    let note = "This counts the tests that were already failing too, which are easy to catch.";
    let titles = [
        "Setting",
        ">Caught",
        ">True rate",
        ">Failing builds",
        ">Precision",
    ];
    let section = Section::new("All failures", note)
        .table(titles, rows)
        .explain("Caught", "The failing tests that ran.")
        .explain(
            "True rate",
            "The 95% confidence interval of the share caught.",
        )
        .explain(
            "Failing builds",
            "Those in which at least one failing test ran.",
        )
        .explain("Precision", "The runs that failed.");
    Some(section)
}

/// Lists where a policy fell back on something safer, or would have stopped a passing test.
fn fallbacks_section(trials: &[RankedTrial]) -> Option<Section> {
    let mut rows = Vec::new();
    for trial in trials {
        let counts = [
            trial.trial.builds_without_promise,
            trial.trial.builds_without_fit,
            trial.summary.false_alarms as usize,
        ];
        if counts.iter().any(|count| *count > 0) {
            let mut cells = vec![trial.name.clone()];
            cells.extend(counts.map(number));
            rows.push(Row::new(cells).badge(trial.badge));
        }
    }
    if rows.is_empty() {
        return None;
    }
    let note = format!(
        "Of the {} judged.",
        count(trials[0].trial.builds.len(), "build")
    );
    let no_promise = "Builds in which it had seen too few failures to promise its recall, and so \
                      skipped nothing for it.";
    let no_fit =
        "Builds in which its model had found nothing that held up, and it acted as `default`.";
    let section = Section::new("Where a setting had too little to go by", note)
        .table(["Setting", ">No promise", ">No model", ">Cut short"], rows)
        .explain("No promise", no_promise)
        .explain("No model", no_fit)
        .explain(
            "Cut short",
            "Passing runs that its timeouts would have stopped.",
        );
    Some(section)
}
