//! Finds mistakes in one target for which Bazel refuses its whole package.
//!
//! They are no errors here, but every target of the package counts as changed when one comes or
//! goes. See `PackageBuilder::note_mistake`.

use crate::loading::values::{AttrKind, RuleClass};
use crate::package::TestSize;
use crate::starlark::{Args, Name, OptionalArg, Value};

/// The mistake of using a rule that is not built into this release of Bazel, with no `load`.
pub const RULE_NOT_LOADED: &str = "a rule is not loaded";

const TIMEOUTS: [&str; 4] = ["short", "moderate", "long", "eternal"];

/// The attributes that Bazel gives to some rules, and that [`AttrKind::of_common`] does not list.
const OTHER_COMMON_ATTRIBUTES: [&str; 5] = [
    "build_setting_default",
    "exec_group_compatible_with",
    "help",
    "scope",
    "transitive_configs",
];

/// The first word in the names of the rules that have left Bazel.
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

/// Returns the attributes that a call lacks, that its rule lacks, or whose value has the wrong
/// type.
pub fn wrong_attributes<'a>(class: &'a RuleClass, args: &'a Args) -> Vec<&'a Name> {
    let mut wrong = Vec::new();
    for (name, value) in &args.named {
        if is_wrong(class, name, value) {
            wrong.push(name);
        }
    }
    // An unknown `**kwargs` may hold any attribute.
    if args.unknown_unpacked.is_empty() {
        for name in class.mandatory() {
            if args.get(name).unless_none().is_none() {
                wrong.push(name);
            }
        }
    }
    wrong
}

/// Whether Bazel surely refuses this value for this attribute.
fn is_wrong(class: &RuleClass, name: &str, value: &Value) -> bool {
    // A model does not give the types of its attributes.
    if !class.is_modelled()
        && let Some(attr) = class.attrs.get(name)
    {
        return match value {
            Value::Str(_) => attr.shape.is_container(),
            Value::List(_) | Value::Dict(_) => !attr.shape.is_container(),
            _ => false,
        };
    }
    if let Value::Str(_) = value {
        let is_test = class.is_test == Some(true);
        match name {
            "size" if is_test => {
                let size = value.text();
                return size.is_ok_and(|size| TestSize::from_name(&size).is_none());
            }
            "timeout" if is_test => {
                let timeout = value.text();
                return timeout.is_ok_and(|timeout| !TIMEOUTS.contains(&&*timeout));
            }
            // These are lists in every rule.
            "deps" | "hdrs" | "srcs" | "tags" | "visibility" => return true,
            _ => {}
        }
    }
    class.lists_all_attrs
        && AttrKind::of_common(name).is_none()
        && !OTHER_COMMON_ATTRIBUTES.contains(&name)
}
