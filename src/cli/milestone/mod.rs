//! `tapsel milestone`: the commands that test a busy main branch in batches.
//!
//! Each subcommand has a file of its own. The options that several of them take are in `shared`.

mod cut;
mod due;
mod run;
mod shared;
mod start;
mod status;

use super::context::Context;
use super::terminal::Failure;

/// Test a busy main branch in batches, and never forget a deferred test
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Start(start::Args),
    Due(due::Args),
    Cut(cut::Args),
    Run(run::Args),
    Status(status::Args),
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    match &args.command {
        Command::Start(args) => start::run(context, args),
        Command::Due(args) => due::run(context, args),
        Command::Cut(args) => cut::run(context, args),
        Command::Run(args) => run::run(context, args),
        Command::Status(args) => status::run(context, args),
    }
}
