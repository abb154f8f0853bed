//! The last runs of the tests that fail, one by one.

use std::collections::VecDeque;

use foldhash::HashMap;
use itertools::Itertools;

use crate::risk::Build;
use crate::risk::history::test_key;

const MAX_TESTS: usize = 600;
const MAX_RUNS: usize = 500;

/// A test's trace starts at its first failure, and ends when it has none left.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Traces {
    pub(super) tests: HashMap<u64, Trace>,
}

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Trace {
    pub label: String,
    /// The oldest first.
    pub runs: VecDeque<PastRun>,
    pub failures: usize,
}

#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct PastRun {
    pub build: u32,
    /// Zero if not known.
    pub seconds: f32,
    pub has_failed: bool,
}

impl Traces {
    pub(in crate::risk) fn add(&mut self, build: &Build, number: u32) {
        for test in build.tests.iter().filter(|test| test.has_run()) {
            let key = test_key(&test.label);
            if test.has_failed() {
                self.tests.entry(key).or_insert_with(|| Trace {
                    label: test.label.to_string(),
                    ..Trace::default()
                });
            }
            let Some(trace) = self.tests.get_mut(&key) else {
                continue;
            };
            let run = PastRun {
                build: number,
                seconds: test.seconds.unwrap_or(0.0),
                has_failed: test.has_failed(),
            };
            let dropped = (trace.runs.len() == MAX_RUNS)
                .then(|| trace.runs.pop_front())
                .flatten();
            trace.runs.push_back(run);
            trace.failures += usize::from(run.has_failed);
            trace.failures -= usize::from(dropped.is_some_and(|run| run.has_failed));
            if trace.failures == 0 {
                self.tests.remove(&key);
            }
        }
        if self.tests.len() > MAX_TESTS {
            // Those go first that have failed least for the builds since their trace began.
            let worth = |trace: &Trace| {
                trace.failures as f64 / f64::from(number - trace.runs[0].build + 100)
            };
            let ranked = self.tests.iter().map(|(key, trace)| (worth(trace), *key));
            let ranked = ranked.sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            ranked
                .skip(MAX_TESTS / 4 * 3)
                .for_each(|(_, key)| _ = self.tests.remove(&key));
        }
    }
}
