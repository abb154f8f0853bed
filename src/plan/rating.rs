//! Rates the targets of one change, and sorts them into run order.
//!
//! A [`Rating`] is a few numbers and an index into the list of targets. Planning sorts and marks
//! the ratings, which are cheap to move, and the targets themselves are moved once at the end.

use std::cmp::Reverse;
use std::sync::LazyLock;

use foldhash::HashMap;
use rayon::prelude::*;

use super::fitted::{ChangeContext, Fit, FittedPolicy};
use super::policy::Policy;
use super::target::AffectedTarget;
use crate::label::Label;
use crate::package::TestSize;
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
    /// A recall defers the tests with the lowest merit. Under the default policy it is the test's
    /// risk, which is still to be set against its change's and its duration.
    pub merit: f64,
    /// The test's expected duration, or else the typical test's.
    pub seconds: f64,
    /// A hash of the test's package.
    pub package: u64,
    /// Whether only the distance cutoff may defer the target.
    pub must_run: bool,
    /// Whether it is a single test that is not already failing. A recall is about such tests.
    pub can_fail_anew: bool,
    pub is_deferred: bool,
}

impl Rating {
    /// Rates a target by its path score alone. With nothing else known, only the distance
    /// may defer it.
    pub fn by_path_score(index: usize, target: &AffectedTarget) -> Self {
        Self {
            index,
            priority: target.score * target.urgency(),
            merit: 0.0,
            seconds: 0.0,
            package: 0,
            must_run: true,
            can_fail_anew: false,
            is_deferred: false,
        }
    }

    /// Defers the target, unless it must run.
    pub fn try_defer(&mut self) {
        self.is_deferred |= !self.must_run;
    }
}

/// The learner of the policy `history-free`, which has seen no result.
static UNTRAINED: LazyLock<Learner> = LazyLock::new(Learner::default);

/// Rates the tests of one change, with whatever results are recorded.
pub struct Rater<'r> {
    pub learner: &'r Learner,
    pub fitted: &'r FittedPolicy,
    /// The merits that past failures had, if a recall is to be kept.
    pub calibration: Option<&'r Calibration>,
    pub extractor: FeatureExtractor<'r>,
    pub change: ChangeContext,
    /// Under `history-free`, the extractor that the order uses. It knows no result.
    untrained_extractor: Option<FeatureExtractor<'static>>,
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
        let untrained_extractor = match fitted.policy {
            Policy::HistoryFree => Some(UNTRAINED.extractor(change)),
            _ => None,
        };
        Self {
            untrained_extractor,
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
        // With no results every test is new, which then sets none apart.
        let is_due_by_record = profile.must_run && !self.learner.is_empty();
        Rating {
            index,
            priority: priority * test.urgency(),
            merit: match self.calibration {
                Some(calibration) => self.merit_for_recall(profile, calibration),
                None => priority,
            },
            seconds,
            package: profile.package,
            must_run: is_due_by_record || test.always_runs || test.is_changed() || is_wildcard,
            can_fail_anew: !is_wildcard && !profile.is_failing,
            is_deferred: false,
        }
    }

    /// The number that orders a test. By default it is the odds of failure for each second.
    fn priority(&self, test: &AffectedTarget, profile: &TestProfile) -> f64 {
        if self.fitted.uses_default_order() {
            let odds = self.learner.order_model.odds(&profile.features) * test.file_weight();
            odds / f64::from(profile.seconds)
        } else if let Some(extractor) = &self.untrained_extractor {
            let mut candidate = test.candidate(0);
            candidate.reached_by = None;
            let features = extractor.profile(candidate).features;
            UNTRAINED.order_model.odds(&features) * test.file_weight()
        } else {
            self.fitted.merit(profile, &self.change)
        }
    }

    /// A test's merit on the same scale as those in the `calibration`, with which it will be
    /// compared.
    fn merit_for_recall(&self, profile: TestProfile, calibration: &Calibration) -> f64 {
        let profile = calibration.common.restrict(profile);
        if self.fitted.uses_default_order() {
            Calibration::risk(self.learner.recall_model.odds(&profile.features))
        } else {
            self.fitted.merit(&profile, &self.change)
        }
    }
}

/// Where a rating stands in the run order. The fields are compared in this order, and the least
/// runs first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    merits: Merits,
    label_rank: u32,
}

/// All that can make one target run before another, apart from where it is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merits {
    priority: u64,
    score: u64,
    relevance: Reverse<Option<u32>>,
    distance: u32,
    size: TestSize,
}

/// Sorts ratings by falling priority.
///
/// Ties go to the higher path score, the higher relevance, the nearer and then the smaller target.
/// Among targets that are equal in all of those, the packages take turns.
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
            merits: Merits {
                priority: descending(rating.priority),
                score: descending(target.score),
                relevance: Reverse(target.relevance),
                distance: target.distance,
                size: target.size,
            },
            label_rank: label_rank as u32,
        });
    }
    keys.par_sort_unstable();

    let mut ordered = Vec::with_capacity(ratings.len());
    for tied in keys.chunk_by(|a, b| a.merits == b.merits) {
        let start = ordered.len();
        ordered.extend(tied.iter().map(|key| ratings[key.label_rank as usize]));
        interleave_packages(&mut ordered[start..]);
    }
    ordered
}

/// Puts the first test of each package first, then the second of each, and so on.
///
/// The tests of one package tend to pass or fail together, so a test of another package is likelier
/// to find the first failure than the next one in the alphabet.
fn interleave_packages(tied: &mut [Rating]) {
    if tied.len() <= 2 {
        return;
    }
    let mut seen: HashMap<u64, u32> = HashMap::default();
    let mut turns = Vec::with_capacity(tied.len());
    for rating in tied.iter() {
        let turn = seen.entry(rating.package).or_default();
        turns.push((*turn, *rating));
        *turn += 1;
    }
    turns.sort_by_key(|(turn, _)| *turn);
    for (slot, (_, rating)) in tied.iter_mut().zip(turns) {
        *slot = rating;
    }
}
