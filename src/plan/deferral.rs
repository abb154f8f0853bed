//! Decides which targets each limit defers.
//!
//! The rules work on ratings that are already in run order, and apply one after another: the recall
//! or else the policy's own rule, then the distance, and last the budget. Only the distance can
//! defer a test that must run, such as a new, changed or failing one. Where a rule cannot do what
//! it was asked, it defers nothing and leaves a [`Note`].

use foldhash::{HashMap, HashSet};

use super::fitted::{Fit, two_levels};
use super::limits::Limits;
use super::note::Note;
use super::policy::{Policy, TreeSettings};
use super::rating::{Rater, Rating};
use super::target::AffectedTarget;
use crate::risk::{Calibration, Pair};

/// A recall is kept over many changes, so a single one may lose more than its part. This bounds how
/// many times more, by the model's own estimate.
const MAX_LOSS_FACTOR: f64 = 5.0;
/// However low the recall, no change loses more than this share of its risk.
const MAX_LOST_SHARE: f64 = 0.5;

/// Marks ratings as deferred.
pub struct DeferralRules<'d> {
    /// In run order.
    pub ratings: &'d mut [Rating],
    /// The targets that the ratings index.
    pub targets: &'d [AffectedTarget<'d>],
    pub notes: &'d mut Vec<Note>,
}

