//! The command line: one small file for each command.

mod affected;
mod bazel;
mod context;
mod csv_options;
mod culprit;
mod graph;
mod insights;
mod limit_args;
mod manual;
mod milestone;
mod poison;
mod replay;
mod reporting;
mod results;
mod risk;
mod running;
mod selection_args;
mod terminal;
mod test;
mod train;
mod variables;
mod verbose;
mod verify;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use context::Context;

/// Selects and orders the Bazel tests that a change can affect, without running Bazel.
#[derive(Parser)]
#[command(name = "tapsel", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    Affected(affected::Args),
    Test(test::Args),
    Why(why::Args),
    Graph(graph::Args),
    Verify(verify::Args),
    Results(results::Args),
    Milestone(milestone::Args),
    Culprit(culprit::Args),
    Risk(risk::Args),
    Train(train::Args),
    Replay(replay::Args),
    Insights(insights::Args),
    Completions(manual::Completions),
    Manual(manual::Manual),
}

pub fn main() -> ExitCode {
    variables::drop_empty();
    // SAFETY: no other thread has started yet.
    unsafe { crate::git::configure_process() };
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            poison::after_bad_usage();
        }
        error.exit()
    });
    verbose::start(cli.context.verbose);
    terminal::warn(&variables::misspelt(Cli::command));
    let outcome = match &cli.command {
        Command::Affected(args) => affected::run(&cli.context, args),
        Command::Test(args) => test::run(&cli.context, args),
        Command::Results(args) => results::run(&cli.context, args),
        Command::Milestone(args) => milestone::run(&cli.context, args),
        Command::Culprit(args) => culprit::run(&cli.context, args),
        Command::Risk(args) => risk::run(&cli.context, args),
        Command::Train(args) => train::run(&cli.context, args),
        Command::Replay(args) => replay::run(&cli.context, args),
        Command::Completions(args) => manual::completions(args),
        Command::Manual(args) => manual::manual(&cli.context, args),
        Command::Why(args) => why::run(&cli.context, args),
        Command::Insights(args) => insights::run(&cli.context, args),
        Command::Graph(args) => graph::run(&cli.context, args),
        Command::Verify(args) => verify::run(&cli.context, args),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
