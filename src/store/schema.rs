//! The tables, and their versions.

use super::sql::Database;
use crate::error::{Error, Result};

/// A store's version is the number of these that it has had. One that has been released never changes.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const LATEST: i64 = MIGRATIONS.len() as i64;

/// Zero for a database with no store in it.
pub fn version(database: &Database) -> Result<i64> {
    match database.has_table("tapsel_store")? {
        true => database.one("SELECT version FROM tapsel_store", &[], |row| {
            row.integer(0)
        }),
        false => Ok(0),
    }
}

pub fn migrate(database: &Database) -> Result<()> {
    if version(database)? >= LATEST {
        return Ok(());
    }
    database.exclusively(|| {
        let from = version(database)?;
        MIGRATIONS
            .iter()
            .skip(from as usize)
            .try_for_each(|script| database.run_script(script))?;
        if from == 0 {
            let id = format!("{:032x}", fastrand::u128(..));
            database.execute(
                "INSERT INTO tapsel_store VALUES ($1, 0, 0)",
                &[id.as_str().into()],
            )?;
        }
        database
            .execute(
                "UPDATE tapsel_store SET version = $1",
                &[from.max(LATEST).into()],
            )
            .map(drop)
    })
}

pub fn check_not_newer(database: &Database) -> Result<()> {
    match version(database)? {
        ..=LATEST => Ok(()),
        newer => Err(Error::store(format!(
            "the store has format {newer}, and this tapsel writes only format {LATEST}"
        ))
        .hint("upgrade tapsel")),
    }
}
