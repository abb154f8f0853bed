//! `tapsel insights`

use super::context::Context;
use super::files::Files;
use super::reporting::Reporting;
use super::terminal::{self, Failure};
use crate::project::Project;
use crate::replay::insights::Insights;
use crate::replay::past::CommitRange;
use crate::report::{insights as report, sheet};

/// Report what affects tests in this repository, and what breaks them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel insights --html insights.html      the last 1,000 changelists
  tapsel insights v1.0..main --format csv")]
pub struct Args {
    /// A..B, or REV for all since its merge base with HEAD [default: the last 1,000 changelists]
    revs: Option<String>,
    /// Show who the authors are, in place of numbers
    #[arg(long)]
    names: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    args.reporting.check(context)?;
    let project = project(context, args.revs.as_deref())?;
    let insights =
        terminal::with_progress(context.quiet, "studying: {human_pos} changelists", |tick| {
            Insights::of(&CommitRange::of(&project, tick)?, args.names)
        })?;
    args.reporting
        .write(context, &insights, &report::page(&insights), |out| {
            sheet::long(out, &insights)
        })
}

/// With no revisions it has no base.
pub fn project(context: &Context, revisions: Option<&str>) -> Result<Project, Failure> {
    if revisions.is_some() {
        context.project(revisions, &Files::default())
    } else {
        Ok(context.project_at(None)?)
    }
}
