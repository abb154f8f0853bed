//! What tapsel's own program, tests, benchmarks and fuzzers need.
//!
//! They are other crates, so these items must be public. None of them is promised to stay.

pub use crate::affected::{Change, Costs, Reach, Seeds, is_in_scope};
pub use crate::bazelrc::{FlagKind, FlagTable, Syntax, ValueType};
pub use crate::cache::Cache;
#[cfg(feature = "cli")]
pub use crate::cli::main;
pub use crate::config::{BazelRun, Config};
pub use crate::error::Result;
pub use crate::git::{Changelist, Commit, Kind, Repository, Revisions, listed_paths};
pub use crate::graph::{Graph, GraphLoader, Snapshot};
pub use crate::label::{Label, RepoPath};
pub use crate::loading::BazelConventions;
pub use crate::pattern::Scope;
pub use crate::plan::{AffectedTarget, Limits, Planner};
pub use crate::project::{Filter, Options, Project, Request};
#[cfg(feature = "cli")]
pub use crate::results::junit;
pub use crate::results::{Outcome, Run, bep, csv};
pub use crate::risk::{Build, Changeset, Learner, Observation, ObservedStatus};

pub mod starlark {
    pub use crate::starlark::{
        Dialect, Error, ErrorKind, Fragment, Program, Provenance, Result, Source, Thread, Unknown,
        Value, budget, universe,
    };
}
