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
mod problem;

mod label;

mod pattern;

mod config;

mod git;

mod starlark;

mod results;

mod bazel;

mod loading;

mod graph;

mod impact;

mod risk;

mod schedule;

mod store;

mod selector;

mod replay;

mod report;

mod api;

mod cli;

#[doc(hidden)]
pub mod internals;

pub use api::{Selection, Selector, Test};
pub use impact::Reason;
pub use problem::Problem;
