//! The command `tapsel insights`, which studies a range of commits and writes the report.

use super::context::Context;
use super::files::Files;
use super::reporting::Reporting;
use super::terminal::{self, Failure};
use crate::project::Project;
use crate::replay::history::CommitRange;
use crate::replay::insights::Insights;
use crate::report::{insights as report, spreadsheet};

/// Show which dependencies and libraries cost the most test runs, and what breaks tests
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

/// Studies the range and writes the report.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    args.reporting.check(context)?;
    let project = open_project(context, args.revs.as_deref())?;
    let insights =
        terminal::with_progress(context.quiet, "studying: {human_pos} changelists", |tick| {
            let range = CommitRange::new(&project, tick)?;
            Insights::study(&range, args.names)
        })?;
    let page = report::page(&insights);
    args.reporting.write(context, &insights, &page, |out| {
        spreadsheet::write_long(out, &insights)
    })
}

/// Opens the project for `insights` or `replay`.
///
/// With no revisions it gets no base, so that [`CommitRange`] takes the latest changelists.
pub fn open_project(context: &Context, revisions: Option<&str>) -> Result<Project, Failure> {
    let mut project = match revisions {
        Some(_) => context.project(revisions, &Files::default())?,
        None => context.project_at(None)?,
    };
    project.tries_out_settings = true;
    Ok(project)
}
