//! All that signals are computed from, as of the last build that was added. It is bounded in size.

use std::collections::VecDeque;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::record::{Occasion, TestRecord, decayed};
use super::trail::{BreakageCount, ChangeStats};
use super::words::{Vocabulary, split_test};
use super::{Build, Changeset, Observation, ObservedStatus};
use crate::label;

/// Past these numbers, the quarter that was seen longest ago is forgotten. A forgotten test counts as new.
const MAX_TESTS: usize = 500_000;
const MAX_TRAILS: usize = 30_000;
/// A change to more files is a sweep, which says nothing about any one of them.
const MAX_FILES: usize = 500;
/// How many builds back the shards and reruns of a change are recognised.
pub const RECENT_BUILDS: usize = 200;
const PACKAGE_KEPT: f32 = 0.95;
/// What an author's next build leaves of the ties to the tests that failed for them.
const AUTHOR_KEPT: f32 = 0.5;
const DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct History {
    /// How many builds and results it has learnt from.
    pub builds: u32,
    pub results: u64,
    /// The time of the newest build.
    pub time: i64,
    /// In the order in which they were first seen, which is mostly that in which they are looked up.
    tests: IndexMap<u64, TestRecord, RandomState>,
    /// Decayed failure rates, of those packages only that have one.
    packages: HashMap<u64, f32>,
    trails: HashMap<u64, ChangeStats>,
    pub(super) vocabulary: Vocabulary,
    /// Over each test's first duration: the sum of the logarithms, and their number.
    durations: (f64, u32),
    /// The code of each recent build, and whether it has broken a test.
    recent: VecDeque<(u64, bool)>,
}

/// What a trail is kept for.
#[derive(Clone, Copy)]
pub enum Subject {
    File,
    Folder,
    Author,
}

impl Subject {
    fn key(self, name: &str) -> u64 {
        xxh3_64_with_seed(name.as_bytes(), self as u64)
    }
}

pub fn test_key(label: &str) -> u64 {
    xxh3_64(label.as_bytes())
}

pub fn package_key(label: &str) -> u64 {
    xxh3_64(split_test(label).0.as_bytes())
}

impl Changeset {
    pub(super) fn day(&self) -> i32 {
        self.time.div_euclid(DAY) as i32
    }

    /// The folders this many levels above the files, each once.
    pub(super) fn folders(&self, levels: usize) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .filter_map(move |path| label::ancestors(path).nth(levels))
            .sorted_unstable()
            .dedup()
    }
}

pub fn days_between(earlier: i64, later: i64) -> f32 {
    later.saturating_sub(earlier).max(0) as f32 / DAY as f32
}

impl History {
    pub fn test(&self, key: u64) -> Option<&TestRecord> {
        self.tests.get(&key)
    }

    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    pub fn is_failing(&self, label: &str) -> bool {
        self.test(test_key(label))
            .is_some_and(TestRecord::is_failing)
    }

    /// How long a test is expected to run, if it has a recorded duration.
    pub fn seconds(&self, label: &str) -> Option<f64> {
        self.test(test_key(label))?.seconds().map(f64::from)
    }

    /// The geometric mean over the tests, if any has a duration.
    pub fn typical_seconds(&self) -> Option<f32> {
        let (sum, count) = self.durations;
        (count > 0).then(|| (sum / f64::from(count)).exp() as f32)
    }

    pub(super) fn package_rate(&self, package: u64) -> f32 {
        self.packages.get(&package).copied().unwrap_or(0.0)
    }

    pub(super) fn trail(&self, subject: Subject, name: &str) -> Option<&ChangeStats> {
        self.trails.get(&subject.key(name))
    }

