//! What was computed from the results, kept so that other machines need not compute it again.

use super::sql::Value;
use super::{Revision, Store};
use crate::problem::Result;

pub struct Blob {
    /// It covers the results up to this one.
    pub revision: Revision,
    pub bytes: Vec<u8>,
}

impl Store {
    pub fn blob(&self, name: &str) -> Result<Option<Blob>> {
        let sql = "SELECT revision, bytes FROM tapsel_blobs WHERE name = $1";
        let blobs = self.database.all(sql, &[name.into()], |row| Ok((row.integer(0)?, row.bytes(1)?.to_vec())));
        Ok(blobs?.pop().map(|(revision, bytes)| Blob { revision, bytes }))
    }

    /// Leaves in place one that covers more.
    pub fn put_blob(&self, name: &str, revision: Revision, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO tapsel_blobs VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE
            SET revision = excluded.revision, bytes = excluded.bytes WHERE tapsel_blobs.revision <= excluded.revision";
        self.write(|| self.database.execute(sql, &[name.into(), revision.into(), Value::Bytes(bytes)]).map(drop))
    }
}
