//! The output of `tapsel replay`.

use std::io::{Result, Write};

use serde::Serialize;

use super::{DIM, count, span, table, write_json};
use crate::replay::{Estimate, Figures, Quality, Replay, Trial};
use crate::results::csv::spreadsheet_safe;
use crate::risk::Build;
use crate::schedule::Plan;

#[derive(Serialize)]
struct Document {
    version: u32,
    builds: usize,
    warmup_builds: usize,
    policies: Vec<Row>,
}

/// One policy's figures.
#[derive(Serialize)]
pub struct Row {
    policy: String,
    max_distance: Option<u32>,
    budget_seconds: Option<f64>,
    recall: Option<f64>,
    builds_without_promise: usize,
    builds_without_fit: usize,
    #[serde(flatten)]
    figures: Figures,
}

/// Writes each build's tests in run order, and whether each was selected.
pub struct Decisions<W: Write>(csv::Writer<W>);

impl Row {
    pub fn new(trial: &Trial) -> Self {
        Self {
            policy: trial.limits.policy.to_string(),
            max_distance: trial.limits.max_distance,
            budget_seconds: trial.limits.budget,
            recall: trial.limits.recall,
            builds_without_promise: trial.unpromised,
            builds_without_fit: trial.unfitted,
            figures: trial.figures(),
        }
    }
}

pub fn json(out: &mut impl Write, replay: &Replay) -> Result<()> {
    let policies = replay.trials.iter().map(Row::new).collect();
    write_json(out, &Document { version: 1, builds: replay.builds, warmup_builds: replay.warmup, policies })
}

pub fn table(out: &mut impl Write, replay: &Replay) -> Result<()> {
    let rows: Vec<Row> = replay.trials.iter().map(Row::new).collect();
    let (judged, learnt) = (count(replay.builds - replay.warmup, "build"), count(replay.warmup, ""));
    writeln!(out, "Judged {judged}, after learning from {}.", learnt.trim_end())?;
    quality(out, "All failures", &rows, |figures| &figures.all_failures)?;
    quality(out, "New failures", &rows, |figures| &figures.new_failures)?;
    writeln!(
        out,
        "\n{DIM}± reaches the farther end of an interval of 95%. --format json has all the intervals.{DIM:#}"
    )?;
    rows.iter().flat_map(remarks).try_for_each(|remark| writeln!(out, "{DIM}{remark}{DIM:#}"))
}

fn quality(out: &mut impl Write, title: &str, rows: &[Row], part: fn(&Figures) -> &Quality) -> Result<()> {
    let Some(Quality { failures, failed_builds, .. }) = rows.first().map(|row| part(&row.figures)) else {
        return Ok(());
    };
    writeln!(out, "\n{title}: {} in {}\n", count(*failures as usize, "").trim_end(), count(*failed_builds, "build"))?;
    let cells = rows.iter().map(|row| {
        let quality = part(&row.figures);
        [
            row.policy.clone(),
            with_margin(quality.apfdc, |area| format!("{area:.3}")),
            plain(quality.apfd, |area| format!("{area:.3}")),
            plain(quality.seconds_to_first_failure, span),
            plain(quality.rank_of_first_failure, |rank| format!("{rank:.1}")),
            with_margin(quality.test_recall, percent),
            plain(quality.change_recall, percent),
            plain(quality.precision, percent),
            with_margin(row.figures.time_saved, percent),
        ]
    });
    let titles = [
        "POLICY",
        ">APFDc",
        ">APFD",
        ">FIRST AT",
        ">RANK",
        ">TEST RECALL",
        ">CHANGE RECALL",
        ">PRECISION",
        ">TIME SAVED",
    ];
    table::write(out, titles, cells)
}

fn remarks(row: &Row) -> impl Iterator<Item = String> {
    let remarks = [
        (
            row.builds_without_promise,
            "had too few failures to promise the recall, and skipped nothing for it, in",
            "build",
        ),
        (row.builds_without_fit, "found nothing that held up, and acted as the default, in", "build"),
        (row.figures.false_alarms as usize, "would have cut short", "passing run"),
    ];
    let remarks = remarks.into_iter().filter(|(number, ..)| *number > 0);
    remarks.map(|(number, what, noun)| format!("{} {what} {}.", row.policy, count(number, noun)))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn plain(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    estimate.map_or("-".into(), |estimate| show(estimate.value))
}

pub fn with_margin(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match estimate {
        Some(Estimate { value, interval: Some([low, high]) }) => {
            format!("{} ±{:>5}", show(value), show((value - low).max(high - value)))
        }
        _ => plain(estimate, show),
    }
}

impl<W: Write> Decisions<W> {
    pub fn new(out: W) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["commit", "target", "selected"])?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, build: &Build, plan: &Plan) -> Result<()> {
        let commit = spreadsheet_safe(&build.run.commit);
        for (picks, is_selected) in [(&plan.tests, "true"), (&plan.deferred, "false")] {
            picks
                .iter()
                .try_for_each(|pick| self.0.write_record([&commit, &spreadsheet_safe(&pick.label), is_selected]))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.0.flush()
    }
}
