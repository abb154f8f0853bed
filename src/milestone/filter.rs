//! Applies `--only` and `--tags` to the labels of a ledger.
//!
//! A milestone keeps them as text, in a [`TargetFilter`]. This file makes that text from the command line, and makes a
//! [`Filter`] of it that can be held against a graph.

use crate::error::Result;
use crate::graph::Graph;
use crate::label::Label;
use crate::package::NodeKind;
use crate::pattern::{Scope, TagFilter, TargetPattern};
use crate::plan::milestone::TargetFilter;
use crate::project::Filter;

/// Reads the values of `--only` and `--tags`. A relative pattern starts at `directory`.
pub fn parse_filter(patterns: &[String], tags: &[String], directory: &str) -> Result<TargetFilter> {
    let mut filter = TargetFilter::default();
    for text in patterns {
        let sign = if text.starts_with('-') { "-" } else { "" };
        let pattern = TargetPattern::parse(text.trim_start_matches('-'), directory)?;
        filter.patterns.push(format!("{sign}{pattern}"));
    }
    let tags = TagFilter::new(tags.iter().map(String::as_str));
    filter.wanted_tags = tags.wanted().to_vec();
    filter.avoided_tags = tags.avoided().to_vec();
    Ok(filter)
}

impl Filter {
    /// The filter that admits every target, tests or not.
    pub(super) fn everything() -> Filter {
        Filter {
            builds: true,
            ..Filter::default()
        }
    }

    /// The filter that a milestone's patterns and tags stand for.
    pub fn of_milestone(filter: &TargetFilter) -> Result<Filter> {
        Ok(Filter {
            scope: Scope::parse(&filter.patterns, "")?,
            tags: TagFilter::new(filter.tags().iter().map(String::as_str)),
            ..Filter::everything()
        })
    }

    /// Whether the filter is known to leave a label out.
    pub(super) fn leaves_out(&self, graph: &Graph, label: &Label) -> bool {
        if self.admits_all() {
            return false;
        }
        match graph.find(label) {
            Some(node) if graph.kind(node) != NodeKind::Missing => !self.admits(graph, node),
            // The target is inside a wildcard, or in a submodule that is not checked out. Its tags are not known.
            _ => !self.scope.contains(label) && !self.lists_unknown_tests(graph, label.package()),
        }
    }
}
