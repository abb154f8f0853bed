//! Creates the store's tables, and upgrades those of an older format.
//!
//! A store's format is the number of migrations that it has had. tapsel may read a store of a newer
//! format than it knows, but never writes to one.

use super::sql::Database;
use crate::error::{Error, Result};

/// The scripts that lead from each format to the next. One that has been released never changes.
const MIGRATIONS: [&str; 2] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
];
const LATEST_FORMAT: i64 = MIGRATIONS.len() as i64;

/// The format of the store in a database, or zero if it has none.
pub fn format(database: &Database) -> Result<i64> {
    if !database.has_table("tapsel_store")? {
        return Ok(0);
    }
    database.one("SELECT version FROM tapsel_store", &[], |row| {
        row.integer(0)
    })
}

/// Creates the store, or applies the migrations that it has not had.
pub fn migrate(database: &Database) -> Result<()> {
    if format(database)? >= LATEST_FORMAT {
        return Ok(());
    }
    let _span = tracing::info_span!("migrate the store").entered();
    database.exclusively(|| {
        // Another program may have done the work while this one waited for the lock.
        let old_format = format(database)?;
        if old_format >= LATEST_FORMAT {
            return Ok(());
        }
        for script in MIGRATIONS.iter().skip(old_format as usize) {
            database.run_script(script)?;
        }
        if old_format == 0 {
            let id = format!("{:032x}", fastrand::u128(..));
            let sql = "INSERT INTO tapsel_store (id, version, revision) VALUES ($1, 0, 0)";
            database.execute(sql, &[id.as_str().into()])?;
        }
        database.execute(
            "UPDATE tapsel_store SET version = $1",
            &[LATEST_FORMAT.into()],
        )?;
        Ok(())
    })
}

/// Fails if a newer tapsel has upgraded the store.
pub fn check_not_newer(database: &Database) -> Result<()> {
    let format = format(database)?;
    if format <= LATEST_FORMAT {
        return Ok(());
    }
    let message = format!(
        "the store has format {format}, and this tapsel writes only format {LATEST_FORMAT}"
    );
    Err(Error::store(message).hint("upgrade tapsel"))
}
