//! The values that a flag accepts.
//!
//! Bazel refuses to start with any other, which fails every test. A check here may turn down a
//! value that Bazel takes, but never the other way round.

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::{self, WrittenLabel};

const TRUE_VALUES: [&str; 5] = ["true", "t", "1", "yes", "y"];
const FALSE_VALUES: [&str; 5] = ["false", "f", "0", "no", "n"];
/// Some flags refuse a number near the largest that Java's `int` holds.
const MAX_COUNT: u32 = 1_000_000_000;

/// The type of a flag's value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum ValueType {
    Boolean,
    Text,
    /// A whole number from zero.
    Count,
    /// A whole number from one, or `auto`.
    Threads,
    /// A whole number with a unit, such as `60s`.
    Duration,
    /// `NAME=VALUE`
    Assignment,
    Label,
    /// One of these words, in any letter case.
    OneOf(Vec<String>),
}

impl ValueType {
    /// Reads a type as the table of flags spells it.
    pub(super) fn from_name(name: &str) -> Self {
        match name {
            "boolean" => Self::Boolean,
            "text" => Self::Text,
            "count" => Self::Count,
            "threads" => Self::Threads,
            "duration" => Self::Duration,
            "assignment" => Self::Assignment,
            "label" => Self::Label,
            words => Self::OneOf(words.split('|').map(String::from).collect()),
        }
    }

    /// Whether Bazel surely accepts a value of this type.
    pub fn accepts(&self, value: &str) -> bool {
        match self {
            Self::Boolean => parse_boolean(value).is_some(),
            Self::Text => true,
            Self::Count => parse_count(value).is_some(),
            Self::Threads => value == "auto" || parse_count(value).is_some_and(|count| count > 0),
            Self::Duration => value
                .strip_suffix(['s', 'm', 'h'])
                .is_some_and(|count| parse_count(count).is_some()),
            Self::Assignment => value.find('=').is_some_and(|position| position > 0),
            Self::Label => label::looks_like_label(value) && WrittenLabel::parse(value).is_some(),
            Self::OneOf(words) => words.iter().any(|word| word.eq_ignore_ascii_case(value)),
        }
    }
}

/// Reads any of Bazel's spellings of a boolean.
pub(super) fn parse_boolean(value: &str) -> Option<bool> {
    let value = value.to_ascii_lowercase();
    if TRUE_VALUES.contains(&value.as_str()) {
        Some(true)
    } else if FALSE_VALUES.contains(&value.as_str()) {
        Some(false)
    } else {
        None
    }
}

fn parse_count(value: &str) -> Option<u32> {
    let count: u32 = value.parse().ok()?;
    // Java reads a number that starts with a zero as octal.
    if count <= MAX_COUNT && count.to_string() == value {
        Some(count)
    } else {
        None
    }
}
