//! Files that can be recomputed, and that are read in place without being parsed.
//!
//! Any doubt about a file is a miss, and a failure to write one is no failure.

mod directory;
mod stored;

pub use directory::Cache;
pub use stored::{Stored, unarchive};
