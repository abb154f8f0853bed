//! `tapsel affected`: lists the tests that a change can affect.
//!
//! It makes the plan that `tapsel test` would run, and prints it in one of four formats.

use super::bazel::Program;
use super::context::Context;
use super::poison;
use super::selection_args::SelectionArgs;
use super::terminal::{self, Failure, Output};
use crate::report::affected as report;
use crate::run::wildcard_filter;

/// List the tests that a change can affect, in the order worth running
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel affected HEAD~3                  the last three commits and the work tree
  tapsel affected main...HEAD             a branch since it forked
  tapsel affected --files base/strings.h  what editing a file would reach
  tapsel affected main -- //net/... -//net/slow/...")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// [default: table at a terminal, else labels]
    #[arg(long, value_enum, env = "TAPSEL_FORMAT")]
    format: Option<Format>,
    /// Also list affected targets that are not tests, since they can stop compiling
    #[arg(long)]
    builds: bool,
    /// Replace the wildcard of each unsure package with its tests, by one `bazel query`
    #[arg(long, env = "TAPSEL_ASK_BAZEL", value_parser = clap::builder::FalseyValueParser::new())]
    ask_bazel: bool,
    #[command(flatten)]
    bazel: Program,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    /// One label a line, for --target_pattern_file
    Labels,
    Json,
    /// The JSON of bazel-diff, with targetDistance and packageDistance
    BazelDiff,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = match args.format {
        Some(format) => format,
        None if terminal::stdout_is_terminal() => Format::Table,
        None => Format::Labels,
    };
    poison::on_failure(format == Format::Labels, || list(context, args, format))
}

/// Makes the plan, and prints it with its warnings and its summary.
fn list(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    let selection =
        args.selection
            .select(context, &[], &[], &args.bazel.expected_run(), args.builds)?;
    let analysis = &selection.analysis;
    let plan = if args.ask_bazel {
        let (plan, warnings) = args.bazel.ask(context, &selection.project, |oracle| {
            analysis.plan_by_name(&selection.filter, &selection.plan_inputs, oracle)
        })?;
        terminal::warn(&warnings);
        plan
    } else {
        selection.plan()?
    };
    terminal::warn(&selection.project.note_plan(&plan, true));
    let filter = wildcard_filter(&analysis.graph, &selection.filter, &plan);
    terminal::warn(report::unchecked_tags(&filter).as_slice());

    let write = |out: &mut Output| match format {
        Format::Table => report::table(out, analysis, &plan, &filter),
        Format::Labels => report::labels(out, &plan, &filter),
        Format::Json => report::json(out, analysis, &plan, &filter, args.builds),
        Format::BazelDiff => report::bazel_diff(out, analysis, &plan),
    };
    terminal::print(write, format == Format::Table)?;
    context.say(&report::summary(analysis, &plan, &selection.filter));
    if let Some(hint) = report::doctor_hint(analysis, &plan) {
        context.say(&hint);
    }
    Ok(())
}
