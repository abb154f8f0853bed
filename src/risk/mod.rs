//! Estimates how likely a change is to break each test.
//!
//! With no recorded results, a test's score comes from the graph and the git log (`score`,
//! `files`). With some, a [`Learner`] takes in one [`Build`] after another:
//!
//! - `history` sums up the builds so far, by test, file, directory and author.
//! - `features` turns that summary and a change into a vector of numbers for each test.
//! - `models` keeps a sample of those vectors with their outcomes, and fits models to it.
//! - `calibration` finds the threshold below which tests can be skipped at a promised recall.
//!
//! Features are computed from earlier builds only, by the same code for live runs, training and
//! replay. Nothing here reads git, the graph or the store.

mod assembler;
mod breakage;
mod build;
mod calibration;
mod changeset;
mod explain;
mod fastlane;
mod features;
mod file_type;
mod files;
mod history;
mod learner;
mod models;
mod score;
mod statistics;
#[cfg(test)]
pub(crate) mod tests;
mod text;

pub use assembler::BuildAssembler;
pub use breakage::{BreakageRate, BreakageRates, Cohort, MIN_TESTED_CHANGES, RiskLevel};
pub use build::{Build, MIN_SECONDS, Observation, ObservedStatus};
pub use calibration::{Calibration, CalibrationError, MIN_CALIBRATION_BUILDS};
pub use changeset::{Changeset, WINDOW_DAYS};
pub use fastlane::{Pair, SafeChanges, Timeout};
pub use features::{Candidate, Feature, FeatureExtractor, FeatureGroup, TestProfile};
pub use file_type::FileType;
pub use files::{FileRisk, MANY_AUTHORS, MAX_CHANGELISTS, assess, costs};
pub use history::BreakageCount;
pub use learner::Learner;
pub use models::{Svm, TrainingSample, Trees};
pub use score::{DECAY, rounded, score};
pub use statistics::{Z_95, wilson};
