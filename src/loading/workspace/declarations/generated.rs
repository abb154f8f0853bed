//! Finds the `.bzl` files that the workspace's own code writes from nothing but its arguments.
//!
//! A workspace may keep its constants in a repository, so that other repositories can load them:
//! `ctx.file("defs.bzl", "VERSION = %r" % ctx.attr.version)`. Such code is run here, with a `ctx`
//! that can only read attributes and write files to memory. If it asks for anything else, such as a
//! download or a variable, it fails, and its repository stays unknown.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::files::Declarations;
use crate::label::{LabelBuf, RepoName, RepoPath};
use crate::loading::context::LabelContext;
use crate::loading::conventions::BazelConventions;
use crate::loading::values::{Attr, Call, Callee, Calls, Definition, ExtensionProxy, LabelValue};
use crate::starlark::{
    Args, Builtin, Name, OptionalArg, Provenance, Result, Struct, Thread, Value, budget,
};

/// The text of each file that a repository rule has written, by its path.
#[derive(Default)]
struct WrittenFiles(BTreeMap<String, String>);

/// `ctx.file`
static WRITE_FILE: Builtin = Builtin::new("file", write_file);

fn write_file(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([path], [content, _, _]) =
        args.bind(["path"], ["content", "executable", "legacy_utf8"])?;
    if let Some(WrittenFiles(files)) = thread.host() {
        let path = path.text()?.into_owned();
        let text = match content {
            Some(content) => content.text()?.into_owned(),
            None => String::new(),
        };
        files.insert(path, text);
    }
    Ok(Value::None)
}

/// Runs the repository rules and extensions that the main repository's files call.
struct Generator<'d> {
    declarations: &'d Declarations,
    /// The calls in the main repository's files.
    calls: Vec<&'d Call>,
    /// The context of those calls.
    context: Arc<LabelContext>,
}

/// Returns the text of each `.bzl` file that is generated, keyed as in
/// [`RepoTable::generated_files`](crate::repos::RepoTable::generated_files).
pub(super) fn generated_files(declarations: &Declarations) -> BTreeMap<LabelBuf, String> {
    let files = declarations.module_files.iter();
    let files = files.chain(&declarations.workspace_files);
    let main_files = files.filter(|file| file.is_in_main_repo());
    let generator = Generator {
        declarations,
        calls: main_files.flat_map(|file| &file.calls).collect(),
        context: LabelContext::at_root(&declarations.loader.repos, RepoName::MAIN),
    };
    let mut generated = BTreeMap::new();
    for call in &generator.calls {
        if call.is_to("use_repo") {
            generator.add_used_repos(call, &mut generated);
        } else if call.condition.is_none() {
            generator.add_repo(call, &generator.context, &mut generated);
        }
    }
    generated
}

impl Generator<'_> {
    /// Adds the files of the repositories that a `use_repo` takes under their own names.
    fn add_used_repos(&self, use_repo: &Call, generated: &mut BTreeMap<LabelBuf, String>) {
        if let Some((proxy, used_names)) = use_repo.args.positional.split_first()
            && let Some(extension) = self.own_definition(proxy, &self.context)
            && let Some(extension) = extension.downcast::<Definition>()
            && let Some(proxy) = proxy.downcast::<ExtensionProxy>()
            && let Some(Calls(calls)) = self.run_extension(extension, proxy)
        {
            for call in calls {
                if call
                    .args
                    .get("name")
                    .is_some_and(|name| used_names.contains(name))
                {
                    self.add_repo(&call, &extension.context, generated);
                }
            }
        }
    }

    /// Adds the `.bzl` files that a call writes, if it is to a repository rule that can be run.
    fn add_repo(
        &self,
        call: &Call,
        context: &LabelContext,
        generated: &mut BTreeMap<LabelBuf, String>,
    ) {
        if let Callee::RepositoryRule(callee) = &call.callee
            && let Some(name) = call.text("name")
            && let Some(rule) = self.own_definition(callee, context)
            && let Some(rule) = rule.downcast::<Definition>()
            && let Some(WrittenFiles(files)) = run_repository_rule(rule, call, context)
        {
            for (path, text) in files {
                if path.ends_with(".bzl") {
                    generated.insert(RepoName::new(&name).label(RepoPath::ROOT, &path), text);
                }
            }
        }
    }

    /// The definition of a repository rule or an extension, if its code is in the tree.
    fn own_definition(&self, callee: &Value, context: &LabelContext) -> Option<Value> {
        if let Some(proxy) = callee.downcast::<ExtensionProxy>() {
            let file = context.resolve(&proxy.file).ok()?;
            if context.repos.external_repo(&file).is_some() {
                return None;
            }
        }
        let definition = self.declarations.definition(callee, context)?;
        if definition.downcast::<Definition>()?.context.is_model() {
            return None;
        }
        Some(definition)
    }

    /// Runs an extension on the main module's tags, and returns its calls to repository rules.
    fn run_extension(&self, extension: &Definition, proxy: &ExtensionProxy) -> Option<Calls> {
        let id = ExtensionId {
            file: self.context.resolve(&proxy.file).ok()?,
            name: proxy.name.clone(),
        };
        if self.is_tagged_by_another_module(&id) {
            return None;
        }
        let mut tags = Vec::new();
        for (tag_name, tag_class) in entries_of(extension, "tag_classes")? {
            let tag_name = Name::from(tag_name.text().ok()?);
            let mut values = Vec::new();
            for call in &self.calls {
                if id.tag_called(call, &self.context) == Some(&tag_name) {
                    values.push(attributes(tag_class.downcast()?, call, &self.context)?);
                }
            }
            tags.push((tag_name, Value::list(values)));
        }
        let module = struct_of([("tags", Struct::of(tags)), ("is_root", Value::Bool(true))]);
        let module_ctx = struct_of([("modules", Value::list(vec![module]))]);
        run_implementation(extension, module_ctx)
    }

    /// Whether a module other than the main one has tags for an extension. The extension cannot be
    /// run then, since its `ctx.modules` would lack that module.
    fn is_tagged_by_another_module(&self, id: &ExtensionId) -> bool {
        let mut files = self.declarations.module_files.iter();
        files.any(|file| {
            let mut calls = file.calls.iter();
            !file.is_in_main_repo()
                && calls.any(|call| id.tag_called(call, &file.context).is_some())
        })
    }
}

