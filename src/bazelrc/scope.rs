//! The runs of Bazel in which a line of an rc file holds.

use std::collections::BTreeSet;

use rkyv::{Archive, Deserialize, Serialize};

use super::lines::Arguments;

/// The runs of Bazel in which a line of an rc file holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct Scope {
    pub command: Command,
    /// The `--config` that turns the line on, as in `build:ci`.
    pub config: Option<String>,
    pub file_use: RcFileUse,
    /// The conditions of the imports that lead to the line, such as `>=8.0.0`.
    pub import_conditions: Vec<String>,
}

/// The commands whose flags `bazel test` or `bazel coverage` gets, in the order in which it gets
/// them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum Command {
    Startup,
    Always,
    Common,
    Build,
    Test,
    Coverage,
}

/// When Bazel reads an rc file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum RcFileUse {
    /// In every run: the file is `.bazelrc`, or is imported by it.
    Always,
    /// Only in the runs that name it with `--bazelrc`.
    OnRequest,
}

impl Scope {
    /// The scope of a line, unless it is for a command that runs no test, such as `query`.
    pub fn of(line: &Arguments, file_use: RcFileUse, conditions: &[String]) -> Option<Scope> {
        let command = match line.command.as_str() {
            "startup" => Command::Startup,
            "always" => Command::Always,
            "common" => Command::Common,
            "build" => Command::Build,
            "test" => Command::Test,
            "coverage" => Command::Coverage,
            _ => return None,
        };
        Some(Scope {
            command,
            config: line.config.clone(),
            file_use,
            import_conditions: conditions.to_vec(),
        })
    }

    /// Whether the line holds only if a `--config` or a `--bazelrc` asks for it.
    pub fn is_conditional(&self) -> bool {
        self.config.is_some() || self.file_use == RcFileUse::OnRequest
    }

    /// Whether the line holds in every run of `bazel test` that has these configs.
    pub fn holds_with(&self, configs: &BTreeSet<&str>) -> bool {
        let config = self.config.as_deref();
        self.command != Command::Coverage
            && self.file_use == RcFileUse::Always
            && config.is_none_or(|config| configs.contains(config))
    }

    /// Identifies the lines that Bazel joins in their order. Where other lines stand among them
    /// does not matter.
    pub fn section(&self) -> (Option<&str>, Command) {
        let command = match self.command {
            Command::Always => Command::Common,
            other => other,
        };
        (self.config.as_deref(), command)
    }
}
