//! Adds the repositories that calls to repository rules declare.

use super::call_site::CallSite;
use super::own_rules::{BuildFiles, OwnRules};
use super::packages;
use crate::label::{LabelBuf, RepoName};
use crate::loading::ecosystems::family_of;
use crate::loading::models;
use crate::loading::values::{Definition, ExtensionProxy, LabelValue};
use crate::loading::workspace::declarations::{DeclaredRepo, FileKind};
use crate::loading::workspace::nodes::NodesBuilder;
use crate::package::{ImplicitNode, PackageManager};
use crate::starlark::{Digest, OptionalArg, Provenance, Result, Value};

/// What is known of the repository rule that a call is to.
#[derive(Default)]
struct RepositoryRule {
    /// Its definition, if that is in the tree or has a model.
    definition: Option<Value>,
    /// The file that defines it, unless it is built into Bazel.
    file: Option<LabelBuf>,
    /// The package manager that it drives, if its model names one.
    manager: Option<PackageManager>,
    /// Whether its model says that it brings no BUILD files of others, as for `http_file`.
    is_plain: bool,
}

impl RepositoryRule {
    fn of(site: &CallSite, callee: &Value) -> Result<Self> {
        let mut rule = Self {
            definition: site.definition(callee),
            ..Self::default()
        };
        if let Some(proxy) = callee.downcast::<ExtensionProxy>() {
            rule.file = Some(site.context.resolve(&proxy.file)?);
        }
        if let Some(definition) = rule
            .definition
            .as_ref()
            .and_then(Value::downcast::<Definition>)
        {
            rule.file = Some(definition.context.file_label());
            if definition.context.is_model() {
                let packages = definition.args.get("packages");
                rule.manager =
                    packages.and_then(|name| PackageManager::from_name(&name.text().ok()?));
                rule.is_plain = definition.args.get("plain").is_some();
            }
        }
        Ok(rule)
    }

    /// Adds a call to a rule whose code is not in the tree. Its repository's BUILD files are unseen
    /// if it may fetch them, as an `http_archive` without a `build_file` does.
    fn add_call(
        &self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        repo: &RepoName,
        callee: &Value,
    ) -> Result<BuildFiles> {
        let mut node = nodes.edit_repository(repo);
        match self.manager {
            Some(manager) => packages::add_call(&mut node, site, manager)?,
            None => site.add_arguments_to(&mut node, None),
        }
        node.add_digest(Provenance::of_value(callee)?.digest);
        if let Some(file) = &self.file {
            node.depend_on(&node.repos().node_for_symbols(file));
            node.use_targets_of(&ImplicitNode::repository(file.repo()));
        }
        let has = |attribute: &str| site.call.args.get(attribute).unless_none().is_some();
        if self.manager.is_some() || self.is_plain || has("build_file") || has("build_file_content")
        {
            return Ok(BuildFiles::Seen);
        }
        Ok(BuildFiles::Unseen)
    }
}

/// The repositories that are declared beside one. They may name it, and it may name them.
pub struct Neighbours {
    /// Depends on their files, which is all that loading from one of them needs.
    pub files: ImplicitNode,
    /// Depends on them with the targets that they are built from.
    pub targets: ImplicitNode,
}

impl Neighbours {
    /// The neighbours of a repository that a file of this kind declares.
    pub fn of(kind: FileKind) -> Self {
        match kind {
            FileKind::Workspace => Self {
                files: ImplicitNode::WorkspaceRepositoryFiles,
                targets: ImplicitNode::WorkspaceRepositories,
            },
            FileKind::Module | FileKind::Repo => Self {
                files: ImplicitNode::OwnRepositoryFiles,
                targets: ImplicitNode::OwnRepositories,
            },
        }
    }
}

/// Adds a repository whose packages are not in the tree. `callee` is the rule that declares it, or
/// `None` if that is built into Bazel.
pub fn add_external_repo(
    nodes: &mut NodesBuilder,
    own_rules: &mut OwnRules,
    site: &CallSite,
    repo: &RepoName,
    callee: Option<&Value>,
) -> Result<()> {
    let callee = callee.unwrap_or(&Value::None);
    let rule = RepositoryRule::of(site, callee)?;
    let build_files = match &rule.file {
        Some(file) if nodes.repos().external_repo(file).is_none() => {
            own_rules.add_call(nodes, site, repo, file, rule.definition.as_ref())?
        }
        _ => rule.add_call(nodes, site, repo, callee)?,
    };

    let neighbours = Neighbours::of(site.file.kind);
    let mut node = nodes.edit_repository(repo);
    // An unknown macro may declare the same name, so moving the call past one is a change.
    node.add_digest(site.call.unknown_before as u64);
    if build_files == BuildFiles::Unseen {
        node.depend_on(&neighbours.files.key());
        node.use_targets_of(&neighbours.targets);
    }
    if let Some(manager) = rule.manager {
        nodes.link(
            &ImplicitNode::Packages(manager),
            &ImplicitNode::repository(repo),
        );
    } else {
        nodes.link(
            &neighbours.files,
            &ImplicitNode::RepositorySymbols(repo.to_owned()),
        );
        nodes.link(&neighbours.targets, &ImplicitNode::repository(repo));
    }
    add_unnamed_users(nodes, site, repo);
    Ok(())
}

