//! Rates the targets of one change, and sorts them into run order.
//!
//! A [`Rating`] is a few numbers and an index into the list of targets. Planning sorts and marks
//! the ratings, which are cheap to move, and the targets themselves are moved once at the end.

use rayon::prelude::*;

use super::fitted::{ChangeContext, Fit, FittedPolicy};
use super::policy::Policy;
use super::target::AffectedTarget;
use crate::label::Label;
use crate::risk::{Calibration, Changeset, FeatureExtractor, Learner, TestProfile};

/// Fewer tests than this are not worth handing to another thread.
const MIN_TESTS_PER_THREAD: usize = 512;

/// What planning makes of one target.
#[derive(Clone, Copy)]
pub struct Rating {
    /// The target's index in the list that the planner was given.
    pub index: usize,
    /// Targets run by falling priority.
    pub priority: f64,
    /// A recall defers the tests with the lowest merit. Under the default policy it is the odds
    /// that the test fails.
    pub merit: f64,
    /// The test's expected duration, or else the typical test's.
    pub seconds: f64,
    /// A hash of the test's package.
    pub package: u64,
    /// Whether only the distance cutoff may defer the target.
    pub must_run: bool,
    pub is_wildcard: bool,
    pub is_deferred: bool,
}

impl Rating {
    /// Rates a target by its history-free score alone. With nothing else known, only the distance
    /// may defer it.
    pub fn history_free(index: usize, target: &AffectedTarget) -> Self {
        Self {
            index,
            priority: target.score * target.urgency(),
            merit: 0.0,
            seconds: 0.0,
            package: 0,
            must_run: true,
            is_wildcard: false,
            is_deferred: false,
        }
    }

    /// Defers the target, unless it must run.
    pub fn try_defer(&mut self) {
        self.is_deferred |= !self.must_run;
    }
}

/// Rates the tests of one change by recorded results.
pub struct Rater<'r> {
    pub learner: &'r Learner,
    pub fitted: &'r FittedPolicy,
    /// The merits that past failures had, if a recall is to be kept.
    pub calibration: Option<&'r Calibration>,
    pub extractor: FeatureExtractor<'r>,
    change: ChangeContext,
    /// Whether the learner has seen counts of changed files. Until it has, only some commands count
    /// them, and they are ignored so that all commands give the same order.
    uses_file_counts: bool,
}

impl<'r> Rater<'r> {
    pub fn new(
        learner: &'r Learner,
        fitted: &'r FittedPolicy,
        calibration: Option<&'r Calibration>,
        change: &Changeset,
    ) -> Self {
        let extractor = learner.extractor(change);
        Self {
            learner,
            fitted,
            calibration,
            change: ChangeContext {
                time: change.time,
                features: extractor.change.values(),
            },
            extractor,
            uses_file_counts: learner.knows_graph(),
        }
    }

    /// Rates every test, and fills in its expected duration and its timeout.
    pub fn rate_all(&self, tests: &mut [AffectedTarget]) -> Vec<Rating> {
        tests
            .par_iter_mut()
            .with_min_len(MIN_TESTS_PER_THREAD)
            .enumerate()
            .map(|(index, test)| self.rate(index, test))
            .collect()
    }

    fn rate(&self, index: usize, test: &mut AffectedTarget) -> Rating {
        let mut candidate = test.candidate(index);
        if !self.uses_file_counts {
            candidate.reached_by = None;
        }
        let profile = self.extractor.profile(candidate);
        let seconds = f64::from(profile.seconds);
        test.seconds = if profile.has_duration {
            Some(seconds)
        } else {
            None
        };
        if let Fit::Timeouts(timeouts) = &self.fitted.fit {
            test.timeout = timeouts.get(&*test.label).copied();
        }

        let priority = self.priority(test, &profile);
        let is_wildcard = Label::new(&test.label).is_wildcard();
        Rating {
            index,
            priority: priority * test.urgency(),
            merit: match self.calibration {
                Some(calibration) => self.merit_for_recall(profile, calibration),
                None => priority,
            },
            seconds,
            package: profile.package,
            must_run: profile.must_run || test.always_runs || test.is_changed() || is_wildcard,
            is_wildcard,
            is_deferred: false,
        }
    }

    /// The number that orders a test. By default it is the odds of failure for each second.
    fn priority(&self, test: &AffectedTarget, profile: &TestProfile) -> f64 {
        if self.fitted.uses_default_order() {
            let odds = self.learner.order_model.odds(&profile.features) * test.file_weight();
            odds / f64::from(profile.seconds)
        } else if self.fitted.policy == Policy::HistoryFree {
            test.score
        } else {
            self.fitted.merit(profile, &self.change)
        }
    }

    /// A test's merit on the same scale as those in the `calibration`, with which it will be
    /// compared.
    fn merit_for_recall(&self, mut profile: TestProfile, calibration: &Calibration) -> f64 {
        if !calibration.has_graph {
            profile = profile.without_graph();
        }
        if self.fitted.uses_default_order() {
            self.learner.recall_model.odds(&profile.features)
        } else {
            self.fitted.merit(&profile, &self.change)
        }
    }
}

/// Where a rating stands in the run order. The fields are compared in this order, and the least
/// runs first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    priority: u64,
    score: u64,
    distance: u32,
    label_rank: u32,
}

/// Sorts ratings by falling priority. Ties go by the history-free score, then by distance, and last
/// by label.
pub fn in_run_order(mut ratings: Vec<Rating>, targets: &[AffectedTarget]) -> Vec<Rating> {
    // Targets mostly come sorted by label, so this pass is cheap, and the second one then compares
    // only numbers.
    ratings.sort_by(|a, b| targets[a.index].label.cmp(&targets[b.index].label));
    // The bits of a float that is not negative sort as the float does, so their complement sorts
    // the other way.
    let descending = |number: f64| !number.to_bits();
    let mut keys = Vec::with_capacity(ratings.len());
    for (label_rank, rating) in ratings.iter().enumerate() {
        let target = &targets[rating.index];
        keys.push(SortKey {
            priority: descending(rating.priority),
            score: descending(target.score),
            distance: target.distance,
            label_rank: label_rank as u32,
        });
    }
    keys.par_sort_unstable();
    keys.iter()
        .map(|key| ratings[key.label_rank as usize])
        .collect()
}
