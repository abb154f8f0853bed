//! Mistakes in one target for which Bazel refuses its whole package.

use super::builtins::{AttrKind, RuleClass};
use crate::starlark::{Args, Name, OptionalArg, Value};

pub const RULE_NOT_LOADED: &str = "a rule is not loaded";

const SIZES: [&str; 4] = ["small", "medium", "large", "enormous"];
const TIMEOUTS: [&str; 4] = ["short", "moderate", "long", "eternal"];
/// Bazel gives these to some rules, and they have no kind of their own.
const OTHER_COMMON: [&str; 5] = [
    "build_setting_default",
    "exec_group_compatible_with",
    "help",
    "scope",
    "transitive_configs",
];
/// How the names of the rules that have left Bazel start.
const LANGUAGES: [&str; 11] = [
    "aar",
    "android",
    "available",
    "cc",
    "j2objc",
    "java",
    "objc",
    "proto",
    "py",
    "sh",
    "xcode",
];

/// Whether a built-in name is that of a rule which Bazel 9 leaves to a ruleset.
pub fn has_left_bazel(name: &str) -> bool {
    name.split_once('_')
        .is_some_and(|(language, _)| LANGUAGES.contains(&language))
}

/// The attributes that a call lacks, that its rule lacks, or whose value is of the wrong sort.
pub fn wrong_attributes<'a>(
    class: &'a RuleClass,
    args: &'a Args,
) -> impl Iterator<Item = &'a Name> {
    let missing = class
        .mandatory()
        .filter(|name| args.unknown_unpacked.is_empty() && args.get(name).unless_none().is_none());
    args.named
        .iter()
        .filter(|(name, value)| is_wrong(class, name, value))
        .map(|(name, _)| name)
        .chain(missing)
}

fn is_wrong(class: &RuleClass, name: &str, value: &Value) -> bool {
    let own = class
        .model
        .is_none()
        .then(|| class.attrs.get(name))
        .flatten();
    let is_none_of = |words: [&str; 4]| value.text().is_ok_and(|text| !words.contains(&&*text));
    match (own, value) {
        (Some(attr), Value::Str(_)) => attr.is_container,
        (Some(attr), Value::List(_) | Value::Dict(_)) => !attr.is_container,
        (Some(_), _) => false,
        (None, Value::Str(_)) if class.is_test == Some(true) && name == "size" => is_none_of(SIZES),
        (None, Value::Str(_)) if class.is_test == Some(true) && name == "timeout" => {
            is_none_of(TIMEOUTS)
        }
        (None, Value::Str(_))
            if matches!(name, "deps" | "hdrs" | "srcs" | "tags" | "visibility") =>
        {
            true
        }
        (None, _) => {
            class.lists_all_attrs
                && AttrKind::of_common(name).is_none()
                && !OTHER_COMMON.contains(&name)
        }
    }
}
