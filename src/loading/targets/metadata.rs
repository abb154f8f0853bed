//! Finds the parts of a rule's call that change nothing that is built, and so stay out of its
//! digest: licence types, defaults that are spelt out, the order of tags, and the visibility.

use super::state::PackageDefaults;
use crate::loading::context::LabelContext;
use crate::loading::values::{AttrKind, LabelValue, RuleClass};
use crate::package::{TestSize, Visibility};
use crate::starlark::{Args, OptionalArg, Value};

/// The values that Bazel accepts in `licenses`.
const LICENSE_TYPES: [&str; 8] = [
    "by_exception_only",
    "none",
    "notice",
    "permissive",
    "reciprocal",
    "restricted",
    "restricted_if_statically_linked",
    "unencumbered",
];

/// Returns the visibility in a value, if it can be compared with another.
pub fn read_visibility(value: &Value, context: &LabelContext) -> Option<Visibility> {
    let mut entries = Vec::new();
    for item in known_list(value)? {
        entries.push(LabelValue::resolve(&item, context).ok()?);
    }
    // Macros differ on whether an empty list means private or the default.
    if entries.is_empty() {
        return None;
    }
    Visibility::new(entries)
}

/// Whether a value is a valid list of licence types. No rule or aspect can read those.
pub fn is_license_types(value: &Value) -> bool {
    let Some(items) = known_list(value) else {
        return false;
    };
    let is_type = |item: &Value| {
        item.text()
            .is_ok_and(|text| LICENSE_TYPES.contains(&&*text))
    };
    items.iter().all(is_type)
}

/// Returns a list of tags in sorted order, if all of them are known.
pub fn sorted_tags(value: &Value) -> Option<Value> {
    known_list(value)?;
    let mut tags = value.texts().ok()?;
    tags.sort_unstable();
    Some(Value::strings(tags))
}

fn known_list(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::List(_) | Value::Tuple(_) if value.as_unknown().is_none() => value.items().ok(),
        _ => None,
    }
}

/// Whether the argument `name` of a call has the value that the attribute would have without it.
pub fn is_default(class: &RuleClass, args: &Args, name: &str, defaults: &PackageDefaults) -> bool {
    let Some(value @ (Value::Bool(_) | Value::Int(_) | Value::Str(_))) = args.get(name) else {
        return false;
    };
    match (default_of(class, args, name, defaults), value) {
        (Some(Value::Bool(default)), Value::Int(number)) => *number == i64::from(default),
        (Some(default), _) => matches!(default.equals(value), Ok(true)),
        (None, _) => false,
    }
}

/// Returns the default of an attribute that holds no label, if that is certain.
fn default_of(
    class: &RuleClass,
    args: &Args,
    name: &str,
    defaults: &PackageDefaults,
) -> Option<Value> {
    // What a model calls a rule may be a macro with defaults of its own.
    if class.is_modelled() && !class.is_native() || !args.unknown_unpacked.is_empty() {
        return None;
    }
    if !class.is_modelled()
        && let Some(attr) = class.attrs.get(name)
    {
        // Bazel holds a written value against `values`, and a default against nothing.
        let is_free = attr.kind == AttrKind::Text && attr.args.get("values").is_none();
        if !is_free {
            return None;
        }
        return Some(attr.unset_value());
    }
    let is_test = class.is_test?;
    match name {
        "flaky" | "local" if is_test => Some(Value::Bool(false)),
        "size" if is_test => Some(Value::string(TestSize::Medium.name())),
        "timeout" if is_test => implied_timeout(args),
        "testonly" if class.may_run_tests() => Some(Value::Bool(true)),
        "testonly" if !defaults.may_set_testonly => Some(Value::Bool(false)),
        _ => None,
    }
}

/// Returns the `timeout` that a test's size gives it.
fn implied_timeout(args: &Args) -> Option<Value> {
    let size = match args.get("size").unless_none() {
        Some(size) => TestSize::from_name(&size.text().ok()?)?,
        None => TestSize::Medium,
    };
    Some(Value::string(match size {
        TestSize::Small => "short",
        TestSize::Medium => "moderate",
        TestSize::Large => "long",
        TestSize::Enormous => "eternal",
    }))
}
