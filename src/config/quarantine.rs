//! The setting `quarantine`: the tests whose failures fail no run.
//!
//! An entry only ever adds tests, so that no edit to the list can widen it by taking an entry away.

use serde::{Deserialize, Serialize};

use crate::pattern::TargetPattern;

/// A list of target patterns. The default holds no test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Quarantine(Vec<TargetPattern>);

impl Quarantine {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn patterns(&self) -> &[TargetPattern] {
        &self.0
    }

    pub fn contains(&self, label: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(label))
    }

    /// The tests that are in both lists.
    pub fn intersection(&self, other: &Self) -> Self {
        // Two patterns that share a target are nested, so the inner one stands for what they share.
        let mut shared = Vec::new();
        for (list, opposite) in [(self, other), (other, self)] {
            for pattern in &list.0 {
                if opposite.covers(pattern) && !shared.contains(pattern) {
                    shared.push(pattern.clone());
                }
            }
        }
        Self(shared)
    }

    /// Whether one entry holds every target of a pattern.
    pub fn covers(&self, inner: &TargetPattern) -> bool {
        self.0.iter().any(|outer| match (outer, inner) {
            (_, TargetPattern::Target(label)) => outer.matches(label),
            // A package is spelt as a label with no name, which only a wildcard matches.
            (_, TargetPattern::Package(package)) => outer.matches(package),
            (TargetPattern::Below(..), TargetPattern::Below(repo, directory)) => {
                outer.matches(&repo.package(directory))
            }
            (_, TargetPattern::Below(..)) => false,
        })
    }
}

impl TryFrom<Vec<String>> for Quarantine {
    type Error = String;

    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for entry in entries {
            if entry.starts_with('-') {
                return Err(format!(
                    "`{entry}` takes tests away, which `quarantine` cannot: list the others"
                ));
            }
            match TargetPattern::parse(&entry, "") {
                Ok(pattern) if entry.contains("//") => patterns.push(pattern),
                _ => {
                    return Err(format!(
                        "`{entry}` is not an absolute pattern like //net:http_test or //e2e/..."
                    ));
                }
            }
        }
        Ok(Self(patterns))
    }
}

impl From<Quarantine> for Vec<String> {
    fn from(quarantine: Quarantine) -> Self {
        quarantine.0.iter().map(ToString::to_string).collect()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn parse(entries: &[&str]) -> Result<Quarantine, String> {
        Quarantine::try_from(entries.iter().map(ToString::to_string).collect_vec())
    }

    #[test]
    fn an_intersection_holds_just_what_both_hold() {
        let patterns = [
            "//...",
            "//a/...",
            "//a:all",
            "//a:t",
            "//a/b/...",
            "//ab:t",
        ];
        let lists = patterns.into_iter().powerset();
        let lists = lists.map(|list| parse(&list).unwrap()).collect_vec();
        for (first, second) in lists.iter().cartesian_product(&lists) {
            let shared = first.intersection(second);
            for label in ["//:t", "//a:t", "//a:u", "//a/b:t", "//a/c:t", "//ab:t"] {
                let expected = first.contains(label) && second.contains(label);
                assert_eq!(shared.contains(label), expected, "{first:?} {second:?}");
            }
        }
    }

    #[test]
    fn an_entry_is_an_absolute_pattern_that_adds() {
        for entry in ["", "a:t", ":t", "...", "-//a:t", "//a/.../b"] {
            assert!(parse(&[entry]).is_err(), "{entry}");
        }
    }
}
