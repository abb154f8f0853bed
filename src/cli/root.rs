//! The root of the command line: the list of commands, and the options that they all take.

use super::context::Context;
use super::{
    affected, culprit, doctor, fit, graph, hashes, insights, manual, milestone, overlap, query,
    replay, results, risk, sync, test, train, verify, why,
};

/// Selects and orders the Bazel tests that a change can affect, without running Bazel.
#[derive(clap::Parser)]
#[command(name = "tapsel", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    pub context: Context,
}

// `--help` lists the commands in this order.
#[derive(clap::Subcommand)]
pub enum Command {
    Doctor(doctor::Args),
    Affected(affected::Args),
    Test(test::Args),
    Why(why::Args),
    Query(query::Args),
    Hashes(hashes::Args),
    Overlap(overlap::Args),
    Graph(graph::Args),
    Verify(verify::Args),
    Sync(sync::Args),
    Results(results::Args),
    Milestone(milestone::Args),
    Culprit(culprit::Args),
    Risk(risk::Args),
    Train(train::Args),
    Fit(fit::Args),
    Replay(replay::Args),
    Insights(insights::Args),
    Completions(manual::CompletionsArgs),
    Manual(manual::ManualArgs),
}
