//! Selects and orders the Bazel tests that a change can affect, without running Bazel.
//!
//! [`Selector`] does what `tapsel affected` does. All else is in the command line, whose JSON is versioned.
//!
//! ```
//! # let shop = tempfile::tempdir()?;
//! # std::process::Command::new("git").args(["init", "-q"]).current_dir(&shop).status()?;
//! # let rules = "cc_library(name = 'money', hdrs = ['money.h'])\ncc_test(name = 'money_test', deps = [':money'])";
//! # for (name, text) in [("MODULE.bazel", ""), ("money.h", ""), ("BUILD", rules)] {
//! #     std::fs::write(shop.path().join(name), text)?;
//! # }
//! let selection = tapsel::Selector::new(&shop).files(["money.h"]).select()?;
//! assert_eq!((selection.tests[0].label.as_str(), selection.tests[0].distance), ("//:money_test", 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Two Cargo features are on by default, and [`Selector`] needs neither. `cli` builds the `tapsel`
//! program. `postgres` lets [`Selector::store`] and the program take a `postgres://` URL.

// The lower modules also hold what only the commands use. The default build reports dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// A module imports only from those listed before it, which `tests/layers.rs` checks.
mod error;

mod label;

mod pattern;

mod bazelrc;

mod config;

mod git;

mod starlark;

mod results;

mod bazel;

mod cache;

mod package;

mod lockfile;

mod facts;

mod repos;

mod loading;

mod graph;

mod affected;

#[cfg(feature = "cli")]
mod query;

mod risk;

mod plan;

mod store;

mod project;

#[cfg(feature = "cli")]
mod explain;

#[cfg(feature = "cli")]
mod doctor;

#[cfg(feature = "cli")]
mod events;

#[cfg(feature = "cli")]
mod import;

#[cfg(feature = "cli")]
mod run;

#[cfg(feature = "cli")]
mod verify;

#[cfg(feature = "cli")]
mod sync;

#[cfg(feature = "cli")]
mod milestone;

#[cfg(feature = "cli")]
mod culprit;

#[cfg(feature = "cli")]
mod replay;

#[cfg(feature = "cli")]
mod report;

mod api;

#[cfg(feature = "cli")]
mod cli;

#[doc(hidden)]
pub mod internals;

pub use affected::Reason;
pub use api::{Selection, Selector, Test};
pub use error::{Error as Problem, ErrorKind};
