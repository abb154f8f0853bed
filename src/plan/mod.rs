//! From affected targets to the order in which to run them, and what to leave for later.
//!
//! A [`Planner`] rates each [`AffectedTarget`] under a [`Policy`], sorts them, and defers those
//! that the [`Limits`] leave out, which gives a [`Plan`]. The public modules take a plan further:
//! into jobs, waves and shards, into the ledger of milestones, and into a search for a culprit.
//! Nothing here does I/O or reads a clock, so replay runs the same code as a live command.
//!
//! A new policy needs a variant and a name in `policy.rs`, a priority in `fitted.rs`, and, if it
//! leaves tests out, a rule in `deferral.rs`.

pub mod bisect;
mod deferral;
mod fitted;
pub mod job;
mod limits;
pub mod milestone;
mod note;
mod ordered;
mod planner;
mod policy;
mod rating;
pub mod shards;
mod target;
#[cfg(test)]
mod tests;
pub mod waves;
pub mod wildcard_filter;

pub use limits::Limits;
pub use note::Note;
pub use ordered::Plan;
pub use planner::Planner;
pub use policy::Policy;
pub use target::AffectedTarget;
