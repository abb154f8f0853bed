//! `tapsel affected`

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::bazel::Program;
use super::context::Context;
use super::question::{Answer, Question};
use super::terminal::{self, Failure};
use crate::problem::Problem;
use crate::report::affected as report;

/// Bazel rejects this as a pattern, so a pipeline that ignores tapsel's exit code still fails.
const POISON: &str = "//tapsel:failed:see-its-error-message";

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
    question: Question,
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
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = args.format.unwrap_or(if terminal::stdout_is_terminal() { Format::Table } else { Format::Labels });
    let crashed = || Problem::new("tapsel crashed").hint("run every test for now, and report the message above");
    let outcome = catch_unwind(AssertUnwindSafe(|| list(context, args, format)));
    outcome.unwrap_or_else(|_| Err(crashed().into())).inspect_err(|_| {
        if format == Format::Labels {
            terminal::print(|out| writeln!(out, "{POISON}"), false).ok();
        }
    })
}

/// The format is not known when the arguments do not parse, so this goes by their look.
pub fn guard_after_bad_usage() {
    let has = |wanted: &[&str]| std::env::args_os().any(|word| wanted.iter().any(|wanted| word == *wanted));
    if has(&["affected"])
        && !has(&["json", "--format=json", "table", "--format=table"])
        && !terminal::stdout_is_terminal()
    {
        println!("{POISON}");
    }
}

fn list(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    let answer = args.question.answer(context, &[], args.builds)?;
    let (mut plan, Answer { project, analysis, filter, .. }) = (answer.plan()?, &answer);
    if args.ask_bazel {
        let warnings = args.bazel.ask(context, project, |oracle| analysis.resolve(&mut plan, filter, oracle))?;
        terminal::warn(&warnings);
    }
    match format {
        Format::Table => terminal::print(|out| report::table(out, analysis, &plan), true),
        Format::Labels => terminal::print(|out| report::labels(out, &plan), false),
        Format::Json => terminal::print(|out| report::json(out, analysis, &plan, args.builds), false),
    }?;
    context.say(&report::summary(analysis, &plan));
    Ok(())
}
