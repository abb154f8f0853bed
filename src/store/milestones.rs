//! Keeps milestones, their changelists and the runs of their shards.
//!
//! A milestone is one row that never changes, so two cutters that race meet on its id and one of them loses. Its
//! document is gzipped JSON, in the types of `milestone_format`.

use std::io::{Read, Write};
use std::ops::RangeInclusive;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::milestone_format::StoredMilestone;
use super::shard_run_format::StoredShardRun;
use super::sql::{Row, Value, damaged};
use crate::error::{Context, ErrorKind, Result};
use crate::plan::milestone::{Milestone, Position, ShardRun};

/// What is known of a milestone without reading its document.
#[derive(Clone, Debug)]
pub struct MilestoneHeader {
    pub id: u32,
    pub commit: String,
    pub position: Position,
    pub is_baseline: bool,
}

impl Store {
    /// Lists all baselines and cuts, oldest first.
    pub fn milestone_headers(&self) -> Result<Vec<MilestoneHeader>> {
        let sql = "SELECT id, commit_id, position, is_baseline FROM tapsel_milestones ORDER BY id";
        self.database.all(sql, &[], |row| {
            Ok(MilestoneHeader {
                id: row.integer(0)? as u32,
                commit: row.text(1)?.into(),
                position: row.integer(2)? as Position,
                is_baseline: row.integer(3)? != 0,
            })
        })
    }

    /// Reads a whole milestone, with its ledger.
    pub fn milestone(&self, header: &MilestoneHeader) -> Result<Milestone> {
        let _span = tracing::info_span!("read milestone", id = header.id).entered();
        let sql = "SELECT document FROM tapsel_milestones WHERE id = $1";
        let stored: StoredMilestone = self.database.one(sql, &[header.id.into()], decode)?;
        Ok(stored.into())
    }

    /// Lists the commit at each position, up to and with `last`.
    pub fn changelists(&self, last: Position) -> Result<Vec<String>> {
        let sql = "SELECT commit_id FROM tapsel_changelists WHERE position <= $1 ORDER BY position";
        self.database
            .all(sql, &[last.into()], |row| row.text(0).map(String::from))
    }

    /// Adds a milestone, and the changelists that end at it. `key` names the job that cut it, or is empty.
    ///
    /// Returns false, and adds nothing, if another milestone has taken its id.
    pub fn add_milestone(
        &self,
        milestone: &Milestone,
        key: &str,
        commits: &[String],
    ) -> Result<bool> {
        let _span = tracing::info_span!("write milestone", id = milestone.id).entered();
        let document = encode(&StoredMilestone::from(milestone))?;
        let row = [
            milestone.id.into(),
            Value::Text(&milestone.commit),
            milestone.position.into(),
            i64::from(milestone.is_baseline()).into(),
            Value::Bytes(&document),
        ];
        let first_position = milestone.position + 1 - commits.len() as Position;
        let mut changelists: Vec<[Value; 2]> = Vec::new();
        for (position, commit) in (first_position..).zip(commits) {
            changelists.push([position.into(), Value::Text(commit)]);
        }
        self.write(|| {
            let is_new = self.database.insert("tapsel_milestones", &[row])? == 1;
            if is_new {
                self.database.insert("tapsel_changelists", &changelists)?;
                self.set_job_key(key, milestone.id)?;
            }
            Ok(is_new)
        })
    }

    /// The id of the milestone that a job of this name got. A job with no name is never recognised.
    pub fn milestone_of_job(&self, key: &str) -> Result<Option<u32>> {
        let sql = "SELECT milestone FROM tapsel_job_keys WHERE job_key = $1 AND job_key <> ''";
        let mut ids = self
            .database
            .all(sql, &[key.into()], |row| Ok(row.integer(0)? as u32))?;
        Ok(ids.pop())
    }

    /// Notes that a job of this name got a milestone which another job had cut.
    pub fn put_job_key(&self, key: &str, milestone: u32) -> Result<()> {
        self.write(|| self.set_job_key(key, milestone))
    }

    /// As [`Store::put_job_key`], inside a write that has begun.
    fn set_job_key(&self, key: &str, milestone: u32) -> Result<()> {
        let sql = "INSERT INTO tapsel_job_keys VALUES ($1, $2)
            ON CONFLICT (job_key) DO UPDATE SET milestone = $2";
        self.database
            .execute(sql, &[key.into(), milestone.into()])?;
        Ok(())
    }

    /// Whether `milestone run` has ever been used with this store.
    pub fn has_shard_runs(&self) -> Result<bool> {
        let sql = "SELECT milestone FROM tapsel_shifts LIMIT 1";
        let rows = self.database.all(sql, &[], |_| Ok(()))?;
        Ok(!rows.is_empty())
    }

    /// Lists the runs of the milestones with these ids, by milestone and then in the order in which they began.
    pub fn shard_runs(&self, ids: RangeInclusive<u32>) -> Result<Vec<ShardRun>> {
        let sql = "SELECT document FROM tapsel_shifts WHERE milestone BETWEEN $1 AND $2";
        let ends = [*ids.start(), *ids.end()].map(Value::from);
        let stored: Vec<StoredShardRun> = self.database.all(sql, &ends, decode)?;
        let mut runs: Vec<ShardRun> = stored.into_iter().map(ShardRun::from).collect();
        runs.sort_by_key(|run| (run.milestone, run.sequence, run.start));
        Ok(runs)
    }

    /// Adds a run, or replaces what was noted when it began.
    pub fn put_shard_run(&self, run: &ShardRun) -> Result<()> {
        let sql = "INSERT INTO tapsel_shifts VALUES ($1, $2, $3, $4)
            ON CONFLICT (milestone, shard, start) DO UPDATE SET document = excluded.document";
        let document = encode(&StoredShardRun::from(run))?;
        let name = run.name();
        let values = [
            run.milestone.into(),
            Value::Text(&name),
            run.start.into(),
            Value::Bytes(&document),
        ];
        self.write(|| self.database.execute(sql, &values))?;
        Ok(())
    }
}

/// Turns a document into gzipped JSON.
fn encode(document: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_vec(document).context(ErrorKind::Store, "cannot write JSON")?;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let compressed = encoder.write_all(&json).and_then(|()| encoder.finish());
    compressed.context(ErrorKind::Store, "cannot compress")
}

/// Reads the document in a row's first column.
fn decode<T: DeserializeOwned>(row: &dyn Row) -> Result<T> {
    let mut json = Vec::new();
    GzDecoder::new(row.bytes(0)?)
        .read_to_end(&mut json)
        .map_err(|_| damaged())?;
    serde_json::from_slice(&json).map_err(|_| damaged())
}
