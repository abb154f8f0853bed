//! From revisions to an analysis, and from an analysis to a plan.
//!
//! [`Project::open`] resolves the revisions, and finds the workspace and its settings.
//! [`Project::analyze`] loads the graphs on both sides of the change and searches them, which gives
//! an [`Analysis`]. A [`Filter`] chooses among its affected targets, and [`PlanInputs`] orders
//! those by what the [`ModelStore`] has learnt from recorded results. [`walk`] analyses a long
//! series of commits, each against the one before it.

pub mod advice;
mod analysis;
mod analyze;
mod checkout;
mod empty_revisions;
mod expected_run;
mod facts;
mod faults;
mod filter;
mod filter_checks;
mod git_log;
mod graphs;
#[cfg(feature = "cli")]
mod hashes;
mod ignored;
mod known_flakes;
mod main_line;
mod model_store;
mod model_versions;
mod open;
#[cfg(feature = "cli")]
mod overlap;
mod plan_inputs;
mod pool;
#[cfg(feature = "cli")]
mod queried;
mod ranking;
mod relevance;
mod request;
mod saved_change;
mod settings;
mod skipped;
mod targets;
mod training;
pub mod walk;
mod watch;
mod workspace;

pub use analysis::Analysis;
pub use checkout::Checkout;
pub use expected_run::ExpectedRun;
pub use facts::SyncStatus;
pub use filter::Filter;
pub use filter_checks::check_tags;
pub use main_line::main_line;
pub use model_store::ModelStore;
pub use open::{Options, Project};
#[cfg(feature = "cli")]
pub use overlap::Overlap;
pub use plan_inputs::PlanInputs;
pub use pool::in_pool;
pub use ranking::{PriorityFactors, Ranking};
pub use relevance::{CoChange, SeriesRelevance, files_by_rule};
pub use request::Request;
pub use saved_change::{SavedChange, Searched};
pub use targets::AffectedTargets;
