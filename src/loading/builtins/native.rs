//! The functions of BUILD files, which `.bzl` files reach through `native`.

use std::sync::Arc;

use super::glob::{glob, subpackages};
use super::native_members;
use crate::label::{Label, RepoPath, WrittenLabel};
use crate::loading::context::{LabelContext, is_pseudo_label, target_name};
use crate::loading::targets::{
    AttributeReader, PackageState, RULE_NOT_LOADED, existing_rules, has_left_bazel,
    is_license_types, read_visibility,
};
use crate::loading::values::{AttrKind, LabelValue, Recorder};
use crate::package::{ImplicitNode, NodeKeyBuf, NodeKind};
use crate::repos::Release;
use crate::starlark::{
    Args, Builtin, Digest, Effect, Module, Object, OptionalArg, Provenance, Result, Thread,
    Unknown, Value,
};

/// The file that the members of `native` with no model count as coming from.
const UNMODELLED_MEMBERS: &str = "@bazel_tools//:native";

static FUNCTIONS: &[Builtin] = &[
    Builtin::new("glob", glob),
    Builtin::new("subpackages", subpackages),
    Builtin::new("package", package),
    Builtin::new("licenses", licenses),
    Builtin::new("exports_files", exports_files),
    Builtin::new("package_group", package_group),
    Builtin::new("package_name", |thread, _, _| {
        Ok(Value::string(build_file(thread)?.package_path().as_str()))
    }),
    Builtin::new("repo_name", |thread, _, _| {
        Ok(Value::string(build_file(thread)?.repo().as_str()))
    }),
    Builtin::new("repository_name", |thread, _, _| {
        Ok(Value::string(format!("@{}", build_file(thread)?.repo())))
    }),
    Builtin::with(
        "package_relative_label",
        Effect::Builds("Label"),
        package_relative_label,
    ),
    Builtin::new("module_name", |_, _, _| {
        Ok(Unknown::symbol("", "module_name"))
    }),
    Builtin::new("module_version", |_, _, _| {
        let file = ImplicitNode::MODULE_VERSION_REPO.label(RepoPath::ROOT, "version");
        Ok(Unknown::symbol(&file, "module_version"))
    }),
    Builtin::new("package_default_visibility", |thread, _, _| {
        let visibility = PackageState::of(thread)?.defaults.visibility.as_ref();
        Ok(Value::list(visibility.items_or_empty()?))
    }),
    Builtin::new("existing_rule", |thread, _, args| {
        let ([name], []) = args.bind(["name"], [])?;
        existing_rules(thread, Some(name))
    }),
    Builtin::new("existing_rules", |thread, _, _| {
        existing_rules(thread, None)
    }),
];

/// Returns a function of BUILD files, or one of the built-in `rules`.
pub fn member(rules: &Module, name: &str) -> Option<Value> {
    if let Some(function) = Builtin::find(FUNCTIONS, name) {
        return Some(Value::Builtin(function));
    }
    if name.starts_with('_') {
        return None;
    }
    rules.exported(name)
}

/// The value of `native`.
pub struct Native {
    /// The model of the rules that are built into Bazel.
    pub rules: Arc<Module>,
    /// Whether the rules of languages have to come from their rulesets.
    pub lacks_languages: bool,
    /// The release whose members it has, if that is known.
    pub release: Option<Release>,
}

impl Object for Native {
    fn type_name(&self) -> &'static str {
        "native"
    }

    fn digest(&self, _: &mut Digest) -> Result<()> {
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        if name == "bazel_version" {
            return Some(Unknown::symbol("", name));
        }
        if self.lacks_languages && has_left_bazel(name) {
            return Some(Value::object(RemovedRule(self.rules.exported(name)?)));
        }
        if let Some(value) = member(&self.rules, name) {
            return Some(value);
        }
        if is_for_workspace_macros(name) {
            return Some(Value::object(Recorder(name.into())));
        }
        if self.has_field(name) == Some(true) {
            // Calling a member that has no model may declare anything.
            return Some(Unknown::symbol(UNMODELLED_MEMBERS, name));
        }
        None
    }

    fn has_field(&self, name: &str) -> Option<bool> {
        // These are there only while a WORKSPACE file runs.
        if name == "bazel_version" || is_for_workspace_macros(name) {
            return None;
        }
        if let Some(release) = self.release
            && let Some(has_member) = native_members::has(release, name)
        {
            return Some(has_member);
        }
        let varies = has_left_bazel(name) || name == "package_default_visibility";
        if varies || member(&self.rules, name).is_none() {
            return None;
        }
        Some(true)
    }

    fn field_names(&self) -> Option<Vec<&str>> {
        Some(native_members::all(self.release?)?.collect())
    }
}

