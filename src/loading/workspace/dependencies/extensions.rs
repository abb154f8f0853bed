//! Adds module extensions, their tags, and the repositories that `use_repo` takes from them.
//!
//! An extension has two nodes. `Extension` has its code and its tags, which may affect other
//! modules. `ExtensionTargets` depends on that and on the targets that those name, which only go
//! into what the extension's own repositories build. An extension in the tree that can be run has
//! no need of its code there: each repository that it declares gets nodes of its own.

use foldhash::HashMap;

use super::call_site::CallSite;
use super::own_rules::OwnRules;
use super::packages;
use super::repositories::{Neighbours, add_external_repo};
use super::toolchains::RegisteredToolchains;
use crate::label::{Label, LabelBuf, RepoName, RepoNameBuf};
use crate::loading::ecosystems::{family_of, manager_of_extension};
use crate::loading::values::{Callee, Definition, ExtensionProxy};
use crate::loading::workspace::declarations::Simulation;
use crate::loading::workspace::nodes::{FileAccess, NodesBuilder, OwnCode};
use crate::package::{ImplicitNode, PackageManager};
use crate::starlark::{Name, Provenance, Result, Value};

/// The extensions that have been declared so far.
#[derive(Default)]
pub struct Extensions {
    /// The extensions, by their file and name.
    declared: HashMap<(LabelBuf, Name), Extension>,
    used_repos: Vec<UsedRepo>,
    /// The names of the images that tags such as `oci.pull` declare.
    images: Vec<String>,
    /// The repository rules in the tree that they call.
    own_rules: OwnRules,
}

/// A repository that `use_repo` takes from an extension.
struct UsedRepo {
    extension: Extension,
    name: RepoNameBuf,
    /// What the extension calls it.
    original_name: String,
}

/// What the tags and repositories of a module extension need to know of it.
#[derive(Clone)]
struct Extension {
    name: Name,
    /// The repository that defines it. `None` if its code is in the tree.
    external_repo: Option<RepoNameBuf>,
    /// How its code reaches files, if that is in the tree.
    access: FileAccess,
    /// Whether it was run, so that its repositories have nodes under the names that it gives them.
    was_run: bool,
}

impl Extensions {
    /// Adds a call to a tag, such as `pip.parse(...)`.
    pub fn add_tag(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        tag: &Value,
    ) -> Result<()> {
        let extension = self.declare(nodes, site, tag)?;
        let manager = extension.manager();
        let tag_name = tag
            .downcast::<ExtensionProxy>()
            .and_then(|proxy| proxy.tag.as_deref());
        // What an extension of the workspace's own does with its tags is not known.
        let known_manager = extension.external_repo.as_ref().and(manager);
        match (known_manager, tag_name) {
            (Some(PackageManager::Maven), Some("artifact"))
                if packages::add_maven_artifact(nodes, site, extension.node()) =>
            {
                return Ok(());
            }
            (Some(PackageManager::Images), Some("pull"))
                if let Some(name) = site.call.text("name") =>
            {
                site.add_arguments_to(&mut nodes.edit(ImplicitNode::Image(name.clone())), None);
                self.images.push(name);
                return Ok(());
            }
            _ => {}
        }
        let mut node = nodes
            .edit(extension.node())
            .with_targets_for(extension.target_user_for_tag(site));
        node.add_digest(Provenance::of_value(tag)?.digest);
        if extension.was_run {
            // The run has shown where the arguments go, and those repositories follow them.
            node.add_digest(site.arguments.digest);
            node.add_source(&site.file.path);
            return Ok(());
        }
        match known_manager {
            Some(manager) => packages::add_call(&mut node, site, manager)?,
            None => site.add_arguments_to(&mut node, manager),
        }
        node.follow_arguments_of_own_code(&site.arguments, extension.access, site.context);
        Ok(())
    }

    /// Adds a call such as `use_repo(pip, "pypi", docs = "pypi_docs")`.
    pub fn add_use_repo(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        toolchains: &mut RegisteredToolchains,
    ) -> Result<()> {
        let Some((proxy, names)) = site.call.args.positional.split_first() else {
            return Ok(());
        };
        let extension = self.declare(nodes, site, proxy)?;
        let ruleset = extension.external_repo.as_ref();
        let has_family = ruleset.is_some_and(|repo| family_of(nodes.repos(), repo).is_some());
        let mut add_repo = |name: &str, original_name: &Value| -> Result<()> {
            let repo = RepoName::new(name);
            let digest = Provenance::of("", [proxy, original_name])?.digest;
            extension.declare_repo(nodes, repo, digest);
            self.used_repos.push(UsedRepo {
                extension: extension.clone(),
                name: repo.to_owned(),
                original_name: original_name.text()?.into(),
            });
            if extension.was_run {
                link_alias(nodes, repo, RepoName::new(&original_name.text()?));
            }
            if has_family {
                toolchains.add_repo_of_one_family(repo);
            }
            Ok(())
        };
        for name in names {
            add_repo(&name.text()?, name)?;
        }
        for (name, original_name) in &site.call.args.named {
            add_repo(name, original_name)?;
        }
        Ok(())
    }

