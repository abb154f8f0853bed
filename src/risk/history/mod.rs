//! Sums up past builds by test, package, file, directory and author, in bounded space.
//!
//! Tests and paths are known by hashes of their names, which keeps the summary small enough to load
//! for every plan.

mod change_stats;
mod keys;
mod recency;
mod run_logs;
mod summary;
mod test_stats;

pub use change_stats::{BreakageCount, ChangeStats};
pub use keys::{ChangePart, package_key, test_key};
pub use run_logs::{PastRun, RunLog, RunLogs};
pub use summary::History;
pub use test_stats::{FailureStats, HALF_LIVES, LONGEST_HALF_LIFE, TestStats};
