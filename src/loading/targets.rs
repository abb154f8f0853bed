//! Declares a target when a rule is called.

use std::hash::Hasher;

use super::attributes::Reader;
use super::build_file::{Build, origin};
use super::builtins::{AttrKind, Label, RuleClass, existing};
use super::helpers::MacroCall;
use super::layout::{LabelContext, target_name};
use super::refusals::wrong_attributes;
use super::workspace::{cargo, toolchain_hub};
use super::{Details, Kind, hubs};
use crate::starlark::{
    Args, Name, OptionalArg, Provenance, Result, Select, SelectPart, Thread, Unknown, Value, bail,
};

/// What the tags say, as far as they are known.
struct Tags {
    /// Nothing where it cannot be told.
    is_manual: Option<bool>,
    /// The text of the target's [`Details`].
    details: String,
}

pub fn declare(thread: &mut Thread, class: &RuleClass, mut args: Args) -> Result<()> {
    if !args.positional.is_empty() {
        bail!("a rule takes only named arguments");
    }
    let macro_call = MacroCall::current(thread);
    if let Some(call) = &macro_call {
        inherit_tags(class, call, &mut args);
    }
    class.complete(thread, &mut args)?;
    let outputs = class.outputs(thread, &args)?;
    let caller = thread.module().filter(|_| {
        thread
            .context::<LabelContext>()
            .is_ok_and(|place| place.is_model())
    });
    let (condition, build) = (thread.path_condition(), Build::of(thread)?);
    build.omits_helpers |=
        caller.is_some_and(|model| model.exported("SHOWS_EVERY_SOURCE").is_none());
    let name = match args.get("name").or(args.unknown_unpacked.first()) {
        Some(name) if name.as_unknown().is_some() => Err(Provenance::of_value(name)?),
        Some(name) => Ok(Name::from(target_name(&name.text()?)?)),
        None => bail!("a rule needs a name"),
    };
    let old = name.as_ref().ok().and_then(|name| build.draft.node(name));
    if let (Some(old), None, Ok(name)) = (old, &condition, &name)
        && old.kind != Kind::Hidden
    {
        bail!("this package already has a target named `{name}`");
    }
    let slot = match &name {
        Ok(name) => build.draft.slot(name),
        Err(facts) => build
            .draft
            .slot(&format!("<{} {:04x}>", class.name(), facts.digest as u16)),
    };

    wrong_attributes(class, &args)
        .for_each(|attribute| build.draft.refuse((name.as_ref().ok(), attribute)));
    let mut reader = Reader::new(&mut build.draft, &mut build.digest, &build.place, slot);
    let mut digest = read_attributes(&mut reader, class, &args)?;
    outputs
        .iter()
        .try_for_each(|output| reader.read(AttrKind::Output, output))?;
    reader.finish();
    let (builds_externals, unknown) = (reader.builds_externals, reader.unknown);
    if let Some(unknown) = &unknown {
        for member in cargo::members_in_unknown(build, unknown) {
            build.draft.depend_on_text(slot, &member, &build.place);
        }
    }
    if let Some(condition) = &condition {
        build.draft.depend_on_origins(slot, condition, &build.place);
        digest = digest.wrapping_add(condition.digest);
    }

    let is_set = |name: &str| args.get(name).is_some_and(|value| !value.is_none());
    let has_own_visibility = is_set("visibility") || !build.macro_homes.is_empty();
    let definition = class.definition()?;
    let defaults = &build.defaults;
    let inherited = [
        &definition.needs[..],
        if builds_externals {
            &definition.needs_with_externals
        } else {
            &[]
        },
        if has_own_visibility {
            &[]
        } else {
            &defaults.groups
        },
        if is_set("applicable_licenses") || is_set("package_metadata") || class.is_license() {
            &[]
        } else {
            &defaults.licenses
        },
    ];
    inherited
        .into_iter()
        .flatten()
        .for_each(|label| build.draft.depend(slot, label));
    let visibility = if has_own_visibility {
        0
    } else {
        defaults.visibility
    };
    build.digest.add((
        digest,
        definition.digest,
        defaults.digest,
        visibility,
        &build.macro_homes,
    ));

    let tags = tags(class, &args)?;
    let is_suite = class.name() == "test_suite";
    let may_run = class.is_test != Some(false) || is_suite;
    let doubt = name.as_ref().err().or(condition.as_deref());
    let is_sure = class.is_test.is_some()
        && (tags.is_manual.is_some() || !may_run)
        && !(is_suite && unknown.is_some());
    let is_helper = match (&macro_call, &name) {
        (Some(call), Ok(name)) => !call.has_name(name),
        _ => false,
    };
    let kind = match class.name() {
        _ if doubt.is_some() || !is_sure || old.is_some() => Kind::Hidden,
        "toolchain_type" => Kind::ToolchainType,
        _ if is_suite => Kind::Suite,
        _ if may_run => Kind::Test,
        _ if is_helper => Kind::StandaloneHelper,
        _ => Kind::Rule,
    };
    // A rule that is no model's may be an analysis test, which builds nothing that it depends on.
    let builds_dependencies = class.model.is_some() && matches!(kind, Kind::Rule | Kind::Test);
    if macro_call.is_some() && builds_dependencies && tags.is_manual == Some(false) {
        build.helper_owners.push(slot);
    }
    let digest = build.digest.finish_and_reset();
    build.draft.declare(
        slot,
        if tags.is_manual == Some(true) {
            kind.manual()
        } else {
            kind
        },
        &tags.details,
        digest,
    );

    let has_unknown_outputs = unknown.is_some() && class.may_have_outputs()
        || outputs.iter().any(|output| output.as_unknown().is_some());
    if kind == Kind::Hidden || has_unknown_outputs {
        let facts = doubt
            .cloned()
            .map_or_else(|| Provenance::of("", args.values()), Ok)?;
        build
            .why_hidden
            .get_or_insert_with(|| format!("its targets depend on {}", origin(&facts)));
    }
    if kind == Kind::Hidden && may_run && tags.is_manual != Some(true) {
        build.maybe_tests.push(slot);
    }
    if is_suite
        && args
            .get("tests")
            .is_none_or(|tests| tests.truth().is_ok_and(|has_tests| !has_tests))
    {
        build.open_suites.push(slot);
    }
    if class.name() == "toolchain" {
        let label = args
            .get("toolchain_type")
            .and_then(|value| Label::resolve(value, &build.place).ok());
        let hub = label.map_or(hubs::EVERY_TOOLCHAIN.into(), |label| {
            toolchain_hub(&build.place.layout, &label)
        });
        build.draft.toolchains.push((slot, hub));
    }
    if let (Some(rules), Ok(name), false) = (&mut build.existing, name, build.is_finalizing) {
        rules.insert(
            name,
            existing::view(class, &args, &build.place, &build.asked_attributes)?,
        );
    }
    Ok(())
}