    /// Adds what needs both the tags and the calls to `use_repo`, which may come in any order.
    pub fn finish(self, nodes: &mut NodesBuilder) {
        for repo in &mut nodes.locked_repos {
            let is_it = |used: &&UsedRepo| {
                used.extension.node() == repo.owner && repo.name == used.original_name.as_str()
            };
            if let Some(used) = self.used_repos.iter().find(is_it) {
                repo.name = used.name.clone();
            }
        }
        for used in &self.used_repos {
            if used.extension.manager() != Some(PackageManager::Images) {
                continue;
            }
            // An image has a repository for each platform too, such as `base_linux_amd64`.
            for image in &self.images {
                let rest = used.original_name.strip_prefix(image.as_str());
                if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_')) {
                    let symbols = ImplicitNode::RepositorySymbols(used.name.clone());
                    nodes.link(&symbols, &ImplicitNode::Image(image.clone()));
                }
            }
        }
    }

    /// Returns the extension behind a proxy, and declares its nodes if it is new.
    fn declare(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        proxy: &Value,
    ) -> Result<Extension> {
        let Some(ExtensionProxy { file, name, .. }) = proxy.downcast() else {
            return Err(proxy.type_error("an extension"));
        };
        let file = site.context.resolve(file)?;
        let key = (file.clone(), name.clone());
        if let Some(extension) = self.declared.get(&key) {
            return Ok(extension.clone());
        }
        let mut extension = Extension {
            name: name.clone(),
            external_repo: nodes.repos().external_repo(&file).map(RepoName::to_owned),
            access: FileAccess::default(),
            was_run: false,
        };
        nodes.declare(&extension.node());
        nodes.link(&extension.targets(), &extension.node());
        if let Some(ruleset) = &extension.external_repo {
            extension.link_to_ruleset(nodes, ruleset);
        } else {
            let definition = site.definition(proxy);
            self.add_own(nodes, site, &mut extension, &file, definition.as_ref())?;
        }
        self.declared.insert(key, extension.clone());
        Ok(extension)
    }

    /// Adds an extension that `file` defines in the tree. `definition` is `None` if that file fails
    /// to load.
    fn add_own(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        extension: &mut Extension,
        file: &Label,
        definition: Option<&Value>,
    ) -> Result<()> {
        let code = OwnCode::of(nodes.loader, file, definition)?;
        extension.access = code.access;
        let neighbours = Neighbours::of(site.file.kind);
        nodes.link(&neighbours.files, &extension.node());
        nodes.link(&neighbours.targets, &extension.node());
        let mut node = nodes
            .edit(extension.node())
            .with_targets_for(extension.targets());

        let definition = definition.and_then(Value::downcast::<Definition>);
        if let Some(definition) = definition
            && let Some(run) = run_own(site, definition, file, &extension.name)
        {
            extension.was_run = true;
            node.add_sources(&node.loader().transitive_loads(vec![file.to_owned()]));
            node.add_digest(run.failure_conditions);
            // A module from the registry may give it tags that lead the code another way.
            if definition.args.get("tag_classes").is_some() {
                node.add_digest(code.digest());
            }
            for call in &run.unknown_calls {
                node.add_value(call, &definition.context);
            }
            if !run.unknown_calls.is_empty() {
                node.depend_on(&neighbours.files.key());
                node.use_targets_of(&neighbours.targets);
            }
            return self.add_repos_of(nodes, site, definition, &run);
        }
        node.add_own_code(&code);
        // The BUILD files that it fetches may name any other repository.
        if code.may_fetch {
            node.depend_on(&neighbours.files.key());
            node.use_targets_of(&neighbours.targets);
        }
        Ok(())
    }

    /// Adds the repositories that an extension declared in a run. `site` is where it is first used.
    fn add_repos_of(
        &mut self,
        nodes: &mut NodesBuilder,
        site: &CallSite,
        extension: &Definition,
        run: &Simulation,
    ) -> Result<()> {
        for call in &run.calls {
            if let Callee::RepositoryRule(rule) = &call.callee
                && let Some(name) = call.text("name")
            {
                let site = CallSite {
                    call,
                    arguments: call.provenance()?,
                    file: site.file,
                    context: &extension.context,
                    declarations: site.declarations,
                };
                let repo = RepoName::new(&name);
                add_external_repo(nodes, &mut self.own_rules, &site, repo, Some(rule))?;
            }
        }
        Ok(())
    }
}

