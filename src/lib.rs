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

// A module imports only from those listed before it, which `tests/layers.rs` checks.
mod error;

#[allow(dead_code, unused_imports)]
mod label;

mod pattern;

mod bazelrc;

mod config;

mod git;

mod starlark;

mod results;

mod bazel;

mod loading;

mod graph;

mod affected;

mod risk;

mod plan;

mod store;

mod project;

mod events;

mod import;

mod run;

mod verify;

mod milestone;

mod culprit;

mod replay;

mod report;

mod api;

mod cli;

#[doc(hidden)]
pub mod internals;

pub use affected::Reason;
pub use api::{Selection, Selector, Test};
pub use error::{Error as Problem, ErrorKind};