    /// Returns whether the build broke a test: one failed that was neither failing before nor mostly flaky.
    pub(super) fn add(&mut self, build: &Build) -> bool {
        let commit = build.short_commit();
        for test in build
            .tests
            .iter()
            .filter(|test| test.status == ObservedStatus::CachedPass)
        {
            if let Some(record) = self.tests.get_mut(&test_key(&test.label)) {
                record.clear(test, build.change.time, commit);
            }
        }
        let tests = build
            .tests
            .iter()
            .filter(|test| test.has_run())
            .collect_vec();
        if tests.is_empty() {
            return false;
        }
        let failed = tests
            .iter()
            .filter(|test| test.has_failed())
            .map(|test| test_key(&test.label))
            .collect_vec();
        let is_news = |key: &u64| {
            self.test(*key)
                .is_none_or(|test| !test.is_failing() && test.reliability() > 0.5)
        };
        let broken = failed.iter().copied().filter(is_news).collect_vec();
        self.time = if self.builds == 0 {
            build.change.time
        } else {
            self.time.max(build.change.time)
        };
        (self.builds, self.results) = (self.builds + 1, self.results + tests.len() as u64);
        let occasion = Occasion {
            number: self.builds,
            time: build.change.time,
            code: build.code(),
            commit,
            tests: tests.len() as f32,
            failures: failed.len() as f32,
            breakages: broken.len() as f32,
        };
        tests.iter().for_each(|test| self.add_test(test, &occasion));
        self.add_packages(&tests, &occasion);
        // What a dirty work tree changed is not recorded.
        if !build.run.is_dirty() {
            self.add_change(build, &failed, &broken);
        }
        self.forget();
        !broken.is_empty()
    }

    fn add_test(&mut self, test: &Observation, occasion: &Occasion) {
        let record = self.tests.entry(test_key(&test.label)).or_insert_with(|| {
            self.vocabulary.add(&test.label);
            TestRecord::new()
        });
        if let (None, Some(seconds)) = (record.seconds(), test.seconds) {
            self.durations = (
                self.durations.0 + f64::from(seconds.max(super::MIN_SECONDS)).ln(),
                self.durations.1 + 1,
            );
        }
        record.add(test, occasion);
    }

    fn add_packages(&mut self, tests: &[&Observation], occasion: &Occasion) {
        let mut counts: HashMap<u64, (f32, f32)> = HashMap::default();
        for test in tests {
            let (runs, failures) = counts.entry(package_key(&test.label)).or_default();
            (*runs, *failures) = (*runs + 1.0, *failures + f32::from(test.has_failed()));
        }
        for (package, (runs, failures)) in counts {
            let news = failures / runs / occasion.failures.max(1.0).sqrt();
            match decayed(self.package_rate(package), PACKAGE_KEPT) + (1.0 - PACKAGE_KEPT) * news {
                0.0 => self.packages.remove(&package),
                rate => self.packages.insert(package, rate),
            };
        }
    }

    fn add_change(&mut self, build: &Build, failed: &[u64], broken: &[u64]) {
        let (change, code) = (&build.change, build.code().unwrap_or(self.builds.into()));
        let earlier = self
            .recent
            .iter()
            .position(|(other, _)| *other == code)
            .and_then(|at| self.recent.remove(at));
        let had_broken = earlier.is_some_and(|(_, had_broken)| had_broken);
        let tally = BreakageCount {
            changes: earlier.is_none().into(),
            broke: (!had_broken && !broken.is_empty()).into(),
        };
        self.recent
            .push_front((code, had_broken || !broken.is_empty()));
        self.recent.truncate(RECENT_BUILDS);

        let author =
            Some(Subject::Author.key(&change.author)).filter(|_| !change.author.is_empty());
        let mut update = |key: u64, tests: &[u64], kept: f32| {
            let trail = self.trails.entry(key).or_default();
            trail.count(change.day(), author.map(|author| author as u32), tally);
            trail.tie(tests, kept);
            trail.last_build = self.builds;
        };
        author.into_iter().for_each(|author| {
            update(
                author,
                failed,
                if earlier.is_none() { AUTHOR_KEPT } else { 1.0 },
            )
        });
        if change.paths.len() <= MAX_FILES {
            change
                .paths
                .iter()
                .for_each(|path| update(Subject::File.key(path), broken, 1.0));
            let folders = change.folders(1).merge(change.folders(2)).dedup();
            folders.for_each(|folder| update(Subject::Folder.key(folder), broken, 1.0));
        }
    }

    fn forget(&mut self) {
        if self.tests.len() > MAX_TESTS {
            self.tests
                .sort_by(|_, a, _, b| b.last_build.cmp(&a.last_build));
            self.tests.truncate(MAX_TESTS / 4 * 3);
        }
        if self.packages.len() > MAX_TESTS {
            self.packages.clear();
        }
        if self.trails.len() > MAX_TRAILS {
            let ages = self
                .trails
                .iter()
                .map(|(key, trail)| (trail.last_build, *key))
                .sorted_unstable();
            ages.take(MAX_TRAILS / 4)
                .for_each(|(_, key)| _ = self.trails.remove(&key));
        }
    }
}
