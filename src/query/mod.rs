//! Bazel's query language, on tapsel's graph.
//!
//! A [`Query`] is parsed once, and can be put to the graph of any revision. Where the graph holds a
//! guess, an [`Answer`] has every target that may belong, and says which guesses it rests on.

mod answer;
mod edges;
mod evaluate;
mod lexer;
mod mistake;
mod nodes;
mod patterns;
mod properties;
mod request;
mod set;
mod syntax;
mod traverse;

pub use answer::{Answer, Doubts};
pub use nodes::{kind_of, label_of, nodes_behind};
pub use patterns::Origin;
pub use request::Query;
