//! Estimates how likely a change is to break each test.
//!
//! One linear model gives every test its odds. Until there are results it has its prior weights,
//! and goes by the graph, by names, and by `relevance`, which compares a test's sources with the
//! change. `files` and `score` weigh the changed files. A [`Learner`] then refines the model with
//! one [`Build`] after another:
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
mod logit;
mod models;
mod newton;
mod relevance;
mod score;
mod statistics;
#[cfg(test)]
pub(crate) mod tests;
mod text;

pub use assembler::BuildAssembler;
pub use breakage::{BreakageRate, BreakageRates, Cohort, MIN_TESTED_CHANGES, RiskLevel};
pub use build::{Build, MIN_SECONDS, Observation, ObservedStatus};
pub use calibration::{Calibration, CalibrationError, MAX_EVIDENCE_DAYS, MIN_CALIBRATION_BUILDS};
pub use changeset::{Changeset, WINDOW_DAYS};
pub use fastlane::{Pair, SafeChanges, Timeout};
pub use features::{Candidate, Feature, FeatureExtractor, FeatureGroup, TestProfile};
pub use file_type::{FileType, is_code};
pub use files::{FileRisk, MANY_AUTHORS, MAX_CHANGELISTS, assess, costs};
pub use history::BreakageCount;
pub use learner::Learner;
pub use models::{Svm, TrainingSample, Trees};
pub use relevance::{
    CoChangeCase, CoChangeTest, Relevance, RelevanceFeature, RelevanceWeights, SourceReader,
    TestFacts, TestSources, is_test_file, measure_relevance,
};
pub use score::{DECAY, rounded, score};
pub use statistics::{Z_95, wilson};
pub use text::{Identifiers, has_test_marker};
