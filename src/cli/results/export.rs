//! `tapsel results export`: writes the stored results as CSV.
//!
//! Rows stream from the store to standard output, so a store of any size fits in memory.

use super::filter::ResultFilter;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure};
use crate::error::Error;
use crate::results::{Outcome, Run, csv};

/// Write the results as CSV, which imports back with nothing lost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel results export | gzip >results.csv.gz")]
pub struct Args {
    #[command(flatten)]
    filter: ResultFilter,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    // The two kinds of error are kept apart, because `print` must see its own to tell a closed pipe.
    let mut store_result = Ok(0);
    let write_rows = |out: &mut terminal::Output| {
        let mut writer = csv::Writer::new(out)?;
        let mut write_result = Ok(());
        let mut sink = |run: &Run, outcome: &Outcome| {
            write_result = writer.write(run, outcome);
            if write_result.is_err() {
                // This only stops the query. The user sees the error of the write.
                return Err(Error::io("the output has failed"));
            }
            Ok(())
        };
        let queried = args
            .filter
            .query(context, |store, query| store.results(query, &mut sink));
        write_result?;
        store_result = queried;
        writer.finish()
    };
    terminal::print(write_rows, false)?;
    store_result?;
    Ok(())
}
