//! Bazel's answer to a query, as plain data.
//!
//! It also works out which tests a wildcard runs, by Bazel's rules for `manual` and for suites.

use std::collections::{BTreeMap, BTreeSet};

use crate::label::Label;
use crate::pattern::TagFilter;

/// The targets that a query found.
#[derive(Default)]
pub struct Targets {
    pub by_label: BTreeMap<String, Target>,
    /// The packages that loaded without an error, each with the `.bzl` files behind it.
    pub packages: BTreeMap<String, Vec<String>>,
    /// Those of `packages` whose `.bzl` files Bazel does not list, since their file is `BUILD.bazel`.
    pub without_loads: BTreeSet<String>,
    /// What Bazel said, if part of the query failed.
    pub errors: String,
    /// How the lock file was treated. Later commands do the same, so that Bazel fetches nothing anew.
    pub(super) lockfile_mode: LockfileMode,
}

/// The values of `--lockfile_mode` under which Bazel does not write the lock file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum LockfileMode {
    /// Bazel uses the file, and fails if it is out of date.
    Error,
    /// Bazel ignores the file.
    #[default]
    Off,
}

impl LockfileMode {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Error => "--lockfile_mode=error",
            Self::Off => "--lockfile_mode=off",
        }
    }
}

/// What sort of thing a target is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Source,
    Generated,
    /// A package group or an environment group.
    Group,
    /// A rule that is neither a test nor a suite.
    Rule,
    Test,
    Suite,
}

/// One target, as Bazel sees it.
#[derive(Default)]
pub struct Target {
    pub kind: Kind,
    /// The class of a rule.
    pub class: String,
    /// The macro that the BUILD file called, or else the rule's class.
    pub function: String,
    /// The name that the macro was given.
    pub generator: String,
    /// A test's `size`.
    pub size: String,
    pub tags: Vec<String>,
    /// The labels that it depends on. For a generated file, that is its rule.
    pub inputs: Vec<String>,
    /// The tests and suites that a suite names or implies.
    pub(super) members: Vec<String>,
    /// A hash of its class and the attributes that were asked for.
    pub definition: u64,
    /// A hash of the text of the `.bzl` files behind its class, comments included.
    pub implementation: String,
}

impl Target {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|other| other == tag)
    }

    /// Whether a tag filter's term matches. A test's size counts as one of its tags.
    pub fn has_tag_or_size(&self, tag: &str) -> bool {
        self.has_tag(tag) || self.size == tag
    }

    /// Whether it is a rule of any kind, tests and suites included.
    pub fn is_rule(&self) -> bool {
        matches!(self.kind, Kind::Rule | Kind::Test | Kind::Suite)
    }

    /// The filter that a suite's tags put on its tests. `manual` is about the suite itself.
    fn suite_filter(&self) -> TagFilter {
        let tags = self.tags.iter().map(String::as_str);
        TagFilter::new(tags.filter(|tag| *tag != "manual"))
    }
}

impl Targets {
    pub fn get(&self, label: &str) -> Option<&Target> {
        self.by_label.get(label)
    }

    /// Iterates over the targets whose labels have a prefix, in the order of their labels.
    pub fn starting_with<'t>(
        &'t self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'t str, &'t Target)> + use<'t> {
        let prefix = prefix.to_owned();
        self.by_label
            .range(prefix.clone()..)
            .map(|(label, target)| (label.as_str(), target))
            .take_while(move |(label, _)| label.starts_with(&prefix))
    }

    /// Whether the package of this label loaded without an error.
    pub fn has_loaded(&self, label: &str) -> bool {
        self.packages
            .contains_key(Label::new(label).package().as_str())
    }

    /// Finds the tests that a wildcard over the labels with this prefix runs.
    ///
    /// The flag is false if a suite has a member that the query did not reach, so that there may be
    /// more.
    pub fn runnable(&self, prefix: &str) -> (BTreeSet<&str>, bool) {
        let mut pending: Vec<(&str, &Target)> = self
            .starting_with(prefix)
            .filter(|(_, target)| !target.has_tag("manual"))
            .collect();
        let mut tests = BTreeSet::new();
        let mut seen_suites = BTreeSet::new();
        let mut is_complete = true;
        while let Some((label, target)) = pending.pop() {
            if target.kind == Kind::Test {
                tests.insert(label);
            }
            if target.kind != Kind::Suite || !seen_suites.insert(label) {
                continue;
            }
            let filter = target.suite_filter();
            for member_label in &target.members {
                let Some(member) = self.get(member_label) else {
                    is_complete = false;
                    continue;
                };
                // A suite's tags filter only the tests that it lists itself.
                if member.kind == Kind::Suite
                    || filter.passes_all(|tag| member.has_tag_or_size(tag))
                {
                    pending.push((member_label, member));
                }
            }
        }
        (tests, is_complete)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::bazel::query_output::read_line;

    fn answer(rules: &[(&str, &str, &[&str], &[&str])]) -> Targets {
        let mut targets = Targets::default();
        for (name, class, tags, tests) in rules {
            let attribute = json!([{"name": "tags", "stringListValue": tags}, {"name": "tests", "stringListValue": tests}]);
            let line = json!({"type": "RULE", "rule": {"name": name, "ruleClass": class, "attribute": attribute}});
            read_line(line.to_string().as_bytes(), &mut targets).unwrap();
        }
        targets
    }

    #[test]
    fn a_wildcard_runs_what_its_suites_pull_in() {
        let targets = answer(&[
            ("//a:plain", "sh_test", &[], &[]),
            ("//a:manual", "sh_test", &["manual"], &[]),
            ("//a:off", "test_suite", &["manual"], &["//a:manual"]),
            (
                "//a:suite",
                "test_suite",
                &["-slow"],
                &["//b:slow", "//b:inner"],
            ),
            ("//b:slow", "sh_test", &["slow"], &[]),
            ("//b:inner", "test_suite", &["manual"], &["//b:deep"]),
            ("//b:deep", "sh_test", &["manual", "slow"], &[]),
            ("//c:suite", "test_suite", &[], &["//unknown:test"]),
        ]);
        assert_eq!(
            targets.runnable("//a:"),
            (["//a:plain", "//b:deep"].into(), true)
        );
        assert_eq!(targets.runnable("//c:"), ([].into(), false));
    }
}
