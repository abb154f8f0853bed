//! Runs MODULE.bazel, WORKSPACE and REPO.bazel, and works out the repository table from them.
//!
//! The two depend on each other: a WORKSPACE file may load a macro from a local repository that it
//! has just declared. So `rounds.rs` runs the files again until the table stays the same.

mod extension_run;
mod files;
mod generated;
mod local_repos;
mod recorded_file;
mod repo_table;
mod rounds;
mod rule_run;
mod simulation;

pub use files::{Declarations, WORKSPACE_FILES};
pub use local_repos::DeclaredRepo;
pub use recorded_file::{FileKind, RecordedFile};
pub use rounds::read;
pub use rule_run::{RuleRun, WrittenFiles};
pub use simulation::{OnEffect, Simulation};
