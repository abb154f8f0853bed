//! Keeps named pieces of bytes beside the results.
//!
//! Most are computed from the results, such as the model that was learnt from them. Keeping them in
//! the store saves other machines from computing them again.

use super::handle::{Revision, Store};
use super::sql::Value;
use crate::error::Result;

impl Store {
    /// Reads a blob, or returns `None` if there is none of that name.
    pub fn blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let _span = tracing::info_span!("read blob", name).entered();
        let sql = "SELECT bytes FROM tapsel_blobs WHERE name = $1";
        let mut found = self
            .database
            .all(sql, &[name.into()], |row| Ok(row.bytes(0)?.to_vec()))?;
        Ok(found.pop())
    }

    /// Writes a blob that was computed from the results up to `revision`.
    ///
    /// If the stored blob is of a later revision, that one stays.
    pub fn put_blob(&self, name: &str, revision: Revision, bytes: &[u8]) -> Result<()> {
        let _span = tracing::info_span!("write blob", name, bytes = bytes.len()).entered();
        self.write(|| self.set_blob(name, revision, bytes))
    }

    /// Replaces a blob that does not depend on the results with what `edit` makes of it.
    ///
    /// A missing blob counts as empty. No other writer comes between the reading and the writing.
    pub fn edit_blob(&self, name: &str, edit: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Result<()> {
        self.write(|| {
            let old = self.blob(name)?.unwrap_or_default();
            self.set_blob(name, 0, &edit(old))
        })
    }

    /// Does what [`Store::put_blob`] does, inside a transaction that the caller has started.
    pub(super) fn set_blob(&self, name: &str, revision: Revision, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO tapsel_blobs VALUES ($1, $2, $3)
            ON CONFLICT (name) DO UPDATE SET revision = excluded.revision, bytes = excluded.bytes
            WHERE tapsel_blobs.revision <= excluded.revision";
        let values = [name.into(), revision.into(), Value::Bytes(bytes)];
        self.database.execute(sql, &values)?;
        Ok(())
    }
}
