//! The models that rate tests, and the training samples that they are fitted on.
//!
//! The default policy uses a [`LinearModel`], fitted as a conditional logit. [`Svm`] and [`Trees`]
//! serve the named policies.

mod linear;
mod objective;
mod sample;
mod svm;
mod trees;

pub use linear::LinearModel;
pub use objective::Objective;
pub use sample::{Example, TrainingSample};
pub use svm::Svm;
pub use trees::{Trees, TreesRow};
