//! From affected tests to the order in which to run them, and what to leave for later.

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
}

/// The selection flags. With none, nothing affected is left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub max_distance: Option<u32>,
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
