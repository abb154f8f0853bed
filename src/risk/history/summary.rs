//! The summary of all builds so far, from which features are computed.

use std::collections::VecDeque;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::change_stats::{BreakageCount, ChangeStats};
use super::keys::{ChangePart, package_key, test_key};
use super::test_stats::{BuildSummary, TestStats};
use crate::risk::build::{Build, MIN_SECONDS, Observation, ObservedStatus};
use crate::risk::statistics::decay;
use crate::risk::text::{TestName, Vocabulary};

/// Past this number, the quarter of the tests that ran longest ago is forgotten, and counts as new.
const MAX_TESTS: usize = 500_000;
/// Past this number, the quarter of the files, directories and authors that were seen longest ago
/// is forgotten.
const MAX_CHANGE_PARTS: usize = 30_000;
/// A change to more files is a sweep, which says nothing about any one of them.
const MAX_FILES_IN_CHANGE: usize = 500;
/// The shards and reruns of a change are recognised this many builds back.
const RECENT_BUILDS: usize = 200;
/// The decay factor of a package's failure rate, for each build in which its tests run.
const PACKAGE_DECAY: f32 = 0.95;
/// The decay factor of an author's co-failures, for each of their changes. It is steep because what
/// someone works on soon changes.
const AUTHOR_DECAY: f32 = 0.5;
/// The failure of a test with no more reliability than this is taken for a flake.
const MAX_FLAKY_RELIABILITY: f32 = 0.5;

/// Statistics of tests, packages and changes, as of the last build that was added.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct History {
    /// How many builds were added in which a test ran.
    pub builds: u32,
    /// How many runs of a test those builds had.
    pub results: u64,
    /// The time of the newest build.
    pub time: i64,
    /// The tests in the order in which they were first seen. They are mostly looked up in that
    /// order too, which suits the processor's cache.
    tests: IndexMap<u64, TestStats, RandomState>,
    /// The decayed failure rate of each package whose rate is not zero.
    package_rates: HashMap<u64, f32>,
    /// The statistics of each [`ChangePart`], by its key.
    change_parts: HashMap<u64, ChangeStats>,
    /// The words of the tests' labels.
    pub(in crate::risk) vocabulary: Vocabulary,
    /// The mean of the first duration of each test.
    first_durations: GeometricMean,
    /// The changes of the last [`RECENT_BUILDS`] builds, the newest first.
    recent_changes: VecDeque<RecentChange>,
}

/// A running geometric mean.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct GeometricMean {
    sum_of_logarithms: f64,
    count: u32,
}

/// A change that may have further builds, which must not count it again.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct RecentChange {
    code_hash: u64,
    /// Whether any of its builds so far broke a test.
    has_breakage: bool,
}

/// The keys of the tests that failed in one build.
#[derive(Default)]
struct FailedTests {
    all: Vec<u64>,
    /// Those that the change broke: they were neither failing before nor mostly flaky.
    broken: Vec<u64>,
}

/// How many tests of one package ran in a build, and how many of them failed.
#[derive(Default)]
struct PackageRuns {
    runs: f32,
    failures: f32,
}

impl History {
    /// The record of the test with this key, if it has run.
    pub(in crate::risk) fn test(&self, key: u64) -> Option<&TestStats> {
        self.tests.get(&key)
    }

    /// How many tests have a record.
    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    /// Whether a test's newest result is a failure.
    pub fn is_failing(&self, label: &str) -> bool {
        self.test(test_key(label))
            .is_some_and(TestStats::is_failing)
    }

    /// How long a test is expected to run, if it has a recorded duration.
    pub fn seconds(&self, label: &str) -> Option<f64> {
        self.test(test_key(label))?.seconds().map(f64::from)
    }

    /// The geometric mean of the tests' durations, if any test has one.
    pub fn typical_seconds(&self) -> Option<f32> {
        let mean = &self.first_durations;
        if mean.count == 0 {
            return None;
        }
        Some((mean.sum_of_logarithms / f64::from(mean.count)).exp() as f32)
    }

    /// The decayed failure rate of the package with this key.
    pub(in crate::risk) fn package_rate(&self, package: u64) -> f32 {
        self.package_rates.get(&package).copied().unwrap_or(0.0)
    }

    /// The statistics of a file, directory or author, if any tested change had it.
    pub(in crate::risk) fn change_stats(&self, part: ChangePart) -> Option<&ChangeStats> {
        self.change_parts.get(&part.key())
    }

    /// Adds a build, and returns whether it broke a test.
    pub(in crate::risk) fn add(&mut self, build: &Build) -> bool {
        self.add_cached_passes(build);
        let tests: Vec<&Observation> = build.tests.iter().filter(|test| test.has_run()).collect();
        if tests.is_empty() {
            return false;
        }
        let failed = self.failed_tests(&tests);
        if self.builds == 0 || build.change.time > self.time {
            self.time = build.change.time;
        }
        self.builds += 1;
        self.results += tests.len() as u64;
        let summary = BuildSummary {
            number: self.builds,
            time: build.change.time,
            code_hash: build.code_hash(),
            commit: build.short_commit(),
            tests: tests.len() as f32,
            failures: failed.all.len() as f32,
            breakages: failed.broken.len() as f32,
        };
        for test in &tests {
            self.add_run(test, &summary);
        }
        self.update_package_rates(&tests, &summary);
        // What a dirty work tree changed is not recorded.
        if !build.run.is_dirty() {
            self.add_change(build, &failed);
        }
        self.forget_oldest();
        !failed.broken.is_empty()
    }