impl DeferralRules<'_> {
    /// Applies every limit to the tests that `rater` rated.
    pub fn apply_all(&mut self, limits: &Limits, rater: &Rater) {
        let fitted = rater.fitted;
        let has_results = !rater.learner.is_empty();
        let is_unfitted = matches!(fitted.fit, Fit::Failed);
        if has_results && is_unfitted {
            self.notes.push(Note::NothingFitted(fitted.policy));
        }

        if !has_results {
            if limits.recall.is_some() || limits.policy.leaves_out() || is_unfitted {
                self.notes.push(Note::NoHistory);
            }
        } else if let (Some(recall), Some(calibration)) = (limits.recall, rater.calibration) {
            // A recall takes the place of the policy's own rule, since that rule promises nothing.
            self.apply_recall(recall, calibration, rater);
        } else {
            self.apply_policy(rater);
        }
        let needed_for_recall = self.selected().count();

        self.apply_distance(limits);
        // This comes after the distance, because a test can stand in for another only if it runs.
        if let Fit::Pairs(pairs) = &fitted.fit
            && limits.recall.is_none()
        {
            self.defer_dearer_of_pairs(pairs);
        }
        if let Some(budget) = limits.budget {
            if rater.learner.history.typical_seconds().is_none() {
                self.guess_durations();
            }
            self.apply_budget(budget);
        }

        let lost = needed_for_recall - self.selected().count();
        if has_results && limits.recall.is_some() && lost > 0 {
            self.notes.push(Note::PromiseVoid(lost));
        }
    }

    /// Defers the targets that are too far from the change.
    pub fn apply_distance(&mut self, limits: &Limits) {
        for rating in self.ratings.iter_mut() {
            rating.is_deferred |= limits.is_too_far(&self.targets[rating.index]);
        }
    }

    /// The ratings that no rule has deferred so far.
    fn selected(&self) -> impl Iterator<Item = &Rating> {
        self.ratings.iter().filter(|rating| !rating.is_deferred)
    }

    /// Defers the tests whose score is so low that few enough past failures had one as low.
    fn apply_recall(&mut self, recall: f64, calibration: &Calibration, rater: &Rater) {
        let threshold = match calibration.threshold(recall, rater.change.time) {
            Ok(threshold) => threshold,
            Err(why) => return self.notes.push(Note::NoPromise(why)),
        };
        let merits_are_risks = rater.fitted.uses_default_order();
        let at_risk = self.ratings.iter().filter(|rating| rating.can_fail_anew);
        let total_risk: f64 = at_risk.map(|rating| rating.merit).sum();
        let change_risk = calibration.risk_of_one_change(total_risk, self.ratings.len());

        // The tests below the threshold, each with its score and its place in the run order.
        let mut candidates = Vec::new();
        for (rank, rating) in self.ratings.iter().enumerate() {
            let mut score = rating.merit * self.targets[rating.index].urgency();
            if merits_are_risks {
                score /= change_risk * rating.seconds;
            }
            if score < threshold && !rating.must_run {
                candidates.push((score, rank));
            }
        }
        candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));

        // Only risks can be summed to what a change would lose, so the other policies have no such
        // bound.
        let mut risk_to_spare = f64::INFINITY;
        if merits_are_risks {
            risk_to_spare = total_risk * (MAX_LOSS_FACTOR * (1.0 - recall)).min(MAX_LOST_SHARE);
        }
        for (_, rank) in candidates {
            risk_to_spare -= self.ratings[rank].merit;
            if risk_to_spare >= 0.0 {
                self.ratings[rank].try_defer();
            }
        }
    }

    /// Gives each test the duration that its size suggests.
    fn guess_durations(&mut self) {
        self.notes.push(Note::NoDurations);
        for rating in self.ratings.iter_mut() {
            rating.seconds = self.targets[rating.index].seconds_by_size();
        }
    }

    /// Fills the budget in run order. A test that does not fit is deferred, and later ones that do
    /// fit still run.
    fn apply_budget(&mut self, budget: f64) {
        let required = self.selected().filter(|rating| rating.must_run);
        let required_seconds: f64 = required.map(|rating| rating.seconds).sum();
        if required_seconds > budget {
            self.notes.push(Note::OverBudget(required_seconds));
        }
        let mut seconds_left = budget - required_seconds;
        for rating in self.ratings.iter_mut() {
            if rating.is_deferred || rating.must_run {
                continue;
            }
            if rating.seconds > seconds_left {
                rating.is_deferred = true;
            } else {
                seconds_left -= rating.seconds;
            }
        }
    }

    /// Applies the rule of a policy that leaves tests out by itself. The rule of `pairs` applies
    /// later.
    fn apply_policy(&mut self, rater: &Rater) {
        match (rater.fitted.policy, &rater.fitted.fit) {
            (Policy::SvmClassifier, Fit::Svm(_)) => {
                for rating in self.ratings.iter_mut() {
                    if rating.priority <= two_levels(false) {
                        rating.try_defer();
                    }
                }
            }
            (Policy::Trees(settings), Fit::Trees(_)) => self.keep_riskiest(settings),
            (_, Fit::SafeChanges(model)) if model.is_safe(&rater.extractor.change) => {
                for rating in self.ratings.iter_mut() {
                    rating.try_defer();
                }
            }
            _ => {}
        }
    }

    /// The rule of `trees`: keeps the riskiest share, all above a threshold, and the short tests.
    fn keep_riskiest(&mut self, settings: TreeSettings) {
        // The tests of a group run or wait together.
        let group_of = |rating: &Rating| {
            if settings.by_package {
                rating.package
            } else {
                rating.index as u64
            }
        };
        // In run order, each group's first test is its riskiest.
        let mut seen = HashSet::default();
        let mut riskiest = Vec::new();
        for rating in self.ratings.iter() {
            if seen.insert(group_of(rating)) {
                riskiest.push(rating);
            }
        }
        let top_count = (settings.top * riskiest.len() as f64).ceil() as usize;
        let mut kept_groups = HashSet::default();
        for (rank, rating) in riskiest.into_iter().enumerate() {
            if rank < top_count || rating.priority > settings.threshold {
                kept_groups.insert(group_of(rating));
            }
        }

        for rating in self.ratings.iter_mut() {
            let seconds = self.targets[rating.index].seconds;
            let is_short = seconds.is_some_and(|seconds| seconds < settings.short);
            if !is_short && !kept_groups.contains(&group_of(rating)) {
                rating.try_defer();
            }
        }
    }

    /// The rule of `pairs`: of two tests that always fail together, defers the dearer one if the
    /// cheaper one runs.
    fn defer_dearer_of_pairs(&mut self, pairs: &[Pair]) {
        let mut ranks: HashMap<&str, usize> = HashMap::default();
        for (rank, rating) in self.ratings.iter().enumerate() {
            ranks.insert(&self.targets[rating.index].label, rank);
        }
        for pair in pairs {
            if let Some(&cheaper) = ranks.get(pair.cheaper.as_str())
                && let Some(&dearer) = ranks.get(pair.dearer.as_str())
                && !self.ratings[cheaper].is_deferred
            {
                self.ratings[dearer].try_defer();
            }
        }
    }
}
