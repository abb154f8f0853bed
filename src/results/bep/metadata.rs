//! Finds the commit, the branch and the state of the work tree in an invocation's metadata.
//!
//! Bazel has no fields for these. Projects pass them by `--build_metadata` or a workspace status script, under keys that
//! are in common use. The values of all other keys are dropped, since they may be secret.

use std::collections::BTreeMap;

// In each list the first key that has a value counts.
const COMMIT_KEYS: &[&str] = &[
    "COMMIT_SHA",
    "GIT_COMMIT",
    "BUILD_SCM_REVISION",
    "BUILD_SCM_HASH",
    "VCS_REVISION",
];
const BRANCH_KEYS: &[&str] = &["BRANCH_NAME", "GIT_BRANCH", "BUILD_SCM_BRANCH"];
const STATUS_KEYS: &[&str] = &[
    "GIT_TREE_STATUS",
    "BUILD_SCM_STATUS",
    "BUILD_SCM_LOCAL_CHANGES",
    "VCS_STATUS",
];

/// What `git describe --dirty` appends to a commit.
const DIRTY_SUFFIX: &str = "-dirty";

/// What an invocation says about the sources that it built.
#[derive(Default)]
pub struct SourceMetadata {
    values: BTreeMap<String, String>,
}

impl SourceMetadata {
    /// Keeps the first value of a known key, which may start with `STABLE_`.
    pub(super) fn add(&mut self, key: &str, value: String) {
        let key = key.trim_start_matches("STABLE_");
        if COMMIT_KEYS.contains(&key) || BRANCH_KEYS.contains(&key) || STATUS_KEYS.contains(&key) {
            self.values.entry(key.to_owned()).or_insert(value);
        }
    }

    pub fn commit(&self) -> Option<&str> {
        let commit = self.first_value(COMMIT_KEYS)?;
        Some(commit.trim_end_matches(DIRTY_SUFFIX))
    }

    pub fn branch(&self) -> Option<&str> {
        self.first_value(BRANCH_KEYS)
    }

    /// Whether the work tree differed from the commit. Absent if the stream does not say.
    pub fn is_dirty(&self) -> Option<bool> {
        if let Some(commit) = self.first_value(COMMIT_KEYS)
            && commit.ends_with(DIRTY_SUFFIX)
        {
            return Some(true);
        }
        let status = self.first_value(STATUS_KEYS)?.to_ascii_lowercase();
        Some(!matches!(status.as_str(), "clean" | "false" | "0"))
    }

    fn first_value(&self, keys: &[&str]) -> Option<&str> {
        for key in keys {
            if let Some(value) = self.values.get(*key)
                && !value.trim().is_empty()
            {
                return Some(value.trim());
            }
        }
        None
    }
}
