//! Reads results from Bazel's Build Event Protocol.
//!
//! `reader` splits a stream into the events of `events`, and an [`Invocation`] gathers them. A stream holds the client's
//! whole environment, secrets included, so no message ever quotes one.

mod attempts;
mod events;
mod invocation;
mod metadata;
mod options;
mod reader;

pub use invocation::Invocation;
pub use metadata::SourceMetadata;
pub use options::RunFilters;
pub use reader::{Encoding, Reader};
