//! The state that folds builds one at a time. It holds all that any policy knows, and is bounded in size.

use std::collections::VecDeque;

use super::history::{RECENT_BUILDS, days_between};
use super::model::Aim;
use super::{
    Build, Changeset, FeatureExtractor, History, Model, Observation, Traces, TrainingSample,
};

const MAX_LESSONS: usize = 5_000;
const MAX_EXAMPLES: usize = 32_000;
/// A fit is stale when the builds with a failure have grown by one part in this many, or by `MAX_UNFITTED`.
const STALE_AFTER: u32 = 20;
const MAX_UNFITTED: u32 = 150;
const FEW_RESULTS: u64 = 100_000;
/// In builds.
const SETTLED_AFTER: usize = 10;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Learner {
    pub history: History,
    /// The newest first.
    pub lessons: VecDeque<TrainingSample>,
    pub traces: Traces,
    /// The default policy orders by the one, and leaves tests out by the other.
    pub order_model: Model,
    pub recall_model: Model,
    pub failed_builds: u32,
    /// The number of failed builds at the last fit.
    fitted_at: u32,
    /// How many of the newest lessons have their examples, and how many examples those are.
    whole_lessons: usize,
    examples: usize,
}

impl Learner {
    /// Changes whenever a state of before would be read wrongly, or would hold other numbers than a new one.
    pub const FORMAT: u32 = 3;

    pub fn is_empty(&self) -> bool {
        self.history.builds == 0
    }

    /// Whether any of its results came with the graph's signals, so that their weights are more than a guess.
    pub fn knows_graph(&self) -> bool {
        self.lessons.iter().any(|lesson| lesson.has_graph)
    }

    pub fn extractor(&self, change: &Changeset) -> FeatureExtractor<'_> {
        FeatureExtractor::new(&self.history, change)
    }

    /// Builds should come in time order.
    pub fn learn(&mut self, build: &Build) {
        let has_run = build.tests.iter().any(Observation::has_run);
        let lesson = has_run.then(|| {
            TrainingSample::new(&self.extractor(&build.change), build, &self.recall_model)
        });
        let has_breakage = self.history.add(build);
        let Some(lesson) = lesson else { return };
        self.traces.add(build, self.history.builds);
        self.failed_builds += u32::from(lesson.has_failure);
        self.keep(TrainingSample {
            has_breakage,
            ..lesson
        });
        if self.failed_builds - self.fitted_at > (self.fitted_at / STALE_AFTER).min(MAX_UNFITTED) {
            self.refit();
        }
    }

    /// Whether a build of this time is so far out of order that all should be learnt anew. With few results that is
    /// cheap, so any disorder will do. The very newest builds have no say, in case a runner's clock is wrong.
    pub fn is_too_late(&self, time: i64) -> bool {
        let settled = self.lessons.get(SETTLED_AFTER).or(self.lessons.back());
        let is_far = settled.is_some_and(|lesson| days_between(time, lesson.time) > 1.0);
        is_far || !self.is_empty() && time < self.history.time && self.history.results < FEW_RESULTS
    }

    /// Fits the default policy's models, unless they have seen every failure.
    pub fn refit(&mut self) {
        if self.fitted_at < self.failed_builds {
            let lessons = || self.lessons.iter();
            rayon::join(
                || self.order_model.refit(lessons(), Aim::Order),
                || self.recall_model.refit(lessons(), Aim::Recall),
            );
            self.fitted_at = self.failed_builds;
        }
    }

    /// The lessons that still have their examples, the newest first.
    pub fn samples_with_examples(&self) -> Vec<&TrainingSample> {
        self.lessons.iter().take(self.whole_lessons).collect()
    }

    fn keep(&mut self, mut lesson: TrainingSample) {
        // Shards that were recorded apart were weighed against each other when they were planned.
        let recent = self.lessons.iter_mut().take(RECENT_BUILDS);
        let mut parts = recent
            .filter(|part| part.code.is_some() && part.code == lesson.code)
            .peekable();
        lesson.odds += parts.peek().map_or(0.0, |part| part.odds);
        parts.for_each(|part| part.odds = lesson.odds);
        (self.whole_lessons, self.examples) = (
            self.whole_lessons + 1,
            self.examples + lesson.examples.len(),
        );
        self.lessons.push_front(lesson);
        while self.examples > MAX_EXAMPLES || self.whole_lessons > MAX_LESSONS {
            self.whole_lessons -= 1;
            self.examples -= std::mem::take(&mut self.lessons[self.whole_lessons].examples).len();
        }
        self.lessons.truncate(MAX_LESSONS);
    }
}
