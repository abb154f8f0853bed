//! `existing_rule` and `existing_rules`, through which a macro sees the targets declared so far.

use bstr::ByteSlice;

use super::state::{ExistingRules, PackageState};
use crate::label::PackageId;
use crate::loading::context::LabelContext;
use crate::loading::conventions::EXISTING_RULES_SYMBOL;
use crate::loading::values::{AttrKind, Calls, LabelValue, RuleClass};
use crate::package::NodeKind;
use crate::starlark::{
    Args, Error, Map, Name, OptionalArg, Program, Provenance, Result, Thread, Unknown, Value,
};

/// The attributes that every rule shows as a list, even if they are not set.
const COMMON_LISTS: [&str; 8] = [
    "tags",
    "features",
    "visibility",
    "compatible_with",
    "restricted_to",
    "target_compatible_with",
    "toolchains",
    "aspect_hints",
];

/// A model does not list its attributes. These are the lists that macros read without asking first.
const MODEL_LISTS: [&str; 6] = ["srcs", "hdrs", "deps", "data", "copts", "linkopts"];

/// The name of each attribute that some built-in rule has, in Bazel or in its ruleset.
const NATIVE_ATTRIBUTES: &str = include_str!("../../../models/native/attributes.txt");

/// The default of an attribute of a modelled rule.
#[derive(Clone, Copy)]
enum ShownDefault {
    EmptyList,
    UnknownValue,
}

/// Returns the further attributes that Bazel shows of the rules which macros most often look at.
fn further_attributes(class: &str) -> &'static [(&'static str, ShownDefault)] {
    use ShownDefault::{EmptyList, UnknownValue};
    match class {
        "cc_library" => &[
            ("defines", EmptyList),
            ("includes", EmptyList),
            ("local_defines", EmptyList),
            ("linkstatic", UnknownValue),
            ("alwayslink", UnknownValue),
            ("textual_hdrs", EmptyList),
        ],
        "cc_binary" | "cc_test" => &[
            ("defines", EmptyList),
            ("includes", EmptyList),
            ("local_defines", EmptyList),
            ("linkstatic", UnknownValue),
        ],
        "java_library" => &[
            ("exports", EmptyList),
            ("javacopts", EmptyList),
            ("resources", EmptyList),
            ("runtime_deps", EmptyList),
        ],
        "java_binary" | "java_test" => &[
            ("jvm_flags", EmptyList),
            ("javacopts", EmptyList),
            ("resources", EmptyList),
            ("runtime_deps", EmptyList),
        ],
        "py_library" | "py_binary" | "py_test" => {
            &[("imports", EmptyList), ("srcs_version", UnknownValue)]
        }
        _ => &[],
    }
}

/// Whether a file may call `existing_rule` or `existing_rules`.
pub fn may_read_existing_rules(program: &Program) -> bool {
    program.source.text.contains_str("existing_rule")
}

/// Makes the package keep each rule's attributes, for the code in `programs` to read. That is
/// costly, so only the packages that may ask for them do.
pub fn start_recording_rules<'p>(
    state: &mut PackageState,
    programs: impl Iterator<Item = &'p Program>,
) {
    let mut existing = ExistingRules::default();
    for program in programs {
        if may_read_existing_rules(program) {
            let asked = asked_attributes(&program.source.text);
            existing.asked_attributes.extend(asked);
        }
    }
    state.existing_rules = Some(existing);
}

