//! How likely a change is to break each test: signals as of a point in time, models, and calibration.
//!
//! With no results, a test's score comes from the graph and the git log. With some, a [`Learner`] folds one [`Build`]
//! after another, and a [`FeatureExtractor`] of it gives each test's [`TestProfile`].

mod build;
mod calibration;
mod change_signals;
mod explain;
mod fastlane;
mod files;
mod history;
mod learner;
mod lesson;
mod model;
mod newton;
mod precedent;
mod recency;
mod record;
mod scene;
mod signal;
mod svm;
#[cfg(test)]
pub(crate) mod tests;
mod trail;
mod trees;
mod weights;
mod words;

pub use build::{Build, BuildAssembler, Changeset, Observation, ObservedStatus};
pub use calibration::{Calibration, CalibrationError, MIN_CALIBRATION_BUILDS};
pub use change_signals::ChangeFeatures;
pub use fastlane::{Pair, SafeChanges, Timeout, Traces};
pub use files::{FileRisk, MAX_CHANGELISTS, assess, costs};
pub use history::History;
pub use learner::Learner;
pub use lesson::{Example, TrainingSample};
pub use model::Model;
pub use precedent::{
    BreakageRate, BreakageRates, Cohort, MIN_TESTED_CHANGES, RiskLevel, Z_95, wilson,
};
pub use scene::{Candidate, FeatureExtractor, TestProfile};
pub use signal::{Feature, FeatureGroup, Features};
pub use svm::Svm;
pub use trail::BreakageCount;
pub use trees::Trees;
pub use weights::{DECAY, FileType, MANY_AUTHORS, WINDOW_DAYS, rounded, score};

/// In seconds. A test that was recorded as quicker counts as this long, since chances are divided by durations.
pub const MIN_SECONDS: f32 = 0.001;
