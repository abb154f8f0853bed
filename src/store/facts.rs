//! Keeps the facts of the last sync, for each workspace and host platform.

use super::handle::Store;
use super::sql::{Row, Value};
use crate::error::Result;
use crate::facts::{Facts, host};
use crate::label::RepoPath;

impl Store {
    /// The id of the facts of the workspace in a directory, if there are any for this host.
    pub fn facts_id(&self, workspace: &RepoPath) -> Result<Option<String>> {
        let sql = "SELECT id FROM tapsel_facts WHERE workspace = $1 AND host = $2";
        self.read_facts(sql, workspace, |row| Ok(row.text(0)?.to_owned()))
    }

    /// The encoded document of those facts.
    pub fn facts(&self, workspace: &RepoPath) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT document FROM tapsel_facts WHERE workspace = $1 AND host = $2";
        self.read_facts(sql, workspace, |row| Ok(row.bytes(0)?.to_vec()))
    }

    fn read_facts<T>(
        &self,
        sql: &str,
        workspace: &RepoPath,
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Option<T>> {
        // A store of format 1 is read as it is.
        if !self.database.has_table("tapsel_facts")? {
            return Ok(None);
        }
        let host = host();
        let values = [workspace.as_str().into(), host.as_str().into()];
        Ok(self.database.all(sql, &values, read)?.pop())
    }

    /// Replaces a workspace's facts by an encoded document, or with `None` removes them.
    pub fn set_facts(&self, workspace: &RepoPath, document: Option<&[u8]>) -> Result<()> {
        let host = host();
        self.write(|| {
            let sql = "DELETE FROM tapsel_facts WHERE workspace = $1 AND host = $2";
            let key = [workspace.as_str().into(), host.as_str().into()];
            self.database.execute(sql, &key)?;
            if let Some(document) = document {
                let id = Facts::id_of(document);
                let [workspace, host] = key;
                let row = [workspace, host, id.as_str().into(), Value::Bytes(document)];
                let sql = "INSERT INTO tapsel_facts VALUES ($1, $2, $3, $4)";
                self.database.execute(sql, &row)?;
            }
            Ok(())
        })
    }
}
