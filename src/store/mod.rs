//! Keeps test results, what was learnt from them, milestones, culprits and the facts of a sync, in SQLite or PostgreSQL.
//!
//! This is the only module with SQL. Each write is one transaction under one lock, so writers take
//! turns, ids need no sequence, and a writer that is killed leaves nothing behind.

mod batches;
mod blobs;
mod culprits;
mod cut_rows;
mod facts;
mod handle;
mod location;
mod milestone_format;
mod milestones;
mod record;
mod results;
mod runs;
mod schema;
mod shard_run_format;
mod sql;

pub use culprits::Culprits;
pub use handle::{Revision, Store};
pub use location::Location;
pub use milestones::MilestoneHeader;
pub use record::{Counts, Recorder, Source};
pub use results::Query;
pub use runs::{BareResult, Pruning, Removal, StoredRun};
