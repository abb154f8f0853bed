//! `tapsel culprit`

use super::bazel::Program;
use super::context::Context;
use super::selection_args::one_label;
use super::terminal::{self, Failure, Format};
use crate::bazel::Console;
use crate::culprit::{Ends, Prober};
use crate::report::{BOLD, count, culprit as report, short};

/// Find the changelist that broke a test
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel culprit //net:http_test                       rank the suspects
  tapsel culprit //net:http_test --run -- --config=ci  bisect them with Bazel
  tapsel culprit //net:http_test --good v1.4 --run     with no recorded results")]
pub struct Args {
    label: String,
    /// Bisect the suspects with Bazel, in a temporary copy of the repository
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
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS", requires = "run")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project_at(Some("HEAD"))?;
    let label = one_label(&args.label, &project.folder)?;
    let mut inquiry = project.inquire(
        &label,
        &Ends {
            good: args.good.as_deref(),
            bad: args.bad.as_deref(),
        },
    )?;
    if let Some(inquiry) = inquiry.as_mut().filter(|_| args.run) {
        let on_step = |commit: &str, runs: u32| {
            context.say(&format!(
                "{BOLD}trying {}, {}{BOLD:#}",
                short(commit),
                count(runs as usize, "run")
            ))
        };
        let console = if context.quiet {
            Console::Hidden
        } else {
            Console::Stderr
        };
        Prober {
            program: &args.bazel.prepare(),
            flags: &args.flags,
            console,
            on_step: &on_step,
        }
        .bisect(&project, inquiry)?;
    }
    match args.format {
        Format::Table => terminal::print(|out| report::text(out, inquiry.as_ref()), true),
        Format::Json => terminal::print(|out| report::json(out, &label, inquiry.as_ref()), false),
    }
}
