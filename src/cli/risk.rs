//! The command `tapsel risk`, which advises the author of a change.

use super::context::Context;
use super::files::Files;
use super::terminal::{self, Failure};
use crate::plan::Limits;
use crate::project::advice::Advice;
use crate::report::risk as report;

/// Say how risky a change is, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel risk main                                a branch and the work tree
  tapsel risk main...HEAD --format markdown       a comment for a pull request")]
pub struct Args {
    /// What to compare, as for `affected`
    revs: Option<String>,
    #[command(flatten)]
    files: Files,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

/// The forms in which advice is printed.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// Analyzes the change, with nothing left out, and prints the advice.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let project = context.project(args.revs.as_deref(), &args.files)?;
    let (analysis, inputs) = context.analyze_for_plan(&project, Limits::default())?;
    let advice = Advice::new(&analysis, &inputs)?;
    match args.format {
        Format::Text => terminal::print(|out| report::text(out, &advice), true),
        Format::Json => terminal::print(|out| report::json(out, &advice), false),
        Format::Markdown => terminal::print(|out| report::markdown(out, &advice), false),
    }
}
