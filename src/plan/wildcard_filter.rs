//! The part of the user's patterns and tags that only Bazel can apply.
//!
//! tapsel filters the targets that it knows by itself. But it hands Bazel the wildcard of an unsure
//! package, such as `//pkg:all`, which holds targets that tapsel cannot see. So a job carries what
//! Bazel needs to leave out the same targets there.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::label::Label;

/// What keeps a job's wildcards to the targets that the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WildcardFilter {
    /// Patterns for Bazel to apply in order after the job's labels: `-LABEL` for each exclusion,
    /// and `LABEL` for a label of the job that a later pattern of the user's brings back.
    pub patterns: Vec<String>,
    /// The terms of `--tags`, each `TAG` or `-TAG`. Empty if `unchecked` is.
    pub tags: Vec<String>,
    /// The job's wildcards and other labels whose tags tapsel does not know.
    pub unchecked: BTreeSet<String>,
}

impl WildcardFilter {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.tags.is_empty()
    }

    /// Adds what another filter leaves out. One list of tags cannot demand a tag from each of two
    /// lists, so if both filters want tags, this one's count.
    pub fn narrow_by(&mut self, other: WildcardFilter) {
        let wants_tags = self.tags.iter().any(|term| !term.starts_with('-'));
        for term in other.tags {
            if term.starts_with('-') || !wants_tags {
                self.tags.push(term);
            }
        }
        self.patterns.extend(other.patterns);
        self.unchecked.extend(other.unchecked);
    }

    /// The patterns that must follow these labels, which may be any part of the job.
    pub fn patterns_after<'l>(&self, labels: impl Iterator<Item = &'l str>) -> Vec<&str> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let labels: HashSet<&str> = labels.collect();
        if !labels.iter().any(|label| Label::new(label).is_wildcard()) {
            return Vec::new();
        }
        let patterns = self.patterns.iter().map(String::as_str);
        patterns
            .filter(|pattern| pattern.starts_with('-') || labels.contains(pattern))
            .collect()
    }

    /// The labels that the patterns take away.
    pub fn excluded(&self) -> Vec<&str> {
        let patterns = self.patterns.iter();
        patterns
            .filter_map(|pattern| pattern.strip_prefix('-'))
            .collect()
    }
}
