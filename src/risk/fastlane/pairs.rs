//! Finds pairs of tests that nearly always come out the same, so that the cheaper can stand for the
//! dearer.

use itertools::{EitherOrBoth, Itertools};

use super::split::Split;
use crate::risk::history::RunLog;
use crate::risk::learner::Learner;

/// The share of their joint runs in which two tests must agree.
const MIN_AGREEMENT: f64 = 0.99;
/// The joint runs that the training period must have.
const MIN_JOINT_RUNS: usize = 50;
/// The joint passes, and also the joint failures, that the training period must have.
const MIN_OF_EACH_OUTCOME: usize = 20;

/// Two tests that agree. The fields are those of `tapsel train --format json`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Pair {
    pub cheaper: String,
    pub dearer: String,
    /// How many builds ran both, in training and validation together.
    pub joint_runs: usize,
}

/// How two tests came out in a build that ran both.
#[derive(PartialEq)]
enum JointOutcome {
    BothPassed,
    BothFailed,
    Disagreed,
}

impl Pair {
    /// Finds the pairs, the cheapest test first.
    ///
    /// A test that stands for another is never stood for, so there are no chains.
    pub fn find(learner: &Learner) -> Vec<Pair> {
        let seconds = |log: &RunLog| learner.history.seconds(&log.label).unwrap_or(f64::MAX);
        let mut logs: Vec<&RunLog> = learner.run_logs.iter().collect();
        logs.retain(|log| log.failures > MIN_OF_EACH_OUTCOME);
        logs.sort_by(|a, b| {
            seconds(a)
                .total_cmp(&seconds(b))
                .then(a.label.cmp(&b.label))
        });

        let mut pairs = Vec::new();
        let mut is_stood_for = vec![false; logs.len()];
        for cheaper in 0..logs.len() {
            if is_stood_for[cheaper] {
                continue;
            }
            for dearer in cheaper + 1..logs.len() {
                if !is_stood_for[dearer]
                    && let Some(pair) = Pair::validated(logs[cheaper], logs[dearer])
                {
                    is_stood_for[dearer] = true;
                    pairs.push(pair);
                }
            }
        }
        pairs
    }

    /// Returns the pair if its tests agree in both periods.
    ///
    /// The validation period must have had a pass and a failure to agree on.
    fn validated(cheaper: &RunLog, dearer: &RunLog) -> Option<Pair> {
        let outcomes = joint_outcomes(cheaper, dearer);
        let split = Split::new(&outcomes);
        let holds = split.training.len() >= MIN_JOINT_RUNS
            && agree(split.training, MIN_OF_EACH_OUTCOME)
            && agree(split.validation, 1);
        if !holds {
            return None;
        }
        Some(Pair {
            cheaper: cheaper.label.clone(),
            dearer: dearer.label.clone(),
            joint_runs: outcomes.len(),
        })
    }
}

/// Lists how two tests came out in each build that ran both, the oldest first.
fn joint_outcomes(one: &RunLog, other: &RunLog) -> Vec<JointOutcome> {
    let mut outcomes = Vec::new();
    for runs in one
        .runs
        .iter()
        .merge_join_by(&other.runs, |a, b| a.build.cmp(&b.build))
    {
        if let EitherOrBoth::Both(first, second) = runs {
            outcomes.push(match (first.has_failed, second.has_failed) {
                (false, false) => JointOutcome::BothPassed,
                (true, true) => JointOutcome::BothFailed,
                _ => JointOutcome::Disagreed,
            });
        }
    }
    outcomes
}

/// Whether two tests agreed often enough, with `min_of_each` joint passes and as many failures.
fn agree(outcomes: &[JointOutcome], min_of_each: usize) -> bool {
    let count = |wanted| {
        outcomes
            .iter()
            .filter(|outcome| **outcome == wanted)
            .count()
    };
    let passes = count(JointOutcome::BothPassed);
    let failures = count(JointOutcome::BothFailed);
    passes.min(failures) >= min_of_each
        && (passes + failures) as f64 >= MIN_AGREEMENT * outcomes.len() as f64
}
