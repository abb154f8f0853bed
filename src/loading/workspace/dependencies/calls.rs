//! Goes through the calls in MODULE.bazel, WORKSPACE and REPO.bazel, and hands each to the code for
//! its kind.
//!
//! A call that has no such code, and all that could not be run, counts as a change of the modules,
//! which reaches every test.

use bstr::ByteSlice;

use super::call_site::CallSite;
use super::extensions::Extensions;
use super::own_rules::OwnRules;
use super::repositories::{
    add_external_repo, add_linked_repo, add_local_repo, link_external_users,
};
use super::toolchains::{RegisteredToolchains, add_execution_platforms};
use crate::label::RepoName;
use crate::loading::context::LabelContext;
use crate::loading::values::{Call, Callee, digest_args};
use crate::loading::workspace::declarations::{Declarations, FileKind, RecordedFile};
use crate::loading::workspace::nodes::{Audience, NodeEditor, NodesBuilder};
use crate::package::{ImplicitNode, UnsureNote};
use crate::starlark::{Digest, Error, ErrorKind, Result, Value, budget};

/// The state of one pass over the calls.
struct CallReader<'r, 'l> {
    nodes: &'r mut NodesBuilder<'l>,
    declarations: &'r Declarations,
    extensions: Extensions,
    own_rules: OwnRules,
    toolchains: RegisteredToolchains,
}

/// Adds every call, and the flags that do what a call does. Returns the patterns of the registered
/// toolchains that are in the tree.
pub fn add_calls(nodes: &mut NodesBuilder, declarations: &Declarations) -> Vec<String> {
    let mut reader = CallReader {
        nodes,
        declarations,
        extensions: Extensions::default(),
        own_rules: OwnRules::default(),
        toolchains: RegisteredToolchains::default(),
    };
    // This is the order in which Bazel tries toolchains: flags, then modules, then WORKSPACE.
    reader.add_flags();
    let files = declarations.module_files.iter();
    let files = files.chain(&declarations.workspace_files);
    for file in files.chain(&declarations.repo_files) {
        reader.add_file(file);
    }
    reader.extensions.finish(reader.nodes);
    reader.toolchains.finish(reader.nodes)
}

impl CallReader<'_, '_> {
    /// Adds `--extra_toolchains`, and the flags that override a repository.
    fn add_flags(&mut self) {
        let rc_files = &self.declarations.rc_files;
        let repos = &self.declarations.loader.repos;
        let context = LabelContext::at_root(repos, RepoName::MAIN);
        for pattern in rc_files.extra_toolchains() {
            self.toolchains.register(self.nodes, pattern, &context);
        }
        for repo_override in rc_files.overrides() {
            link_external_users(self.nodes, repos.repo_of_module(repo_override.module));
        }
    }

    fn add_file(&mut self, file: &RecordedFile) {
        let context = LabelContext::at_root(&self.declarations.loader.repos, file.label.repo());
        let mut failure = file.failure.clone();
        budget::with_new_budget(|| {
            for call in &file.calls {
                // A call that cannot be followed is no reason to lose those after it.
                if let Err(error) = self.add_call(call, file, &context) {
                    failure.get_or_insert(error);
                }
            }
        });

        let mut modules = self.nodes.edit(ImplicitNode::Modules);
        modules.add_source(&file.path);
        modules.add_sources(&file.loads);
        // An unknown macro may declare any repository, and register any toolchain.
        for call in &file.unknown_calls {
            modules.add_value(call, &context);
        }
        if let Some(failure) = failure {
            add_whole_file(&mut modules, file, &context);
            if !is_deliberate(&failure, file) {
                self.nodes.mark_unsure(UnsureNote::from_error(&failure));
            }
        }
    }

    fn add_call(&mut self, call: &Call, file: &RecordedFile, context: &LabelContext) -> Result<()> {
        let site = CallSite {
            call,
            arguments: call.provenance()?,
            file,
            context,
            declarations: self.declarations,
        };
        if let Some(linked) = self.declarations.linked_repo(call, context) {
            return add_linked_repo(self.nodes, &site, &linked.code);
        }
        if let Some(repo) = self.declarations.local_repo(call, context) {
            add_local_repo(self.nodes, &site, &repo);
            return Ok(());
        }
        match &call.callee {
            Callee::Tag(tag) => self.extensions.add_tag(self.nodes, &site, tag),
            Callee::RepositoryRule(rule) => self.add_repository_rule(&site, Some(rule)),
            Callee::Function(function) => self.add_function(&site, function),
        }
    }