/// Gives a rule the tags of the macro's caller, unless the model sets its own.
///
/// Nearly every real macro passes its tags on. Tests and suites are left alone, since a wrong `manual` would hide them.
fn inherit_tags(class: &RuleClass, call: &MacroCall, args: &mut Args) {
    let may_run = class.is_test != Some(false) || class.name() == "test_suite";
    let has_own_tags = args
        .get("tags")
        .unless_none()
        .or(class.default_tags())
        .is_some();
    if may_run || has_own_tags || !args.unknown_unpacked.is_empty() {
        return;
    }
    if let Some(tags) = &call.tags {
        args.set("tags", tags.clone());
    }
}

/// The hash does not depend on the order of the attributes, or on empty ones being spelled out.
fn read_attributes(reader: &mut Reader, class: &RuleClass, args: &Args) -> Result<u64> {
    let rest = Name::from("**");
    let is_unset = |name: &str| args.get(name).is_none_or(may_be_none);
    let given = args
        .named
        .iter()
        .map(|(name, value)| (name, class.kind_of(name), value));
    let defaults = class.label_defaults().filter(|(name, ..)| is_unset(name));
    let unknown = args
        .unknown_unpacked
        .iter()
        .map(|value| (&rest, AttrKind::Guess, value));
    let (read_by_transitions, mut sum) = (&class.definition()?.read_by_transitions, 0_u64);
    for (name, kind, value) in given.chain(defaults).chain(unknown) {
        let is_empty = matches!(value, Value::List(_) | Value::Tuple(_) | Value::Dict(_))
            && value.length().is_ok_and(|length| length == 0);
        if !(value.is_none() || is_empty && class.starts_empty(name)) {
            reader.digest.write(name.as_bytes());
            reader.read(kind, value)?;
            reader.refuse_repeated_labels();
            if read_by_transitions.contains(name) {
                reader.read_labels_in_text(value)?;
            }
            sum = sum.wrapping_add(reader.digest.finish_and_reset());
        }
    }
    Ok(sum)
}

/// A branch of a select that is `None` falls back to the default too.
fn may_be_none(value: &Value) -> bool {
    let has_none = |part: &SelectPart| matches!(part, SelectPart::Branches(branches) if branches.iter().any(|(_, value)| value.is_none()));
    match value.downcast::<Select>() {
        Some(select) => select.parts.iter().any(has_none),
        None => matches!(value.type_name(), "NoneType" | "select" | Unknown::ANY_TYPE),
    }
}

fn tags(class: &RuleClass, args: &Args) -> Result<Tags> {
    let size = args.get("size").and_then(|size| size.text().ok());
    let size = size.as_deref().unwrap_or(if class.is_test == Some(true) {
        "medium"
    } else {
        ""
    });
    let mut tags = Tags {
        is_manual: Some(false),
        details: [class.name(), "\n", size].concat(),
    };
    let given = args.get("tags").unless_none();
    // Unknown arguments may hold tags, which would replace the default.
    let given = match given {
        None if args.unknown_unpacked.is_empty() => class.default_tags(),
        _ => given,
    };
    let items = given.map_or_else(
        || args.unknown_unpacked.clone(),
        |tags| tags.items().unwrap_or_else(|_| vec![tags.clone()]),
    );
    for item in &items {
        let tag = item.text().unwrap_or(Details::UNKNOWN_TAG.into());
        tags.details.extend(["\n", &tag.replace('\n', " ")]);
        if tag == "manual" {
            tags.is_manual = Some(true);
        } else if tag == Details::UNKNOWN_TAG
            && tags.is_manual == Some(false)
            && Provenance::of_value(item)?.may_contain("manual")
        {
            tags.is_manual = None;
        }
    }
    Ok(tags)
}
