//! `tapsel affected`

use super::bazel::Program;
use super::context::Context;
use super::poison;
use super::selection_args::{Answer, SelectionArgs};
use super::terminal::{self, Failure};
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
    question: SelectionArgs,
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
    let format = args.format.unwrap_or(if terminal::stdout_is_terminal() {
        Format::Table
    } else {
        Format::Labels
    });
    poison::on_failure(format == Format::Labels, || list(context, args, format))
}

fn list(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    let answer = args.question.answer(context, &[], args.builds)?;
    let Answer {
        project,
        analysis,
        filter,
        outlook,
        ..
    } = &answer;
    let (plan, warnings) = match args.ask_bazel {
        true => args.bazel.ask(context, project, |oracle| {
            analysis.plan_by_name(filter, outlook, oracle)
        })?,
        false => (answer.plan()?, Vec::new()),
    };
    terminal::warn(&warnings);
    terminal::warn(&project.announce(&plan, true));
    let rest = wildcard_filter(&analysis.graph, filter, &plan);
    terminal::warn(report::unchecked_tags(&rest).as_slice());
    match format {
        Format::Table => terminal::print(|out| report::table(out, analysis, &plan, &rest), true),
        Format::Labels => terminal::print(|out| report::labels(out, &plan, &rest), false),
        Format::BazelDiff => terminal::print(|out| report::bazel_diff(out, analysis, &plan), false),
        Format::Json => terminal::print(
            |out| report::json(out, analysis, &plan, &rest, args.builds),
            false,
        ),
    }?;
    context.say(&report::summary(analysis, &plan));
    Ok(())
}
