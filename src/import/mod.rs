//! Reads files of results into the store.
//!
//! `format` tells what a file is, and `importer` hands it to the right reader of the `results` module. CSV names its
//! own commits. For build events and JUnit, `origin` works out which commit was tested.

mod format;
mod importer;
mod options;
mod origin;

pub use format::Format;
pub use importer::{ImportNotes, Importer};
pub use options::ImportOptions;
