//! One flag, with its value and where it holds.

use std::fmt;
use std::hash::Hash;

use rkyv::{Archive, Deserialize, Serialize};

use super::scope::Scope;
use super::table::FlagKind;
use super::value::{ValueType, parse_boolean};
use crate::label::{self, RepoPathBuf};

/// A flag with its value, or a word that is neither, such as a target pattern.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub struct Flag {
    pub scope: Scope,
    pub place: Place,
    /// The full name, without dashes or `no`. That of a build setting is a label, as in
    /// `--//conf:mode=fast`. It is empty for a word that is no flag.
    pub name: String,
    /// The value. That of a boolean which is written without one is `true` or `false`.
    pub value: String,
    /// Whether the value is written out, and not implied by `--name` or `--noname`.
    pub has_written_value: bool,
    /// Whether Bazel surely reads these words in this way, and not as parts of other flags.
    pub is_certain: bool,
    /// What the flag can alter. It is global wherever Bazel may refuse the flag or read it another
    /// way.
    pub kind: FlagKind,
}

/// Where a flag is written. One of a command line has the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Place {
    pub path: RepoPathBuf,
    /// Counted from one.
    pub line: u32,
}

impl Flag {
    /// Whether a boolean flag is turned on.
    pub fn is_on(&self) -> bool {
        parse_boolean(&self.value) != Some(false)
    }

    /// Whether the flag's name is the label of a build setting, in the tree or not.
    pub fn names_setting(&self) -> bool {
        label::looks_like_label(&self.name)
    }

    /// The label of the build setting that the flag sets, or gives an alias.
    pub fn setting_label(&self) -> Option<&str> {
        match self.value.split_once('=') {
            Some((_, label)) if self.name == "flag_alias" => Some(label),
            _ if self.names_setting() => Some(&self.name),
            _ => None,
        }
    }

    /// Replaces what [`Self::setting_label`] gives by another spelling.
    pub fn set_setting_label(&mut self, label: &str) {
        match self.value.split_once('=') {
            Some((alias, _)) if self.name == "flag_alias" => {
                self.value = format!("{alias}={label}");
            }
            _ => label.clone_into(&mut self.name),
        }
    }

    /// The parts of the value, each of which may be a label or a path.
    pub fn words_of_value(&self) -> impl Iterator<Item = &str> {
        let value = if self.has_written_value {
            &self.value
        } else {
            ""
        };
        value.split([' ', ',', '=']).filter(|word| !word.is_empty())
    }

    /// The labels that the flag spells out in full, and whose targets may be inputs of a test.
    pub fn named_labels(&self) -> Vec<&str> {
        if self.name.is_empty() || self.kind == FlagKind::Harmless || self.is_filter() {
            return Vec::new();
        }
        let words = self.words_of_value().chain([self.name.as_str()]);
        words.filter(|word| label::looks_like_label(word)).collect()
    }

    /// Whether the value holds regular expressions that match labels and depend on none, as in
    /// `--instrumentation_filter=//a` and `--per_file_copt=//a/.*@-O0`.
    pub fn is_filter(&self) -> bool {
        !self.names_setting() && (self.name.contains("filter") || self.name.contains("per_file"))
    }

    /// Whether Bazel accepts the value for a flag of this type. Only a boolean can do without one.
    pub fn fits(&self, value_type: &ValueType) -> bool {
        (self.has_written_value || *value_type == ValueType::Boolean)
            && value_type.accepts(&self.value)
    }

    /// Whether two flags mean the same, wherever they are written.
    pub fn means_the_same_as(&self, other: &Flag) -> bool {
        self.meaning() == other.meaning()
    }

    /// All that tells the flag from another, wherever they are written.
    pub fn meaning(&self) -> impl Eq + Hash {
        // `--//a:b` is `--//a:b=true` only if the setting is a boolean.
        let spelling = self.has_written_value && self.names_setting();
        (
            &self.scope,
            &self.name,
            &self.value,
            self.is_certain,
            spelling,
        )
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Flag { name, value, .. } = self;
        match value.as_str() {
            _ if name.is_empty() => f.write_str(value),
            _ if self.has_written_value => write!(f, "--{name}={value}"),
            "false" => write!(f, "--no{name}"),
            _ => write!(f, "--{name}"),
        }
    }
}