    /// Ends the failure of each test that has a cached pass in the build.
    fn add_cached_passes(&mut self, build: &Build) {
        let commit = build.short_commit();
        for test in &build.tests {
            if test.status == ObservedStatus::CachedPass
                && let Some(stats) = self.tests.get_mut(&test_key(&test.label))
            {
                stats.add_cached_pass(test, build.change.time, commit);
            }
        }
    }

    /// Lists the tests that failed. It must be called before their runs are added.
    fn failed_tests(&self, tests: &[&Observation]) -> FailedTests {
        let mut failed = FailedTests::default();
        for test in tests.iter().filter(|test| test.has_failed()) {
            let key = test_key(&test.label);
            failed.all.push(key);
            let was_expected = self.test(key).is_some_and(|stats| {
                stats.is_failing() || stats.reliability() <= MAX_FLAKY_RELIABILITY
            });
            if !was_expected {
                failed.broken.push(key);
            }
        }
        failed
    }

    /// Adds a run to its test's record, which it makes if the test is new.
    fn add_run(&mut self, test: &Observation, build: &BuildSummary) {
        let stats = self.tests.entry(test_key(&test.label)).or_insert_with(|| {
            self.vocabulary.add(&test.label);
            TestStats::new()
        });
        if stats.seconds().is_none()
            && let Some(seconds) = test.seconds
        {
            self.first_durations.sum_of_logarithms += f64::from(seconds.max(MIN_SECONDS)).ln();
            self.first_durations.count += 1;
        }
        stats.add_run(test, build);
    }

    /// Moves each package's failure rate towards the share of its tests that failed in this build.
    fn update_package_rates(&mut self, tests: &[&Observation], build: &BuildSummary) {
        let mut packages: HashMap<u64, PackageRuns> = HashMap::default();
        for test in tests {
            let key = package_key(&TestName::parse(&test.label));
            let package = packages.entry(key).or_default();
            package.runs += 1.0;
            package.failures += f32::from(test.has_failed());
        }
        for (key, package) in packages {
            // A failure counts for less the more tests failed with it.
            let latest = package.failures / package.runs / build.failures.max(1.0).sqrt();
            let earlier = decay(self.package_rate(key), PACKAGE_DECAY);
            let rate = earlier + (1.0 - PACKAGE_DECAY) * latest;
            if rate == 0.0 {
                self.package_rates.remove(&key);
            } else {
                self.package_rates.insert(key, rate);
            }
        }
    }

    /// Counts a build's change for its author, its files, and the two directories above each file.
    fn add_change(&mut self, build: &Build, failed: &FailedTests) {
        let change = &build.change;
        // A build of unknown code is a change of its own, so its number stands in for the hash.
        let code_hash = build.code_hash().unwrap_or(self.builds.into());
        let count = self.count_change_once(code_hash, !failed.broken.is_empty());

        let mut parts = Vec::new();
        let mut author_hash = None;
        if !change.author.is_empty() {
            let author = ChangePart::Author(&change.author);
            author_hash = Some(author.key() as u32);
            parts.push(author);
        }
        if change.paths.len() <= MAX_FILES_IN_CHANGE {
            parts.extend(change.paths.iter().map(|path| ChangePart::File(path)));
            let directories = itertools::merge(change.directories(1), change.directories(2));
            parts.extend(directories.dedup().map(ChangePart::Directory));
        }
        for part in parts {
            let stats = self.change_parts.entry(part.key()).or_default();
            stats.add_change(change.day(), author_hash, count);
            stats.last_build = self.builds;
            match part {
                // A failure on someone's branch comes back with their next change until they mend
                // it, so an author is tied to repeated failures too.
                ChangePart::Author(_) => {
                    let is_new_change = count.changes > 0;
                    let decay = if is_new_change { AUTHOR_DECAY } else { 1.0 };
                    stats.add_co_failures(&failed.all, decay);
                }
                _ => stats.add_co_failures(&failed.broken, 1.0),
            }
        }
    }

    /// Returns what a build adds to the counts of changes and breakages.
    ///
    /// A change with several builds counts as one change, and as at most one breakage.
    fn count_change_once(&mut self, code_hash: u64, has_breakage: bool) -> BreakageCount {
        let recent = &mut self.recent_changes;
        let position = recent.iter().position(|seen| seen.code_hash == code_hash);
        let earlier = position.and_then(|position| recent.remove(position));
        let had_breakage = earlier.as_ref().is_some_and(|seen| seen.has_breakage);
        recent.push_front(RecentChange {
            code_hash,
            has_breakage: had_breakage || has_breakage,
        });
        recent.truncate(RECENT_BUILDS);
        BreakageCount {
            changes: u32::from(earlier.is_none()),
            broke: u32::from(has_breakage && !had_breakage),
        }
    }

    /// Drops the oldest entries of each table that has outgrown its bound.
    fn forget_oldest(&mut self) {
        if self.tests.len() > MAX_TESTS {
            self.tests
                .sort_by(|_, a, _, b| b.last_build.cmp(&a.last_build));
            self.tests.truncate(MAX_TESTS / 4 * 3);
        }
        if self.package_rates.len() > MAX_TESTS {
            self.package_rates.clear();
        }
        if self.change_parts.len() > MAX_CHANGE_PARTS {
            let mut keys: Vec<u64> = self.change_parts.keys().copied().collect();
            // The key breaks ties, so that the order of the hash map plays no part.
            keys.sort_by_cached_key(|key| (self.change_parts[key].last_build, *key));
            for key in &keys[..MAX_CHANGE_PARTS / 4] {
                self.change_parts.remove(key);
            }
        }
    }
}
