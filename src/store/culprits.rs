//! Keeps the culprits that a bisection has proven.
//!
//! A row says that a changelist broke a test. Whether it is the cause of a failure that stands now
//! depends on where the test last passed, so the reader decides that.

use std::collections::BTreeMap;

use super::handle::Store;
use crate::error::Result;

/// The commits that are proven to have broken each test at some time, by the test's label.
pub type Culprits = BTreeMap<String, Vec<String>>;

impl Store {
    pub fn culprits(&self) -> Result<Culprits> {
        let mut culprits = Culprits::new();
        // A store of format 1 is read as it is.
        if !self.database.has_table("tapsel_culprits")? {
            return Ok(culprits);
        }
        let sql = "SELECT label, commit_id FROM tapsel_culprits";
        self.database.each(sql, &[], |row| {
            let commits = culprits.entry(row.text(0)?.to_owned()).or_default();
            commits.push(row.text(1)?.to_owned());
            Ok(())
        })?;
        Ok(culprits)
    }

    /// Replaces what is known of some suspects by what a new bisection of them has found.
    pub fn set_culprit(&self, label: &str, suspects: &[&str], culprit: Option<&str>) -> Result<()> {
        self.write(|| {
            let known = self.culprits()?.remove(label).unwrap_or_default();
            for commit in known.iter().filter(|it| suspects.contains(&it.as_str())) {
                let sql = "DELETE FROM tapsel_culprits WHERE label = $1 AND commit_id = $2";
                self.database
                    .execute(sql, &[label.into(), commit.as_str().into()])?;
            }
            if let Some(commit) = culprit {
                let row = [label.into(), commit.into()];
                self.database.insert("tapsel_culprits", &[row])?;
            }
            Ok(())
        })
    }
}
