//! What tapsel's own program, tests, benchmarks and fuzzers need. None of it is promised to stay.

pub use crate::cli::main;
pub use crate::config::Config;
pub use crate::git::{Changelist, Commit, Kind, Repository, Revisions, listed_paths};
pub use crate::graph::{Cache, Graph, Graphs, Snapshot};
pub use crate::impact::{Change, Costs, Reach, Seeds, is_in_scope};
pub use crate::label::normalize;
pub use crate::pattern::Scope;
pub use crate::problem::Result;
pub use crate::results::{Outcome, Run, bep, csv, junit};
pub use crate::risk::{Build, Changeset, Learner, Observation, Verdict};
pub use crate::schedule::{Limits, Pick, Planner};
pub use crate::selector::{Filter, Options, Project, Request};

pub mod starlark {
    pub use crate::starlark::{
        Dialect, Error, ErrorKind, Facts, Mention, Numbering, Program, Result, Source, Thread, Unknown, Value, budget,
        universe,
    };
}
