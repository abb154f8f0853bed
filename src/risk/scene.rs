//! Computes every signal of a test, for live runs, training and replay alike.
//!
//! A scene is made of the history and the change alone, so it cannot see how the change's tests come out.

use foldhash::HashMap;

use super::history::{History, Subject, days_between, package_key, test_key};
use super::record::{HALF_LIVES, LONGEST, TestRecord};
use super::words::Changed;
use super::{ChangeFeatures, Changeset, Feature, Features, MIN_SECONDS};

/// Distances beyond this one are all alike.
const FARTHEST: u32 = 30;
/// A failure that is further back, in runs or in days, has no recency left.
const RECENT_RUNS: f32 = 300.0;
const RECENT_DAYS: f32 = 365.0;

pub struct FeatureExtractor<'s> {
    history: &'s History,
    time: i64,
    pub change: ChangeFeatures,
    words: Changed<'s>,
    /// By test: its strongest ties to the changed files, to their folders, and to the author.
    ties: HashMap<u64, [f32; 3]>,
    typical_seconds: f32,
}

/// An affected test, as the graph sees it.
#[derive(Clone, Copy)]
pub struct Candidate<'c> {
    pub label: &'c str,
    pub distance: Option<u32>,
    pub reached_by: Option<u32>,
    /// Where it stands in the order that it came in, from 0.
    pub place: u32,
}

/// All that a policy may know of a test.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub struct TestProfile {
    pub features: Features,
    /// Hashes of its label and of its package.
    pub key: u64,
    pub package: u64,
    /// Bit N is set if the run N before the last failed.
    recent: u128,
    pub runs: u32,
    /// Since it last ran.
    pub idle_seconds: i64,
    pub place: u32,
    /// Its expected duration, or else the typical test's. Never zero.
    pub seconds: f32,
    pub has_duration: bool,
    /// From 1 towards 0, as flakes come to explain its failures.
    pub reliability: f32,
    /// It is new, failing, or named like a changed file, so nothing that was learnt may leave it out.
    pub must_run: bool,
}

impl TestProfile {
    /// In its last `runs` runs, of which there are from 1 to 128.
    pub fn failures_in(&self, runs: u32) -> u32 {
        failures_in(self.recent, runs)
    }

    /// As it would be in results that were recorded without a graph.
    pub fn without_graph(mut self) -> Self {
        (
            self.features[Feature::Nearness],
            self.features[Feature::ReachedBy],
        ) = (0.0, 0.0);
        self
    }
}

impl<'s> FeatureExtractor<'s> {
    pub fn new(history: &'s History, change: &Changeset) -> Self {
        let mut ties: HashMap<u64, [f32; 3]> = HashMap::default();
        let files = change
            .paths
            .iter()
            .map(|path| (Subject::File, path.as_str()));
        let folders = change.folders(1).map(|folder| (Subject::Folder, folder));
        for (subject, name) in files
            .chain(folders)
            .chain([(Subject::Author, change.author.as_str())])
        {
            let Some(trail) = history.trail(subject, name) else {
                continue;
            };
            let changes = if matches!(subject, Subject::Author) {
                1.0
            } else {
                trail.total.changes as f32 + 2.0
            };
            for (test, strength) in &trail.companions {
                let strongest = &mut ties.entry(*test).or_default()[subject as usize];
                *strongest = strongest.max(strength / changes);
            }
        }
        Self {
            history,
            time: change.time,
            change: ChangeFeatures::new(history, change),
            words: Changed::new(&change.paths, &history.vocabulary),
            ties,
            typical_seconds: history.typical_seconds().unwrap_or(1.0),
        }
    }

