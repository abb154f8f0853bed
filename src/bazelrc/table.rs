//! What is known of each of Bazel's flags: how it is written, and what it can alter.
//!
//! The facts are in `flags.txt` and `kinds.txt`, which `tests/bazel/flags.rs` checks against Bazel.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use foldhash::HashMap;
use rkyv::{Archive, Deserialize, Serialize};

use super::value::ValueType;

static TABLE: LazyLock<FlagTable> = LazyLock::new(FlagTable::read);

/// The flags with a name of one letter, as in `-c opt`.
const SHORT_NAMES: [(&str, &str); 5] = [
    ("c", "compilation_mode"),
    ("j", "jobs"),
    ("k", "keep_going"),
    ("s", "subcommands"),
    ("t", "cache_test_results"),
];

/// How a flag is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `--name=value` or `--name value`
    Value,
    /// `--name`, `--noname` or `--name=value`
    Boolean,
    /// Only `--name`, which stands for other flags.
    Expansion,
}

/// What a flag can alter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub enum FlagKind {
    /// No test's result. It is about messages, profiles, or how much runs at once.
    Harmless,
    /// The rules of one language, whether they are built as targets or as tools.
    Language(Language),
    /// The targets that read a build setting of the tree, whose label is the flag's name.
    BuildSetting,
    /// Any test.
    Global,
}

/// A language for which Bazel has flags of its own. Python's are aliases for settings of
/// rules_python in Bazel 9, so the values that they take are not known.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum Language {
    Cc,
    Java,
    Proto,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Cc, Self::Java, Self::Proto];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cc => "cc",
            Self::Java => "java",
            Self::Proto => "proto",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// The language whose flags a rule reads through a configuration fragment.
    pub fn of_fragment(fragment: &str) -> Option<Self> {
        match fragment {
            "cpp" | "objc" | "apple" | "j2objc" => Some(Self::Cc),
            "java" | "android" => Some(Self::Java),
            "proto" => Some(Self::Proto),
            _ => None,
        }
    }
}

/// The last major release of Bazel that the table describes.
const LAST_RELEASE: u32 = 9;

/// A flag that reaches fewer than all tests, as long as Bazel accepts it.
#[derive(Debug)]
pub struct NarrowFlag {
    pub kind: FlagKind,
    pub value_type: ValueType,
    /// Whether `bazel build` lacks the flag, so that Bazel refuses it on a `build` line.
    pub is_only_for_tests: bool,
    /// The major releases of Bazel that are known to have it.
    pub releases: RangeInclusive<u32>,
}

/// Bazel's flags, by their names without dashes.
pub struct FlagTable {
    /// Every flag that a release lists.
    pub syntax: HashMap<&'static str, Syntax>,
    /// The flags that are not [`FlagKind::Global`].
    pub narrow: BTreeMap<&'static str, NarrowFlag>,
}

impl FlagTable {
    pub fn get() -> &'static Self {
        &TABLE
    }

    /// The full name of a flag that is written with one dash and one letter.
    pub(super) fn long_name(letter: &str) -> Option<&'static str> {
        let (_, name) = SHORT_NAMES.iter().find(|(short, _)| *short == letter)?;
        Some(name)
    }

    fn read() -> Self {
        let mut syntax = HashMap::default();
        for (section, name) in entries(include_str!("flags.txt")) {
            let written = match section {
                "value" => Syntax::Value,
                "boolean" => Syntax::Boolean,
                _ => Syntax::Expansion,
            };
            syntax.insert(name, written);
        }
        let mut narrow = BTreeMap::new();
        for (section, entry) in entries(include_str!("kinds.txt")) {
            let (name, value_type) = entry.split_once('=').unwrap_or((entry, "boolean"));
            let first_release = if section == "harmless since 7" { 7 } else { 6 };
            let flag = NarrowFlag {
                kind: Language::from_name(section).map_or(FlagKind::Harmless, FlagKind::Language),
                value_type: ValueType::from_name(value_type),
                is_only_for_tests: section == "harmless test",
                releases: first_release..=LAST_RELEASE,
            };
            narrow.insert(name, flag);
        }
        Self { syntax, narrow }
    }
}

/// Lists the words of a file, each with the `[section]` that it is in.
fn entries(text: &str) -> Vec<(&str, &str)> {
    let mut entries = Vec::new();
    let mut section = "";
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(heading) => section = heading.trim_end_matches(']'),
            None => entries.extend(line.split_whitespace().map(|word| (section, word))),
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_with_a_kind_is_written_as_its_type_says() {
        let table = FlagTable::get();
        for (name, flag) in &table.narrow {
            let takes_value = table.syntax[name] == Syntax::Value;
            assert_eq!(takes_value, flag.value_type != ValueType::Boolean, "{name}");
        }
    }

    #[test]
    fn no_misspelt_section_passes_for_harmless() {
        for (section, _) in entries(include_str!("kinds.txt")) {
            let is_harmless = matches!(section, "harmless" | "harmless since 7" | "harmless test");
            assert!(is_harmless || Language::from_name(section).is_some());
        }
    }
}
