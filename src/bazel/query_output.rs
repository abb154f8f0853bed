//! Parses the output of `bazel query --output=streamed_jsonproto`.
//!
//! Each line is one target, as the `Target` message of Bazel's `build.proto` in JSON.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};
use xxhash_rust::xxh3::Xxh3;

use super::targets::{Kind, Target, Targets};
use crate::error::{Error, Result};
use crate::label::Label;

/// The attribute in which Bazel gives a hash of the `.bzl` files behind a rule's class.
const IMPLEMENTATION_HASH: &str = "$rule_implementation_hash";

/// What Bazel says before the path of a package that it loaded only in part.
const BROKEN_PACKAGE: &str = "package contains errors:";

/// One line of the output.
#[derive(Deserialize)]
struct Line {
    /// Such as `RULE` or `SOURCE_FILE`.
    r#type: String,
    /// The target, under a key that depends on its type.
    #[serde(rename = "rule", alias = "sourceFile", alias = "generatedFile")]
    #[serde(alias = "packageGroup", alias = "environmentGroup")]
    record: Record,
}

/// The fields that tapsel reads, of all types of target.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    name: String,
    rule_class: String,
    attribute: Vec<Map<String, Value>>,
    rule_input: Vec<String>,
    generating_rule: Option<String>,
    /// The `.bzl` files behind a BUILD file.
    subinclude: Vec<String>,
    /// Only a file named `BUILD` has this, and the `.bzl` files.
    package_contains_errors: Option<bool>,
}

/// Adds the target on one line to `targets`.
///
/// A line that is not JSON is skipped, since a script that wraps Bazel may print its own.
pub fn read_line(line: &[u8], targets: &mut Targets) -> Result<()> {
    if !line.starts_with(b"{") {
        return Ok(());
    }
    let Line { r#type, record } = serde_json::from_slice(line).map_err(|error| {
        Error::bazel(format!("cannot read Bazel's answer: {error}")).hint("use Bazel 7 or later")
    })?;
    let inputs = record.rule_input.into_iter().chain(record.generating_rule);
    let mut target = Target {
        kind: kind_of(&r#type, &record.rule_class),
        class: record.rule_class.clone(),
        function: record.rule_class.clone(),
        inputs: inputs.map(decoded).collect(),
        ..Target::default()
    };
    read_attributes(&mut target, &record.rule_class, record.attribute);

    let label = decoded(record.name);
    if record.package_contains_errors == Some(false) {
        let package = Label::new(&label).package().to_string();
        let loaded_files = record.subinclude.into_iter().map(decoded).collect();
        targets.packages.insert(package, loaded_files);
    }
    targets.by_label.insert(label, target);
    Ok(())
}

/// Adds the packages whose file is `BUILD.bazel`, and that loaded without an error.
///
/// Bazel's answer says that only of a file named `BUILD`, so for these it comes from its messages.
/// `log` is absent if it had no error.
pub fn add_other_packages(targets: &mut Targets, log: Option<&str>) {
    let mut broken = BTreeSet::new();
    if let Some(log) = log {
        // A flag may have silenced the errors.
        if !log.contains("ERROR") {
            return;
        }
        for (_, rest) in log
            .lines()
            .filter_map(|line| line.split_once(BROKEN_PACKAGE))
        {
            let path = rest.split(':').next().unwrap_or_default();
            broken.insert(decoded(path.trim().to_owned()));
        }
    }
    for (label, target) in &targets.by_label {
        let package = Label::new(label).package();
        if target.kind == Kind::Source
            && label.ends_with(":BUILD.bazel")
            && !broken.contains(package.path().as_str())
            && !targets.packages.contains_key(package.as_str())
        {
            targets.packages.insert(package.to_string(), Vec::new());
            targets.without_loads.insert(package.to_string());
        }
    }
}

/// Tells a target's kind. As in Bazel, a test is a rule whose class ends in `_test`.
fn kind_of(r#type: &str, rule_class: &str) -> Kind {
    match r#type {
        "SOURCE_FILE" => Kind::Source,
        "GENERATED_FILE" => Kind::Generated,
        "RULE" if rule_class == "test_suite" => Kind::Suite,
        "RULE" if rule_class.ends_with("_test") => Kind::Test,
        "RULE" => Kind::Rule,
        _ => Kind::Group,
    }
}

/// Fills in the fields of a target that come from its attributes, and hashes its definition.
fn read_attributes(target: &mut Target, rule_class: &str, attributes: Vec<Map<String, Value>>) {
    let mut definition = Xxh3::new();
    definition.update(rule_class.as_bytes());
    for mut attribute in attributes {
        // Spelling out a default changes nothing.
        attribute.shift_remove("explicitlySpecified");
        let attribute = Value::Object(attribute);
        let name = attribute["name"].as_str().unwrap_or_default();
        let value = text(&attribute["stringValue"]);
        match name {
            "tags" => target.tags.extend(text_list(&attribute)),
            "tests" | "$implicit_tests" => target.members.extend(text_list(&attribute)),
            // Bazel does not list these among a rule's inputs.
            "toolchain" if rule_class == "toolchain" && !value.is_empty() => {
                target.inputs.push(value);
            }
            "scope" if rule_class == "genquery" => target.inputs.extend(text_list(&attribute)),
            "size" => target.size = value,
            "generator_function" if !value.is_empty() => target.function = value,
            "generator_name" => target.generator = value,
            IMPLEMENTATION_HASH => target.implementation = value,
            _ => {}
        }
        // These say where the rule came from, which can change while the rule stays the same.
        if !name.starts_with("generator_") && name != IMPLEMENTATION_HASH {
            definition.update(attribute.to_string().as_bytes());
        }
    }
    target.definition = definition.digest();
}

/// Reads a JSON string. Any other value counts as empty.
fn text(value: &Value) -> String {
    decoded(value.as_str().unwrap_or_default().into())
}

/// Reads an attribute whose value is a list of strings or labels.
fn text_list(attribute: &Value) -> Vec<String> {
    match attribute["stringListValue"].as_array() {
        Some(items) => items.iter().map(text).collect(),
        None => Vec::new(),
    }
}

/// Repairs text from Bazel 7, which prints each byte of UTF-8 as a character of its own.
///
/// Text that cannot have been made so is from a later Bazel, and stays as it is.
fn decoded(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
    match bytes {
        Ok(bytes) => String::from_utf8(bytes).unwrap_or(text),
        Err(_) => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_the_same_from_every_release() {
        assert_eq!(
            ["//:Ã©", "//:é", "//:日本"].map(|name| decoded(name.into())),
            ["//:é", "//:é", "//:日本"]
        );
    }
}
