//! The one way from affected tests and what was learnt to a plan, for live runs, milestones and replay.

use itertools::Itertools;
use rayon::prelude::*;

use super::cuts::{DeferralRules, Entry};
use super::judge::{Fit, FittedPolicy, Setting};
use super::{AffectedTarget, Limits, Note, Plan, Policy};
use crate::label;
use crate::risk::{self, Calibration, Candidate, Changeset, FeatureExtractor, Learner};

/// A named policy is fitted again when the builds have grown by one part in this many, or by `MAX_UNFITTED`.
const STALE_AFTER: u32 = 10;
const MAX_UNFITTED: u32 = 1000;

/// It keeps what it has fitted, so one planner serves one learner as that learns.
pub struct Planner {
    limits: Limits,
    /// With the number of builds that it was fitted on.
    judge: Option<(FittedPolicy, u32)>,
    /// With the number of failed builds that it covers.
    evidence: Option<(Calibration, u32)>,
}

/// What rating one test needs.
struct Rater<'r> {
    learner: &'r Learner,
    judge: &'r FittedPolicy,
    scene: FeatureExtractor<'r>,
    setting: Setting,
    evidence: Option<&'r Calibration>,
    /// If not, some commands do not count the changed files, and all must give the same order.
    knows_graph: bool,
}

impl Planner {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            judge: None,
            evidence: None,
        }
    }

    /// `tests` come in their original order, and with their history-free scores.
    pub fn plan<'p>(
        &mut self,
        learner: &Learner,
        change: &Changeset,
        tests: Vec<AffectedTarget<'p>>,
        builds: Vec<AffectedTarget<'p>>,
    ) -> Plan<'p> {
        let limits = self.limits;
        let mut plan = self.plan_tests(learner, change, tests);
        let (entries, notes) = (
            builds.iter().enumerate().map(Entry::unrated).collect(),
            &mut Vec::new(),
        );
        let entries = DeferralRules {
            entries: in_order(entries, &builds),
            picks: &builds,
            notes,
        }
        .by_distance(&limits);
        let others = deal(builds, &entries);
        plan.deferred.extend(others.deferred);
        Plan {
            builds: others.tests,
            ..plan
        }
    }

    fn plan_tests<'p>(
        &mut self,
        learner: &Learner,
        change: &Changeset,
        mut tests: Vec<AffectedTarget<'p>>,
    ) -> Plan<'p> {
        self.refresh(learner);
        let (limits, mut notes) = (&self.limits, Vec::new());
        let (judge, _) = self.judge.as_ref().expect("it was just refreshed");
        if learner.is_empty() && judge.defers_to_default() {
            notes.extend(
                (limits.depend_on_history() || limits.policy != Policy::Default)
                    .then_some(Note::NoHistory),
            );
            let entries = in_order(
                tests.iter().enumerate().map(Entry::unrated).collect(),
                &tests,
            );
            let entries = DeferralRules {
                entries,
                picks: &tests,
                notes: &mut notes,
            }
            .by_distance(limits);
            return Plan {
                notes,
                ..deal(tests, &entries)
            };
        }
        let evidence = judge
            .held_out
            .as_ref()
            .or(self.evidence.as_ref().map(|(evidence, _)| evidence));
        let scene = learner.extractor(change);
        let setting = Setting {
            time: change.time,
            change: scene.change.values(),
        };
        let rater = Rater {
            learner,
            judge,
            scene,
            setting,
            evidence,
            knows_graph: learner.knows_graph(),
        };
        let entries = tests
            .par_iter_mut()
            .with_min_len(512)
            .enumerate()
            .map(|(place, test)| rater.rate(place, test));
        let entries = in_order(entries.collect(), &tests);
        let entries = DeferralRules {
            entries,
            picks: &tests,
            notes: &mut notes,
        }
        .all(limits, learner, judge, evidence, &rater.scene);
        if judge.policy != Policy::HistoryFree {
            let highest = entries.first().map_or(1.0, |entry| entry.priority);
            entries.iter().for_each(|entry| {
                tests[entry.place].score = risk::rounded(entry.priority / highest)
            });
        }
        let is_cut_short = entries
            .iter()
            .any(|entry| entry.is_deferred && !limits.is_too_far(&tests[entry.place]));
        Plan {
            notes,
            is_cut_short,
            ..deal(tests, &entries)
        }
    }

    fn refresh(&mut self, learner: &Learner) {
        let (Limits { policy, recall, .. }, builds) = (self.limits, learner.history.builds);
        let is_stale = |(_, then): &mut (FittedPolicy, u32)| {
            builds.abs_diff(*then) > (*then / STALE_AFTER).min(MAX_UNFITTED)
        };
        if self.judge.take_if(is_stale).is_some() {
            self.evidence = None;
        }
        let (judge, _) = self
            .judge
            .get_or_insert_with(|| (FittedPolicy::new(policy, learner, recall.is_some()), builds));
        self.evidence
            .take_if(|(_, then)| *then != learner.failed_builds);
        if recall.is_some() && judge.held_out.is_none() && self.evidence.is_none() {
            self.evidence = Some((
                judge.evidence(&learner.samples_with_examples()),
                learner.failed_builds,
            ));
        }
    }
}

