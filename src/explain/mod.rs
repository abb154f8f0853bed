//! Puts a path through the graph into words, with the file and line of each step.
//!
//! The graph keeps no lines, since they would slow every selection and change with every edit. So
//! an [`Explainer`] reads the few files on a path again. A step that is no target, flag or
//! repository becomes a sentence.

mod flags;
mod locate;
mod steps;
mod wording;

pub use flags::RcFlags;
pub use locate::Locator;
pub use steps::{Explainer, Step};
pub use wording::{name_of, why_everything};
