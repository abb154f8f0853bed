//! Ties the repositories in Bazel's answer to what defines them in the workspace.
//!
//! Bazel's canonical name says where a repository comes from: `mod+` is a module, and
//! `mod++ext+repo` one of an extension's. Before Bazel 8, `~` stands for `+`. All repositories of one
//! origin share one [`Definition`].

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::answer::{Answer, repo_name};
use crate::bazel::RecordedInput;
use crate::error::Result;
use crate::facts::{Definition, FileRead, WorkspaceFacts};
use crate::git::{Kind, Tree};
use crate::label::{LabelBuf, RepoName, RepoNameBuf, RepoPath, RepoPathBuf};
use crate::loading::{DefinitionReader, LabelContext, Workspace, watched_path};
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::pattern::Glob;

/// The repositories that come with Bazel.
const BUILT_IN_REPOS: [&str; 3] = ["bazel_tools", "platforms", "local_config_platform"];

/// What defines an external repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Bazel's release and the modules that are resolved, or an extension that only those use.
    Modules,
    /// An extension that the workspace uses, by its name.
    Extension(String),
    /// A call of a repository rule.
    Repository(RepoNameBuf),
}

/// One repository in Bazel's answer.
struct Repo {
    origin: Origin,
    /// Whether the main repository has a name for it.
    is_visible: bool,
}

/// The origin of each repository in an answer, and the definition of each origin.
pub struct Origins<'o> {
    workspace: &'o Workspace,
    context: Arc<LabelContext>,
    /// By the name in Bazel's labels. Those whose files are in the tree are left out.
    repos: BTreeMap<&'o str, Repo>,
    /// For each origin, the repositories that a package loads from when it loads from that one.
    loaded_with: BTreeMap<Origin, BTreeSet<RepoNameBuf>>,
    reader: DefinitionReader<'o>,
    /// The digest of each origin's definition.
    digests: BTreeMap<Origin, u64>,
    pub facts: WorkspaceFacts,
}

impl<'o> Origins<'o> {
    pub fn new(answer: &'o Answer, workspace: &'o Workspace, tree: &'o Tree) -> Result<Self> {
        let table = Arc::new(workspace.info.repos.clone());
        let mut origins = Self {
            workspace,
            context: LabelContext::at_root(&table, RepoName::MAIN),
            repos: BTreeMap::new(),
            loaded_with: BTreeMap::new(),
            reader: DefinitionReader::new(workspace, tree)?,
            digests: BTreeMap::new(),
            facts: WorkspaceFacts::default(),
        };
        let mut definitions = BTreeMap::from([(Origin::Modules, Definition::default())]);
        let mut inputs = BTreeMap::<Origin, Vec<&RecordedInput>>::new();
        for (name, fetched) in &answer.repos {
            let own_name = origins.context.resolve_repo(name).to_owned();
            if table.local_repo(&own_name).is_some() {
                continue;
            }
            let is_visible = !name.starts_with('@');
            let origin = origins.origin(&fetched.canonical_name, &own_name, is_visible);
            let nodes = &mut definitions.entry(origin.clone()).or_default().nodes;
            // An extension in the tree that tapsel can run has nodes for all its repositories.
            let has_nodes = is_visible || workspace.declares(&ImplicitNode::repository(&own_name));
            if origin != Origin::Modules && has_nodes {
                nodes.insert(ImplicitNode::RepositorySymbols(own_name.clone()).key());
                nodes.insert(own_name.node_key());
            }
            // The lock file may pin an extension that the workspace does not name.
            if let Some(extension) = extension_of(&fetched.canonical_name) {
                nodes.insert(ImplicitNode::Extension(extension.into()).key());
            }
            let read = inputs.entry(origin.clone()).or_default();
            read.extend(&fetched.inputs);
            origins.repos.insert(name, Repo { origin, is_visible });
        }
        origins.loaded_with = origins.find_loaded_together(answer);
        for (origin, mut definition) in definitions {
            definition.nodes.insert(origin.node().key());
            if origin == Origin::Modules {
                definition.nodes.insert(ImplicitNode::Settings.key());
            }
            let inputs = inputs.remove(&origin).unwrap_or_default();
            origins.add_paths(&mut definition, &origin, &inputs, tree)?;
            let digest = origins.keep(definition)?;
            origins.digests.insert(origin, digest);
        }
        Ok(origins)
    }

