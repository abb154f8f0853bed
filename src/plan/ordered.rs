//! The outcome of planning: the affected targets in order, split into those to run now and those to
//! defer.
//!
//! A plan borrows its labels from the graph. `job` turns it into a form that can be saved and
//! split.

use super::note::Note;
use super::target::AffectedTarget;

/// What to run for a change, and what the limits left out.
#[derive(Debug, Default)]
pub struct Plan<'p> {
    /// The tests to run, in order.
    pub tests: Vec<AffectedTarget<'p>>,
    /// The tests that were left out, in order, and then the other targets that were.
    pub deferred: Vec<AffectedTarget<'p>>,
    /// The affected targets that are no tests, if they were asked for.
    pub builds: Vec<AffectedTarget<'p>>,
    pub notes: Vec<Note>,
    /// Whether a budget, a recall or the policy deferred a test. The run's results then cannot
    /// vouch for a recall.
    pub is_cut_short: bool,
}
