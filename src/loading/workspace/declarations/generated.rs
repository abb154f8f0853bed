//! Finds the `.bzl` files that the workspace's own code writes from nothing but its arguments and
//! templates in the tree.
//!
//! A workspace may keep its constants in a repository, so that other repositories can load them:
//! `ctx.file("defs.bzl", "VERSION = %r" % ctx.attr.version)`. If such code asks for anything else,
//! such as a download or a variable, its repository stays unknown.

use std::collections::BTreeMap;

use super::files::Declarations;
use super::rule_run::RuleRun;
use super::simulation::OnEffect;
use crate::label::{LabelBuf, RepoName, RepoPath};
use crate::loading::context::LabelContext;
use crate::loading::values::{Call, Callee, Definition, ExtensionProxy};
use crate::package::Input;
use crate::starlark::Value;

/// Runs the repository rules and extensions that the main repository's files call.
struct Generator<'d> {
    declarations: &'d Declarations,
    files: BTreeMap<LabelBuf, String>,
    inputs: &'d mut Vec<Input>,
}

/// Returns the text of each `.bzl` file that is generated, keyed as in
/// [`RepoTable::generated_files`](crate::repos::RepoTable::generated_files). The templates that are
/// read are added to `inputs`.
pub(super) fn generated_files(
    declarations: &Declarations,
    inputs: &mut Vec<Input>,
) -> BTreeMap<LabelBuf, String> {
    let context = LabelContext::at_root(&declarations.loader.repos, RepoName::MAIN);
    let mut generator = Generator {
        declarations,
        files: BTreeMap::new(),
        inputs,
    };
    let files = declarations.module_files.iter();
    let files = files.chain(&declarations.workspace_files);
    let main_files = files.filter(|file| file.is_in_main_repo());
    for call in main_files.flat_map(|file| &file.calls) {
        if call.is_to("use_repo") {
            generator.add_used_repos(call, &context);
        } else {
            generator.add_repo(call, &context);
        }
    }
    generator.files
}

impl Generator<'_> {
    /// Adds the files of the repositories that a `use_repo` takes under their own names.
    fn add_used_repos(&mut self, use_repo: &Call, context: &LabelContext) {
        let declarations = self.declarations;
        if let Some((proxy, used_names)) = use_repo.args.positional.split_first()
            && let Some(extension) = self.own_definition(proxy, context)
            && let Some(extension) = extension.downcast::<Definition>()
            && let Some(proxy) = proxy.downcast::<ExtensionProxy>()
            && let Ok(file) = context.resolve(&proxy.file)
            && let Some(run) = declarations.run_extension(extension, &file, &proxy.name)
        {
            for call in &run.calls {
                let name = call.args.get("name");
                if name.is_some_and(|name| used_names.contains(name)) {
                    self.add_repo(call, &extension.context);
                }
            }
        }
    }

    /// Adds the `.bzl` files that a call writes, if it is to a repository rule that can be run.
    fn add_repo(&mut self, call: &Call, context: &LabelContext) {
        if let Callee::RepositoryRule(callee) = &call.callee
            && call.condition.is_none()
            && let Some(name) = call.text("name")
            && let Some(rule) = self.own_definition(callee, context)
            && let Some(rule) = rule.downcast::<Definition>()
            && let Some(run) = RuleRun::of(rule, call, context, OnEffect::Stop)
            && let Some(written) = run.written_files(&self.declarations.loader, self.inputs)
        {
            for (path, text) in written.texts {
                if path.ends_with(".bzl") {
                    let label = RepoName::new(&name).label(RepoPath::ROOT, &path);
                    self.files.insert(label, text);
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
}