    fn find_loaded_together(&self, answer: &Answer) -> BTreeMap<Origin, BTreeSet<RepoNameBuf>> {
        let mut together = BTreeMap::<Origin, BTreeSet<RepoNameBuf>>::new();
        for files in answer.main.packages.values() {
            let mut origins = BTreeSet::new();
            let mut names = BTreeSet::new();
            for file in files {
                if let Some(origin) = self.origin_of(file) {
                    origins.insert(origin);
                    names.insert(self.context.resolve_repo(repo_name(file)));
                }
            }
            for origin in origins {
                let known = together.entry(origin.clone()).or_default();
                known.extend(names.iter().map(|name| RepoNameBuf::from(*name)));
            }
        }
        together
    }

    fn origin(&self, canonical_name: &str, own_name: &RepoName, is_visible: bool) -> Origin {
        let is_module = canonical_name.split(['+', '~']).count() == 2;
        if is_module || BUILT_IN_REPOS.contains(&canonical_name) {
            return Origin::Modules;
        }
        let Some(extension) = extension_of(canonical_name) else {
            return Origin::Repository(own_name.to_owned());
        };
        // Bazel adds a number where two extensions of one module have the same name.
        let unnumbered = extension.trim_end_matches(|letter: char| letter.is_ascii_digit());
        for name in [extension, unnumbered, unnumbered.trim_start_matches('_')] {
            if self
                .workspace
                .declares(&ImplicitNode::Extension(name.into()))
            {
                return Origin::Extension(name.into());
            }
        }
        if is_visible {
            return Origin::Repository(own_name.to_owned());
        }
        Origin::Modules
    }

    /// Adds the paths that only Bazel's record or a search of the tree can name.
    fn add_paths(
        &mut self,
        definition: &mut Definition,
        origin: &Origin,
        inputs: &[&RecordedInput],
        tree: &Tree,
    ) -> Result<()> {
        let info = &self.workspace.info;
        let nodes = self.reader.nodes_behind(definition);
        let mut globs = Vec::new();
        for watch in &info.watches {
            if nodes.contains(&watch.node) {
                let glob = Glob::new(&watch.pattern).with_dotfiles();
                globs.push(glob);
                if watched_path(&watch.pattern).is_none() {
                    add_matches(glob, RepoPath::ROOT, tree, &mut definition.contents)?;
                }
            }
        }
        let sources = info.sources.iter();
        let sources = sources.filter(|source| nodes.contains(&source.node));
        let mut sources: BTreeSet<&RepoPath> = sources.map(|source| &*source.path).collect();
        for repo in &info.locked_repos {
            if nodes.contains(&repo.owner) {
                let files = repo.lock_files.iter().chain(&repo.derived_files);
                sources.extend(files.map(|file| &**file));
            }
        }

        for input in inputs {
            let (RecordedInput::File(path)
            | RecordedInput::Listing(path)
            | RecordedInput::Tree(path)) = input;
            let path = info.repos.main.directory.join(path);
            let is_directory =
                matches!(tree.resolve(&path)?, Some((_, entry)) if !entry.kind.is_file());
            let pattern = match input {
                // Of a directory, Bazel notes in this way only that it is there.
                RecordedInput::File(_) if is_directory => continue,
                RecordedInput::File(_) => path.clone(),
                RecordedInput::Listing(_) => path.join("*"),
                RecordedInput::Tree(_) => path.join("**"),
            };
            let is_followed = matches!(input, RecordedInput::File(_))
                && (sources.contains(&*path) || globs.iter().any(|glob| glob.matches(&path)));
            if !is_followed {
                // Another repository's macro may load a file of this one, and a package that is
                // added after the sync has an edge only to that macro's repository.
                let loaders = self.loaded_with.get(origin).into_iter().flatten().cloned();
                let loaders = loaders.map(ImplicitNode::RepositorySymbols);
                for node in loaders.chain([self.node_of_files(origin)]) {
                    self.facts.reads.insert(FileRead {
                        pattern: pattern.to_string(),
                        node: node.key(),
                    });
                }
            }
            match input {
                RecordedInput::Listing(_) => definition.listings.insert(path),
                _ => definition.contents.insert(path),
            };
        }
        Ok(())
    }

    /// The node that changes with the files of an origin's repositories, and so reaches both those
    /// who load from them and those who use their targets.
    fn node_of_files(&self, origin: &Origin) -> ImplicitNode {
        if let Origin::Repository(name) = origin {
            let files = ImplicitNode::RepositorySymbols(name.clone());
            if self.workspace.declares(&files) {
                return files;
            }
        }
        origin.node()
    }

    /// Adds a definition to the facts, and returns its digest.
    fn keep(&mut self, definition: Definition) -> Result<u64> {
        let digest = self.reader.digest(&definition)?;
        self.facts.definitions.insert(digest, definition);
        Ok(digest)
    }

