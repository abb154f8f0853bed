//! The functions that models are written with. `docs/models.md` describes them.

use std::sync::Arc;

use super::rules::RuleValue;
use crate::label::RepoPath;
use crate::loading::context::LabelContext;
use crate::loading::ecosystems::shared_packages;
use crate::loading::targets::{self, PackageState, UnsureCall};
use crate::loading::values::{
    Attr, AttrKind, Attrs, ClassDependencies, Definition, DefinitionKind, RuleClass,
};
use crate::lockfile::DependencyKind;
use crate::package::{ImplicitNode, ToolchainFamily};
use crate::starlark::{
    Args, Builtin, Name, Object, OptionalArg, Provenance, Result, SuffixStruct, Thread, Unknown,
    Value, bail,
};

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::new("target", target),
    Builtin::new("repository", repository),
    Builtin::new("unknown", unknown),
    Builtin::new("unsure", unsure),
    Builtin::new("by_suffix", by_suffix),
    Builtin::new("npm_packages", npm_packages),
    Builtin::new("npm_peers", npm_peers),
    Builtin::new("npm_target", npm_target),
    Builtin::new("lists_cargo_members", lists_cargo_members),
    Builtin::new("cargo_members", cargo_members),
];

/// Describes a rule: its class, the kinds of its attributes, and the toolchains that it uses.
fn target(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let (
        [name],
        [
            is_test,
            labels,
            text,
            outs,
            _,
            defaults,
            toolchains,
            tags,
            transitions,
        ],
    ) = args.bind(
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
            "transitions",
        ],
    )?;
    let mut attrs = Attrs::default();
    add_attrs(&mut attrs, AttrKind::Text, text)?;
    add_attrs(&mut attrs, AttrKind::Label, labels)?;
    add_attrs(&mut attrs, AttrKind::Output, outs)?;
    if let Some(defaults) = defaults.unless_none() {
        for (name, default) in defaults.entries()? {
            let attr = Attr::modelled(AttrKind::Label, default);
            attrs.insert(name.text()?.into(), attr);
        }
    }
    if let Some(tags) = tags.unless_none() {
        attrs.insert("tags".into(), Attr::modelled(AttrKind::Text, tags.clone()));
    }
    let dependencies = toolchain_dependencies(toolchains.unless_none())?;
    let definition = Definition::new(thread, DefinitionKind::Rule, args)?;
    definition.assigned_to_global(&name.text()?.into());
    let class = RuleClass::new(definition, attrs, Some(is_test.truth_or_false()?));
    let mut class = class.modelled_with(dependencies);
    if let Some(transitions) = transitions.unless_none() {
        let names = transitions.texts()?;
        class.transition_attrs = Some(names.iter().map(|name| Name::from(&name[..])).collect());
    }
    Ok(Value::object(RuleValue(Arc::new(class))))
}

/// Adds an attribute with no default for each name in a list.
fn add_attrs(attrs: &mut Attrs, kind: AttrKind, names: Option<&Value>) -> Result<()> {
    for name in names.unless_none().items_or_empty()? {
        attrs.insert(name.text()?.into(), Attr::modelled(kind, Value::None));
    }
    Ok(())
}

/// Returns the dependencies of a rule that uses the toolchain families in a list. With no list, it
/// may use any.
fn toolchain_dependencies(families: Option<&Value>) -> Result<ClassDependencies> {
    let mut dependencies = ClassDependencies::default();
    let Some(families) = families else {
        let any_toolchain = ImplicitNode::AnyLanguageToolchain.key();
        dependencies.always.push(any_toolchain);
        return Ok(dependencies);
    };
    for name in families.texts()? {
        let Some(family) = ToolchainFamily::from_name(&name) else {
            let known = ToolchainFamily::ALL.map(ToolchainFamily::name).join(", ");
            bail!("`{name}` is none of the toolchains {known}");
        };
        let toolchain = ImplicitNode::Toolchain(family).key();
        dependencies.always.push(toolchain);
        if let Some(manager) = shared_packages(family) {
            let packages = ImplicitNode::Packages(manager).key();
            dependencies.with_externals.push(packages);
        }
    }
    Ok(dependencies)
}

/// Describes a repository rule. `workspace` reads the arguments.
fn repository(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    args.bind([], ["packages", "local", "plain"])?;
    Definition::value(thread, DefinitionKind::RepositoryRule, args)
}

/// Makes an unknown that may hold its arguments, or any text if it has none.
fn unknown(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let origin = symbol_of_ruleset(thread)?;
    let provenance = Provenance::of("unknown", args.values().chain([&origin]))?;
    let provenance = provenance.with_unknown_text(args.positional.is_empty());
    Ok(provenance.into_unknown(Unknown::ANY_TYPE))
}

/// Says that the real macro may declare any target, from the values after the reason.
fn unsure(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let origin = symbol_of_ruleset(thread)?;
    let [why, values @ ..] = &args.positional[..] else {
        bail!("unsure needs a reason")
    };
    let provenance = Provenance::of("unsure", values.iter().chain([&origin]))?;
    PackageState::of(thread)?.unsure_calls.push(UnsureCall {
        why: why.text()?.into(),
        name: None,
        provenance,
    });
    Ok(Value::None)
}

/// Returns an unknown symbol of the repository that the running model describes. What is made from
/// it depends on that repository.
fn symbol_of_ruleset(thread: &Thread) -> Result<Value> {
    let context = thread.context::<LabelContext>()?;
    let file = context.repo().label(RepoPath::ROOT, context.repo());
    Ok(Unknown::symbol(&file, "a value"))
}

/// Makes a struct in which a field has the value that a dict gives for the end of its name.
fn by_suffix(_: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let mut suffixes = Vec::new();
    let mut values = Vec::new();
    for (suffix, value) in args.single()?.entries()? {
        suffixes.push(suffix.text()?.into());
        values.push(value);
    }
    Ok(Value::object(SuffixStruct { suffixes, values }))
}

/// Carries out `npm_packages(package)`, for the repository that the model was loaded as.
fn npm_packages(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let model = thread.context::<LabelContext>()?;
    let state = PackageState::of(thread)?;
    let package = args.single()?.text()?;
    targets::npm_packages(state, model.repo(), RepoPath::new(&package))
}

/// Carries out `npm_peers()`, for that repository too.
fn npm_peers(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    args.bind([], [])?;
    let model = thread.context::<LabelContext>()?;
    targets::npm_peers(PackageState::of(thread)?, model.repo())
}

/// Carries out `npm_target(package)`, for that repository too.
fn npm_target(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let model = thread.context::<LabelContext>()?;
    let package = args.single()?.text()?;
    let label = targets::npm_target(&model.repos, model.repo(), RepoPath::new(&package));
    Ok(Value::string(label))
}

/// Returns whether the model's repository also hands out the members of the Cargo workspace.
fn lists_cargo_members(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    args.bind([], [])?;
    let model = thread.context::<LabelContext>()?;
    let repos_with_members = &model.repos.crate_repos_with_members;
    Ok(Value::Bool(repos_with_members.contains(model.repo())))
}

/// Carries out `cargo_members(package, tables)`.
fn cargo_members(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([package, tables], []) = args.bind(["package", "tables"], [])?;
    let state = PackageState::of(thread)?;
    let tables = tables.texts()?;
    let kinds: Vec<DependencyKind> = tables
        .iter()
        .filter_map(|table| DependencyKind::from_table_name(table))
        .collect();
    let labels = targets::cargo_members(state, RepoPath::new(&package.text()?), &kinds);
    Ok(Value::strings(labels))
}
