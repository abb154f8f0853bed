//! The text and HTML report of `tapsel insights`.
//!
//! `layout` puts the page together. `outcomes` makes the sections on which tests are affected and
//! how they come out, and `rankings` those on what breaks tests and what costs the most. The JSON
//! and CSV need no code here, because they are the [`crate::replay::insights::Insights`].

mod layout;
mod outcomes;
mod rankings;

pub use layout::page;
