//! `existing_rule` and `existing_rules`.

use bstr::ByteSlice;

use super::{AttrKind, Label, RuleClass};
use crate::label;
use crate::loading::build_file::Build;
use crate::loading::conventions::EXISTING_RULES_SYMBOL;
use crate::loading::layout::LabelContext;
use crate::loading::workspace::Calls;
use crate::starlark::{Args, Error, Map, Name, Provenance, Result, Thread, Unknown, Value};

const ALWAYS_LISTS: [&str; 8] = [
    "tags",
    "features",
    "visibility",
    "compatible_with",
    "restricted_to",
    "target_compatible_with",
    "toolchains",
    "aspect_hints",
];
/// A model does not list its attributes. These are the ones that macros read without asking first.
const MODEL_LISTS: [&str; 6] = ["srcs", "hdrs", "deps", "data", "copts", "linkopts"];

/// What Bazel also shows of the rules that macros most often look at. `true` marks a list, which starts empty.
fn built_in_attributes(class: &str) -> &'static [(&'static str, bool)] {
    const CC: [(&str, bool); 6] = [
        ("defines", true),
        ("includes", true),
        ("local_defines", true),
        ("linkstatic", false),
        ("alwayslink", false),
        ("textual_hdrs", true),
    ];
    match class {
        "cc_library" => &CC,
        "cc_binary" | "cc_test" => &CC[..4],
        "java_library" => &[
            ("exports", true),
            ("javacopts", true),
            ("resources", true),
            ("runtime_deps", true),
        ],
        "java_binary" | "java_test" => &[
            ("jvm_flags", true),
            ("javacopts", true),
            ("resources", true),
            ("runtime_deps", true),
        ],
        "py_library" | "py_binary" | "py_test" => &[("imports", true), ("srcs_version", false)],
        _ => &[],
    }
}

/// The keys that code looks up as in `rule.get("stamp")`, apart from the attributes whose defaults are known.
pub fn asked_attributes(source: &[u8]) -> Vec<Name> {
    let mut names = Vec::new();
    for rest in source.split_str(".get(").skip(1) {
        let [quote @ (b'"' | b'\''), rest @ ..] = rest else {
            continue;
        };
        let Some((name, _)) = rest.split_once_str(&[*quote]) else {
            continue;
        };
        let name = name.to_str_lossy();
        let is_known = name == "kind"
            || AttrKind::of_common(&name).is_some()
            || AttrKind::of_customary(&name).is_some();
        if !is_known {
            names.push(Name::from(&*name));
        }
    }
    names
}

/// A rule as Bazel shows it: lists as tuples, labels as strings, and defaults filled in.
///
/// A model does not list its defaults, so those of the `asked` attributes are unknown.
pub fn view(class: &RuleClass, args: &Args, place: &LabelContext, asked: &[Name]) -> Result<Value> {
    if !args.unknown_unpacked.is_empty() {
        return Ok(Provenance::of("existing_rule", args.values())?.into_unknown("dict"));
    }
    let package = label::canonical(&place.repository, &place.package, "");
    let shorten = |label: &Value| {
        let label = Label::resolve(label, place)?;
        Ok(Value::string(match label.strip_prefix(&package) {
            Some(name) => format!(":{name}"),
            None if label.starts_with('@') => Label::unambiguous(&label),
            None => label,
        }))
    };
    let (mut rule, nothing) = (Map::default(), Value::tuple(Vec::new()));
    let mut set = |name: &str, value: Value| rule.insert(Value::string(name), value);
    set("kind", Value::string(class.name()));
    if class.model.is_some() {
        for name in asked {
            set(name, Unknown::symbol("", name));
        }
    }
    for name in ALWAYS_LISTS
        .into_iter()
        .chain(MODEL_LISTS.into_iter().filter(|_| class.model.is_some()))
    {
        set(name, nothing.clone());
    }
    for (name, is_list) in built_in_attributes(class.name())
        .iter()
        .filter(|_| class.model.is_some())
    {
        set(
            name,
            if *is_list {
                nothing.clone()
            } else {
                Unknown::symbol("", name)
            },
        );
    }
    for name in ["generator_name", "generator_function", "generator_location"] {
        set(name, Unknown::symbol("", name));
    }
    // The package's `default_testonly` does not show.
    if class.is_test == Some(true) || class.name() == "test_suite" {
        set("testonly", Value::Bool(true));
    }
    if class.is_test == Some(true) {
        set("size", Value::string("medium"));
        set("flaky", Value::Bool(false));
        set("args", nothing);
    }
    let defaults = class
        .attrs
        .iter()
        .filter(|(name, _)| args.get(name).is_none_or(Value::is_none))
        .map(|(name, attr)| (name, attr.unset()));
    for (name, value) in
        defaults.chain(args.named.iter().map(|(name, value)| (name, value.clone())))
    {
        if !value.is_none() && !name.starts_with('_') {
            set(
                name,
                class
                    .kind_of(name)
                    .map_labels(&value, &shorten, Value::tuple)?,
            );
        }
    }
    Ok(Value::dict(rule))
}

/// All rules so far, or the one with this name.
pub fn rules(thread: &mut Thread, name: Option<&Value>) -> Result<Value> {
    if let Some(calls) = thread.host::<Calls>() {
        return calls.existing(name);
    }
    let unknown_calls = thread
        .unknown_calls
        .iter()
        .fold(None, |all: Option<Provenance>, call| {
            Some(
                all.unwrap_or_default()
                    .combine(&call.provenance.clone().without_text()),
            )
        });
    let build = Build::of(thread)?;
    let rules = build
        .existing
        .as_ref()
        .ok_or_else(|| Error::runtime("existing_rules must be called by its name"))?;
    let is_complete = unknown_calls.is_none()
        && build.unsure_calls.is_empty()
        && build.why_hidden.is_none()
        && !build.omits_helpers;
    let known = match name {
        Some(name) => rules.get(&*name.text()?).cloned().unwrap_or_default(),
        None => Value::dict(
            rules
                .iter()
                .map(|(name, rule)| (Value::string(name.as_bytes()), rule.clone()))
                .collect(),
        ),
    };
    let is_certain = |name: &Value| {
        build
            .draft
            .node(&name.text().unwrap_or_default())
            .is_some_and(|node| node.kind != crate::loading::Kind::Hidden)
    };
    let origin = Provenance::of_symbol("", EXISTING_RULES_SYMBOL);
    if is_complete || name.is_some_and(is_certain) {
        return Ok(known);
    }
    // It is open, and so stands for anything in the package. What the rules name is reached through them.
    let facts = Provenance::of("existing_rules", [&known])?
        .without_text()
        .combine(&unknown_calls.unwrap_or(origin));
    Ok(facts
        .with_unknown_text(true)
        .into_unknown(if name.is_some() {
            Unknown::ANY_TYPE
        } else {
            "dict"
        }))
}
