//! The state that takes in builds one at a time. It holds all that any policy knows, in bounded
//! space, and is what the store keeps between commands.

use std::collections::VecDeque;

use super::build::{Build, Observation};
use super::changeset::{Changeset, days_between};
use super::features::FeatureExtractor;
use super::history::{History, RunLogs};
use super::models::{LinearModel, Objective, TrainingSample};

/// The most builds that a sample is kept of.
const MAX_SAMPLES: usize = 5_000;
/// The most examples that are kept. Older samples keep only the features of their change.
const MAX_EXAMPLES: usize = 32_000;
/// The models are refitted when the failed builds have grown by one part in this many.
const REFIT_DIVISOR: u32 = 20;
/// They are also refitted once more failed builds than this have come since the last fit.
const MAX_UNFITTED_BUILDS: u32 = 150;
/// With fewer results than this, to learn everything anew is cheap.
const MAX_CHEAP_RESULTS: u64 = 100_000;
/// The time of a build is trusted once this many builds have come after it.
const BUILDS_UNTIL_TRUSTED: usize = 10;

/// What has been learnt from recorded builds.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Learner {
    pub history: History,
    /// A sample of each recent build, the newest first.
    pub(super) samples: VecDeque<TrainingSample>,
    pub(super) run_logs: RunLogs,
    /// The model by which the default policy orders tests.
    pub order_model: LinearModel,
    /// The model by which the default policy skips tests under a recall.
    pub recall_model: LinearModel,
    /// How many builds had a failure.
    pub failed_builds: u32,
    /// What `failed_builds` was at the last fit.
    failed_builds_at_fit: u32,
    /// How many of the newest samples still have their examples.
    full_sample_count: usize,
    /// How many examples those samples have.
    example_count: usize,
}

impl Learner {
    /// The version of the stored form.
    ///
    /// It must be raised whenever a stored learner would be read wrongly, or would hold other
    /// numbers than a new one. The store's results are then learnt anew.
    pub const FORMAT: u32 = 5;

    /// Whether it has learnt from no result.
    pub fn is_empty(&self) -> bool {
        self.history.builds == 0
    }

    /// Whether any results came with distances, so that the graph's weights are more than a guess.
    pub fn knows_graph(&self) -> bool {
        self.samples.iter().any(|sample| sample.has_graph)
    }

    /// Prepares to compute the features of a change's tests, from the builds so far.
    pub fn extractor(&self, change: &Changeset) -> FeatureExtractor<'_> {
        FeatureExtractor::new(&self.history, change)
    }

    /// Learns from a build. Builds should come in the order of their times.
    pub fn learn(&mut self, build: &Build) {
        if !build.tests.iter().any(Observation::has_run) {
            // Its cached passes can still end failures.
            self.history.add(build);
            return;
        }
        // The sample is taken first, so that its features do not see the build's own results.
        let extractor = self.extractor(&build.change);
        let mut sample = TrainingSample::new(&extractor, build, &self.recall_model);
        sample.has_breakage = self.history.add(build);
        self.run_logs.add(build, self.history.builds);
        self.failed_builds += u32::from(sample.has_failure);
        self.add_sample(sample);

        let unfitted = self.failed_builds - self.failed_builds_at_fit;
        if unfitted > (self.failed_builds_at_fit / REFIT_DIVISOR).min(MAX_UNFITTED_BUILDS) {
            self.refit();
        }
    }

    /// Whether a build of this time is so far out of order that everything should be learnt anew.
    ///
    /// With few results that is cheap, so any disorder will do. Otherwise the build must be over a
    /// day older than one that is not among the very newest, whose runners' clocks may be wrong.
    pub fn is_too_late(&self, time: i64) -> bool {
        let is_out_of_order = !self.is_empty() && time < self.history.time;
        if is_out_of_order && self.history.results < MAX_CHEAP_RESULTS {
            return true;
        }
        let trusted = self
            .samples
            .get(BUILDS_UNTIL_TRUSTED)
            .or(self.samples.back());
        trusted.is_some_and(|sample| days_between(time, sample.time) > 1.0)
    }

    /// Fits the default policy's models, unless they have seen every failure.
    pub fn refit(&mut self) {
        if self.failed_builds_at_fit == self.failed_builds {
            return;
        }
        let samples = self.samples_with_examples();
        let (order_model, recall_model) = rayon::join(
            || Objective::Order.fit(&samples, &self.order_model),
            || Objective::Recall.fit(&samples, &self.recall_model),
        );
        self.order_model = order_model;
        self.recall_model = recall_model;
        self.failed_builds_at_fit = self.failed_builds;
    }

    /// The samples that still have their examples, the newest first.
    pub fn samples_with_examples(&self) -> Vec<&TrainingSample> {
        self.samples.iter().take(self.full_sample_count).collect()
    }

    /// The samples of the representative builds whose changed files are known, the oldest first.
    pub(super) fn samples_of_known_changes(&self) -> Vec<&TrainingSample> {
        let oldest_first = self.samples.iter().rev();
        oldest_first
            .filter(|sample| sample.is_representative && sample.change.files > 0)
            .collect()
    }

    /// Keeps a new sample, and drops from the oldest ones what exceeds the bounds.
    fn add_sample(&mut self, sample: TrainingSample) {
        self.full_sample_count += 1;
        self.example_count += sample.examples.len();
        self.samples.push_front(sample);
        while self.example_count > MAX_EXAMPLES || self.full_sample_count > MAX_SAMPLES {
            self.full_sample_count -= 1;
            let oldest = &mut self.samples[self.full_sample_count];
            self.example_count -= oldest.examples.len();
            oldest.examples = Vec::new();
        }
        self.samples.truncate(MAX_SAMPLES);
    }
}