    pub fn profile(&self, test: Candidate) -> TestProfile {
        let (key, package) = (test_key(test.label), package_key(test.label));
        let (record, likeness) = (self.history.test(key), self.words.likeness(test.label));
        let duration = record.and_then(TestRecord::seconds);
        let seconds = duration.unwrap_or(self.typical_seconds).max(MIN_SECONDS);
        let (runs, reliability) = record.map_or((0.0, 1.0), |record| {
            (record.runs as f32, record.reliability())
        });

        let mut features = Features::default();
        if let Some(record) = record {
            self.add_failures(record, &mut features);
            if let Some([files, folders, author]) = self.ties.get(&key) {
                features[Feature::WithFiles] = ln_1p(20.0 * files);
                features[Feature::WithFolders] = ln_1p(20.0 * folders);
                features[Feature::WithAuthor] = *author;
            }
            // So far, all are zero for a clean record. A flaky test's is drawn towards that.
            features
                .0
                .iter_mut()
                .for_each(|signal| *signal *= reliability);
            features[Feature::FlakeRate] = record
                .trouble()
                .map_or(0.0, |it| it.flakes / (record.decayed_runs(LONGEST) + 1.0));
            features[Feature::IdleDays] = ln_1p(days_between(record.last_time, self.time));
            features[Feature::IdleBuilds] = ln_1p((self.history.builds - record.last_build) as f32);
        }
        features[Feature::Nearness] = 1.0
            - test
                .distance
                .map_or(1, |distance| distance.clamp(1, FARTHEST)) as f32;
        features[Feature::ReachedBy] = ln_1p(test.reached_by.unwrap_or(1).saturating_sub(1) as f32);
        features[Feature::New] = f32::from(record.is_none());
        features[Feature::Youth] = 3.0 / (3.0 + runs);
        features[Feature::Runs] = ln_1p(runs);
        features[Feature::Duration] = (seconds / self.typical_seconds).ln();
        features[Feature::PackageRate] =
            reliability * ln_1p(1000.0 * self.history.package_rate(package));
        features[Feature::Path] = likeness.path;
        features[Feature::ClosestPath] = likeness.closest_path;
        features[Feature::Name] = likeness.name;
        features[Feature::ClosestName] = likeness.closest_name;
        features[Feature::SameSubject] = f32::from(likeness.has_same_subject);

        let must_run = record.is_none_or(TestRecord::is_failing) || likeness.has_same_name;
        let (recent, has_duration) = (
            record
                .and_then(TestRecord::trouble)
                .map_or(0, |trouble| trouble.recent),
            duration.is_some(),
        );
        let idle_seconds = record.map_or(0, |record| self.time.saturating_sub(record.last_time));
        TestProfile {
            runs: record.map_or(0, |record| record.runs),
            features,
            key,
            package,
            recent,
            idle_seconds,
            place: test.place,
            seconds,
            has_duration,
            reliability,
            must_run,
        }
    }

    fn add_failures(&self, record: &TestRecord, features: &mut Features) {
        let blame = record.trouble().map_or(0.0, |trouble| trouble.blame);
        features[Feature::Blame] = ((blame + 0.02) / (record.fair_blame + 0.02)).ln();
        let Some(trouble) = record.trouble().filter(|trouble| trouble.burst > 0.0) else {
            return;
        };
        for (index, signal) in [
            Feature::Rate0,
            Feature::Rate1,
            Feature::Rate2,
            Feature::Rate3,
        ]
        .into_iter()
        .enumerate()
        {
            let rate = trouble.failure_sums[index] / (record.decayed_runs(index) + 1.0);
            features[signal] = ln_1p(100.0 * HALF_LIVES[index] * rate);
        }
        let recency = |ago: f32, horizon: f32| ((1.0 + horizon) / (1.0 + ago)).ln().max(0.0);
        features[Feature::RecentFailures] = ln_1p(failures_in(trouble.recent, 20) as f32);
        features[Feature::RunsRecency] = recency(trouble.runs_since_failure as f32, RECENT_RUNS);
        features[Feature::DaysRecency] =
            recency(days_between(trouble.failure_time, self.time), RECENT_DAYS);
        let passes = (record.decayed_runs(LONGEST) - trouble.failures).max(0.0);
        features[Feature::BreakageRate] = ln_1p(1000.0 * trouble.breakages / (passes + 2.0));
        if trouble.streak > 0 {
            let repeats = (trouble.failures - trouble.fixes).max(0.0);
            features[Feature::Failing] = 1.0;
            features[Feature::Streak] = ln_1p(trouble.streak as f32);
            features[Feature::Persistence] = ((repeats + 0.5) / (trouble.fixes + 1.0)).ln();
            features[Feature::Burst] = trouble.burst.ln();
            features[Feature::FailingIdleDays] = ln_1p(days_between(record.last_time, self.time));
        }
    }
}

fn failures_in(recent: u128, runs: u32) -> u32 {
    (recent << (u128::BITS - runs)).count_ones()
}

/// Quicker than the standard library's, whose care for tiny values is not needed.
fn ln_1p(value: f32) -> f32 {
    if value == 0.0 {
        0.0
    } else {
        (1.0 + value).ln()
    }
}