    /// The digests of the definitions behind some of Bazel's labels.
    pub fn definitions_of<'l>(&self, labels: impl Iterator<Item = &'l str>) -> BTreeSet<u64> {
        let origins = labels.filter_map(|label| self.origin_of(label));
        let origins = origins.chain([&Origin::Modules]);
        origins.map(|origin| self.digests[origin]).collect()
    }

    /// Adds a definition that covers some files in the tree, and returns its digest.
    pub fn define_files(&mut self, files: &BTreeSet<LabelBuf>) -> Result<u64> {
        let repos = &self.workspace.info.repos;
        self.keep(Definition {
            contents: files
                .iter()
                .filter_map(|file| repos.path_of(file))
                .collect(),
            ..Definition::default()
        })
    }

    /// Adds a definition that covers all the files of an origin but some, and returns its digest.
    ///
    /// The digests of its nodes cover those files too, so the others count by their contents.
    pub fn define_without(
        &mut self,
        origin: &Origin,
        files: &BTreeSet<RepoPathBuf>,
    ) -> Result<u64> {
        let whole = &self.facts.definitions[&self.digests[origin]];
        let nodes = self.reader.nodes_behind(whole);
        let mut rest = Definition {
            nodes: BTreeSet::new(),
            ..whole.clone()
        };
        let info = &self.workspace.info;
        for source in &info.sources {
            if nodes.contains(&source.node) {
                rest.contents.insert(source.path.clone());
            }
        }
        for watch in &info.watches {
            if nodes.contains(&watch.node)
                && let Some(path) = watched_path(&watch.pattern)
            {
                rest.contents.insert(path.to_owned());
            }
        }
        rest.contents.retain(|path| !files.contains(path));
        self.keep(rest)
    }

    /// Where the repository of one of Bazel's labels comes from, unless its files are in the tree.
    pub fn origin_of(&self, label: &str) -> Option<&Origin> {
        Some(&self.repos.get(repo_name(label))?.origin)
    }

    /// Spells one of Bazel's labels as tapsel does. Returns `None` if its repository does not exist.
    pub fn own_label(&self, label: &str) -> Option<LabelBuf> {
        if label.starts_with("//") {
            return Some(LabelBuf::from_string(label.into()));
        }
        if let Some((_, rest)) = label.split_once("[unknown repo '") {
            // The repository may yet be declared under that name.
            let (name, _) = rest.split_once('\'')?;
            let (_, target) = rest.split_once("]//")?;
            return self.context.resolve(&format!("@{name}//{target}")).ok();
        }
        self.context.resolve(label).ok()
    }

    /// The nodes through which a change to the workspace reaches the users of one of Bazel's labels.
    /// There are none for a module's target, since the modules reach every rule.
    pub fn nodes_of(&self, label: &str) -> Vec<NodeKeyBuf> {
        let mut nodes = Vec::from_iter(self.own_label(label).map(NodeKeyBuf::from));
        let Some(repo) = self.repos.get(repo_name(label)) else {
            return nodes;
        };
        match &repo.origin {
            Origin::Modules => nodes.clear(),
            // Only a lock file can tell the targets of a repository apart.
            Origin::Repository(name) if self.is_locked(name) => {}
            Origin::Repository(name) => nodes = vec![name.node_key()],
            Origin::Extension(_) if repo.is_visible => {}
            Origin::Extension(_) => nodes.push(repo.origin.node().key()),
        }
        nodes
    }

    fn is_locked(&self, name: &RepoName) -> bool {
        let mut locked = self.workspace.info.locked_repos.iter();
        locked.any(|repo| repo.name == name)
    }
}

impl Origin {
    /// The implicit node that changes with it.
    fn node(&self) -> ImplicitNode {
        match self {
            Self::Modules => ImplicitNode::Modules,
            Self::Extension(name) => ImplicitNode::Extension(name.clone()),
            Self::Repository(name) => ImplicitNode::repository(name),
        }
    }
}

/// The extension in a canonical name, if it has one.
fn extension_of(canonical_name: &str) -> Option<&str> {
    let mut parts = canonical_name.rsplit(['+', '~']).skip(1);
    let extension = parts.next()?;
    parts.next().and(Some(extension))
}

/// Adds the files at or below a directory that match a glob.
fn add_matches(
    glob: Glob,
    directory: &RepoPath,
    tree: &Tree,
    found: &mut BTreeSet<RepoPathBuf>,
) -> Result<()> {
    let Some((_, entry)) = tree.resolve(directory)? else {
        return Ok(());
    };
    for child in tree.listing(entry.id)?.iter() {
        let path = directory.join(&child.name);
        if child.kind != Kind::Folder {
            if glob.matches(&path) {
                found.insert(path);
            }
        } else if glob.may_enter(&path) {
            add_matches(glob, &path, tree, found)?;
        }
    }
    Ok(())
}
