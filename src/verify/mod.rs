//! Compares tapsel's answers with those of real Bazel.
//!
//! An [`Oracle`] runs `bazel query` on a revision. [`graph`] compares the targets and edges of the
//! two graphs, and [`selection`] the tests that a change affects in each. Both give an [`Outcome`],
//! in which each difference has a severity and a likely cause. The same oracle can also replace the
//! wildcards of a plan with the names of their tests.

mod causes;
mod compare;
mod edges;
mod expected;
mod graph_pair;
mod oracle;
mod outcome;
mod selected;
mod targets;
mod wildcards;

pub use causes::Cause;
pub use compare::{graph, selection, wrong_targets};
pub use oracle::{BazelCheckout, Oracle};
pub use outcome::{Category, Compared, Finding, FindingKind, Outcome, Severity};
