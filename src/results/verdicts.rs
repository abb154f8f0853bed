//! Which tests passed and which failed on each set of inputs, and so which are flaky.

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::{Outcome, Run, Status};

type Hasher = foldhash::fast::RandomState;

/// A few bits for each result, so that millions fit in memory.
#[derive(Default)]
pub struct Verdicts {
    pub(super) tests: IndexSet<String, Hasher>,
    /// By a run that has only the fields which tell inputs apart.
    pub(super) groups: IndexMap<Run, Group, Hasher>,
    /// The last run that was added, and its group.
    current: Option<(Run, usize)>,
}

/// Sets of tests, among the results on one set of inputs.
#[derive(Default)]
pub(super) struct Group {
    /// Of the first result.
    pub time: Timestamp,
    /// Those that its runs name.
    pub branches: IndexSet<String, Hasher>,
    pub passed: RoaringBitmap,
    pub failed: RoaringBitmap,
    /// These say how a test stands, but count for no rate.
    pub passed_in_cache: RoaringBitmap,
    pub failed_in_cache: RoaringBitmap,
    pub skipped: RoaringBitmap,
}

#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Flake<'f> {
    pub target: &'f str,
    /// The sets of inputs on which it both passed and failed, of those that it ran on, and their ratio.
    pub flaked: u32,
    pub ran: u32,
    pub rate: f64,
    /// Where it last flaked.
    pub commit: &'f str,
    pub time: Timestamp,
}

impl Verdicts {
    pub fn add(&mut self, run: &Run, outcome: &Outcome) {
        if !outcome.status.is_answer() || run.is_partial() {
            return;
        }
        let index = match &self.current {
            Some((current, index)) if current == run => *index,
            _ => self.open(run, outcome.time),
        };
        let known = self.tests.get_index_of(&outcome.target);
        let test = known.unwrap_or_else(|| self.tests.insert_full(outcome.target.clone()).0) as u32;
        let group = &mut self.groups[index];
        group.time = group.time.min(outcome.time);
        let set = match (outcome.status, outcome.is_cached) {
            (Status::Skipped, _) => &mut group.skipped,
            (status, true) if status.is_pass() => &mut group.passed_in_cache,
            (_, true) => &mut group.failed_in_cache,
            (status, false) if status.is_pass() => &mut group.passed,
            (_, false) => &mut group.failed,
        };
        set.insert(test);
        group
            .failed
            .extend((outcome.status == Status::Flaky && !outcome.is_cached).then_some(test));
    }

    /// For when only some tests' results are added. Which configurations are in use must still be judged by all runs.
    pub fn add_run(&mut self, run: &Run, time: Timestamp) {
        if !run.is_partial() {
            self.open(run, time);
        }
    }

    fn open(&mut self, run: &Run, time: Timestamp) -> usize {
        // Edits that were not recorded may differ from one invocation to the next.
        let invocation = match (run.edits == Run::UNKNOWN_EDITS, run.invocation.is_empty()) {
            (false, _) => String::new(),
            (true, true) => self.groups.len().to_string(),
            (true, false) => run.invocation.clone(),
        };
        let entry = self.groups.entry(Run {
            invocation,
            branch: String::new(),
            base: String::new(),
            ..run.clone()
        });
        let index = entry.index();
        entry
            .or_insert_with(|| Group {
                time,
                ..Group::default()
            })
            .branches
            .insert(run.branch.clone());
        let is_lone = run.edits == Run::UNKNOWN_EDITS && run.invocation.is_empty();
        self.current = (!is_lone).then(|| (run.clone(), index));
        index
    }

    /// The tests that both passed and failed on the same inputs, by falling rate.
    pub fn flakes(&self) -> Vec<Flake<'_>> {
        let (suspects, mut flakes) = (
            self.ever_flaked(),
            IndexMap::<u32, Flake, Hasher>::default(),
        );
        for (run, group) in &self.groups {
            for test in (&group.passed | &group.failed) & &suspects {
                let target = &self.tests[test as usize];
                let blank = Flake {
                    target,
                    flaked: 0,
                    ran: 0,
                    rate: 0.0,
                    commit: "",
                    time: Timestamp::MIN,
                };
                let flake = flakes.entry(test).or_insert(blank);
                flake.ran += 1;
                if group.passed.contains(test) && group.failed.contains(test) {
                    flake.flaked += 1;
                    (flake.time, flake.commit) =
                        (flake.time, flake.commit).max((group.time, &run.commit));
                }
                flake.rate = f64::from(flake.flaked) / f64::from(flake.ran);
            }
        }
        let mut flakes: Vec<Flake> = flakes.into_values().collect();
        flakes.sort_by(|a, b| {
            b.rate
                .total_cmp(&a.rate)
                .then(b.flaked.cmp(&a.flaked))
                .then(a.target.cmp(b.target))
        });
        flakes
    }

    pub(super) fn ever_flaked(&self) -> RoaringBitmap {
        self.groups
            .values()
            .fold(RoaringBitmap::new(), |all, group| all | group.flaked())
    }
}

impl Group {
    pub fn failing(&self) -> RoaringBitmap {
        (&self.failed | &self.failed_in_cache) - &self.passed
    }

    /// With those that flaked.
    pub fn passing(&self) -> RoaringBitmap {
        (&self.passed | &self.passed_in_cache) - self.failing()
    }

    pub fn flaked(&self) -> RoaringBitmap {
        &self.passed & &self.failed
    }
}
