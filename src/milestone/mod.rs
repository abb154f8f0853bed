//! Tests a busy main branch in batches: the ledger in a store, held against the repository and the results.
//!
//! The rules that need no I/O are in [`crate::plan::milestone`]. This module feeds them changelists from git and results
//! from the store. Each command is a method of [`MilestoneStore`], in the file of its name. The promise is that a commit
//! is green only if every test in the ledger's scope has passed, whole, on that commit's inputs, in every
//! lane that can run it. Only the quarantine makes an exception.

mod advance;
mod baseline;
mod branch;
mod builds;
mod changelist;
mod cut;
mod due;
mod evidence;
mod filter;
mod flags;
mod lanes;
mod line;
mod line_results;
mod new_changelists;
mod prune;
mod red;
mod roles;
mod shard_run;
mod status;
mod store;

pub use baseline::{Baseline, BaselineRequest};
pub use changelist::{ChangelistStatus, State, TestState};
pub use cut::{Cut, CutRequest};
pub use filter::parse_filter;
pub use flags::CutFlags;
pub use lanes::check_lane;
pub use prune::prune_all;
pub use red::RedTest;
pub use roles::Roles;
pub use status::Status;
pub use store::MilestoneStore;
