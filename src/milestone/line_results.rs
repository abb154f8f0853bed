//! The results on the ledger's line, read from the store as they are needed and then kept.
//!
//! The search for a green commit holds many milestones against the same results. Each run is read at most once for all
//! its tests, and results at other commits are never read. Tests are kept in bitmaps, so a pass takes a few bits.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use roaring::RoaringBitmap;

use super::line::Line;
use crate::error::Result;
use crate::label::Label;
use crate::plan::milestone::{Position, ShardRun};
use crate::results::{Outcome, Run, Status, Verdicts};
use crate::store::{BareResult, Revision, Store, StoredRun};

/// A steady view of the store, for one line or any part of it.
pub struct LineResults<'s> {
    store: &'s Store,
    /// Results that were added after this revision are not seen.
    pub revision: Revision,
    /// The names of the tests, at the indexes of their ids.
    tests: IndexSet<String, RandomState>,
    /// The runs of whole tests on a clean work tree, in the order in which they began.
    runs: Vec<RunResults>,
    index_by_id: HashMap<i64, usize>,
    /// The tests whose results have been read in every run.
    tests_read: RoaringBitmap,
    /// The runs of the shards of each milestone from `first_milestone_read` on, in order.
    shard_runs: Vec<ShardRun>,
    first_milestone_read: u32,
}

/// What has been read of one run.
pub struct RunResults {
    pub stored: StoredRun,
    /// Whether the results of all tests have been read.
    is_read: bool,
    /// The tests with a result that settles them.
    pub answered: RoaringBitmap,
    passed: RoaringBitmap,
    passed_in_cache: RoaringBitmap,
    skipped: RoaringBitmap,
    /// The failures and flakes, which are few.
    others: Vec<BareResult>,
}

impl<'s> LineResults<'s> {
    /// Lists the runs on a line, and reads none of their results yet.
    pub fn new(store: &'s Store, line: &Line) -> Result<Self> {
        let revision = store.revision()?;
        let mut runs = Vec::new();
        for stored in store.runs_at(line.commits_from(0))? {
            if line.position_of_run(&stored.run).is_some() {
                runs.push(RunResults::new(stored));
            }
        }
        let mut tests = IndexSet::default();
        if !runs.is_empty() {
            tests.extend(store.test_names()?);
        }
        Ok(Self {
            store,
            revision,
            tests,
            index_by_id: runs.iter().map(|run| run.stored.id).zip(0..).collect(),
            runs,
            tests_read: RoaringBitmap::new(),
            shard_runs: Vec::new(),
            first_milestone_read: u32::MAX,
        })
    }

    /// Reads all results of the runs on `line` for which `is_needed` holds.
    pub fn read_runs(
        &mut self,
        line: &Line,
        is_needed: impl Fn(Position, &StoredRun) -> bool,
    ) -> Result<()> {
        let mut ids = Vec::new();
        for run in &mut self.runs {
            if !run.is_read
                && let Some(position) = line.position(&run.stored.run.commit)
                && is_needed(position, &run.stored)
            {
                run.is_read = true;
                run.others.clear();
                ids.push(run.stored.id);
            }
        }
        self.read(&ids, None)
    }

    /// Reads the results of these tests in every run, and returns the ids of those that have any.
    pub fn read_tests<'l>(
        &mut self,
        labels: impl Iterator<Item = &'l Label>,
    ) -> Result<RoaringBitmap> {
        let tests: RoaringBitmap = labels.filter_map(|label| self.test_id(label)).collect();
        let unread = self.runs.iter().filter(|run| !run.is_read);
        let runs: Vec<i64> = unread.map(|run| run.stored.id).collect();
        self.read(&runs, Some(&(&tests - &self.tests_read)))?;
        self.tests_read |= &tests;
        Ok(tests)
    }

    fn read(&mut self, runs: &[i64], tests: Option<&RoaringBitmap>) -> Result<()> {
        self.store
            .bare_results(runs, tests, self.revision, |result| {
                self.runs[self.index_by_id[&result.run]].add(result);
            })
    }

    /// The runs at the commits of `line`, each with its position, in the order in which they began.
    pub fn runs_on(&self, line: &Line) -> impl Iterator<Item = (Position, &RunResults)> {
        let runs = self.runs.iter();
        runs.filter_map(|run| Some((line.position(&run.stored.run.commit)?, run)))
    }

    pub fn test_id(&self, label: &Label) -> Option<u32> {
        Some(self.tests.get_index_of(label.as_str())? as u32)
    }

    pub fn label(&self, test: u32) -> &Label {
        // A damaged store may hold a result of a test that it does not name.
        Label::new(
            self.tests
                .get_index(test as usize)
                .map_or("", String::as_str),
        )
    }

    /// Adds a run and its results of some tests to `verdicts`, under the name `inputs`.
    pub fn add_to(
        &self,
        verdicts: &mut Verdicts,
        run: &RunResults,
        inputs: &Run,
        tests: &RoaringBitmap,
    ) {
        let mut add = |test: u32, outcome: Outcome| {
            let target = self.label(test).to_string();
            verdicts.add(inputs, &Outcome { target, ..outcome });
        };
        let sets = [
            (&run.passed, Status::Passed, false),
            (&run.passed_in_cache, Status::Passed, true),
            (&run.skipped, Status::Skipped, false),
        ];
        for (set, status, is_cached) in sets {
            for test in set & tests {
                let outcome = Outcome {
                    time: run.stored.time,
                    status,
                    is_cached,
                    ..Outcome::default()
                };
                add(test, outcome);
            }
        }
        for result in run.others.iter().filter(|it| tests.contains(it.test)) {
            let outcome = Outcome {
                time: result.time,
                status: result.status,
                is_cached: result.is_cached,
                ..Outcome::default()
            };
            add(result.test, outcome);
        }
        // A run of other tests still shows which configurations are in use.
        verdicts.add_run(inputs, run.stored.time);
    }

    /// The runs of the shards of this milestone and of later ones, in order.
    pub fn shard_runs(&mut self, first_milestone: u32) -> Result<&[ShardRun]> {
        if first_milestone < self.first_milestone_read {
            let unread = first_milestone..=self.first_milestone_read - 1;
            self.shard_runs.splice(..0, self.store.shard_runs(unread)?);
            self.first_milestone_read = first_milestone;
        }
        let is_earlier = |run: &ShardRun| run.milestone < first_milestone;
        Ok(&self.shard_runs[self.shard_runs.partition_point(is_earlier)..])
    }
}

impl RunResults {
    fn new(stored: StoredRun) -> Self {
        Self {
            stored,
            is_read: false,
            answered: RoaringBitmap::new(),
            passed: RoaringBitmap::new(),
            passed_in_cache: RoaringBitmap::new(),
            skipped: RoaringBitmap::new(),
            others: Vec::new(),
        }
    }

    fn add(&mut self, result: BareResult) {
        if !result.status.is_answer() {
            return;
        }
        self.answered.insert(result.test);
        let set = match result.status {
            Status::Passed if result.is_cached => &mut self.passed_in_cache,
            Status::Passed => &mut self.passed,
            Status::Skipped => &mut self.skipped,
            _ => return self.others.push(result),
        };
        set.insert(result.test);
    }

    pub fn failures(&self) -> impl Iterator<Item = &BareResult> {
        self.others.iter().filter(|it| it.status.is_failure())
    }

    /// The tests that passed at their first attempt, or were taken from the cache.
    pub fn clean_passes(&self) -> RoaringBitmap {
        &self.passed | &self.passed_in_cache
    }
}
