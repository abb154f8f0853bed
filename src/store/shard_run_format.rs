//! The JSON in which shard runs are stored.
//!
//! The rules of `milestone_format` hold here too: no field may be renamed, and a new one needs a default.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::milestone_format::{Text, labels, texts};
use crate::config::Lane;
use crate::plan::milestone::ShardRun;

/// The document of a row of `tapsel_shifts`. See [`ShardRun`] for the meanings.
#[derive(Serialize, Deserialize)]
pub struct StoredShardRun<'r> {
    milestone: u32,
    shard: String,
    start: Timestamp,
    exit: Option<u8>,
    completed: Vec<Text<'r>>,
    broken: Vec<Text<'r>>,
    #[serde(default)]
    sequence: u32,
    #[serde(default)]
    configuration: String,
    #[serde(default)]
    skips_builds: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lane: Option<Lane>,
}

impl<'r> From<&'r ShardRun> for StoredShardRun<'r> {
    fn from(run: &'r ShardRun) -> Self {
        Self {
            milestone: run.milestone,
            shard: run.shard.clone(),
            start: run.start,
            exit: run.exit,
            completed: texts(&run.completed),
            broken: texts(&run.broken),
            sequence: run.sequence,
            configuration: run.configuration.clone(),
            skips_builds: run.skips_builds,
            lane: run.lane.clone(),
        }
    }
}

impl From<StoredShardRun<'_>> for ShardRun {
    fn from(stored: StoredShardRun) -> Self {
        Self {
            milestone: stored.milestone,
            shard: stored.shard,
            sequence: stored.sequence,
            start: stored.start,
            exit: stored.exit,
            configuration: stored.configuration,
            skips_builds: stored.skips_builds,
            lane: stored.lane,
            completed: labels(stored.completed),
            broken: labels(stored.broken),
        }
    }
}
