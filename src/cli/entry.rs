//! Where the program starts.
//!
//! It prepares the process, parses the arguments, runs one command, and turns its failure into a
//! message and an exit code.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use super::root::{Cli, Command};
use super::terminal::{self, Failure};
use super::{
    affected, culprit, doctor, fit, graph, hashes, insights, manual, milestone, overlap, poison,
    query, replay, results, risk, sync, test, train, variables, verbose, verify, why,
};

/// Runs the `tapsel` program. No other thread may have started.
pub fn main() -> ExitCode {
    // SAFETY: no other thread has started yet.
    unsafe {
        variables::remove_empty();
        crate::git::configure_process();
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // `--help` and `--version` also arrive as errors, but print to standard output.
            if error.use_stderr() {
                poison::after_bad_usage();
            }
            error.exit()
        }
    };
    verbose::start(cli.context.verbose);
    terminal::warn(&variables::typo_warnings(Cli::command));
    match run(&cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

/// Runs the command that was asked for.
fn run(cli: &Cli) -> Result<(), Failure> {
    let context = &cli.context;
    match &cli.command {
        Command::Doctor(args) => doctor::run(context, args),
        Command::Affected(args) => affected::run(context, args),
        Command::Test(args) => test::run(context, args),
        Command::Why(args) => why::run(context, args),
        Command::Query(args) => query::run(context, args),
        Command::Hashes(args) => hashes::run(context, args),
        Command::Overlap(args) => overlap::run(context, args),
        Command::Graph(args) => graph::run(context, args),
        Command::Sync(args) => sync::run(context, args),
        Command::Verify(args) => verify::run(context, args),
        Command::Results(args) => results::run(context, args),
        Command::Milestone(args) => milestone::run(context, args),
        Command::Culprit(args) => culprit::run(context, args),
        Command::Risk(args) => risk::run(context, args),
        Command::Train(args) => train::run(context, args),
        Command::Fit(args) => fit::run(context, args),
        Command::Replay(args) => replay::run(context, args),
        Command::Insights(args) => insights::run(context, args),
        Command::Completions(args) => manual::completions(args, Cli::command()),
        Command::Manual(args) => manual::manual(context, args, Cli::command()),
    }
}
