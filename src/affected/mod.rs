//! From a change to the targets that it affects, each with a reason and a distance.
//!
//! A [`Change`] lists the paths that differ. [`Seeds`] are the nodes that those paths touch
//! directly, and [`Reach`] is the outcome of one search from all seeds along the reverse edges.

mod change;
mod configs;
mod counts;
mod crossings;
#[cfg(feature = "cli")]
mod hashes;
mod ignore;
mod platform;
mod reason;
mod search;
mod seeds;
mod steps;
mod suites;

#[cfg(test)]
mod tests;

pub use change::{Cause, Change};
pub use configs::check_configs;
pub use counts::FileCounts;
pub use crossings::crossings;
#[cfg(feature = "cli")]
pub use hashes::NodeHashes;
pub use ignore::{check_ignored, entry_for, ignored_nodes, names_something};
pub use platform::{incompatible_nodes, platform_label};
pub use reason::Reason;
pub use search::{Costs, Reach};
pub use seeds::Seeds;
pub use suites::{always_run, is_in_named_suite, is_in_scope, is_runnable, suites_listing};
