//! What Bazel answered in a `tapsel sync`, as plain data.
//!
//! A [`Document`] is the form in which a store or a file keeps the answer. [`Facts`] is the form in
//! which loading reads it, one package at a time. Each fact comes with a key that covers all that
//! could change it, so the facts of one commit can be laid over any other.

mod document;
mod indexed;
mod needs;

pub use document::{
    Definition, Document, ExternalFacts, FactKind, FileRead, PackageFacts, QueryScope, Symbol,
    TargetFact, WorkspaceFacts, host,
};
pub use indexed::Facts;
pub use needs::Needs;