fn is_for_workspace_macros(name: &str) -> bool {
    name == "bind" || name.starts_with("register_") || name.ends_with("_repository")
}

/// A rule that this release of Bazel does not have. Calling it is a mistake, but still declares the
/// target, as the mended call would.
struct RemovedRule(Value);

impl Object for RemovedRule {
    fn type_name(&self) -> &'static str {
        self.0.type_name()
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_value(&self.0)
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        let state = PackageState::of(thread)?;
        state.builder.note_mistake(RULE_NOT_LOADED);
        thread.call(&self.0, args)
    }
}

/// Returns the place of the BUILD file that is being evaluated, whichever file's code is running.
fn build_file<'t>(thread: &'t mut Thread) -> Result<&'t LabelContext> {
    Ok(&PackageState::of(thread)?.context)
}

/// Carries out `package_relative_label(input)`.
fn package_relative_label(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([input], []) = args.bind(["input"], [])?;
    LabelValue::convert(input, build_file(thread)?)
}

/// Carries out `package(...)`.
fn package(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let state = PackageState::of(thread)?;
    for (name, value) in &args.named {
        set_default(state, name, value)?;
    }
    for unknown in &args.unknown_unpacked {
        set_default(state, "**", unknown)?;
    }
    Ok(Value::None)
}

/// Carries out `licenses(...)`.
fn licenses(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    set_default(PackageState::of(thread)?, "licenses", args.single()?)?;
    Ok(Value::None)
}

/// Applies one argument of `package()` to the targets that follow.
fn set_default(state: &mut PackageState, name: &str, value: &Value) -> Result<()> {
    if name == "licenses" && is_license_types(value) {
        return Ok(());
    }
    let provenance = Provenance::of(name, [value])?;
    let context = &state.context;
    let defaults = &mut state.defaults;
    defaults.may_set_testonly |= matches!(name, "default_testonly" | "**");
    if name == "default_visibility" {
        defaults.visibility = Some(value.clone());
        defaults.visibility_digest = provenance.digest;
        defaults.comparable_visibility = read_visibility(value, context);
        add_named_nodes(&provenance, context, &mut defaults.visibility_groups);
    } else {
        defaults.digest = defaults.digest.wrapping_add(provenance.digest);
        if !matches!(name, "features" | "licenses" | "default_deprecation") {
            add_named_nodes(&provenance, context, &mut defaults.metadata);
        }
    }
    for file in provenance.unknown_symbol_files() {
        let source = context.repos.node_for(Label::new(&file));
        defaults.metadata.push(source);
    }
    Ok(())
}

/// Adds the node of each string in a value that is the label of a target.
fn add_named_nodes(value: &Provenance, context: &LabelContext, nodes: &mut Vec<NodeKeyBuf>) {
    for text in value.texts() {
        if let Ok(label) = context.resolve(&text)
            && !is_pseudo_label(&label)
        {
            nodes.push(context.repos.node_for(&label));
        }
    }
}

/// Carries out `exports_files(...)`. The files' visibility becomes their definition.
fn exports_files(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let state = PackageState::of(thread)?;
    let ([names], [visibility, _]) = args.bind(["srcs"], ["visibility", "licenses"])?;
    for text in Provenance::of_value(names)?.texts() {
        let Some(WrittenLabel { name, .. }) = WrittenLabel::parse(&text) else {
            continue;
        };
        let earlier = state.builder.node_named(name);
        if earlier.is_some_and(|node| node.kind != NodeKind::Source) {
            state.builder.note_mistake(name);
        } else if state.files.is_file(name) || state.files.is_directory(name) {
            let slot = state.builder.slot(name);
            let mut reader = AttributeReader::new(state, slot);
            reader.read(AttrKind::Condition, visibility.unwrap_or(&Value::None))?;
            reader.finish();
            let digest = state.digest.finish_and_reset();
            state.builder.declare(slot, NodeKind::Source, digest);
        }
    }
    Ok(Value::None)
}

/// Carries out `package_group(...)`.
fn package_group(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let state = PackageState::of(thread)?;
    let ([name], [packages, includes]) = args.bind(["name"], ["packages", "includes"])?;
    let slot = state.builder.slot(target_name(&name.text()?)?);
    let mut reader = AttributeReader::new(state, slot);
    reader.read(AttrKind::Text, packages.unwrap_or(&Value::None))?;
    reader.read(AttrKind::Condition, includes.unwrap_or(&Value::None))?;
    reader.finish();
    let digest = state.digest.finish_and_reset();
    state.builder.declare(slot, NodeKind::PackageGroup, digest);
    Ok(Value::None)
}
