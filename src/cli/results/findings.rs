//! `tapsel results flakes` and `tapsel results transitions`

use super::Which;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure, Format};
use crate::error::Result;
use crate::project::main_line;
use crate::report::{count, results as report};
use crate::results::Verdicts;

#[derive(clap::Args)]
pub struct Flakes {
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(clap::Args)]
pub struct Transitions {
    /// The main line's tip [default: the remote's default branch, else main or master]
    branch: Option<String>,
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// Also returns how many results there were.
fn verdicts(context: &Context, which: &Which) -> Result<(Verdicts, usize)> {
    let mut read = 0;
    let verdicts = which.ask(context, |store, query| {
        store.verdicts(query, |_| true, |_, _| read += 1)
    })?;
    Ok((verdicts, read))
}

pub fn flakes(context: &Context, args: &Flakes) -> Result<(), Failure> {
    let (verdicts, read) = verdicts(context, &args.which)?;
    let flakes = verdicts.flakes();
    match args.format {
        Format::Table => terminal::print(|out| report::flakes_table(out, &flakes), true),
        Format::Json => terminal::print(|out| report::flakes_json(out, &flakes), false),
    }?;
    context.say(&format!(
        "{} in {}",
        count(flakes.len(), "flaky test"),
        count(read, "result")
    ));
    Ok(())
}

pub fn transitions(context: &Context, args: &Transitions) -> Result<(), Failure> {
    let line = main_line(context.repository().ok().as_ref(), args.branch.as_deref())?;
    let (verdicts, read) = verdicts(context, &args.which)?;
    let transitions = verdicts.transitions(&line).all;
    match args.format {
        Format::Table => terminal::print(|out| report::transitions_table(out, &transitions), true),
        Format::Json => terminal::print(|out| report::transitions_json(out, &transitions), false),
    }?;
    context.say(&format!(
        "{} in {}",
        count(transitions.len(), "transition"),
        count(read, "result")
    ));
    Ok(())
}
