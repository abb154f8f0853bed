//! Milestones, their changelists and their runs.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::sql::{Row, Value, damaged};
use crate::error::{Context, ErrorKind, Result};
use crate::plan::ledger::Position;
use crate::plan::milestone::{Milestone, ShardRun};

/// What is known of a milestone without reading it.
#[derive(Clone, Debug)]
pub struct Marker {
    pub id: u32,
    pub commit: String,
    pub position: Position,
    pub is_baseline: bool,
}

impl Store {
    /// Oldest first.
    pub fn markers(&self) -> Result<Vec<Marker>> {
        let sql = "SELECT id, commit_id, position, is_baseline FROM tapsel_milestones ORDER BY id";
        self.database.all(sql, &[], |row| {
            let (id, position) = (row.integer(0)? as u32, row.integer(2)? as Position);
            Ok(Marker {
                id,
                commit: row.text(1)?.into(),
                position,
                is_baseline: row.integer(3)? != 0,
            })
        })
    }

    pub fn milestone(&self, marker: &Marker) -> Result<Milestone> {
        self.database.one(
            "SELECT document FROM tapsel_milestones WHERE id = $1",
            &[marker.id.into()],
            unpack,
        )
    }

    /// The commit at each position before and at `last`.
    pub fn changelists(&self, last: Position) -> Result<Vec<String>> {
        let sql = "SELECT commit_id FROM tapsel_changelists WHERE position <= $1 ORDER BY position";
        self.database
            .all(sql, &[last.into()], |row| row.text(0).map(String::from))
    }

    /// `commits` are the changelists that end at it. Returns false, and adds nothing, if another has taken its id.
    pub fn add_milestone(
        &self,
        milestone: &Milestone,
        key: &str,
        commits: &[String],
    ) -> Result<bool> {
        let (
            Milestone {
                id,
                commit,
                position,
                ..
            },
            document,
        ) = (milestone, pack(milestone)?);
        let is_baseline = i64::from(milestone.is_baseline()).into();
        let row = [
            (*id).into(),
            Value::Text(commit),
            (*position).into(),
            is_baseline,
            Value::Bytes(&document),
        ];
        let line = commits.iter().rev().zip((0..=*position).rev());
        let line: Vec<[Value; 2]> = line
            .map(|(commit, position)| [position.into(), Value::Text(commit)])
            .collect();
        self.write(|| {
            let is_new = self.database.insert("tapsel_milestones", &[row])? == 1;
            if is_new {
                self.database.insert("tapsel_changelists", &line)?;
                self.set_key(key, *id)?;
            }
            Ok(is_new)
        })
    }

    /// The milestone that a job of this name got.
    pub fn milestone_of(&self, key: &str) -> Result<Option<u32>> {
        let sql = "SELECT milestone FROM tapsel_job_keys WHERE job_key = $1 AND job_key <> ''";
        Ok(self
            .database
            .all(sql, &[key.into()], |row| Ok(row.integer(0)? as u32))?
            .pop())
    }

    pub fn put_key(&self, key: &str, milestone: u32) -> Result<()> {
        self.write(|| self.set_key(key, milestone))
    }

    fn set_key(&self, key: &str, milestone: u32) -> Result<()> {
        let sql = "INSERT INTO tapsel_job_keys VALUES ($1, $2) ON CONFLICT (job_key) DO UPDATE SET milestone = $2";
        self.database
            .execute(sql, &[key.into(), milestone.into()])
            .map(drop)
    }

    pub fn has_shifts(&self) -> Result<bool> {
        Ok(!self
            .database
            .all("SELECT milestone FROM tapsel_shifts LIMIT 1", &[], |_| {
                Ok(())
            })?
            .is_empty())
    }

    /// Those of this milestone and later ones, by when they began.
    pub fn shifts(&self, first_milestone: u32) -> Result<Vec<ShardRun>> {
        let sql = "SELECT document FROM tapsel_shifts WHERE milestone >= $1 ORDER BY start";
        self.database.all(sql, &[first_milestone.into()], unpack)
    }

    pub fn put_shift(&self, shift: &ShardRun) -> Result<()> {
        let sql = "INSERT INTO tapsel_shifts VALUES ($1, $2, $3, $4)
            ON CONFLICT (milestone, shard, start) DO UPDATE SET document = excluded.document";
        let document = pack(shift)?;
        let values = [
            shift.milestone.into(),
            Value::Text(&shift.shard),
            shift.start.into(),
            Value::Bytes(&document),
        ];
        self.write(|| self.database.execute(sql, &values).map(drop))
    }
}

fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    let (json, mut packer) = (
        serde_json::to_vec(value).context(ErrorKind::Store, "cannot write JSON")?,
        GzEncoder::new(Vec::new(), Compression::fast()),
    );
    packer
        .write_all(&json)
        .and_then(|()| packer.finish())
        .context(ErrorKind::Store, "cannot compress")
}

fn unpack<T: DeserializeOwned>(row: &dyn Row) -> Result<T> {
    let mut json = Vec::new();
    GzDecoder::new(row.bytes(0)?)
        .read_to_end(&mut json)
        .map_err(|_| damaged())?;
    serde_json::from_slice(&json).map_err(|_| damaged())
}
