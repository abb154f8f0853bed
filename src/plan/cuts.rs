//! What each selection flag leaves out of an order.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::judge::{Fit, FittedPolicy};
use super::{AffectedTarget, Asml, Limits, Note, Policy};
use crate::risk::{Calibration, FeatureExtractor, Learner, Pair};

/// A recall is kept over many changes. No single one may lose more than this many times its part of the misses, by
/// the model's reckoning, and none more than half of its odds.
const MAX_UNLUCKY: f64 = 3.0;

/// A pick, rated.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Among the picks.
    pub place: usize,
    /// What it is ordered by, and what it is left out by.
    pub priority: f64,
    pub merit: f64,
    /// Expected, or else typical.
    pub seconds: f64,
    pub package: u64,
    /// Whether only the distance can defer it.
    pub must_run: bool,
    pub is_wildcard: bool,
    pub is_deferred: bool,
}

pub struct DeferralRules<'c> {
    /// In run order.
    pub entries: Vec<Entry>,
    pub picks: &'c [AffectedTarget<'c>],
    pub notes: &'c mut Vec<Note>,
}

impl Entry {
    /// By its history-free score alone.
    pub fn unrated((place, pick): (usize, &AffectedTarget)) -> Entry {
        let (priority, is_wildcard, is_deferred) = (pick.score * pick.urgency(), false, false);
        Entry {
            place,
            priority,
            merit: 0.0,
            seconds: 0.0,
            package: 0,
            must_run: true,
            is_wildcard,
            is_deferred,
        }
    }

    fn defer_if(&mut self, is_unwanted: bool) {
        self.is_deferred |= is_unwanted && !self.must_run;
    }
}

impl DeferralRules<'_> {
    pub fn by_distance(mut self, limits: &Limits) -> Vec<Entry> {
        self.defer_far(limits);
        self.entries
    }

    /// A recall takes the place of the policy's own rule, since that promises nothing.
    pub fn all(
        mut self,
        limits: &Limits,
        learner: &Learner,
        judge: &FittedPolicy,
        evidence: Option<&Calibration>,
        scene: &FeatureExtractor,
    ) -> Vec<Entry> {
        if matches!(judge.fit, Fit::Failed) {
            self.notes.push(Note::NothingFitted(judge.policy));
        }
        match limits.recall.zip(evidence) {
            _ if learner.is_empty() => self
                .notes
                .extend(limits.depend_on_history().then_some(Note::NoHistory)),
            Some((recall, evidence)) => {
                self.keep_recall(recall, evidence, judge.defers_to_default())
            }
            None => self.follow(judge, scene),
        }
        let promised = self.selected().count();
        self.defer_far(limits);
        if let (Fit::Pairs(pairs), None) = (&judge.fit, limits.recall) {
            self.drop_dearer(pairs);
        }
        match limits.budget.filter(|_| !learner.is_empty()) {
            Some(_) if learner.history.typical_seconds().is_none() => {
                self.notes.push(Note::NoDurations)
            }
            Some(budget) => self.keep_budget(budget),
            None => {}
        }
        let lost = promised - self.selected().count();
        self.notes
            .extend((limits.recall.is_some() && lost > 0).then_some(Note::PromiseVoid(lost)));
        self.entries
    }

    fn selected(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_deferred)
    }

    fn defer_far(&mut self, limits: &Limits) {
        for entry in &mut self.entries {
            entry.is_deferred |= limits.is_too_far(&self.picks[entry.place]);
        }
    }

    /// `are_odds` says whether the entries' merits are the default policy's odds.
    fn keep_recall(&mut self, recall: f64, evidence: &Calibration, are_odds: bool) {
        let least = match evidence.threshold(recall) {
            Ok(least) => least,
            Err(doubt) => return self.notes.push(Note::NoPromise(doubt)),
        };
        let odds: f64 = self
            .entries
            .iter()
            .filter(|entry| !entry.is_wildcard)
            .map(|entry| entry.merit)
            .sum();
        let merit = |entry: &Entry| {
            let own = if are_odds {
                Calibration::default_score(entry.merit, odds, entry.seconds)
            } else {
                entry.merit
            };
            own * self.picks[entry.place].urgency()
        };
        let below = self
            .entries
            .iter()
            .map(merit)
            .zip(0..)
            .filter(|(merit, _)| *merit < least);
        let mut below: Vec<(f64, usize)> = below
            .filter(|(_, rank)| !self.entries[*rank].must_run)
            .collect();
        below.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut allowance = if are_odds {
            odds * (MAX_UNLUCKY * (1.0 - recall)).min(0.5)
        } else {
            f64::INFINITY
        };
        for (_, rank) in below {
            allowance -= self.entries[rank].merit;
            self.entries[rank].defer_if(allowance >= 0.0);
        }
    }

    /// A test that does not fit is passed over, and later ones that do fit still run.
    fn keep_budget(&mut self, budget: f64) {
        let fixed: f64 = self
            .selected()
            .filter(|entry| entry.must_run)
            .map(|entry| entry.seconds)
            .sum();
        self.notes
            .extend((fixed > budget).then_some(Note::OverBudget(fixed)));
        let mut left = budget - fixed;
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| !entry.is_deferred && !entry.must_run)
        {
            entry.defer_if(entry.seconds > left);
            left -= if entry.is_deferred {
                0.0
            } else {
                entry.seconds
            };
        }
    }

    fn follow(&mut self, judge: &FittedPolicy, scene: &FeatureExtractor) {
        match (judge.policy, &judge.fit) {
            (Policy::SvmClassifier, Fit::Svm(_)) => self
                .entries
                .iter_mut()
                .for_each(|it| it.defer_if(it.priority <= 1.0)),
            (Policy::Trees(asml), Fit::Trees(_)) => self.keep_riskiest(asml),
            (_, Fit::SafeChanges(model)) if model.is_safe(&scene.change) => {
                self.entries
                    .iter_mut()
                    .for_each(|entry| entry.defer_if(true));
            }
            _ => {}
        }
    }

    fn keep_riskiest(&mut self, asml: Asml) {
        let unit = |entry: &Entry| {
            if asml.by_package {
                entry.package
            } else {
                entry.place as u64
            }
        };
        let units = self
            .entries
            .iter()
            .unique_by(|entry| unit(entry))
            .collect_vec();
        let top = (asml.top * units.len() as f64).ceil() as usize;
        let wanted = units
            .iter()
            .enumerate()
            .filter(|(rank, entry)| *rank < top || entry.priority > asml.threshold);
        let wanted: HashSet<u64> = wanted.map(|(_, entry)| unit(entry)).collect();
        for entry in &mut self.entries {
            let is_short = self.picks[entry.place]
                .seconds
                .is_some_and(|seconds| seconds < asml.short);
            entry.defer_if(!is_short && !wanted.contains(&unit(entry)));
        }
    }

    /// A test can stand for another only if it runs.
    fn drop_dearer(&mut self, pairs: &[Pair]) {
        let ranks = self
            .entries
            .iter()
            .enumerate()
            .map(|(rank, entry)| (&*self.picks[entry.place].label, rank));
        let ranks: HashMap<&str, usize> = ranks.collect();
        for Pair {
            cheaper, dearer, ..
        } in pairs
        {
            if let (Some(&cheaper), Some(&dearer)) =
                (ranks.get(cheaper.as_str()), ranks.get(dearer.as_str()))
            {
                let stands_in = !self.entries[cheaper].is_deferred;
                self.entries[dearer].defer_if(stands_in);
            }
        }
    }
}
