//! Makes Bazel apply `--tags` to the targets whose tags tapsel does not know.
//!
//! The cheap way is Bazel's own tag filters. But Bazel keeps only one value of each, so tapsel's must
//! be merged with the user's. Where that cannot be done, or the user's value cannot be known, a
//! query finds the targets, and they are excluded by label.

use std::collections::BTreeSet;

use crate::bazel::{self, Attributes, Bazel, Expression, Kind, TestFlags};
use crate::error::{Error, Result};
use crate::label::Label;
use crate::pattern::TagFilter;

/// Bazel still builds a test that the first flag leaves out, unless the second does too.
const FILTER_FLAGS: [&str; 2] = ["test_tag_filters", "build_tag_filters"];

/// What is added to a `bazel test` to make `--tags` hold. At most one of the fields is used.
#[derive(Default)]
pub struct TagArguments {
    pub flags: Vec<String>,
    /// Patterns, each `-LABEL`.
    pub exclusions: Vec<String>,
}

impl TagArguments {
    /// The arguments that apply the terms of `--tags` to `labels`, and keep the user's own filters.
    pub fn new(
        bazel: &Bazel,
        user_flags: &TestFlags,
        terms: &[String],
        labels: &[&Label],
    ) -> Result<TagArguments> {
        if labels.is_empty() {
            return Ok(TagArguments::default());
        }
        let tags = TagFilter::new(terms.iter().map(String::as_str));
        let by_flags = Self::by_flags(&tags, user_flags);
        if by_flags.is_ok() && !user_flags.is_uncertain {
            return by_flags;
        }
        let by_label = Self::by_label(bazel, &tags, labels);
        bazel::check_interrupt()?;
        match by_label {
            Some(arguments) => Ok(arguments),
            None => by_flags,
        }
    }

    /// Merges the tags into each of Bazel's filters. Fails if one list cannot say both.
    fn by_flags(tags: &TagFilter, user_flags: &TestFlags) -> Result<TagArguments> {
        let mut arguments = TagArguments::default();
        for name in FILTER_FLAGS {
            let value = user_flags.value(name).unwrap_or_default();
            let Some(terms) = intersection(tags, &TagFilter::new(value.split(','))) else {
                let message = format!(
                    "--tags and Bazel's --{name}={value} want different tags, \
                     and `bazel query` cannot list the tests that have both"
                );
                return Err(Error::bazel(message)
                    .hint("give only one of the two, or check that `bazel query` works here"));
            };
            arguments.flags.push(flag(name, &terms));
        }
        Ok(arguments)
    }

    /// Excludes each target that lacks the tags. Returns `None` if Bazel cannot list them all.
    fn by_label(bazel: &Bazel, tags: &TagFilter, labels: &[&Label]) -> Option<TagArguments> {
        let packages: BTreeSet<_> = labels.iter().map(|label| label.package()).collect();
        let expression = Expression::packages(packages.iter().map(|package| package.as_str()));
        let targets = bazel.query(&expression, Attributes::Few, &|| {}).ok()?;
        if !packages.iter().all(|package| targets.has_loaded(package)) {
            return None;
        }
        let mut arguments = TagArguments::default();
        for (label, target) in &targets.by_label {
            // A suite stays, since excluding it would exclude its tests whatever their tags.
            let is_filtered = matches!(target.kind, Kind::Test | Kind::Rule);
            if is_filtered && !tags.passes_any(|tag| target.has_tag_or_size(tag)) {
                arguments.exclusions.push(format!("-{label}"));
            }
        }
        Some(arguments)
    }
}

/// The flags that apply the terms of `--tags` in a Bazel that has no tag filter of the user's.
pub fn tag_flags(terms: &[String]) -> String {
    FILTER_FLAGS.map(|name| flag(name, terms)).join(" ")
}

fn flag(name: &str, terms: &[String]) -> String {
    format!("--{name}={}", terms.join(","))
}

/// The terms of a filter that passes just what both filters pass.
///
/// A target needs only one of a filter's wanted tags. So there is no such filter if each of the two
/// wants a tag that the other does not.
fn intersection(first: &TagFilter, second: &TagFilter) -> Option<Vec<String>> {
    let mut terms = if implies(first.wanted(), second.wanted()) {
        first.wanted().to_vec()
    } else if implies(second.wanted(), first.wanted()) {
        second.wanted().to_vec()
    } else {
        return None;
    };
    let avoided = first.avoided().iter().chain(second.avoided());
    terms.extend(avoided.map(|tag| format!("-{tag}")));
    Some(terms)
}

/// Whether a target that satisfies the first list of wanted tags satisfies the second. Every target
/// satisfies an empty list.
fn implies(first: &[String], second: &[String]) -> bool {
    second.is_empty() || (!first.is_empty() && first.iter().all(|tag| second.contains(tag)))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_merged_filter_passes_just_what_both_pass() {
        let terms = ["a", "b", "c", "-a", "-c"].into_iter().powerset();
        let filters = terms.map(TagFilter::new).collect_vec();
        for (first, second) in filters.iter().cartesian_product(&filters) {
            let Some(terms) = intersection(first, second) else {
                assert!(!first.wanted().is_empty() && !second.wanted().is_empty());
                continue;
            };
            let merged = TagFilter::new(terms.iter().map(String::as_str));
            for tags in ["a", "b", "c"].into_iter().powerset() {
                let passes = |filter: &TagFilter| filter.passes_any(|tag| tags.contains(&tag));
                assert_eq!(passes(&merged), passes(first) && passes(second));
            }
        }
    }
}
