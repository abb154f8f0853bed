//! Adds results up into which tests passed and which failed on each set of inputs.
//!
//! Two results have the same inputs if they share the commit, the uncommitted edits and the configuration. Tests are
//! numbered and kept in bitmaps, so a result takes a few bits and millions fit in memory.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::outcome::{Outcome, Run, Status};

/// A test's number among those of one [`Verdicts`].
pub(super) type TestId = u32;

/// The sum of many results, from which flakes and transitions are derived.
#[derive(Default)]
pub struct Verdicts {
    /// The tests' names, at the indexes of their ids.
    tests: IndexSet<String, RandomState>,
    /// The results on each set of inputs. A key has only those fields of a run that tell inputs apart.
    pub(super) groups: IndexMap<Run, Group, RandomState>,
    /// The run of the last result, and the index of its group. The next result most often has the same.
    current: Option<(Run, usize)>,
}

/// The results on one set of inputs, as sets of tests. A test that flaked is in both `passed` and `failed`.
#[derive(Default)]
pub(super) struct Group {
    /// The time of the first result.
    pub time: Timestamp,
    /// The branches that the group's runs name. A run that names none adds the empty name.
    pub branches: IndexSet<String, RandomState>,
    pub passed: RoaringBitmap,
    pub failed: RoaringBitmap,
    // Cached results say how a test stands, but count for no rate.
    passed_in_cache: RoaringBitmap,
    failed_in_cache: RoaringBitmap,
    pub skipped: RoaringBitmap,
}

impl Verdicts {
    /// Adds a result, unless it says nothing about the whole test.
    pub fn add(&mut self, run: &Run, outcome: &Outcome) {
        if !outcome.status.is_answer() || run.is_partial() {
            return;
        }
        let index = match &self.current {
            Some((current, index)) if current == run => *index,
            _ => self.open_group(run, outcome.time),
        };
        let test = self.test_id(&outcome.target);
        self.groups[index].add(test, outcome);
    }

    /// Adds a run without its results.
    ///
    /// This is for when only some tests' results are added. Which configurations are in use must still be judged by all
    /// runs.
    pub fn add_run(&mut self, run: &Run, time: Timestamp) {
        if !run.is_partial() {
            self.open_group(run, time);
        }
    }

    /// Returns the index of the group for a run's inputs, and creates the group if it is new.
    fn open_group(&mut self, run: &Run, time: Timestamp) -> usize {
        let mut inputs = Run {
            commit: run.commit.clone(),
            configuration: run.configuration.clone(),
            edits: run.edits.clone(),
            ..Run::default()
        };
        // Edits that were not recorded may differ from one invocation to the next. If the invocation is not known
        // either, no two results can be taken to share their inputs, so each gets a group of its own.
        let has_unknown_edits = run.edits == Run::UNKNOWN_EDITS;
        let stands_alone = has_unknown_edits && run.invocation.is_empty();
        if stands_alone {
            inputs.invocation = self.groups.len().to_string();
        } else if has_unknown_edits {
            inputs.invocation = run.invocation.clone();
        }

        let entry = self.groups.entry(inputs);
        let index = entry.index();
        let group = entry.or_insert_with(|| Group {
            time,
            ..Group::default()
        });
        group.branches.insert(run.branch.clone());
        self.current = if stands_alone {
            None
        } else {
            Some((run.clone(), index))
        };
        index
    }

    fn test_id(&mut self, name: &str) -> TestId {
        if let Some(index) = self.tests.get_index_of(name) {
            return index as TestId;
        }
        let (index, _) = self.tests.insert_full(name.to_owned());
        index as TestId
    }

    /// The names of the tests, in the order of their ids.
    pub(super) fn test_names(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().map(String::as_str)
    }

    pub(super) fn test_name(&self, test: TestId) -> &str {
        &self.tests[test as usize]
    }

    /// The tests that both passed and failed on some set of inputs.
    pub(super) fn ever_flaked(&self) -> RoaringBitmap {
        let mut tests = RoaringBitmap::new();
        for group in self.groups.values() {
            tests |= group.flaked();
        }
        tests
    }
}

impl Group {
    fn add(&mut self, test: TestId, outcome: &Outcome) {
        self.time = self.time.min(outcome.time);
        let set = match outcome.status {
            Status::Skipped => &mut self.skipped,
            status if status.is_pass() && outcome.is_cached => &mut self.passed_in_cache,
            status if status.is_pass() => &mut self.passed,
            _ if outcome.is_cached => &mut self.failed_in_cache,
            _ => &mut self.failed,
        };
        set.insert(test);
        if outcome.status == Status::Flaky && !outcome.is_cached {
            self.failed.insert(test);
        }
    }

    /// The tests that failed, and never passed when they really ran.
    pub fn failing(&self) -> RoaringBitmap {
        (&self.failed | &self.failed_in_cache) - &self.passed
    }

    /// The tests that passed and are not failing. Those that flaked are among them.
    pub fn passing(&self) -> RoaringBitmap {
        (&self.passed | &self.passed_in_cache) - self.failing()
    }

    /// The tests that both passed and failed when they really ran.
    pub fn flaked(&self) -> RoaringBitmap {
        &self.passed & &self.failed
    }
}
