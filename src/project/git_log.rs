//! Reads the recent history of a commit, from which the activity of each changed file is counted.
//!
//! One analysis keeps its log in the cache. A walk over many commits reads one long log, and gives
//! each commit the part that it would have read by itself.

use foldhash::HashMap;

use super::open::Project;
use crate::cache::{Cache, Stored};
use crate::git::{Changelist, Commit, Repository};
use crate::risk::{MAX_CHANGELISTS, WINDOW_DAYS};

/// The size of the buffer that a log is first serialized into.
const EXPECTED_LOG_BYTES: usize = 1 << 16;

/// The time from which changes count as recent at a commit.
fn window_start(commit: &Commit) -> i64 {
    commit.time.saturating_sub(WINDOW_DAYS * 24 * 60 * 60)
}

impl Project {
    /// Returns the recent changelists of the head, newest first. Only those that the cache lacks
    /// are read from git.
    pub(super) fn recent_log(&self) -> Vec<Changelist> {
        let name = Cache::prefix("log", &());
        let cached = match self.cache.read::<Vec<Changelist>>(&name) {
            Some(stored) => rkyv::deserialize::<Vec<Changelist>, rkyv::rancor::Error>(stored.get())
                .unwrap_or_default(),
            None => Vec::new(),
        };
        let since = window_start(&self.head);
        let (log, read_from_git) = self
            .repository
            .log(&self.head, since, MAX_CHANGELISTS, &cached);
        if read_from_git > 0 {
            self.cache
                .write(&name, &Stored::new(&log, EXPECTED_LOG_BYTES));
        }
        log
    }
}

/// The recent history of every commit in a series.
#[derive(Default)]
pub struct SeriesLog {
    /// Newest first.
    changelists: Vec<Changelist>,
    /// The index of each changelist, by its commit's id.
    indices: HashMap<Vec<u8>, usize>,
}

impl SeriesLog {
    /// Reads the log behind `commits`, which are oldest first.
    pub fn read(repository: &Repository, commits: &[Commit]) -> Self {
        let Some(newest) = commits.last() else {
            return Self::default();
        };
        let since = commits.iter().map(window_start).min().unwrap_or_default();
        let (changelists, _) = repository.log(newest, since, commits.len() + MAX_CHANGELISTS, &[]);
        let mut indices = HashMap::default();
        for (index, changelist) in changelists.iter().enumerate() {
            indices.insert(changelist.id.clone(), index);
        }
        Self {
            changelists,
            indices,
        }
    }

    /// The changelists that are recent at one commit of the series.
    pub fn as_of(&self, commit: &Commit) -> &[Changelist] {
        let Some(&index) = self.indices.get(commit.id.as_bytes()) else {
            return &[];
        };
        let earlier = &self.changelists[index..];
        let since = window_start(commit);
        let recent = earlier
            .iter()
            .take(MAX_CHANGELISTS)
            .take_while(|changelist| changelist.time >= since);
        &earlier[..recent.count()]
    }
}
