//! Runs real Bazel, for `bazel test` and `bazel query`.
//!
//! [`Bazel`] is the program in one workspace. This module starts it, passes signals on, and turns
//! what it writes into plain data. It knows nothing of tapsel's own graph or of plans.

mod events;
mod exit;
mod expression;
mod flags;
mod process;
mod program;
mod query;
mod query_output;
mod repositories;
mod scratch;
mod startup;
mod targets;
mod test;

pub use exit::Exit;
pub use expression::Expression;
pub use flags::TestFlags;
pub use process::{check_interrupt, is_interrupted, on_signal};
pub use program::{Bazel, LOCK_FILE, is_placeholder};
pub use query::Attributes;
pub use repositories::RecordedInput;
pub use scratch::Scratch;
pub use startup::{Startup, Verb};
pub use targets::{Kind, Target, Targets};
pub use test::{Console, TestCommand, TestReport};