    /// Adds a call to one of Bazel's own functions.
    fn add_function(&mut self, site: &CallSite, function: &str) -> Result<()> {
        let nodes = &mut *self.nodes;
        match function {
            "module" => add_module(nodes, site)?,
            "bazel_dep" => add_module_dependency(nodes, site),
            "use_repo" => self
                .extensions
                .add_use_repo(nodes, site, &mut self.toolchains)?,
            "new_local_repository" => self.add_repository_rule(site, None)?,
            "register_toolchains" => self.toolchains.add_call(nodes, site)?,
            "register_execution_platforms" => add_execution_platforms(nodes, site)?,
            "include" => {
                // The included file's calls are added in their turn.
                let ([label], []) = site.call.args.bind(["label"], [])?;
                let label = site.context.resolve(&label.text()?)?;
                nodes.edit(ImplicitNode::Modules).require_package(&label);
            }
            // This is in the repository table, and shows in which packages there are.
            "ignore_directories" => {}
            // REPO.bazel's `repo()` sets defaults for every target.
            "repo" => {
                let mut settings = nodes.edit(ImplicitNode::Settings);
                settings.add_value(&site.arguments, site.context);
            }
            "bind" => {
                let mut bindings = nodes.edit(ImplicitNode::WorkspaceRepositories);
                bindings.add_value(&site.arguments, site.context);
            }
            "inject_repo" | "override_repo" => add_repos_for_other_modules(nodes, site),
            _ => add_to_modules(nodes, site),
        }
        Ok(())
    }

    fn add_repository_rule(&mut self, site: &CallSite, rule: Option<&Value>) -> Result<()> {
        match site.call.text("name") {
            Some(name) => {
                let repo = RepoName::new(&name);
                self.nodes
                    .declare(&ImplicitNode::RepositoryName(repo.to_owned()));
                add_external_repo(self.nodes, &mut self.own_rules, site, repo, rule)?;
            }
            // A repository whose name is unknown may be any.
            None => add_to_modules(self.nodes, site),
        }
        Ok(())
    }
}

/// Adds a call to `module()`. Its version goes to a node of its own, so that a release reaches only
/// the targets that read it.
fn add_module(nodes: &mut NodesBuilder, site: &CallSite) -> Result<()> {
    let mut without_version = Digest::default();
    digest_args(&site.call.args, &mut without_version, &["version"])?;
    nodes
        .edit(ImplicitNode::Modules)
        .add_digest(without_version.finish_and_reset());
    let version = ImplicitNode::repository(ImplicitNode::MODULE_VERSION_REPO);
    nodes.edit(version).add_digest(site.arguments.digest);
    Ok(())
}

/// Adds a call to `bazel_dep()`. One module's version can move that of any other.
fn add_module_dependency(nodes: &mut NodesBuilder, site: &CallSite) {
    nodes
        .edit(ImplicitNode::Modules)
        .add_digest(site.arguments.digest);
    let module = site.call.text("name").unwrap_or_default();
    nodes.declare(&ImplicitNode::repository(
        nodes.repos().repo_of_module(&module),
    ));
}

/// Adds a call such as `override_repo(go_deps, zlib = "my_zlib")`, after which other modules are
/// built from the repositories that it names.
fn add_repos_for_other_modules(nodes: &mut NodesBuilder, site: &CallSite) {
    add_to_modules(nodes, site);
    for name in site.call.args.values() {
        if let Ok(name) = name.text() {
            nodes.link(
                &ImplicitNode::Modules,
                &ImplicitNode::repository(RepoName::new(&name)),
            );
        }
    }
}

/// Adds a call that may affect any module, such as `single_version_override()`.
fn add_to_modules(nodes: &mut NodesBuilder, site: &CallSite) {
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_patches_and_build_file(site.call, site.context);
    modules.add_value(&site.arguments, site.context);
}

/// Adds a file that did not run to its end: its code, the code that it loads, and every string in
/// those, since any of it may have gone into a call that was not seen.
fn add_whole_file(node: &mut NodeEditor, file: &RecordedFile, context: &LabelContext) {
    let code = match &file.program {
        Some(program) => program.digest(),
        None => node.reader().look_up(&file.path).1.answer,
    };
    node.add_digest(Digest::of((code, file.loads.digest())));
    node.follow_code(&file.loads, Audience::Main);
    if let Some(program) = &file.program {
        for literal in &program.literals {
            node.follow_string(&literal.text.to_str_lossy(), context);
        }
    }
}

/// Whether a failure is meant. A WORKSPACE file that calls `fail()` is there to say that it is not
/// in use.
fn is_deliberate(failure: &Error, file: &RecordedFile) -> bool {
    file.kind == FileKind::Workspace && failure.kind() == ErrorKind::Fail
}
