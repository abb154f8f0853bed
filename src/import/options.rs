//! Holds what the user says about the files to import.
//!
//! The user's word outranks whatever a file or the checkout says.

use super::format::Format;
use crate::config::Lane;
use crate::results::csv;

/// The options of one import. They apply to each of its files.
#[derive(Default)]
pub struct ImportOptions {
    /// Absent to tell each file's format by its content.
    pub format: Option<Format>,
    /// The revision that was tested, or any other name of a build.
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// Whether the work tree had uncommitted changes.
    pub is_dirty: bool,
    /// The lane that the results are of.
    pub lane: Option<Lane>,
    /// The test that a JUnit file is about.
    pub target: Option<String>,
    /// How to read dates and numbers. The time zone holds for JUnit too.
    pub csv: csv::Options,
}
