//! What was computed from the results, kept so that other machines need not compute it again.

use super::sql::Value;
use super::{Revision, Store};
use crate::error::Result;

impl Store {
    pub fn blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM tapsel_blobs WHERE name = $1";
        Ok(self
            .database
            .all(sql, &[name.into()], |row| Ok(row.bytes(0)?.to_vec()))?
            .pop())
    }

    /// It covers the results up to `revision`. One that covers more stays in its place.
    pub fn put_blob(&self, name: &str, revision: Revision, bytes: &[u8]) -> Result<()> {
        self.write(|| self.set_blob(name, revision, bytes))
    }

    /// For one that covers no results. No other writer comes between the reading and the writing.
    pub fn edit_blob(&self, name: &str, edit: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Result<()> {
        self.write(|| self.set_blob(name, 0, &edit(self.blob(name)?.unwrap_or_default())))
    }

    pub(super) fn set_blob(&self, name: &str, revision: Revision, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO tapsel_blobs VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE
            SET revision = excluded.revision, bytes = excluded.bytes WHERE tapsel_blobs.revision <= excluded.revision";
        self.database
            .execute(sql, &[name.into(), revision.into(), Value::Bytes(bytes)])
            .map(drop)
    }
}
