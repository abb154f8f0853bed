//! Replays a repository's own changelists under several settings at once.
//!
//! A [`Setting`] is a set of selection flags and a [`Cadence`], which says when tests run. A
//! *round* is one occasion on which they do: a commit, or a milestone. The files, in the order of
//! the work:
//!
//! | File | Job |
//! |---|---|
//! | `request`, `setting`, `comparison` | What was asked, and the settings to compare for it |
//! | `simulate` | Walks the commits once for all the settings |
//! | `milestones` | Gathers changelists into rounds, with the scheduler of live milestones |
//! | `round`, `runner` | Plans each round as one setting would |
//! | `workers`, `expanded_tests` | Runs a plan on simulated workers, if there are results |
//! | `detection` | Notes when a run shows a breakage or a fix |
//! | `score` | Sums up each setting |

mod comparison;
mod detection;
mod expanded_tests;
mod milestones;
mod request;
mod round;
mod runner;
mod score;
mod setting;
mod simulate;
mod workers;

pub use request::SimulationRequest;
pub use score::{Findings, SettingScore};
pub use setting::{Cadence, SettingKind, limits_name, limits_toml};
pub use simulate::Simulation;
