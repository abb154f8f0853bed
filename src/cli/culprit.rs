//! `tapsel culprit`: finds the changelist that broke a test.
//!
//! It ranks the suspects from the graph and the store, and with `--run` bisects them with Bazel.

use super::bazel::Program;
use super::context::Context;
use super::pattern_args::one_label;
use super::run_args::RunArgs;
use super::terminal::{self, Failure, Format};
use crate::bazel::Console;
use crate::culprit::{Bisector, Ends, Investigation, RedTests};
use crate::error::Error;
use crate::label::Label;
use crate::project::Project;
use crate::report::{BOLD, count, culprit as report, printable, short};

/// Find the commit that broke a test
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel culprit //net:http_test                       rank the suspects
  tapsel culprit //net:http_test --run -- --config=ci  bisect them with Bazel
  tapsel culprit //net:http_test --good v1.4 --run     with no recorded results
  tapsel culprit --all                                 every test that is red")]
pub struct Args {
    #[arg(required_unless_present = "all")]
    label: Option<String>,
    /// Look at every test that is red on the main line, and pool their evidence
    #[arg(long, conflicts_with_all = ["label", "good", "bad"])]
    all: bool,
    /// Bisect the suspects with Bazel, in a temporary copy of the repository, and remember what that proves
    #[arg(long)]
    run: bool,
    /// A commit at which it passed [default: its last recorded pass]
    #[arg(long, value_name = "REV")]
    good: Option<String>,
    /// A later commit at which it fails [default: its first recorded failure, else HEAD]
    #[arg(long, value_name = "REV")]
    bad: Option<String>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    #[command(flatten)]
    bazel: Program,
    #[command(flatten)]
    bazel_run: RunArgs,
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS", requires = "run")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let mut project = context.project_at(Some("HEAD"))?;
    project.run = args.bazel_run.with_flags(&args.flags);
    terminal::warn(project.expect_run(&args.bazel.expected_run()).as_slice());
    match &args.label {
        Some(label) => one_test(context, args, &project, label),
        None => all_tests(context, args, &project),
    }
}

fn all_tests(context: &Context, args: &Args, project: &Project) -> Result<(), Failure> {
    let mut red = RedTests::investigate(project)?;
    if args.run {
        bisect(context, args, project, &mut red.investigations)?;
    }
    match args.format {
        Format::Table => terminal::print(|out| report::all_text(out, &red), true),
        Format::Json => terminal::print(|out| report::all_json(out, &red), false),
    }
}

fn one_test(context: &Context, args: &Args, project: &Project, label: &str) -> Result<(), Failure> {
    let label = one_label(label, &project.directory)?;
    let label = Label::new(&label);
    let ends = Ends {
        good: args.good.as_deref(),
        bad: args.bad.as_deref(),
    };
    let mut investigation = Investigation::start(project, label, &ends)?;
    if args.run
        && let Some(investigation) = &mut investigation
    {
        // To ask for one test by name is to ask for a second opinion.
        investigation.is_remembered = false;
        bisect(context, args, project, std::slice::from_mut(investigation))?;
    }
    let investigation = investigation.as_ref();
    match args.format {
        Format::Table => terminal::print(|out| report::text(out, investigation), true),
        Format::Json => terminal::print(|out| report::json(out, label, investigation), false),
    }
}

/// Bisects the suspects with Bazel, and announces each step.
fn bisect(
    context: &Context,
    args: &Args,
    project: &Project,
    investigations: &mut [Investigation],
) -> Result<(), Error> {
    let on_step = |label: &str, commit: &str, runs: u32| {
        let runs = count(runs as usize, "run");
        let label = printable(label);
        context.say(&format!(
            "{BOLD}trying {label} at {}, {runs}{BOLD:#}",
            short(commit)
        ));
    };
    // Standard output is kept for the answer.
    let console = if context.quiet {
        Console::Hidden
    } else {
        Console::Stderr
    };
    let bisector = Bisector {
        program: &args.bazel.prepare(),
        flags: &args.flags,
        console,
        on_step: &on_step,
    };
    terminal::warn(&bisector.run(project, investigations)?);
    Ok(())
}
