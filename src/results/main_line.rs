//! Puts results in the order of the main branch's history.
//!
//! Only results from a clean work tree at a first-parent commit count. Imported results may name a build that is no git
//! commit, and such a build is placed by its time.

use foldhash::HashMap;
use indexmap::IndexMap;
use jiff::Timestamp;

use super::outcome::is_commit_id;
use super::verdicts::{Group, Verdicts};

/// The first-parent history of the main branch.
#[derive(Default)]
pub struct MainLine {
    /// The names that the branch goes by.
    pub branches: Vec<String>,
    /// The sort key of each commit, by its id.
    pub commits: HashMap<String, SortKey>,
}

/// A commit's time and then its index on the line. The keys must grow along the line.
///
/// The time is there to compare commits with builds that are no commits.
pub type SortKey = (Timestamp, usize);

/// One commit of the main line that has results.
pub(super) struct TestedCommit<'t> {
    /// Its id, or the name of a build that is no commit.
    pub name: &'t str,
    /// Each configuration that it was tested under, with the results.
    pub groups: Vec<(&'t str, &'t Group)>,
}

impl MainLine {
    /// Returns the commits of the line that have clean results, oldest first.
    pub(super) fn tested_commits<'v>(&self, verdicts: &'v Verdicts) -> Vec<TestedCommit<'v>> {
        let mut on_line = Vec::new();
        for (inputs, group) in &verdicts.groups {
            if !inputs.is_dirty()
                && let Some(key) = self.sort_key(&inputs.commit, group)
            {
                on_line.push((key, (inputs, group)));
            }
        }
        on_line.sort_by_key(|(key, _)| *key);

        let mut by_commit: IndexMap<&str, Vec<(&str, &Group)>> = IndexMap::new();
        for (_, (inputs, group)) in on_line {
            let groups = by_commit.entry(&inputs.commit).or_default();
            groups.push((&inputs.configuration, group));
        }
        by_commit
            .into_iter()
            .map(|(name, groups)| TestedCommit { name, groups })
            .collect()
    }

    /// Returns where the results in `group` stand on the line, or nothing if they are off it.
    fn sort_key(&self, commit: &str, group: &Group) -> Option<SortKey> {
        if let Some(key) = self.commits.get(commit) {
            return Some(*key);
        }
        // A git commit that the history lacks is on another branch. With no history, that cannot be told.
        if is_commit_id(commit) && !self.commits.is_empty() {
            return None;
        }
        let may_be_main = |branch: &String| branch.is_empty() || self.branches.contains(branch);
        if group.branches.iter().any(may_be_main) {
            return Some((group.time, 0));
        }
        None
    }
}
