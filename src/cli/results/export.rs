//! `tapsel results export`

use super::Which;
use crate::cli::context::Context;
use crate::cli::terminal::{self, Failure};
use crate::error::Error;
use crate::results::{Outcome, Run, csv};

/// Write the results as CSV, which imports back with nothing lost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tapsel results export | gzip >results.csv.gz")]
pub struct Args {
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let mut read = Ok(());
    let write = |out: &mut terminal::Output| {
        let (mut writer, mut written) = (csv::Writer::new(out)?, Ok(()));
        let mut sink = |run: &Run, outcome: &Outcome| {
            written = writer.write(run, outcome);
            written
                .as_ref()
                .map_err(|_| Error::request("the output has failed"))
                .copied()
        };
        let stopped = args.which.ask(context, |store, query| {
            store.results(query, &mut sink).map(drop)
        });
        written?;
        read = stopped;
        writer.finish()
    };
    terminal::print(write, false)?;
    Ok(read?)
}