impl Rater<'_> {
    /// Also tells the pick what is known of its duration.
    fn rate(&self, place: usize, test: &mut AffectedTarget) -> Entry {
        let candidate = Candidate {
            reached_by: test.reached_by.filter(|_| self.knows_graph),
            ..test.candidate(place)
        };
        let (profile, is_default) = (
            self.scene.profile(candidate),
            self.judge.defers_to_default(),
        );
        let seconds = f64::from(profile.seconds);
        let priority = match self.judge.policy {
            _ if is_default => {
                self.learner.order_model.odds(&profile.features) * test.file_weight() / seconds
            }
            Policy::HistoryFree => test.score,
            _ => self.judge.merit(&profile, &self.setting),
        };
        let merit = self.evidence.map_or(priority, |evidence| {
            let profile = if evidence.has_graph {
                profile
            } else {
                profile.without_graph()
            };
            if is_default {
                self.learner.recall_model.odds(&profile.features)
            } else {
                self.judge.merit(&profile, &self.setting)
            }
        });
        test.seconds = profile.has_duration.then_some(seconds);
        if let Fit::Timeouts(limits) = &self.judge.fit {
            test.timeout = limits.get(&*test.label).copied();
        }
        let is_wildcard = label::is_wildcard(&test.label);
        let must_run = profile.must_run || test.always_runs || test.is_changed() || is_wildcard;
        let (priority, unrated) = (priority * test.urgency(), Entry::unrated((place, test)));
        Entry {
            priority,
            merit,
            seconds,
            package: profile.package,
            must_run,
            is_wildcard,
            ..unrated
        }
    }
}

impl AffectedTarget<'_> {
    /// What its history-free score holds besides the distance, which is a signal of its own.
    pub fn file_weight(&self) -> f64 {
        const LEAST: f64 = 0.01;
        (self.score / risk::DECAY.powi(self.distance.clamp(1, 100) as i32 - 1)).max(LEAST)
    }

    pub(super) fn urgency(&self) -> f64 {
        f64::from(1 << self.waited.min(30))
    }
}

/// Ties go by the history-free order, and last by label.
fn in_order(mut entries: Vec<Entry>, picks: &[AffectedTarget]) -> Vec<Entry> {
    // They mostly come sorted by label, so that pass is cheap, and the second compares only numbers.
    entries.sort_by(|a, b| picks[a.place].label.cmp(&picks[b.place].label));
    let descending = |number: f64| !number.to_bits();
    let key = |(rank, entry): (usize, &Entry)| {
        let pick = &picks[entry.place];
        (
            descending(entry.priority),
            descending(pick.score),
            pick.distance,
            rank as u32,
        )
    };
    let mut keys = entries.iter().enumerate().map(key).collect_vec();
    keys.par_sort_unstable();
    keys.into_iter()
        .map(|(.., rank)| entries[rank as usize])
        .collect()
}

/// Moves the picks into the order of their entries.
fn deal<'p>(picks: Vec<AffectedTarget<'p>>, entries: &[Entry]) -> Plan<'p> {
    let mut picks = picks.into_iter().map(Some).collect_vec();
    let mut take = |is_deferred: bool| -> Vec<AffectedTarget<'p>> {
        let wanted = entries
            .iter()
            .filter(|entry| entry.is_deferred == is_deferred);
        let mut taken = Vec::with_capacity(wanted.clone().count());
        taken.extend(wanted.filter_map(|entry| {
            Some(AffectedTarget {
                place: entry.place,
                ..picks[entry.place].take()?
            })
        }));
        taken
    };
    Plan {
        tests: take(false),
        deferred: take(true),
        ..Plan::default()
    }
}
