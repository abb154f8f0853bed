//! `tapsel results history`: lists one test's results, the newest first.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::filter::parse_when;
use crate::cli::context::Context;
use crate::cli::pattern_args::one_label;
use crate::cli::terminal::{self, Failure, Format};
use crate::report::{printable, results as report};
use crate::results::{Verdicts, canonical_target};
use crate::store::{Query, Store};

/// How many results the table shows, unless the user says.
const DEFAULT_ROWS: usize = 30;

/// List one test's results, the newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel results history //net:http_test --since 7d")]
pub struct Args {
    label: String,
    /// Only results since a date, or as recent as this, such as 2025-01-31 or 30d
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<Timestamp>,
    /// List at most N [default: 30 in a table, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    // An imported result may have any name, so only `:name` is taken to be relative.
    let label = if args.label.starts_with(':') {
        one_label(&args.label, &context.project_at(None)?.directory)?.to_string()
    } else {
        canonical_target(&args.label).into_owned()
    };
    let query = Query {
        since: args.since,
        targets: Some(std::slice::from_ref(&label)),
        ..Query::default()
    };
    let mut results = Vec::new();
    let mut verdicts = Verdicts::default();
    if let Some(store) = Store::open_existing(&context.store()?, Store::LONG_WAIT)? {
        store.results(&query, &mut |run, outcome| {
            verdicts.add(run, outcome);
            results.push((run.clone(), outcome.clone()));
            Ok(())
        })?;
    }
    results.sort_by_key(|(_, outcome)| Reverse((outcome.time, outcome.attempt)));

    let limit = args.limit.unwrap_or(match args.format {
        Format::Table => DEFAULT_ROWS,
        Format::Json => usize::MAX,
    });
    let shown = &results[..limit.min(results.len())];
    match args.format {
        Format::Table => terminal::print(|out| report::history_table(out, shown), true),
        Format::Json => terminal::print(|out| report::history_json(out, &label, shown), false),
    }?;
    if results.is_empty() {
        let label = printable(&label);
        context.say(&format!(
            "no result of {label} is recorded; check the label and the store"
        ));
    } else {
        context.say(&report::history_summary(
            &results,
            shown.len(),
            verdicts.flakes().first(),
        ));
    }
    Ok(())
}
