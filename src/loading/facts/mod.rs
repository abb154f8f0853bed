//! Lays the facts of a sync over what tapsel evaluates.
//!
//! A package's facts *hold* if it evaluates as it did in the sync, has the same files, and loads
//! from repositories that are defined as they were. They then replace tapsel's guesses. Facts that
//! do not hold only ever add edges. Both happen before a package is packed, so the graph and the
//! search know nothing of facts.

mod apply;
mod external;
mod package;

pub use package::consult_facts;
