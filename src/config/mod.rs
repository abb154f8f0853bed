//! The settings of `tapsel.toml`.
//!
//! This module parses and checks one text of that file. Which revision's text applies to a change
//! is decided in `project`. The parsers of durations and shares are here too, since flags take the
//! same values as settings.

mod file;
mod ignore;
mod lanes;
mod platform_names;
mod quarantine;
mod run;
mod trigger;
mod values;

pub use file::{Config, FILE_NAME, Milestones, UNTRUSTED_MODEL};
pub use ignore::Ignored;
pub use lanes::{Lane, Lanes};
pub use platform_names::{processor_named, system_named};
pub use quarantine::Quarantine;
pub use run::{BazelRun, ConfigNames, Platform};
pub use trigger::Trigger;
pub use values::{duration, parse_budget, parse_recall, parse_share};
