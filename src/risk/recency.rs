//! Decides by commits which of two results says how a test stands now.
//!
//! Builds are learnt in the order of their times, and a runner's clock can be wrong. So where the repository knows that
//! one commit descends from the other, the result at the descendant counts, whatever the two times are.

use foldhash::HashMap;

use super::build::{Build, Recency};
use super::history::{History, test_key};

impl History {
    /// Sets the recency of each of the build's results whose test fails or was failing.
    ///
    /// `descends` says whether the first commit comes after the second. It is given abbreviated ids.
    pub fn order_by_commits(&self, build: &mut Build, descends: impl Fn(&str, &str) -> bool) {
        let own = build.short_commit();
        if own == 0 {
            return;
        }
        let compare = |other: u64| {
            let [own, other] = [own, other].map(|commit| format!("{commit:016x}"));
            if descends(&own, &other) {
                Recency::Newer
            } else if descends(&other, &own) {
                Recency::Older
            } else {
                Recency::ByTime
            }
        };
        let mut compared: HashMap<u64, Recency> = HashMap::default();
        for test in &mut build.tests {
            let Some(record) = self.test(test_key(&test.label)) else {
                continue;
            };
            let other = record.newest_commit;
            // The order of two passes changes nothing, and asking git takes time.
            if (test.has_failed() || record.is_failing()) && other != 0 && other != own {
                test.recency = *compared.entry(other).or_insert_with(|| compare(other));
            }
        }
    }
}
