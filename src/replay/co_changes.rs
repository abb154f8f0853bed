//! Judges the order that needs no results on a repository's co-changes, and refits its weights.
//!
//! A co-change is a commit that edits both code and tests. The edited tests stand in for the tests
//! that would have failed, so every figure here is a proxy.

use serde::Serialize;

use super::metrics::Estimate;
use crate::plan::AffectedTarget;
use crate::project::CoChange;
use crate::risk::{Changeset, CoChangeCase, CoChangeTest, Learner, RelevanceWeights};

/// A replay judges no further commits once it has this many, and has ranked this many tests in all.
/// The means are steady by then, and each commit of a large repository costs a whole plan.
const ENOUGH_COMMITS: usize = 100;
const ENOUGH_TESTS: usize = 1_000_000;

/// How early some order puts the edited tests. The field names are those of the JSON.
#[derive(Clone, Copy, Serialize)]
pub struct OrderQuality {
    /// One minus the mean share of the tests that come before an edited one. Chance gives 0.5.
    pub apfd: Option<Estimate>,
    /// The share of the edited tests that are in the first tenth of the order.
    pub recall_in_first_tenth: Option<Estimate>,
}

/// How the order with no results does on a repository's co-changes. The field names are those of
/// the JSON.
#[derive(Serialize)]
pub struct CoChangeProxy {
    /// How many commits were judged.
    pub commits: usize,
    /// The order that tapsel gives with no results.
    pub history_free: OrderQuality,
    /// The order by distance alone.
    pub distance: OrderQuality,
}

/// The measures of one order in one case.
#[derive(Clone, Copy)]
pub struct CaseQuality {
    apfd: f64,
    recall_in_first_tenth: f64,
}

/// Reduces a co-change to the numbers that its order depends on.
pub fn to_case(co_change: &CoChange) -> CoChangeCase {
    let analysis = &co_change.analysis;
    let untrained = Learner::default();
    let extractor = untrained.extractor(&Changeset {
        paths: analysis.change.paths.clone(),
        ..Changeset::default()
    });
    let mut tests = Vec::new();
    for &node in &co_change.tests {
        let Some(target) = analysis.affected_target(node) else {
            continue;
        };
        let target = AffectedTarget {
            relevance: None,
            ..target
        };
        let features = extractor.profile(target.candidate(0)).features;
        let odds = untrained.order_model.odds(&features) * target.file_weight();
        tests.push(CoChangeTest {
            distance: target.distance,
            other_log_odds: odds.ln() as f32,
            features: analysis
                .relevance_of(node)
                .map(|found| found.features)
                .unwrap_or_default(),
            was_edited: co_change.edited.contains(&node),
        });
    }
    CoChangeCase { tests }
}

impl CaseQuality {
    /// Measures the order that these weights give.
    pub fn under(case: &CoChangeCase, weights: &RelevanceWeights) -> Self {
        Self::new(case, |test| test.log_odds(weights))
    }

    /// Measures the order by distance alone.
    pub fn by_distance(case: &CoChangeCase) -> Self {
        Self::new(case, |test| -(test.distance as f32))
    }

    /// Measures the order by falling `priority`. Tests that tie are taken to be drawn by lot.
    fn new(case: &CoChangeCase, priority: impl Fn(&CoChangeTest) -> f32) -> Self {
        let rate = |test: &CoChangeTest| (priority(test), test.was_edited);
        let mut ranked: Vec<(f32, bool)> = case.tests.iter().map(rate).collect();
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let total = ranked.len() as f64;
        let first_tenth = (total / 10.0).ceil();

        let mut before = 0.0;
        let mut edited = 0.0;
        let mut sum_of_ranks = 0.0;
        let mut found_early = 0.0;
        for tied in ranked.chunk_by(|(a, _), (b, _)| a == b) {
            let size = tied.len() as f64;
            let hits = tied.iter().filter(|(_, was_edited)| *was_edited).count() as f64;
            edited += hits;
            sum_of_ranks += hits * (before + size / 2.0);
            found_early += hits * ((first_tenth - before) / size).clamp(0.0, 1.0);
            before += size;
        }
        Self {
            apfd: 1.0 - sum_of_ranks / edited / total,
            recall_in_first_tenth: found_early / edited,
        }
    }
}

impl OrderQuality {
    /// Averages the measures of some cases.
    pub fn mean(cases: &[CaseQuality]) -> Self {
        Self {
            apfd: Estimate::mean(cases.iter().map(|case| case.apfd)),
            recall_in_first_tenth: Estimate::mean(
                cases.iter().map(|case| case.recall_in_first_tenth),
            ),
        }
    }
}

/// Collects the measures of a [`CoChangeProxy`], one case at a time.
#[derive(Default)]
pub struct ProxyCollector {
    history_free: Vec<CaseQuality>,
    distance: Vec<CaseQuality>,
    ranked_tests: usize,
}

impl ProxyCollector {
    /// Measures both orders on a case.
    pub fn add(&mut self, case: &CoChangeCase, weights: &RelevanceWeights) {
        self.history_free.push(CaseQuality::under(case, weights));
        self.distance.push(CaseQuality::by_distance(case));
        self.ranked_tests += case.tests.len();
    }

    /// Whether further cases would cost more than they tell.
    pub fn has_enough(&self) -> bool {
        self.distance.len() >= ENOUGH_COMMITS && self.ranked_tests >= ENOUGH_TESTS
    }

    /// Returns the means, if there was any case.
    pub fn finish(self) -> Option<CoChangeProxy> {
        if self.distance.is_empty() {
            return None;
        }
        Some(CoChangeProxy {
            commits: self.distance.len(),
            history_free: OrderQuality::mean(&self.history_free),
            distance: OrderQuality::mean(&self.distance),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(distances: &[u32], edited: &[usize]) -> CoChangeCase {
        let tests = distances
            .iter()
            .enumerate()
            .map(|(index, &distance)| CoChangeTest {
                distance,
                was_edited: edited.contains(&index),
                ..CoChangeTest::default()
            });
        CoChangeCase {
            tests: tests.collect(),
        }
    }

    #[test]
    fn tests_that_tie_share_their_places() {
        let distances = [2, 2, 3, 4, 5, 6, 7, 8, 9, 9];
        let first = CaseQuality::by_distance(&case(&distances, &[0]));
        assert_eq!([first.apfd, first.recall_in_first_tenth], [0.9, 0.5]);
        let both_ends = CaseQuality::by_distance(&case(&distances, &[1, 9]));
        assert_eq!(
            [both_ends.apfd, both_ends.recall_in_first_tenth],
            [0.5, 0.25]
        );
    }
}
