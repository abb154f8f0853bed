//! One flag of an rc file, and the runs of Bazel in which it holds.

use std::collections::BTreeSet;

use crate::bazelrc::Arguments;
use crate::label::{RepoPath, RepoPathBuf};
use crate::starlark::Name;

/// A flag with its value.
#[derive(Debug)]
pub struct Flag {
    pub scope: Scope,
    /// The name without its dashes. That of a build setting is a label, as in `--//conf:mode=fast`.
    pub name: String,
    /// The value, which is empty if it has none.
    pub value: String,
}

/// The runs of Bazel in which a line of an rc file holds.
#[derive(Clone, Debug, Hash)]
pub struct Scope {
    command: Command,
    /// The `--config` that turns the line on, as in `build:ci`.
    config: Option<Name>,
    file_use: RcFileUse,
}

/// The commands whose flags `bazel test` or `bazel coverage` gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Command {
    Startup,
    Always,
    Common,
    Build,
    Test,
    Coverage,
}

/// When Bazel reads an rc file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RcFileUse {
    /// In every run: the file is `.bazelrc`, or is imported by it.
    Always,
    /// Only in the runs that name it with `--bazelrc`.
    OnRequest,
}

impl Flag {
    /// Parses a word of an rc file, unless it is no flag. A line may also hold target patterns,
    /// which say what to run and are no input of it.
    ///
    /// tapsel does not know which flags take a value, so it takes `next_word` for the value
    /// wherever that could be one.
    pub fn parse(scope: &Scope, word: &str, next_word: Option<&str>) -> Option<Flag> {
        let flag = match word.strip_prefix("--") {
            Some(long) => long,
            // `-c opt` is a flag, and `-//slow/...` is a pattern.
            None => word.strip_prefix('-').filter(|short| short.len() == 1)?,
        };
        if matches!(flag, "" | "-") {
            return None;
        }
        let (name, value) = match (flag.split_once('='), next_word) {
            (Some(name_and_value), _) => name_and_value,
            (None, Some(next_word)) if may_be_value(flag, next_word) => (flag, next_word),
            (None, _) => (flag, ""),
        };
        Some(Flag {
            scope: scope.clone(),
            name: name.to_owned(),
            value: value.to_owned(),
        })
    }
}

/// Whether the word after a flag may be its value. `//...` is one only for `--extra_toolchains`
/// and `--extra_execution_platforms`.
fn may_be_value(flag: &str, word: &str) -> bool {
    !word.starts_with('-') && (flag.starts_with("extra_") || !word.contains("/..."))
}

impl Scope {
    /// The scope of a line, unless it is for a command that runs no test, such as `query`.
    pub fn of(line: &Arguments, file_use: RcFileUse) -> Option<Scope> {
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
            config: line.config.as_deref().map(Name::from),
            file_use,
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
}

/// The path that an import or a flag's value means, if it is in the tree. Bazel runs in the
/// workspace, so `tools/ci.rc` is the same as `%workspace%/tools/ci.rc`.
pub fn path_in_workspace(root: &RepoPath, written: &str) -> Option<RepoPathBuf> {
    match written.split_once("%workspace%/") {
        Some((_, path)) => root.resolve(path),
        None => root.resolve(written),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(word: &str, next_word: &str) -> Option<String> {
        let scope = Scope {
            command: Command::Build,
            config: None,
            file_use: RcFileUse::Always,
        };
        let flag = Flag::parse(&scope, word, Some(next_word))?;
        Some(format!("{}={}", flag.name, flag.value))
    }

    #[test]
    fn a_value_may_be_the_next_word() {
        assert_eq!(parse("-c", "opt").unwrap(), "c=opt");
        assert_eq!(parse("--define=a=b", "c").unwrap(), "define=a=b");
        assert_eq!(parse("--stamp", "--other").unwrap(), "stamp=");
    }

    #[test]
    fn a_target_pattern_is_neither_a_flag_nor_most_flags_value() {
        assert_eq!(parse("-//slow/...", ""), None);
        assert_eq!(parse("--", "//a"), None);
        assert_eq!(parse("--stamp", "//...").unwrap(), "stamp=");
        assert_eq!(
            parse("--extra_toolchains", "//t/...").unwrap(),
            "extra_toolchains=//t/..."
        );
    }
}
