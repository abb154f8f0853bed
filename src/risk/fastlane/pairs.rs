//! Pairs of tests that nearly always come out the same, so that the cheaper can stand for the dearer.

use foldhash::HashSet;
use itertools::Itertools;

use super::periods;
use super::traces::Trace;
use crate::risk::Learner;

const AGREEMENT: f64 = 0.99;
const MIN_RUNS: usize = 50;
/// Of joint passes, and of joint failures.
const MIN_OF_EACH: usize = 20;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Pair {
    pub cheaper: String,
    pub dearer: String,
    /// In both periods.
    pub joint_runs: usize,
}

impl Pair {
    /// A test that stands for another is never stood for, so there are no chains.
    pub fn find(learner: &Learner) -> Vec<Pair> {
        let seconds = |trace: &Trace| learner.history.seconds(&trace.label).unwrap_or(f64::MAX);
        let traces = learner
            .traces
            .tests
            .values()
            .filter(|trace| trace.failures > MIN_OF_EACH);
        let traces = traces.sorted_by(|a, b| {
            seconds(a)
                .total_cmp(&seconds(b))
                .then(a.label.cmp(&b.label))
        });
        let traces = traces.collect_vec();
        let (mut pairs, mut covered) = (Vec::new(), HashSet::default());
        for (cheaper, dearer) in (0..traces.len())
            .array_combinations()
            .map(|[cheaper, dearer]| (cheaper, dearer))
        {
            if !covered.contains(&cheaper)
                && !covered.contains(&dearer)
                && let Some(joint_runs) = agreement(traces[cheaper], traces[dearer])
            {
                covered.insert(dearer);
                let [cheaper, dearer] = [cheaper, dearer].map(|index| traces[index].label.clone());
                pairs.push(Pair {
                    cheaper,
                    dearer,
                    joint_runs,
                });
            }
        }
        pairs
    }
}

/// The number of joint runs, if the two agree in both periods. The later one must have had a failure to agree on.
fn agreement(one: &Trace, other: &Trace) -> Option<usize> {
    let joint = one
        .runs
        .iter()
        .merge_join_by(&other.runs, |a, b| a.build.cmp(&b.build));
    let joint = joint
        .filter_map(|runs| runs.both())
        .map(|(a, b)| [a.has_failed, b.has_failed])
        .collect_vec();
    let holds = |runs: &[[bool; 2]], fewest: usize| {
        let [passes, failures] =
            [false, true].map(|both| runs.iter().filter(|run| **run == [both; 2]).count());
        passes.min(failures) >= fewest
            && (passes + failures) as f64 >= AGREEMENT * runs.len() as f64
    };
    let (earlier, later) = periods(&joint);
    (earlier.len() >= MIN_RUNS && holds(earlier, MIN_OF_EACH) && holds(later, 1))
        .then_some(joint.len())
}
