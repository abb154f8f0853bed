//! The text and HTML report of `tapsel insights`.
//!
//! `layout` puts the page together. `savings` says what to change and what costs the most, `outcomes`
//! which tests are affected and how they come out, and `rates` what breaks them. The JSON and CSV
//! need no code here, because they are the [`crate::replay::insights::Insights`].

mod layout;
mod outcomes;
mod rates;
mod savings;

pub use layout::page;
