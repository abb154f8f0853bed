//! What is known of a change before any test has run.

use crate::label::RepoPath;

/// A change to a file counts as recent for this many days.
pub const WINDOW_DAYS: i64 = 56;
const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

/// The time, author and changed files of a change.
#[derive(Clone, Debug, Default)]
pub struct Changeset {
    /// When it was made or tested, in seconds since 1970.
    pub time: i64,
    /// The author, as the same text however that person signs. It is empty if not known.
    pub author: String,
    /// The changed paths, sorted. It is empty if they are not known.
    pub paths: Vec<String>,
}

impl Changeset {
    /// The day of the change, counted from 1970.
    pub(super) fn day(&self) -> i32 {
        self.time.div_euclid(SECONDS_PER_DAY) as i32
    }

    /// The directories that lie `levels` above the changed files, sorted and each once.
    ///
    /// Level 1 is the directory that holds a file.
    pub(super) fn directories(&self, levels: usize) -> Vec<&str> {
        let mut directories: Vec<&str> = self
            .paths
            .iter()
            .filter_map(|path| RepoPath::new(path).ancestors().nth(levels))
            .map(RepoPath::as_str)
            .collect();
        directories.sort_unstable();
        directories.dedup();
        directories
    }
}

/// Returns the days from one time to another, or zero if `later` is not later.
pub fn days_between(earlier: i64, later: i64) -> f32 {
    later.saturating_sub(earlier).max(0) as f32 / SECONDS_PER_DAY as f32
}
