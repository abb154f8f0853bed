//! From affected tests to the order in which to run them, and what to leave for later.

pub mod bisect;
pub mod due;
pub mod job;
pub mod ledger;
pub mod milestone;
pub mod shards;
pub mod waves;

use std::borrow::Cow;

use rayon::slice::ParallelSliceMut;

use crate::impact::Reason;

/// An affected target.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Pick<'p> {
    pub label: Cow<'p, str>,
    pub distance: u32,
    pub score: f64,
    pub reason: Reason,
    /// The changed path that is nearest to it.
    pub cause: &'p str,
    /// Whether no selection flag may leave it out.
    #[serde(skip)]
    pub always_runs: bool,
    /// How long it is expected to run, if it has run before.
    #[serde(skip)]
    pub seconds: Option<f64>,
    /// How many changed files reach it, if they were counted.
    #[serde(skip)]
    pub reached_by: Option<u32>,
    /// How many milestones have passed it over. Each raises its priority.
    #[serde(skip)]
    pub waited: u32,
}

/// The selection flags. With none, nothing affected is left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub max_distance: Option<u32>,
}

impl<'p> Pick<'p> {
    pub fn new(label: impl Into<Cow<'p, str>>, distance: u32, score: f64, reason: Reason, cause: &'p str) -> Self {
        let label = label.into();
        Self { label, distance, score, reason, cause, always_runs: false, seconds: None, reached_by: None, waited: 0 }
    }
}

impl Limits {
    /// Whether what is left out depends on recorded results, and so can differ between two jobs.
    pub fn depend_on_history(&self) -> bool {
        false
    }
}

#[derive(Debug, Default)]
pub struct Plan<'p> {
    pub tests: Vec<Pick<'p>>,
    pub deferred: Vec<Pick<'p>>,
    /// Affected targets that are no tests, if they were asked for.
    pub builds: Vec<Pick<'p>>,
}

impl<'p> Plan<'p> {
    pub fn new(mut tests: Vec<Pick<'p>>, mut builds: Vec<Pick<'p>>, limits: Limits) -> Self {
        for picks in [&mut tests, &mut builds] {
            // They come nearly sorted by label, so that pass is cheap, and the second compares only numbers.
            picks.sort_by(|a, b| a.label.cmp(&b.label));
            picks.par_sort_by(|a, b| b.score.total_cmp(&a.score).then(a.distance.cmp(&b.distance)));
        }
        let is_far = |pick: &Pick| !pick.always_runs && limits.max_distance.is_some_and(|most| pick.distance > most);
        let mut deferred: Vec<Pick> = tests.extract_if(.., |pick| is_far(pick)).collect();
        deferred.extend(builds.extract_if(.., |pick| is_far(pick)));
        Self { tests, deferred, builds }
    }
}
