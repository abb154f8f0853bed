//! `tapsel results`

mod export;
mod findings;
mod import;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::context::Context;
use super::terminal::Failure;
use crate::error::Result;
use crate::store::{Query, Store};

/// Keep and read the history of test results
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Import(import::Args),
    Export(export::Args),
    /// Rank the tests that both passed and failed on the same inputs
    #[command(after_help = "Example:\n  tapsel results flakes --since 30d")]
    Flakes(findings::Flakes),
    /// List the breakages and fixes on the main line, flakes aside
    #[command(after_help = "Example:\n  tapsel results transitions --target //net:http_test")]
    Transitions(findings::Transitions),
}

#[derive(clap::Args)]
struct Which {
    /// Only results since a date, or as recent as this, such as 2025-01-31 or 30d
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only this test's results
    #[arg(long, value_name = "LABEL")]
    target: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    match &args.command {
        Command::Import(args) => import::run(context, args),
        Command::Export(args) => export::run(context, args),
        Command::Flakes(args) => findings::flakes(context, args),
        Command::Transitions(args) => findings::transitions(context, args),
    }
}

impl Which {
    /// A store that does not exist has no results.
    fn ask<T: Default>(
        &self,
        context: &Context,
        read: impl FnOnce(&Store, &Query) -> Result<T>,
    ) -> Result<T> {
        let target = self
            .target
            .as_deref()
            .map(|target| vec![crate::results::canonical_target(target).into_owned()]);
        let query = Query {
            since: self.since,
            targets: target.as_deref(),
            ..Query::default()
        };
        let store = Store::open_existing(&context.store()?, Store::LONG_WAIT)?;
        store.map_or(Ok(T::default()), |store| read(&store, &query))
    }
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let date = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned_datetime(TimeZone::UTC)
            .ok()
    };
    let ago = || {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(text.parse::<jiff::Span>().ok()?.abs())
            .ok()
    };
    let found = text
        .parse()
        .ok()
        .or_else(|| Some(date().or_else(ago)?.timestamp()));
    found.ok_or("write a date like 2025-01-31, or an age like 30d")
}