/// Returns the keys that code looks up as in `rule.get("stamp")`, apart from the attributes whose
/// defaults are known.
fn asked_attributes(source: &[u8]) -> Vec<Name> {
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

/// Keeps a rule that has just been declared, if the package may ask for it.
pub fn record_rule(
    state: &mut PackageState,
    name: &Name,
    class: &RuleClass,
    args: &Args,
) -> Result<()> {
    let Some(existing) = &mut state.existing_rules else {
        return Ok(());
    };
    if state.is_finalizing {
        return Ok(());
    }
    let rule = if args.unknown_unpacked.is_empty() {
        let mut rule = unlisted_defaults(class, &existing.asked_attributes);
        add_attributes(&mut rule, class, args, state.builder.id(), &state.context)?;
        Value::dict(rule)
    } else {
        Provenance::of("existing_rule", args.values())?.into_unknown("dict")
    };
    existing.by_name.insert(name.clone(), rule);
    Ok(())
}

/// Returns what Bazel shows of a rule beyond the attributes that its class lists.
///
/// A model does not list its defaults, so those of the `asked` attributes are unknown, if the rule
/// may have them.
fn unlisted_defaults(class: &RuleClass, asked: &[Name]) -> Map {
    let empty_list = Value::tuple(Vec::new());
    let mut rule = Map::default();
    let mut set = |name: &str, value: Value| rule.insert(Value::string(name), value);
    set("kind", Value::string(class.name()));
    if class.is_modelled() {
        for name in asked {
            if !class.is_native() || NATIVE_ATTRIBUTES.lines().any(|known| known == name) {
                // A ruleset's default names nothing in the caller's package.
                let default = Provenance::of_symbol("", name).with_unknown_text(false);
                set(name, default.into_unknown(Unknown::ANY_TYPE));
            }
        }
    }
    for name in COMMON_LISTS {
        set(name, empty_list.clone());
    }
    if class.is_modelled() {
        for name in MODEL_LISTS {
            set(name, empty_list.clone());
        }
        for (name, default) in further_attributes(class.name()) {
            match default {
                ShownDefault::EmptyList => set(name, empty_list.clone()),
                ShownDefault::UnknownValue => set(name, Unknown::symbol("", name)),
            };
        }
    }
    for name in ["generator_name", "generator_function", "generator_location"] {
        set(name, Unknown::symbol("", name));
    }
    // The package's `default_testonly` does not show.
    if class.is_test == Some(true) || class.is_suite() {
        set("testonly", Value::Bool(true));
    }
    if class.is_test == Some(true) {
        set("size", Value::string("medium"));
        set("flaky", Value::Bool(false));
        set("args", empty_list);
    }
    rule
}

/// Adds the class's defaults and the call's arguments as Bazel shows them: lists as tuples, and
/// labels as strings.
fn add_attributes(
    rule: &mut Map,
    class: &RuleClass,
    args: &Args,
    package: &PackageId,
    context: &LabelContext,
) -> Result<()> {
    let show_label = |label: &Value| {
        let label = LabelValue::resolve(label, context)?;
        Ok(Value::string(match label.strip_prefix(package.as_str()) {
            Some(name) => format!(":{name}"),
            None if label.repo().is_main() => label.into(),
            None => LabelValue::unambiguous(&label),
        }))
    };
    let mut add = |name: &str, value: &Value| -> Result<()> {
        if !value.is_none() && !name.starts_with('_') {
            let kind = class.kind_of(name);
            let shown = kind.map_labels(value, &show_label, Value::tuple)?;
            rule.insert(Value::string(name), shown);
        }
        Ok(())
    };
    for (name, attr) in &class.attrs {
        if args.get(name).unless_none().is_none() {
            add(name, &attr.unset_value())?;
        }
    }
    for (name, value) in &args.named {
        add(name, value)?;
    }
    Ok(())
}

/// Carries out `existing_rules()`, or `existing_rule(name)`. The result is unknown if Bazel may
/// have rules that tapsel has not seen.
pub fn existing_rules(thread: &mut Thread, name: Option<&Value>) -> Result<Value> {
    if let Some(calls) = thread.host::<Calls>() {
        return calls.existing(name);
    }
    let unknown_calls = unknown_calls_so_far(thread);
    let state = PackageState::of(thread)?;
    let Some(existing) = &state.existing_rules else {
        return Err(Error::runtime("existing_rules must be called by its name"));
    };
    let mut is_certain = unknown_calls.is_none()
        && state.unsure_calls.is_empty()
        && state.why_rule_is_unknown.is_none()
        && !state.omits_rules;
    let known = match name {
        Some(name) => {
            let name = name.text()?;
            let node = state.builder.node_named(&name);
            is_certain |= node.is_some_and(|node| node.kind != NodeKind::UnknownRule);
            existing.by_name.get(&*name).cloned().unwrap_or_default()
        }
        None => {
            let rules = existing.by_name.iter();
            let rules = rules.map(|(name, rule)| (Value::string(name.as_bytes()), rule.clone()));
            Value::dict(rules.collect())
        }
    };
    if is_certain {
        return Ok(known);
    }
    // With unknown text, the result stands for anything in the package. It needs no text of its
    // own, since what the rules name is reached through them.
    let origin = unknown_calls.unwrap_or_else(|| Provenance::of_symbol("", EXISTING_RULES_SYMBOL));
    let provenance = Provenance::of("existing_rules", [&known])?
        .without_text()
        .combine(&origin)
        .with_unknown_text(true);
    Ok(provenance.into_unknown(match name {
        Some(_) => Unknown::ANY_TYPE,
        None => "dict",
    }))
}

/// Returns the symbols and the digest of the unknown calls that a thread has made, if there are
/// any.
fn unknown_calls_so_far(thread: &Thread) -> Option<Provenance> {
    if thread.unknown_calls.is_empty() {
        return None;
    }
    let mut all = Provenance::default();
    for call in &thread.unknown_calls {
        all = all.combine(&call.provenance.clone().without_text());
    }
    Some(all)
}
