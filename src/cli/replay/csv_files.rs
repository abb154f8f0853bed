//! `tapsel replay --results FILE`, which evaluates policies on a CI history with no repository.

use std::path::Path;

use itertools::Itertools;

use super::args::Args;
use super::compare::Compared;
use super::decisions::with_decisions_file;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::plan::{Limits, Plan};
use crate::project::in_pool;
use crate::replay::advice::recall_limits;
use crate::replay::csv_history::CsvHistory;
use crate::replay::simulation::limits_name;
use crate::replay::trial::Evaluation;
use crate::report::evaluation::{self as report, EvaluationReport};
use crate::report::spreadsheet;
use crate::risk::Build;

/// Evaluates the policies on the builds in `results`, and writes the report.
pub fn run(context: &Context, args: &Args, results: &Path) -> Result<(), Failure> {
    let mut all_limits = limits_to_evaluate(args)?;
    let asked_for = all_limits.len();
    if compares_everything(args) {
        all_limits.extend(recall_limits(all_limits[0].recall));
        all_limits = all_limits.into_iter().unique_by(limits_name).collect();
    }
    let changes = args.files.changes.as_ref().map(|path| context.path(path));
    refuse_to_overwrite(context, args, results)?;
    if let Some(changes) = &changes {
        refuse_to_overwrite(context, args, changes)?;
    }

    let history = CsvHistory::read(results, changes.as_deref(), &args.files.csv.options())?;
    let mut warnings = history.warnings;
    let uses_distances = all_limits
        .iter()
        .any(|limits| limits.max_distance.is_some());
    if uses_distances && !has_distances(&history.builds) {
        warnings.push("these results have no distances, so --max-distance defers nothing".into());
    }
    let evaluation =
        terminal::with_progress(context.quiet, "replaying: {human_pos} builds", |tick| {
            evaluate(context, args, &history.builds, &all_limits, tick)
        })?;

    let figures = EvaluationReport::new(&evaluation, asked_for);
    let source = results.file_name().unwrap_or_default().to_string_lossy();
    let mut page = report::page(&source, &evaluation, &figures);
    page.warnings = warnings;
    args.reporting.write(context, &figures, &page, |out| {
        spreadsheet::write_wide(out, &figures.policies)
    })
}

/// Lists the limits to evaluate, each once, with those of the selection flags first.
///
/// The files may come from any repository, so no `tapsel.toml` is read.
fn limits_to_evaluate(args: &Args) -> Result<Vec<Limits>> {
    let user_limits = args.selection.limits(&Config::default())?;
    let mut all_limits = vec![user_limits];
    if compares_everything(args) {
        all_limits.extend(Compared::AllPolicies.to_limits(user_limits));
    } else {
        all_limits.extend(args.compared_limits(user_limits));
    }
    Ok(all_limits.into_iter().unique_by(limits_name).collect())
}

/// Whether the user named nothing to compare, and so gets every policy and the usual recalls.
fn compares_everything(args: &Args) -> bool {
    args.selection.policy().is_none() && args.compare.is_empty()
}

/// Fails if `--decisions` or `--html` names this input file.
fn refuse_to_overwrite(context: &Context, args: &Args, input: &Path) -> Result<(), Failure> {
    // Reading a missing input gives a better error than this could.
    let Ok(input) = dunce::canonicalize(input) else {
        return Ok(());
    };
    for (flag, output) in [
        ("--decisions", &args.decisions),
        ("--html", &args.reporting.html),
    ] {
        if let Some(output) = output
            && let Ok(output) = dunce::canonicalize(context.path(output))
            && output == input
        {
            let error = Error::request(format!("{flag} would overwrite an input"));
            return Err(Failure::Usage(error.hint("name another file")));
        }
    }
    Ok(())
}

/// Whether any result says how far its test was from the change.
fn has_distances(builds: &[Build]) -> bool {
    let mut tests = builds.iter().flat_map(|build| &build.tests);
    tests.any(|test| test.distance.is_some())
}

/// Runs the evaluation. For each build that is planned, it calls `tick` and writes the decisions.
fn evaluate(
    context: &Context,
    args: &Args,
    builds: &[Build],
    all_limits: &[Limits],
    tick: &(dyn Fn() + Sync),
) -> Result<Evaluation> {
    with_decisions_file(context, args.decisions.as_deref(), |mut write_plan| {
        let mut on_plan = |build: &Build, plan: &Plan| {
            tick();
            match &mut write_plan {
                Some(write_plan) => write_plan(build, plan),
                None => Ok(()),
            }
        };
        in_pool(|| Evaluation::run(builds, args.warmup, all_limits, &mut on_plan))
    })
}
