//! Keeps results, models and the ledger. The only SQL.

mod batches;
mod blobs;
mod cut_rows;
mod location;
mod milestone_format;
mod milestones;
mod record;
mod results;
mod schema;
mod sql;

use std::time::Duration;

pub use location::Location;
pub use milestones::MilestoneHeader;
pub use record::{Counts, Recorder, Source};
pub use results::Query;
use sql::Database;

use crate::error::Result;

/// Counts the writes that added results. A result keeps the number of its own.
pub type Revision = i64;

pub struct Store {
    database: Database,
}

impl Store {
    /// For a command whose job is to write, and which may stand in line behind large imports.
    pub const LONG_WAIT: Duration = Duration::from_secs(30 * 60);
    /// For a command that has other work to finish.
    pub const SHORT_WAIT: Duration = Duration::from_secs(20);

    /// Creates the store, or brings it up to date. A write gives up after waiting this long for another.
    pub fn open(location: &Location, patience: Duration) -> Result<Store> {
        let store = Store {
            database: Database::open(location, patience)?,
        };
        schema::migrate(&store.database)?;
        Ok(store)
    }

    /// As `open`, but creates nothing.
    pub fn open_existing(location: &Location, patience: Duration) -> Result<Option<Store>> {
        if location.file().is_some_and(|file| !file.exists()) {
            return Ok(None);
        }
        let store = Store {
            database: Database::open(location, patience)?,
        };
        if schema::version(&store.database)? == 0 {
            return Ok(None);
        }
        schema::migrate(&store.database).map(|()| Some(store))
    }

    /// A name that no other store has, and the revision that it is at.
    pub fn state(&self) -> Result<(String, Revision)> {
        self.database
            .one("SELECT id, revision FROM tapsel_store", &[], |row| {
                Ok((row.text(0)?.into(), row.integer(1)?))
            })
    }

    /// Runs `work` as one transaction, while no other writer does.
    fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database
            .exclusively(|| schema::check_not_newer(&self.database).and_then(|()| work()))
    }
}
