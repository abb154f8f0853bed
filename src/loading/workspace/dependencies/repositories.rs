//! Adds the repositories that calls to repository rules declare.

use super::call_site::CallSite;
use super::packages;
use crate::label::{LabelBuf, RepoName};
use crate::loading::ecosystems::family_of;
use crate::loading::models;
use crate::loading::values::{Definition, ExtensionProxy};
use crate::loading::workspace::declarations::{DeclaredRepo, FileKind};
use crate::loading::workspace::nodes::NodesBuilder;
use crate::package::{ImplicitNode, PackageManager};
use crate::starlark::{OptionalArg, Provenance, Result, Value};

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

    /// Whether a call's repository may have BUILD files that tapsel cannot read, as an
    /// `http_archive` without a `build_file` does.
    fn may_fetch_build_files(&self, site: &CallSite) -> bool {
        let has = |attribute: &str| site.call.args.get(attribute).unless_none().is_some();
        self.manager.is_none() && !self.is_plain && !has("build_file") && !has("build_file_content")
    }
}

/// Adds a repository whose packages are not in the tree. `callee` is the rule that declares it, or
/// `None` if that is built into Bazel.
pub fn add_external_repo(
    nodes: &mut NodesBuilder,
    site: &CallSite,
    repo: &RepoName,
    callee: Option<&Value>,
) -> Result<()> {
    nodes.declare(&ImplicitNode::RepositoryName(repo.to_owned()));
    let callee = callee.unwrap_or(&Value::None);
    let rule = RepositoryRule::of(site, callee)?;
    // The repositories that may name this one, and that it may name.
    let neighbours = match site.file.kind {
        FileKind::Workspace => ImplicitNode::WorkspaceRepositories,
        FileKind::Module | FileKind::Repo => ImplicitNode::OwnRepositories,
    };

    let repos = nodes.repos();
    let mut node = nodes.edit(ImplicitNode::repository(repo));
    match rule.manager {
        Some(manager) => packages::add_call(&mut node, site, manager)?,
        None => site.add_arguments_to(&mut node, None),
    }
    // An unknown macro may declare the same name, so moving the call past one is a change.
    node.add_digest(site.call.unknown_before as u64);
    if let Some(file) = &rule.file
        && repos.external_repo(file).is_none()
    {
        let access = node.add_own_code(file, rule.definition.as_ref())?;
        node.follow_arguments_of_own_code(&site.arguments, access, site.context);
    } else {
        node.add_digest(Provenance::of_value(callee)?.digest);
        if let Some(file) = &rule.file {
            node.depend_on(&repos.node_for(file));
        }
        if rule.may_fetch_build_files(site) {
            node.depend_on(&neighbours.key());
        }
    }

    let group = rule.manager.map_or(neighbours, ImplicitNode::Packages);
    nodes.link(&group, &ImplicitNode::repository(repo));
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
    link_external_users(nodes, &repo.name);
    // The table has one directory for a name. Bazel may take that of another declaration, as when
    // WORKSPACE and MODULE.bazel disagree, so a directory that is not loaded counts whole.
    let is_loaded = nodes.repos().local_repos().any(|loaded| {
        loaded.directory == repo.directory && (loaded.name.is_main() || loaded.name == repo.name)
    });
    let mut modules = nodes.edit(ImplicitNode::Modules);
    modules.add_digest(site.arguments.digest);
    if !is_loaded {
        modules.add_directory(&repo.directory);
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
