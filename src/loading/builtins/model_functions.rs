//! The functions that models are written with. `docs/models.md` describes them.

use super::attrs::Attr;
use super::rules::Needs;
use super::{AttrKind, Definition, RuleClass};
use crate::label;
use crate::loading::build_file::Build;
use crate::loading::hubs;
use crate::loading::layout::LabelContext;
use crate::loading::workspace::cargo;
use crate::loading::workspace::{FAMILIES, pnpm, shared_packages};
use crate::starlark::{
    Args, Builtin, Name, Object, OptionalArg, Provenance, Result, SuffixStruct, Thread, Unknown,
    Value, bail,
};

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::new("target", |thread, _, args| target(thread, args)),
    Builtin::new("repository", |thread, _, args| {
        args.bind([], ["packages", "local", "plain"])?;
        Definition::value(thread, "repository_rule", args)
    }),
    Builtin::new("unknown", |thread, _, args| {
        let facts = Provenance::of("unknown", args.values().chain([&origin(thread)?]))?;
        Ok(facts
            .with_unknown_text(args.positional.is_empty())
            .into_unknown(Unknown::ANY_TYPE))
    }),
    Builtin::new("unsure", |thread, _, args| {
        let ([why, values @ ..], origin) = (&args.positional[..], origin(thread)?) else {
            bail!("unsure needs a reason")
        };
        let facts = Provenance::of("unsure", values.iter().chain([&origin]))?;
        Build::of(thread)?
            .unsure_calls
            .push((why.text()?.into(), facts));
        Ok(Value::None)
    }),
    Builtin::new("by_suffix", |_, _, args| {
        let (suffixes, values): (Vec<_>, _) = args.single()?.entries()?.into_iter().unzip();
        let suffixes = suffixes
            .iter()
            .map(|suffix| Ok(suffix.text()?.into()))
            .collect::<Result<_>>()?;
        Ok(Value::object(SuffixStruct { suffixes, values }))
    }),
    Builtin::new("npm_packages", |thread, _, args| {
        let repository = thread.context::<LabelContext>()?.repository.clone();
        pnpm::packages(Build::of(thread)?, &repository, &args.single()?.text()?)
    }),
    Builtin::new("npm_peers", |thread, _, args| {
        args.bind([], [])?;
        let repository = thread.context::<LabelContext>()?.repository.clone();
        pnpm::peers(Build::of(thread)?, &repository)
    }),
    Builtin::new("npm_target", |thread, _, args| {
        let repository = thread.context::<LabelContext>()?.repository.clone();
        let label = pnpm::target(Build::of(thread)?, &repository, &args.single()?.text()?);
        Ok(Value::string(label))
    }),
    Builtin::new("lists_cargo_members", |thread, _, args| {
        args.bind([], [])?;
        let place = thread.context::<LabelContext>()?;
        let hubs = &place.layout.hubs_with_members;
        Ok(Value::Bool(hubs.contains(place.repository.as_str())))
    }),
    Builtin::new("cargo_members", |thread, _, args| {
        let ([package, tables], []) = args.bind(["package", "tables"], [])?;
        let build = Build::of(thread)?;
        let tables = tables.texts()?;
        let tables: Vec<&str> = tables.iter().map(String::as_str).collect();
        let labels = cargo::member_labels(build, &package.text()?, &tables);
        Ok(Value::strings(labels))
    }),
];

fn origin(thread: &Thread) -> Result<Value> {
    let place = thread.context::<LabelContext>()?;
    Ok(Unknown::symbol(
        &label::canonical(&place.repository, "", place.repository.as_str()),
        "a value",
    ))
}

fn target(thread: &Thread, args: &Args) -> Result<Value> {
    let ([kind], [test, labels, text, outs, _, defaults, toolchains, tags]) = args.bind(
        ["kind"],
        [
            "test",
            "labels",
            "text",
            "outs",
            "outputs",
            "defaults",
            "toolchains",
            "tags",
        ],
    )?;
    let mut attrs = indexmap::IndexMap::default();
    for (kind, names) in [
        (AttrKind::Text, text),
        (AttrKind::Label, labels),
        (AttrKind::Output, outs),
    ] {
        for name in names.unless_none().map_or(Ok(Vec::new()), Value::items)? {
            attrs.insert(Name::from(name.text()?), Attr::plain(kind, Value::None));
        }
    }
    for (name, default) in defaults
        .unless_none()
        .map_or(Ok(Vec::new()), Value::entries)?
    {
        attrs.insert(name.text()?.into(), Attr::plain(AttrKind::Label, default));
    }
    if let Some(tags) = tags.unless_none() {
        attrs.insert("tags".into(), Attr::plain(AttrKind::Text, tags.clone()));
    }
    let families = toolchains.unless_none().map(Value::texts).transpose()?;
    if let Some(family) = families
        .iter()
        .flatten()
        .find(|family| !FAMILIES.contains(&family.as_str()))
    {
        bail!(
            "`{family}` is none of the toolchains {}",
            FAMILIES.join(", ")
        );
    }
    let needs = Needs {
        needs_with_externals: families
            .iter()
            .flatten()
            .filter_map(|family| shared_packages(family))
            .collect(),
        needs: families.map_or(vec![hubs::ANY_TOOLCHAIN.into()], |families| {
            families
                .iter()
                .map(|family| hubs::toolchain(family))
                .collect()
        }),
        ..Needs::default()
    };
    let class = RuleClass::new(
        Definition::new(thread, "rule", args)?,
        attrs,
        Some(test.truth_or_false()?),
        Some(needs),
    );
    class.assigned_to_global(&kind.text()?.into());
    Ok(Value::object(class))
}
