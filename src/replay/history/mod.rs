//! What happened in a range of commits: which tests each changelist affects, and how they came out.
//!
//! A [`CommitRange`] numbers the commits by position and walks them. The walk fills an
//! [`AffectedIndex`]. [`RecordedResults`] holds the stored results at those commits. The two
//! combine into the [`GroundTruth`], which says how any test would have come out at any commit, as
//! far as that is known. [`FaultModel`] invents a ground truth for a repository that has no
//! results.

mod affected_index;
mod fault_model;
mod ground_truth;
mod range;
mod recorded;

pub use affected_index::{AffectedIndex, AffectingChange, IndexedTest, TestId};
pub use fault_model::FaultModel;
pub use ground_truth::{GroundTruth, Transition};
pub use range::{CommitRange, RangeSummary, all_tests};
pub use recorded::{OutcomeSpan, RecordedResults};
