//! Describes where tests broke and were fixed along the main line.
//!
//! These are the answers that `streaks` computes. The names of their fields appear in JSON output.

use jiff::Timestamp;

/// The direction of a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TransitionKind {
    /// From passing to failing.
    Breakage,
    /// From failing to passing.
    Fix,
}

/// A test going from passing to failing, or back.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Transition<'t> {
    pub target: &'t str,
    pub kind: TransitionKind,
    /// The last commit known to have had the old outcome. The cause lies after it, and no later than `commit`.
    pub after: &'t str,
    /// The first commit known to have the new outcome.
    pub commit: &'t str,
    /// When `commit` was tested.
    pub time: Timestamp,
}

/// A test that is failing at its newest result.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct RedTest<'r> {
    pub target: &'r str,
    /// The last commit at which it passed. Absent if it has never been seen to pass.
    pub last_pass: Option<&'r str>,
    /// The first commit at which it failed after that.
    pub first_failure: &'r str,
    /// When `first_failure` was tested.
    pub since: Timestamp,
}

/// The history of all tests along the main line.
#[derive(Default)]
pub struct Transitions<'t> {
    /// The transitions, in the order of their commits.
    pub all: Vec<Transition<'t>>,
    /// The tests that are failing at the end, in the order of their names.
    pub red: Vec<RedTest<'t>>,
}

impl<'r> RedTest<'r> {
    /// The transition with which the test began to fail. There is none if it never passed.
    pub(super) fn breakage(&self) -> Option<Transition<'r>> {
        Some(Transition {
            target: self.target,
            kind: TransitionKind::Breakage,
            after: self.last_pass?,
            commit: self.first_failure,
            time: self.since,
        })
    }
}
