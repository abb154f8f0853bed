//! An open store.
//!
//! This file has the type, how it is opened, and the transaction that every write goes through. The
//! other files of the module each add the methods for one kind of content.

use std::time::Duration;

use super::location::Location;
use super::schema;
use super::sql::Database;
use crate::error::Result;

/// Counts the writes that changed results. Each result keeps the number of the write that added it.
pub type Revision = i64;

/// A connection to a store whose tables exist.
pub struct Store {
    pub(super) database: Database,
}

impl Store {
    /// The lock timeout of a command whose job is to write, and which may queue behind large imports.
    pub const LONG_WAIT: Duration = Duration::from_secs(30 * 60);
    /// The lock timeout of a command that has other work to finish.
    pub const SHORT_WAIT: Duration = Duration::from_secs(20);

    /// Opens a store, and creates or upgrades it if need be.
    ///
    /// A write gives up once it has waited `lock_timeout` for another.
    pub fn open(location: &Location, lock_timeout: Duration) -> Result<Store> {
        let _span = tracing::info_span!("open the store").entered();
        let database = Database::open(location, lock_timeout)?;
        schema::migrate(&database)?;
        Ok(Store { database })
    }

    /// Does what [`Store::open`] does, but returns `None` in place of creating a store.
    ///
    /// It does not upgrade one either, since the user may have no right to write. Every format has
    /// all that is needed after this, except for facts, culprits and the relevance of results.
    pub fn open_existing(location: &Location, lock_timeout: Duration) -> Result<Option<Store>> {
        if location.file().is_some_and(|file| !file.exists()) {
            tracing::debug!("{location} does not exist");
            return Ok(None);
        }
        let _span = tracing::info_span!("open the store").entered();
        let database = Database::open(location, lock_timeout)?;
        if schema::format(&database)? == 0 {
            return Ok(None);
        }
        Ok(Some(Store { database }))
    }

    /// A random name that no other store has. What is cached from a store is kept under it.
    pub fn id(&self) -> Result<String> {
        let sql = "SELECT id FROM tapsel_store";
        self.database
            .one(sql, &[], |row| Ok(row.text(0)?.to_owned()))
    }

    /// The number of the last write that changed results.
    pub fn revision(&self) -> Result<Revision> {
        let sql = "SELECT revision FROM tapsel_store";
        self.database.one(sql, &[], |row| row.integer(0))
    }

    /// The store's id and revision.
    pub fn state(&self) -> Result<(String, Revision)> {
        Ok((self.id()?, self.revision()?))
    }

    /// Runs `work` as one transaction, while no other writer does.
    pub(super) fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.exclusively(|| {
            // The store may have been upgraded since it was opened.
            schema::check_not_newer(&self.database)?;
            work()
        })
    }
}