/// Makes a repository reach the rules that use it with no label that leads to its node.
fn add_unnamed_users(nodes: &mut NodesBuilder, site: &CallSite, repo: &RepoName) {
    let is_in_workspace_file = site.file.kind == FileKind::Workspace;
    // Packages load from a ruleset without naming its targets, and Bazel's own rules need some of
    // those. In MODULE.bazel a ruleset is a module, and reaches every rule as that.
    let is_ruleset =
        is_in_workspace_file && (models::ruleset(repo).is_some() || repo == "platforms");
    // If a directory is declared under this name too, labels lead there. Bazel may take either.
    let is_shadowed = nodes.repos().local_repo(repo).is_some();
    if is_ruleset || is_shadowed {
        nodes
            .edit(ImplicitNode::Modules)
            .add_value(&site.arguments, site.context);
    }
    if is_in_workspace_file && let Some(family) = family_of(nodes.repos(), repo) {
        nodes.link(
            &ImplicitNode::Toolchain(family),
            &ImplicitNode::repository(repo),
        );
    }
}

/// Adds a `local_repository` or the like. Its packages are loaded, so it needs no node of its own.
pub fn add_local_repo(nodes: &mut NodesBuilder, site: &CallSite, repo: &DeclaredRepo) {
    // The table has one directory for a name. Bazel may take that of another declaration, as when
    // WORKSPACE and MODULE.bazel disagree, so a directory that is not loaded counts whole.
    let is_loaded = nodes.repos().local_repos().any(|loaded| {
        loaded.directory == repo.directory
            && loaded.build_file == repo.build_file
            && (loaded.name.is_main() || loaded.name == repo.name)
    });
    if repo.build_file.is_some() && is_loaded {
        return add_repo_with_build_file(nodes, site, repo);
    }
    link_external_users(nodes, &repo.name);
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_digest(site.arguments.digest);
    if !is_loaded {
        modules.add_patches_and_build_file(site.call, site.context);
        modules.add_directory(&repo.directory);
    }
}

/// Adds a `new_local_repository`. A change to its BUILD file shows in its targets, and a change of
/// its directory does not.
fn add_repo_with_build_file(nodes: &mut NodesBuilder, site: &CallSite, repo: &DeclaredRepo) {
    let neighbours = Neighbours::of(site.file.kind);
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_digest(Digest::of((&repo.name, &repo.directory)));
    modules.add_digest(site.call.unknown_before as u64);
    if let Some(condition) = &site.call.condition {
        modules.add_value(condition, site.context);
    }
    if let Some(file) = site.call.args.get("build_file")
        && let Ok(label) = LabelValue::resolve(file, site.context)
    {
        modules.require_package(&label);
    }
    // Below the root of a repository that is laid over the workspace are the workspace's own
    // packages, for which no archive has a use under this name.
    let prefix = if nodes.root().is_within(&repo.directory) {
        format!("@{}//:", repo.name)
    } else {
        let mut files = nodes.edit(neighbours.files);
        files.watch(&repo.directory.join("**/*.bzl"));
        format!("@{}//", repo.name)
    };
    let targets = ImplicitNode::prefix(&prefix).without_tests();
    nodes.link(&neighbours.targets, &targets);
    if let Some(family) = family_of(nodes.repos(), &repo.name) {
        nodes.link(&ImplicitNode::Toolchain(family), &targets);
    }
}

/// Adds a repository that the workspace's own `code` makes of links into the tree. Its packages are
/// loaded too, so only the call and the code are left to count.
pub fn add_linked_repo(nodes: &mut NodesBuilder, site: &CallSite, code: &Value) -> Result<()> {
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_digest(Provenance::of_value(code)?.combine(&site.arguments).digest);
    if let Some(definition) = code.downcast::<Definition>() {
        let file = definition.context.file_label();
        modules.add_sources(&modules.loader().transitive_loads(vec![file]));
    }
    Ok(())
}

/// Makes external targets depend on a repository in the tree. After
/// `local_path_override(module_name = "zlib", ...)`, other modules are built from that directory.
/// If it holds a language's ruleset, only that language's rules depend on it.
pub fn link_external_users(nodes: &mut NodesBuilder, repo: &RepoName) {
    if repo.is_main() || nodes.repos().local_repo(repo).is_none() {
        return;
    }
    let user = match family_of(nodes.repos(), repo) {
        Some(family) => ImplicitNode::Toolchain(family),
        None => ImplicitNode::ExternalBuildInputs,
    };
    nodes.link(
        &user,
        &ImplicitNode::prefix(&format!("@{repo}//")).without_tests(),
    );
}
