//! The command `tapsel fit`, which refits the weights that order tests with no recorded results.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::terminal::{self, Failure, Format};
use crate::error::Result;
use crate::replay::fitting::{Fitting, RepositoryCases};
use crate::replay::history::CommitRange;
use crate::report::co_changes as report;

/// Tune the test order from git history alone (optional)
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel fit                                  would this repository's own weights do better?
  tapsel fit --output weights.toml            keep them, for --weights
  tapsel fit ../abseil-cpp ../gvisor ../jax   several repositories, each judged by the others

This is optional, since the weights that come with tapsel were fitted like this on public repositories.")]
pub struct Args {
    /// A directory in each repository to fit on [default: the current one]
    #[arg(value_name = "DIR")]
    repositories: Vec<PathBuf>,
    /// How many of each repository's latest changelists to look at
    #[arg(long, value_name = "N", default_value = "2000")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    commits: u32,
    /// Write the fitted weights to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// Collects the co-changes of each repository, fits on them and prints the report.
pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let current = context.weights()?;
    let mut repositories = Vec::new();
    for directory in &args.repositories {
        repositories.push(collect_cases(context, directory, args.commits)?);
    }
    if repositories.is_empty() {
        repositories.push(collect_cases(context, Path::new("."), args.commits)?);
    }
    let fitting = Fitting::new(&repositories, &current);
    if let Some(path) = &args.output {
        context.write(path, |file| {
            file.write_all(fitting.weights.to_toml().as_bytes())
        })?;
    }
    match args.format {
        Format::Table => terminal::print(|out| report::fitting_page(&fitting).text(out), true),
        Format::Json => terminal::print(|out| report::fitting_json(out, &fitting), false),
    }
}

/// Walks the latest changelists of the repository around a directory.
fn collect_cases(context: &Context, directory: &Path, commits: u32) -> Result<RepositoryCases> {
    let project = context.project_in(directory, None)?;
    terminal::with_progress(context.quiet, "fitting: {human_pos} changelists", |tick| {
        let range = CommitRange::with_default_length(&project, commits as usize, tick)?;
        let name = if directory == Path::new(".") {
            range.summary().repository
        } else {
            directory.display().to_string()
        };
        RepositoryCases::collect(name, &range)
    })
}