/// Runs an extension of the main repository. Returns `None` unless each repository that it declares
/// has a known name, which leads to no repository in the tree.
fn run_own(
    site: &CallSite,
    extension: &Definition,
    file: &Label,
    name: &str,
) -> Option<Simulation> {
    // Modules from the registry may use the extension of any other repository.
    if !file.repo().is_main() {
        return None;
    }
    let run = site.declarations.run_extension(extension, file, name)?;
    let repos = &site.context.repos;
    for call in &run.calls {
        let name = call.text("name")?;
        if repos
            .local_repo(repos.mapped_in_main(RepoName::new(&name)))
            .is_some()
        {
            return None;
        }
    }
    Some(run)
}

/// Makes `alias` stand for the repository that an extension calls `original`.
fn link_alias(nodes: &mut NodesBuilder, alias: &RepoName, original: &RepoName) {
    if alias != original {
        let mut node = nodes.edit_repository(alias);
        node.depend_on(&ImplicitNode::RepositorySymbols(original.to_owned()).key());
        node.use_targets_of(&ImplicitNode::repository(original));
    }
}

impl Extension {
    fn node(&self) -> ImplicitNode {
        ImplicitNode::Extension(self.name.to_string())
    }

    fn targets(&self) -> ImplicitNode {
        ImplicitNode::ExtensionTargets(self.name.to_string())
    }

    fn manager(&self) -> Option<PackageManager> {
        // rules_python has an extension named `uv` too, which makes a toolchain.
        if self.name == "uv"
            && self.external_repo.as_deref() == Some(RepoName::new("aspect_rules_py"))
        {
            return Some(PackageManager::Pip);
        }
        manager_of_extension(&self.name)
    }

    /// Adds the edges by which an external extension reaches more than the repositories that
    /// `use_repo` takes from it.
    fn link_to_ruleset(&self, nodes: &mut NodesBuilder, ruleset: &RepoName) {
        if let Some(manager) = self.manager() {
            // Other modules may get its packages, with all that those are built from.
            nodes.link(&ImplicitNode::Packages(manager), &self.targets());
            // Gazelle is itself built from the Go modules that it resolves.
            if manager == PackageManager::Go {
                nodes
                    .edit_repository(ruleset)
                    .depend_on(&self.targets().key());
            }
            return;
        }
        // A module registers the toolchains that its own extensions make, so that
        // `python.toolchain(...)` needs no `use_repo` to reach every Python rule.
        match family_of(nodes.repos(), ruleset) {
            Some(family) => nodes.link(&ImplicitNode::Toolchain(family), &self.targets()),
            None => nodes.link(&ImplicitNode::Modules, &self.node()),
        }
        // Its rules may use the extension's repositories, through defaults that tapsel cannot see.
        nodes
            .edit_repository(ruleset)
            .depend_on(&self.targets().key());
    }

    /// The node that gets the edges to the targets which a tag names.
    fn target_user_for_tag(&self, site: &CallSite) -> ImplicitNode {
        if self.external_repo.is_some() {
            return self.targets();
        }
        // The targets of `tools.add(name = "lint", ...)` are for `@lint`, if that is in use.
        if let Some(name) = site.call.text("name") {
            let name_value = Value::string(&name);
            let mut use_repos = site.file.calls_to("use_repo");
            if use_repos.any(|call| call.args.positional.contains(&name_value)) {
                return ImplicitNode::repository(RepoName::new(&name));
            }
        }
        self.targets()
    }

    /// Declares one of the extension's repositories. `digest` says which one `repo` is a name for.
    ///
    /// Its symbols have a node of their own, so that a package which only loads from it does not
    /// depend on the extension's targets.
    fn declare_repo(&self, nodes: &mut NodesBuilder, repo: &RepoName, digest: u64) {
        let repository = ImplicitNode::repository(repo);
        let symbols = ImplicitNode::RepositorySymbols(repo.to_owned());
        nodes.declare(&ImplicitNode::RepositoryName(repo.to_owned()));
        nodes.edit(symbols.clone()).add_digest(digest);
        nodes.link(&symbols, &self.node());
        nodes.link(&repository, &symbols);
        nodes.link(&repository, &self.targets());
    }
}
