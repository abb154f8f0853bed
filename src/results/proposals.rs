//! Proposes which tests to put in quarantine, and which entries to take out.
//!
//! Both go by a test's latest results, so a test that was mended is not held to its past. Between the two thresholds
//! nothing is proposed, so that a test does not go in and out.

use std::cmp::Reverse;

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::verdicts::{Group, TestId, Verdicts};
use crate::config::Quarantine;
use crate::pattern::TargetPattern;

/// On how many sets of inputs a test is judged. One that flakes on 5% of them has a chance below 5% of passing on all.
const WINDOW: u32 = 60;
/// A test that flaked on this many of those belongs in quarantine.
const MIN_FLAKES: u32 = 3;

/// Edits to `quarantine`. The fields are those of `tapsel results flakes --format json`.
#[derive(Default, serde::Serialize)]
pub struct Proposals {
    /// The labels to add.
    pub quarantine: Vec<String>,
    /// The entries to remove.
    pub release: Vec<String>,
}

impl Proposals {
    /// Why the labels are to be added.
    pub fn reason_to_quarantine() -> String {
        format!("flaked on at least {MIN_FLAKES} of the last {WINDOW} sets of inputs")
    }

    /// Why the entries are to be removed.
    pub fn reason_to_release() -> String {
        format!("passed on all of the last {WINDOW} sets of inputs")
    }
}

/// How a test went on the latest sets of inputs that it ran on.
#[derive(Default)]
struct RecentRecord {
    ran: u32,
    /// On how many it failed, whether or not it also passed.
    failed: u32,
    flaked: u32,
}

impl Verdicts {
    /// Holds the results on clean work trees against the present quarantine.
    pub fn proposals(&self, quarantine: &Quarantine) -> Proposals {
        let mut in_quarantine = RoaringBitmap::new();
        for (test, name) in (0..).zip(self.test_names()) {
            if quarantine.contains(name) {
                in_quarantine.insert(test);
            }
        }
        let records = self.recent_records(self.ever_flaked() | &in_quarantine);

        let mut proposals = Proposals::default();
        for (test, record) in &records {
            let name = self.test_name(*test);
            // An imported result may be of something that is no target.
            let is_label = name.contains("//")
                && matches!(TargetPattern::parse(name, ""), Ok(TargetPattern::Target(_)));
            if record.flaked >= MIN_FLAKES && is_label && !in_quarantine.contains(*test) {
                proposals.quarantine.push(name.to_owned());
            }
        }
        proposals.quarantine.sort();
        let is_steady = |test: TestId| {
            let record = records.get(&test);
            record.is_some_and(|record| record.ran == WINDOW && record.failed == 0)
        };
        for pattern in quarantine.patterns() {
            let is_covered = |test: &TestId| pattern.matches(self.test_name(*test));
            let tests: Vec<TestId> = in_quarantine.iter().filter(is_covered).collect();
            if !tests.is_empty() && tests.into_iter().all(is_steady) {
                proposals.release.push(pattern.to_string());
            }
        }
        proposals
    }

    /// The record of each of these tests that has run on a clean work tree.
    fn recent_records(&self, mut open: RoaringBitmap) -> HashMap<TestId, RecentRecord> {
        let clean = self.groups.iter().filter(|(inputs, _)| !inputs.is_dirty());
        let mut groups: Vec<&Group> = clean.map(|(_, group)| group).collect();
        groups.sort_by_key(|group| Reverse(group.time));
        let mut records: HashMap<TestId, RecentRecord> = HashMap::default();
        for group in groups {
            for test in (&group.passed & &open) | (&group.failed & &open) {
                let record = records.entry(test).or_default();
                let has_failed = group.failed.contains(test);
                record.ran += 1;
                record.failed += u32::from(has_failed);
                record.flaked += u32::from(has_failed && group.passed.contains(test));
                if record.ran == WINDOW {
                    open.remove(test);
                }
            }
        }
        records
    }
}
