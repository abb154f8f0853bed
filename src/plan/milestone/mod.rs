//! The rules of milestones, with no I/O and no clock.
//!
//! A [`Ledger`] holds the targets that are owed a result. A [`Scheduler`] brings the ledger forward
//! through changelists and says when a cut is due, for live cuts and for replay alike. A
//! [`Milestone`] is what one cut leaves behind.

mod due;
mod filter;
mod ledger;
mod record;
mod scheduler;

pub use due::{Backlog, DueReason, Pace};
pub use filter::TargetFilter;
pub use ledger::{Ledger, MaxWait, PendingTarget, Position, Role, Successor};
pub use record::{Milestone, ShardRun, UnsurePackage};
pub use scheduler::{BuildReports, Scheduler};
