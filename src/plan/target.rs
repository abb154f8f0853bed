//! A target that a change affects, with all that planning needs to know of it.
//!
//! The graph search fills in how the change reaches it, and the planner adds what recorded results
//! say. The fields that are serialized are those of `tapsel affected --format json`, so their names
//! are public.

use std::borrow::Cow;

use crate::affected::Reason;
use crate::package::TestSize;
use crate::risk::{Candidate, DECAY};

/// The least weight of a changed file, so that no test's priority is zero.
const MIN_FILE_WEIGHT: f64 = 0.01;
/// Greater distances count as this one when the decay is undone, so that the divisor stays above
/// zero.
const MAX_DECAYED_DISTANCE: u32 = 100;
/// A target's priority stops doubling after this many milestones, so that the factor fits an
/// integer.
const MAX_DOUBLINGS: u32 = 30;

/// An affected target.
#[derive(Clone, Debug, serde::Serialize)]
pub struct AffectedTarget<'p> {
    pub label: Cow<'p, str>,
    /// The fewest edges from a changed file. It is zero in recorded results that have no distances.
    pub distance: u32,
    /// At first the path score, from the distance and the changed file's weight. A plan replaces
    /// that of a test with its priority, as a share of the first test's.
    pub score: f64,
    pub reason: Reason,
    /// The changed path that is nearest to the target.
    pub cause: &'p str,
    /// Whether no limit may defer the target.
    #[serde(skip)]
    pub always_runs: bool,
    /// Whether the target's own source or definition changed. Its reason does not show that if a
    /// broader one is as near.
    #[serde(skip)]
    pub is_edited: bool,
    /// How long the test is expected to run, if it has run before.
    #[serde(skip)]
    pub seconds: Option<f64>,
    /// How many changed files reach the target, if they were counted.
    #[serde(skip)]
    pub reached_by: Option<u32>,
    /// What the test's sources and the git log add to the logarithm of its odds, in hundredths, if
    /// that was measured.
    #[serde(skip)]
    pub relevance: Option<u32>,
    /// The size that the test's rule declares. One that is not known is medium, as it is to Bazel.
    #[serde(skip)]
    pub size: TestSize,
    /// How many milestones have deferred the target.
    #[serde(skip)]
    pub waited: u32,
    /// In a plan, the target's index in the list that the planner was given.
    #[serde(skip)]
    pub place: usize,
    /// Under the policy `timeouts`, the seconds past which the test nearly always fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
}

impl<'p> AffectedTarget<'p> {
    /// A target of which only its path from the change is known.
    pub fn new(
        label: impl Into<Cow<'p, str>>,
        distance: u32,
        score: f64,
        reason: Reason,
        cause: &'p str,
    ) -> Self {
        Self {
            label: label.into(),
            distance,
            score,
            reason,
            cause,
            always_runs: false,
            is_edited: false,
            seconds: None,
            reached_by: None,
            relevance: None,
            size: TestSize::Medium,
            waited: 0,
            place: 0,
            timeout: None,
        }
    }

    /// Whether the target's own source or definition changed, or may have.
    pub fn is_changed(&self) -> bool {
        // The later reasons put a target at distance 1 for a change to a repository, a toolchain or
        // a flag.
        self.is_edited || self.distance == 1 && self.reason <= Reason::Rule
    }

    /// The target as the risk models take it. `index` is its place among the tests of its change.
    pub fn candidate(&self, index: usize) -> Candidate<'_> {
        Candidate {
            label: &self.label,
            distance: match self.distance {
                0 => None,
                edges => Some(edges),
            },
            reached_by: self.reached_by,
            relevance: self.relevance,
            place: index as u32,
        }
    }

    /// The part of the path score that comes from the changed file's type and activity.
    ///
    /// The decay by distance is divided out, since the models have the distance as a feature of its
    /// own.
    pub fn file_weight(&self) -> f64 {
        let decayed_edges = self.distance.clamp(1, MAX_DECAYED_DISTANCE) - 1;
        (self.score / DECAY.powi(decayed_edges as i32)).max(MIN_FILE_WEIGHT)
    }

    /// How long a test of its size is taken to run while no test has a recorded duration.
    ///
    /// It is a tenth of the timeout that Bazel gives that size, since a timeout is set well above
    /// the usual run.
    pub(super) fn seconds_by_size(&self) -> f64 {
        match self.size {
            TestSize::Small => 6.0,
            TestSize::Medium => 30.0,
            TestSize::Large => 90.0,
            TestSize::Enormous => 360.0,
        }
    }

    /// What the target's priority is multiplied by. It doubles with each milestone that defers the
    /// target.
    pub(super) fn urgency(&self) -> f64 {
        f64::from(1 << self.waited.min(MAX_DOUBLINGS))
    }
}
