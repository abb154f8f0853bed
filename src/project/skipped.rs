//! Notes the commits at which a run skipped tests.
//!
//! A run that skips the tests that look safe sees only the failures that the model expected.
//! Calibrating a recall on it would flatter the model. So every such run is noted here, whether a
//! limit, a milestone or an early stop skipped the tests, and training reads the notes back.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::open::Project;
use super::request::Request;
use super::watch::{BRIEF_WAIT, Watched};
use crate::error::Result;
use crate::plan::Plan;
use crate::store::Store;

/// The name of the store's blob that holds a [`Mark`] for each such commit, the newest last.
const BLOB_NAME: &str = "cut-short";
/// Beyond this many commits, the oldest are forgotten.
const MAX_COMMITS: usize = 20_000;

/// A commit as it is stored: the XXH3 hash of its id in hexadecimal, little-endian.
type Mark = [u8; 8];

fn mark_of(commit: &str) -> Mark {
    xxh3_64(commit.as_bytes()).to_le_bytes()
}

/// The commits at which a run skipped tests.
pub struct SkippedRuns {
    marks: HashSet<Mark>,
}

impl SkippedRuns {
    pub fn read(store: &Store) -> Result<Self> {
        let blob = store.blob(BLOB_NAME)?.unwrap_or_default();
        let (marks, _) = blob.as_chunks();
        Ok(Self {
            marks: marks.iter().copied().collect(),
        })
    }

    pub fn contains(&self, commit: &str) -> bool {
        self.marks.contains(&mark_of(commit))
    }
}

impl Project {
    /// Notes that a run at a commit skips tests. Returns a warning if that fails. With no store it
    /// does nothing.
    pub fn note_skipped_tests(&self, commit: &str) -> Option<String> {
        let location = self.store.clone();
        let mark = mark_of(commit);
        let noting = Watched::start(
            move |_| match Store::open_existing(&location?, BRIEF_WAIT)? {
                Some(store) => store.edit_blob(BLOB_NAME, |blob| with_newest(&blob, mark)),
                None => Ok(()),
            },
        );
        let error = noting.wait().err()?;
        Some(format!(
            "cannot note that tests were skipped, so this run may flatter later recalls: {error}"
        ))
    }

    /// Notes that a plan skips tests, if it does, and returns all warnings about the plan.
    ///
    /// Every plan for the project's own change that is printed or run comes through here.
    /// `skips_deferred` says whether its tests are to run without those that it defers.
    pub fn note_plan(&self, plan: &Plan, skips_deferred: bool) -> Vec<String> {
        let mut warnings: Vec<String> = plan.notes.iter().map(ToString::to_string).collect();
        // Named files are a question about a change that has not been made.
        let is_real_change = matches!(self.request, Request::Revisions(_));
        if plan.is_cut_short
            && skips_deferred
            && is_real_change
            && let Some(warning) = self.note_skipped_tests(&self.head.id.to_string())
        {
            warnings.push(warning);
        }
        warnings
    }
}

/// Returns the blob with `mark` at its end and nowhere else, and without the marks that are too
/// old.
fn with_newest(blob: &[u8], mark: Mark) -> Vec<u8> {
    let (marks, _) = blob.as_chunks();
    let mut marks: Vec<Mark> = marks.to_vec();
    marks.retain(|other| *other != mark);
    marks.push(mark);
    let too_old = marks.len().saturating_sub(MAX_COMMITS);
    marks[too_old..].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_that_is_noted_again_becomes_the_newest() {
        let blob = [[1; 8], [2; 8]].concat();
        assert_eq!(with_newest(&blob, [1; 8]), [[2; 8], [1; 8]].concat());
    }

    #[test]
    fn the_oldest_commit_is_forgotten() {
        let marks: Vec<Mark> = (0..=MAX_COMMITS as u64).map(u64::to_le_bytes).collect();
        let full = marks[..MAX_COMMITS].concat();
        assert!(with_newest(&full, marks[MAX_COMMITS]) == marks[1..].concat());
    }
}