/// An extension, however a module spells its file.
struct ExtensionId {
    file: LabelBuf,
    name: Name,
}

impl ExtensionId {
    /// The name of the tag that a call is to, if that is one of this extension's.
    fn tag_called<'c>(&self, call: &'c Call, context: &LabelContext) -> Option<&'c Name> {
        let Callee::Tag(callee) = &call.callee else {
            return None;
        };
        let proxy = callee.downcast::<ExtensionProxy>()?;
        if proxy.name != self.name || context.resolve(&proxy.file).ok()? != self.file {
            return None;
        }
        proxy.tag.as_ref()
    }
}

fn run_repository_rule(
    rule: &Definition,
    call: &Call,
    context: &LabelContext,
) -> Option<WrittenFiles> {
    let repository_ctx = struct_of([
        ("attr", attributes(rule, call, context)?),
        ("file", Value::Builtin(&WRITE_FILE)),
    ]);
    run_implementation(rule, repository_ctx)
}

/// Runs the implementation of a repository rule or an extension, and returns the host in which it
/// left its results. Returns `None` unless it ran to its end, and nothing unknown had a say in it.
fn run_implementation<Host: Any + Default>(definition: &Definition, ctx: Value) -> Option<Host> {
    let implementation = definition.args.argument(0, "implementation")?;
    let code = budget::with_new_budget(|| Provenance::of_value(implementation)).ok()?;
    if code.unknown_symbols().next().is_some() {
        return None;
    }
    let mut host = Host::default();
    let outcome = budget::with_new_budget(|| {
        Thread::new(&mut host, &BazelConventions).apply(implementation, ctx)
    });
    outcome.ok()?;
    Some(host)
}

/// The struct of a call's attributes, with the defaults of `class` filled in and the labels
/// resolved. Bazel changes a repository's `name` to its canonical one, so that is left out.
fn attributes(class: &Definition, call: &Call, context: &LabelContext) -> Option<Value> {
    let to_label = |text: &Value| LabelValue::convert(text, context);
    let mut fields = Vec::new();
    for (name, attr) in entries_of(class, "attrs")? {
        let name = Name::from(name.text().ok()?);
        let attr = attr.downcast::<Attr>()?;
        let value = match call.args.get(&name).unless_none() {
            Some(value) => value.clone(),
            None => attr.unset_value(),
        };
        let value = attr.kind.map_labels(&value, &to_label, Value::list).ok()?;
        fields.push((name, value));
    }
    Some(Struct::of(fields))
}

/// The entries of the dict in an optional argument of a definition. `None` if it is no known dict.
fn entries_of(definition: &Definition, argument: &str) -> Option<Vec<(Value, Value)>> {
    match definition.args.get(argument) {
        Some(dict) => dict.entries().ok(),
        None => Some(Vec::new()),
    }
}

fn struct_of<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Struct::of(fields.map(|(name, value)| (name.into(), value)).into())
}
