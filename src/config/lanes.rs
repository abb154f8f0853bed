//! The names of lanes: the platforms or configurations on each of which a milestone is owed.
//!
//! A name goes into stored results, shell commands and CI files, so only plain ones are allowed.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Each lane needs at least one job, and CI systems limit those.
const MAX_LANES: usize = 64;
const MAX_NAME_LENGTH: usize = 64;

/// The name of one lane.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Lane(String);

/// The lanes of a milestone. With none, a result from anywhere counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lanes(BTreeSet<Lane>);

impl Lane {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Lane {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        let starts_well = name.starts_with(|it: char| it.is_ascii_alphanumeric());
        if starts_well && name.len() <= MAX_NAME_LENGTH && name.chars().all(is_plain) {
            return Ok(Self(name));
        }
        Err(format!(
            "`{name:.80}` is not a lane's name: write up to {MAX_NAME_LENGTH} letters, digits, \
             `-`, `_` and `.`, like linux or macos-arm64"
        ))
    }
}

impl FromStr for Lane {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::try_from(name.to_owned())
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Lanes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Lane> {
        self.0.iter()
    }

    /// Each lane that must report. With no lanes there is one, which has no name.
    pub fn or_unnamed(&self) -> Vec<Option<&Lane>> {
        if self.is_empty() {
            return vec![None];
        }
        self.iter().map(Some).collect()
    }

    pub fn contains(&self, lane: &Lane) -> bool {
        self.0.contains(lane)
    }

    /// The lanes that either list has.
    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    /// Fails if there are too many for one file to list.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.0.len() > MAX_LANES {
            return Err(format!("there may be at most {MAX_LANES} lanes"));
        }
        Ok(())
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.iter().format(", "))
    }
}
