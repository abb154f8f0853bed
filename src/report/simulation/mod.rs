//! The text and HTML report of `tapsel replay A..B`.
//!
//! `layout` puts the page together, `answer` makes its first sentence and table, and `details` the
//! rest. All go by the changelists after the warm-up, through the list in `ranked`. The JSON and CSV
//! need no code here, because they are the [`crate::replay::simulation::Simulation`].

mod answer;
mod details;
mod layout;
mod ranked;

pub use layout::page;
