//! `tapsel results flakes` and `tapsel results transitions`.
//!
//! Both add the stored results up by their inputs, and print what follows from that as a table or as JSON.

use super::filter::ResultFilter;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure, Format};
use crate::config::Quarantine;
use crate::error::{ErrorKind, Result};
use crate::project::main_line;
use crate::report::{count, results as report};
use crate::results::Verdicts;

#[derive(clap::Args)]
pub struct Flakes {
    #[command(flatten)]
    filter: ResultFilter,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(clap::Args)]
pub struct Transitions {
    /// The main line's tip [default: the remote's default branch, else main or master]
    branch: Option<String>,
    #[command(flatten)]
    filter: ResultFilter,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// Adds up the results that `filter` picks, and also returns how many there were.
fn read_verdicts(context: &Context, filter: &ResultFilter) -> Result<(Verdicts, usize)> {
    let mut result_count = 0;
    let verdicts = filter.query(context, |store, query| {
        store.verdicts(query, |_| true, |_, _| result_count += 1)
    })?;
    Ok((verdicts, result_count))
}

/// The quarantine of the workspace around the current directory. Outside one it is empty.
fn quarantine(context: &Context) -> Result<Quarantine> {
    match context.project_at(None) {
        Ok(project) => Ok(project.config.quarantine),
        Err(error) if error.kind == ErrorKind::Config => Err(error),
        Err(_) => Ok(Quarantine::default()),
    }
}

pub fn flakes(context: &Context, args: &Flakes) -> Result<(), Failure> {
    let (verdicts, result_count) = read_verdicts(context, &args.filter)?;
    let flakes = verdicts.flakes();
    let proposals = verdicts.proposals(&quarantine(context)?);
    match args.format {
        Format::Table => {
            terminal::print(|out| report::flakes_table(out, &flakes, &proposals), true)
        }
        Format::Json => terminal::print(|out| report::flakes_json(out, &flakes, &proposals), false),
    }?;
    context.say(&format!(
        "{} in {}",
        count(flakes.len(), "flaky test"),
        count(result_count, "result")
    ));
    Ok(())
}

pub fn transitions(context: &Context, args: &Transitions) -> Result<(), Failure> {
    let line = main_line(context.repository().ok().as_ref(), args.branch.as_deref())?;
    let (verdicts, result_count) = read_verdicts(context, &args.filter)?;
    let transitions = verdicts.transitions(&line).all;
    match args.format {
        Format::Table => terminal::print(|out| report::transitions_table(out, &transitions), true),
        Format::Json => terminal::print(|out| report::transitions_json(out, &transitions), false),
    }?;
    context.say(&format!(
        "{} in {}",
        count(transitions.len(), "transition"),
        count(result_count, "result")
    ));
    Ok(())
}
