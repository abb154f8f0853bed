//! Computes every feature of a test, for live runs, training and replay alike.
//!
//! An extractor is made of the history and the change alone, so it cannot see how the change's
//! tests come out.
//!
//! Rates are tiny and skewed, so most features have the form `ln(1 + scale * rate)`. That is zero
//! for a test with a clean record, and grows like a logarithm once the rate passes `1 / scale`.

use foldhash::HashMap;

use super::change::ChangeFeatures;
use super::profile::{Candidate, TestProfile, count_lowest_bits};
use super::vector::{Feature, FeatureVector};
use crate::risk::build::MIN_SECONDS;
use crate::risk::changeset::{Changeset, days_between};
use crate::risk::history::{
    ChangePart, FailureStats, HALF_LIVES, History, LONGEST_HALF_LIFE, TestStats, package_key,
    test_key,
};
use crate::risk::relevance::RELEVANCE_SCALE;
use crate::risk::statistics::ln_1p;
use crate::risk::text::{ChangedWords, Similarity, TestName};

/// Greater distances count as this one.
const MAX_DISTANCE: u32 = 30;
/// A failure that is more runs back than this has no recency left.
const RECENCY_HORIZON_RUNS: f32 = 300.0;
/// A failure that is more days back than this has no recency left.
const RECENCY_HORIZON_DAYS: f32 = 365.0;
/// The number of runs that [`Feature::RecentFailures`] covers.
const RECENT_RUNS: u32 = 20;
/// The number of runs after which [`Feature::Youth`] has fallen to a half.
const RUNS_FOR_HALF_YOUTH: f32 = 3.0;
/// What is added to a test's actual and expected share of failures, so that their ratio starts at
/// 1.
const SHARE_SMOOTHING: f32 = 0.02;
/// The failure rate for each of the [`HALF_LIVES`].
const RATES: [Feature; 4] = [
    Feature::Rate0,
    Feature::Rate1,
    Feature::Rate2,
    Feature::Rate3,
];

/// Computes the features of the tests of one change.
pub struct FeatureExtractor<'h> {
    history: &'h History,
    /// The time of the change.
    time: i64,
    /// The features of the change itself.
    pub change: ChangeFeatures,
    changed_words: ChangedWords<'h>,
    /// By the key of each test that failed on a change like this one.
    co_failure_rates: HashMap<u64, CoFailureRates>,
    /// The duration of a test that has none of its own.
    typical_seconds: f32,
}

/// How much one test has failed together with the parts of a change.
#[derive(Default)]
struct CoFailureRates {
    /// The highest rate among the changed files.
    file: f32,
    /// The highest rate among their directories.
    directory: f32,
    /// The decayed sum of its failures on the author's changes.
    author: f32,
}

impl<'h> FeatureExtractor<'h> {
    /// Prepares what all tests of the change share.
    pub fn new(history: &'h History, change: &Changeset) -> Self {
        Self {
            history,
            time: change.time,
            change: ChangeFeatures::new(history, change),
            changed_words: ChangedWords::new(&change.paths, &history.vocabulary),
            co_failure_rates: co_failure_rates(history, change),
            typical_seconds: history.typical_seconds().unwrap_or(1.0),
        }
    }

    /// Computes all that a policy may know of a test.
    pub fn profile(&self, test: Candidate) -> TestProfile {
        let name = TestName::parse(test.label);
        let mut profile = TestProfile {
            key: test_key(test.label),
            package: package_key(&name),
            place: test.place,
            seconds: self.typical_seconds.max(MIN_SECONDS),
            reliability: 1.0,
            ..TestProfile::default()
        };
        match self.history.test(profile.key) {
            Some(stats) => self.add_record(stats, &mut profile),
            None => {
                profile.features[Feature::New] = 1.0;
                profile.must_run = true;
            }
        }
        let similarity = self.changed_words.similarity(&name);
        profile.must_run |= similarity.has_same_name;

        let runs = profile.runs as f32;
        let package_rate = self.history.package_rate(profile.package);
        let features = &mut profile.features;
        features[Feature::Youth] = RUNS_FOR_HALF_YOUTH / (RUNS_FOR_HALF_YOUTH + runs);
        features[Feature::Runs] = ln_1p(runs);
        features[Feature::Duration] = (profile.seconds / self.typical_seconds).ln();
        features[Feature::PackageRate] = profile.reliability * ln_1p(1000.0 * package_rate);
        add_graph_features(&test, features);
        add_similarity_features(&similarity, features);
        profile
    }

