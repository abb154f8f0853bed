//! From affected targets to the order in which to run them, and what to leave for later.
//!
//! A [`Planner`] rates each [`AffectedTarget`] under a [`Policy`], sorts them, and defers those
//! that the [`Limits`] leave out, which gives a [`Plan`]. The public modules take a plan further:
//! into jobs, waves and shards, into the ledger of milestones, and into a search for a culprit.
//! Nothing here does I/O or reads a clock, so replay runs the same code as a live command.
//!
//! To add a policy:
//!
//! 1. In `policy.rs`, add a variant, its entry in `ALL`, and any settings.
//! 2. In `fitted.rs`, give it a merit, by which tests are sorted. Without one it sorts by distance.
//! 3. If it leaves tests out, say so in `leaves_out`, and add its rule in `deferral.rs`.
//! 4. Describe it in `docs/risk.md`.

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
