//! Decides by commits which of two results says how a test stands now.
//!
//! Builds are learnt in the order of their times, and a runner's clock can be wrong. So where the
//! repository knows that one commit descends from the other, the result at the descendant counts,
//! whatever the two times are.

use foldhash::HashMap;

use super::keys::test_key;
use super::summary::History;
use crate::risk::build::{Build, Recency};

impl History {
    /// Sets the recency of each of the build's results whose test fails or was failing.
    ///
    /// `descends` says whether the first commit comes after the second. It is given shortened ids.
    pub fn order_by_commits(&self, build: &mut Build, descends: impl Fn(&str, &str) -> bool) {
        let commit = build.short_commit();
        if commit == 0 {
            return;
        }
        let mut recency_against: HashMap<u64, Recency> = HashMap::default();
        for test in &mut build.tests {
            let Some(stats) = self.test(test_key(&test.label)) else {
                continue;
            };
            let other = stats.newest_commit;
            // The order of two passes changes nothing, and asking git takes time.
            if (test.has_failed() || stats.is_failing()) && other != 0 && other != commit {
                test.recency = *recency_against
                    .entry(other)
                    .or_insert_with(|| compare(commit, other, &descends));
            }
        }
    }
}

/// Returns the recency of a result at `commit` against one at `other`.
fn compare(commit: u64, other: u64, descends: impl Fn(&str, &str) -> bool) -> Recency {
    let commit = format!("{commit:016x}");
    let other = format!("{other:016x}");
    if descends(&commit, &other) {
        Recency::Newer
    } else if descends(&other, &commit) {
        Recency::Older
    } else {
        Recency::ByTime
    }
}