    /// Fills in what a test's own record says. The profile's features must still be zero.
    fn add_record(&self, stats: &TestStats, profile: &mut TestProfile) {
        profile.runs = stats.runs;
        profile.idle_seconds = self.time.saturating_sub(stats.last_time);
        profile.reliability = stats.reliability();
        profile.is_failing = stats.is_failing();
        profile.must_run = profile.is_failing;
        if let Some(seconds) = stats.seconds() {
            profile.seconds = seconds.max(MIN_SECONDS);
            profile.has_duration = true;
        }

        let features = &mut profile.features;
        let share = stats.failures().map_or(0.0, |past| past.failure_share);
        features[Feature::FailureShare] =
            ((share + SHARE_SMOOTHING) / (stats.expected_failure_share + SHARE_SMOOTHING)).ln();
        // A test that has only flaked has no burst, and no failure to describe.
        if let Some(failures) = stats.failures()
            && failures.burst > 0.0
        {
            self.add_failure_features(stats, failures, features);
        }
        if let Some(rates) = self.co_failure_rates.get(&profile.key) {
            features[Feature::WithFiles] = ln_1p(20.0 * rates.file);
            features[Feature::WithDirectories] = ln_1p(20.0 * rates.directory);
            features[Feature::WithAuthor] = rates.author;
        }
        // The features so far describe failures. Those of a flaky test are drawn towards zero.
        for value in &mut features.0 {
            *value *= profile.reliability;
        }

        features[Feature::IdleDays] = ln_1p(days_between(stats.last_time, self.time));
        features[Feature::IdleBuilds] = ln_1p((self.history.builds - stats.last_build) as f32);
        if let Some(failures) = stats.failures() {
            let runs = stats.decayed_runs(LONGEST_HALF_LIFE);
            features[Feature::FlakeRate] = failures.flakes / (runs + 1.0);
            profile.recent_failures = failures.recent;
        }
    }

    /// Sets the features of a test that has failed at least once.
    fn add_failure_features(
        &self,
        stats: &TestStats,
        past: &FailureStats,
        features: &mut FeatureVector,
    ) {
        for (index, feature) in RATES.into_iter().enumerate() {
            let rate = past.weighted_failures[index] / (stats.decayed_runs(index) + 1.0);
            // A longer half-life can measure a lower rate, so its scale is greater.
            features[feature] = ln_1p(100.0 * HALF_LIVES[index] * rate);
        }
        let recent_failures = count_lowest_bits(past.recent, RECENT_RUNS);
        features[Feature::RecentFailures] = ln_1p(recent_failures as f32);
        let runs_ago = past.runs_since_failure as f32;
        features[Feature::RunsRecency] = recency(runs_ago, RECENCY_HORIZON_RUNS);
        let days_ago = days_between(past.last_failure_time, self.time);
        features[Feature::DaysRecency] = recency(days_ago, RECENCY_HORIZON_DAYS);
        // Only a run after a pass can be a breakage.
        let passes = (stats.decayed_runs(LONGEST_HALF_LIFE) - past.failures).max(0.0);
        features[Feature::BreakageRate] = ln_1p(1000.0 * past.breakages / (passes + 2.0));

        if past.streak > 0 {
            // Each failure was followed either by a fix or by another failure.
            let repeats = (past.failures - past.fixes).max(0.0);
            features[Feature::Failing] = 1.0;
            features[Feature::Streak] = ln_1p(past.streak as f32);
            features[Feature::Persistence] = ((repeats + 0.5) / (past.fixes + 1.0)).ln();
            features[Feature::Burst] = past.burst.ln();
            features[Feature::FailingIdleDays] = ln_1p(days_between(stats.last_time, self.time));
        }
    }
}

/// Sets the features that come from the repository. They are zero in results recorded without it.
fn add_graph_features(test: &Candidate, features: &mut FeatureVector) {
    let distance = test.distance.unwrap_or(1).clamp(1, MAX_DISTANCE);
    features[Feature::Nearness] = 1.0 - distance as f32;
    let further_files = test.reached_by.unwrap_or(1).saturating_sub(1);
    features[Feature::ReachedBy] = ln_1p(further_files as f32);
    features[Feature::Relevance] = test.relevance.unwrap_or(0) as f32 / RELEVANCE_SCALE;
}

/// Sets the features that compare a test's label with the changed paths.
fn add_similarity_features(similarity: &Similarity, features: &mut FeatureVector) {
    features[Feature::Path] = similarity.path;
    features[Feature::ClosestPath] = similarity.closest_path;
    features[Feature::Name] = similarity.name;
    features[Feature::ClosestName] = similarity.closest_name;
    features[Feature::SameSubject] = f32::from(similarity.has_same_subject);
}

/// Returns a number that is greatest when `ago` is zero, and falls to zero at the horizon.
fn recency(ago: f32, horizon: f32) -> f32 {
    ((1.0 + horizon) / (1.0 + ago)).ln().max(0.0)
}

/// Finds the tests that failed on earlier changes to the same files or directories, or by the same
/// author.
fn co_failure_rates(history: &History, change: &Changeset) -> HashMap<u64, CoFailureRates> {
    let mut parts = vec![ChangePart::Author(&change.author)];
    parts.extend(change.paths.iter().map(|path| ChangePart::File(path)));
    parts.extend(change.directories(1).into_iter().map(ChangePart::Directory));

    let mut by_test: HashMap<u64, CoFailureRates> = HashMap::default();
    for part in parts {
        let Some(stats) = history.change_stats(part) else {
            continue;
        };
        // Two more changes draw the rate of a file with few changes towards zero.
        let changes = stats.total.changes as f32 + 2.0;
        for co_failure in &stats.co_failures {
            let rates = by_test.entry(co_failure.test).or_default();
            let rate = co_failure.strength / changes;
            match part {
                ChangePart::File(_) => rates.file = rates.file.max(rate),
                ChangePart::Directory(_) => rates.directory = rates.directory.max(rate),
                ChangePart::Author(_) => rates.author = co_failure.strength,
            }
        }
    }
    by_test
}
