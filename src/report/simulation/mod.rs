//! The text and HTML report of `tapsel replay A..B`.
//!
//! `layout` puts the page together from the sections that `plots`, `tables` and `advice` make. The
//! JSON and CSV need no code here, because they are the [`crate::replay::simulation::Simulation`].

mod advice;
mod layout;
mod plots;
mod tables;

pub use layout::page;
