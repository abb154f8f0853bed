//! From a change to reasons and distances.

mod change;
mod counts;
mod crossings;
mod definitions;
mod search;
mod seeds;
mod suites;

pub use change::{Cause, Change};
pub use counts::FileCounts;
pub use crossings::crossings;
pub use search::{Costs, Reach};
pub use seeds::Seeds;
pub use suites::{always_run, is_in_named_suite, is_in_scope, is_runnable};

/// Why a target is affected. A path that has several reasons takes the last of them in this order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Source,
    Definition,
    Unsure,
    /// A trigger or a tag in `tapsel.toml`.
    Rule,
    External,
    Toolchain,
    Global,
}

impl Reason {
    const ALL: [Reason; 7] = [
        Self::Source,
        Self::Definition,
        Self::Unsure,
        Self::Rule,
        Self::External,
        Self::Toolchain,
        Self::Global,
    ];

    pub fn name(self) -> &'static str {
        [
            "source",
            "definition",
            "unsure",
            "rule",
            "external",
            "toolchain",
            "global",
        ][self as usize]
    }
}
