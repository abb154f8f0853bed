//! Bazel's answer to a query.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value};
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Error, Result};
use crate::label;
use crate::pattern::TagFilter;

#[derive(Default)]
pub struct Targets {
    pub by_label: BTreeMap<String, Target>,
    /// The packages that loaded without an error, each with the `.bzl` files behind it.
    pub packages: BTreeMap<String, Vec<String>>,
    /// What Bazel said, if part of the query failed.
    pub errors: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Source,
    Generated,
    Group,
    Rule,
    Test,
    Suite,
}

#[derive(Default)]
pub struct Target {
    pub kind: Kind,
    /// The macro that the BUILD file called, or else the rule's class.
    pub function: String,
    /// The name that the macro was given.
    pub generator: String,
    pub size: String,
    pub tags: Vec<String>,
    /// For a generated file, its rule.
    pub inputs: Vec<String>,
    /// The tests and suites that a suite names or implies.
    members: Vec<String>,
    /// A hash of its class and the attributes that were asked for.
    pub definition: u64,
    /// A hash of the text of the `.bzl` files behind its class, comments included.
    pub implementation: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    #[serde(
        alias = "sourceFile",
        alias = "generatedFile",
        alias = "packageGroup",
        alias = "environmentGroup"
    )]
    rule: Record,
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    name: String,
    rule_class: String,
    attribute: Vec<Map<String, Value>>,
    rule_input: Vec<String>,
    generating_rule: Option<String>,
    subinclude: Vec<String>,
    /// Only a BUILD file has this.
    package_contains_errors: Option<bool>,
}

impl Target {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|other| other == tag)
    }

    /// Whether a tag filter's term matches. A test's size counts as one of its tags.
    pub fn has_tag_or_size(&self, tag: &str) -> bool {
        self.has_tag(tag) || self.size == tag
    }

    pub fn is_rule(&self) -> bool {
        matches!(self.kind, Kind::Rule | Kind::Test | Kind::Suite)
    }

    fn read_attributes(&mut self, class: &str, attributes: Vec<Map<String, Value>>) {
        let text = |value: &Value| decoded(value.as_str().unwrap_or_default().into());
        let mut hash = Xxh3::new();
        hash.update(class.as_bytes());
        for mut attribute in attributes {
            // Spelling out a default changes nothing.
            attribute.shift_remove("explicitlySpecified");
            let attribute = Value::Object(attribute);
            let (name, value) = (
                attribute["name"].as_str().unwrap_or_default(),
                text(&attribute["stringValue"]),
            );
            let list = attribute["stringListValue"]
                .as_array()
                .into_iter()
                .flatten()
                .map(text);
            match name {
                "tags" => self.tags.extend(list),
                "tests" | "$implicit_tests" => self.members.extend(list),
                "size" => self.size = value,
                "generator_function" if !value.is_empty() => self.function = value,
                "generator_name" => self.generator = value,
                "$rule_implementation_hash" => self.implementation = value,
                _ => {}
            }
            if !name.starts_with("generator_") && name != "$rule_implementation_hash" {
                hash.update(attribute.to_string().as_bytes());
            }
        }
        self.definition = hash.digest();
    }
}

impl Targets {
    /// Takes a line of `--output=streamed_jsonproto`. Others come from scripts that wrap Bazel.
    pub(super) fn add(&mut self, line: &[u8]) -> Result<()> {
        if !line.starts_with(b"{") {
            return Ok(());
        }
        let Line {
            rule: record,
            r#type,
        } = serde_json::from_slice(line).map_err(|error| {
            Error::bazel(format!("cannot read Bazel's answer: {error}"))
                .hint("use Bazel 7 or later")
        })?;
        let kind = match (r#type.as_str(), record.rule_class.as_str()) {
            ("SOURCE_FILE", _) => Kind::Source,
            ("GENERATED_FILE", _) => Kind::Generated,
            ("RULE", "test_suite") => Kind::Suite,
            ("RULE", class) if class.ends_with("_test") => Kind::Test,
            ("RULE", _) => Kind::Rule,
            _ => Kind::Group,
        };
        let inputs = record
            .rule_input
            .into_iter()
            .chain(record.generating_rule)
            .map(decoded)
            .collect();
        let mut target = Target {
            kind,
            function: record.rule_class.clone(),
            inputs,
            ..Target::default()
        };
        target.read_attributes(&record.rule_class, record.attribute);
        let name = decoded(record.name);
        if record.package_contains_errors == Some(false) {
            self.packages.insert(
                label::package_of(&name).into(),
                record.subinclude.into_iter().map(decoded).collect(),
            );
        }
        self.by_label.insert(name, target);
        Ok(())
    }

    pub fn get(&self, label: &str) -> Option<&Target> {
        self.by_label.get(label)
    }

    pub fn starting_with<'t>(
        &'t self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'t str, &'t Target)> + use<'t> {
        let prefix = prefix.to_owned();
        let rest = self
            .by_label
            .range(prefix.clone()..)
            .map(|(label, target)| (label.as_str(), target));
        rest.take_while(move |(label, _)| label.starts_with(&prefix))
    }

    /// Whether the package of this label loaded without an error.
    pub fn has_loaded(&self, label: &str) -> bool {
        self.packages.contains_key(label::package_of(label))
    }

    /// The tests that a wildcard over the labels with this prefix runs, and whether each suite's members are all known.
    pub fn runnable(&self, prefix: &str) -> (BTreeSet<&str>, bool) {
        let mut pending: Vec<_> = self
            .starting_with(prefix)
            .filter(|(_, target)| !target.has_tag("manual"))
            .collect();
        let (mut tests, mut suites, mut is_complete) = (BTreeSet::new(), BTreeSet::new(), true);
        while let Some((label, target)) = pending.pop() {
            if target.kind == Kind::Test {
                tests.insert(label);
            } else if target.kind == Kind::Suite && suites.insert(label) {
                // A suite's tags filter only the tests that it lists itself.
                let filter = TagFilter::new(
                    target
                        .tags
                        .iter()
                        .map(String::as_str)
                        .filter(|tag| *tag != "manual"),
                );
                let passes = |test: &Target| filter.passes_all(|tag| test.has_tag_or_size(tag));
                for name in &target.members {
                    match self.get(name) {
                        Some(member) if member.kind == Kind::Suite || passes(member) => {
                            pending.push((name, member))
                        }
                        Some(_) => {}
                        None => is_complete = false,
                    }
                }
            }
        }
        (tests, is_complete)
    }
}

/// Bazel 7 prints each byte of a name as a character of its own.
fn decoded(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    let bytes: Option<Vec<u8>> = text
        .chars()
        .map(|character| u8::try_from(character).ok())
        .collect();
    bytes
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer(rules: &[(&str, &str, &[&str], &[&str])]) -> Targets {
        let mut targets = Targets::default();
        for (name, class, tags, tests) in rules {
            let attribute = json!([{"name": "tags", "stringListValue": tags}, {"name": "tests", "stringListValue": tests}]);
            let line = json!({"type": "RULE", "rule": {"name": name, "ruleClass": class, "attribute": attribute}});
            targets.add(line.to_string().as_bytes()).unwrap();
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

    #[test]
    fn names_read_the_same_from_every_release() {
        assert_eq!(
            ["//:Ã©", "//:é", "//:日本"].map(|name| decoded(name.into())),
            ["//:é", "//:é", "//:日本"]
        );
    }
}
