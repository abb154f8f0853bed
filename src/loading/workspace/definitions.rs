//! Tells whether external repositories are defined as they were in a sync.
//!
//! A [`Definition`] names some implicit nodes and paths. Its digest covers those, all that the nodes
//! depend on in turn, and their entries in `MODULE.bazel.lock`. A sync keeps the digest, and each
//! later tree computes it again.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::load::Workspace;
use crate::bazel::LOCK_FILE;
use crate::bazelrc::FlagKind;
use crate::error::Result;
use crate::facts::{Definition, Facts, host};
use crate::git::Tree;
use crate::label::RepoPath;
use crate::lockfile::{MAX_LOCK_BYTES, digests_in_module_lock};
use crate::package::{IMPLICIT_PACKAGE, ImplicitNode, Input, NodeKey, Question};
use crate::repos::{WORKSPACE_MARKERS, Watch};
use crate::starlark::Digest;

/// Computes the digests of definitions in one tree.
pub struct DefinitionReader<'d> {
    workspace: &'d Workspace,
    tree: &'d Tree,
    /// The dependencies of each implicit node, by its index.
    dependencies: Vec<Vec<ImplicitNode>>,
    /// The paths whose contents count for each node, apart from its digest.
    paths: BTreeMap<&'d ImplicitNode, Vec<&'d RepoPath>>,
    locked: BTreeMap<ImplicitNode, u64>,
    /// All that has been asked of the tree.
    inputs: BTreeSet<Input>,
}

impl Workspace {
    /// Notes which definitions are as they were, and adds what Bazel found out about the workspace.
    pub fn apply_facts(&mut self, facts: &Facts, tree: &Tree) -> Result<()> {
        let known = facts.workspace();
        let mut reader = DefinitionReader::new(self, tree)?;
        let mut unchanged = BTreeSet::new();
        for (digest, definition) in &known.definitions {
            if reader.digest(definition)? == *digest {
                unchanged.insert(*digest);
            }
        }
        let mut inputs = reader.inputs;
        inputs.extend(self.implicit_nodes.inputs.iter().cloned());
        self.implicit_nodes.inputs = inputs.into_iter().collect();
        self.info.repos.unchanged_definitions = unchanged;
        self.info.repos.contradicted = known.contradicted.iter().cloned().collect();

        for read in &known.reads {
            if let Some(node) = read.node.implicit() {
                self.info.watches.push(Watch {
                    pattern: read.pattern.clone(),
                    node,
                    enters_directories: true,
                });
            }
        }
        self.info.watches.sort_unstable();
        Ok(())
    }

    /// Whether the workspace's files declare an implicit node.
    pub fn declares(&self, node: &ImplicitNode) -> bool {
        self.index_of(node).is_some()
    }

    fn index_of(&self, node: &ImplicitNode) -> Option<usize> {
        let key = node.key();
        self.implicit_nodes
            .names
            .find(&key[IMPLICIT_PACKAGE.len()..])
    }
}

impl<'d> DefinitionReader<'d> {
    pub fn new(workspace: &'d Workspace, tree: &'d Tree) -> Result<Self> {
        let package = &workspace.implicit_nodes;
        let mut dependencies = vec![Vec::new(); package.nodes.len()];
        for edge in &package.edges {
            if let Some(dependency) = package.key(edge.dependency).implicit() {
                dependencies[edge.user as usize].push(dependency);
            }
        }

        let mut paths = BTreeMap::<&ImplicitNode, Vec<&RepoPath>>::new();
        for source in &workspace.info.sources {
            // Flags and Starlark count by value, so that a comment changes nothing.
            if source.node != ImplicitNode::Settings && !is_compared_by_value(&source.path) {
                paths.entry(&source.node).or_default().push(&source.path);
            }
        }
        for watch in &workspace.info.watches {
            if let Some(path) = watched_path(&watch.pattern) {
                paths.entry(&watch.node).or_default().push(path);
            }
        }

        let lock_path = workspace.info.repos.main.directory.join(LOCK_FILE);
        let (lock_file, input) = Input::look_up(tree, &lock_path)?;
        let mut locked = BTreeMap::new();
        if let Some(lock_file) = lock_file.filter(|entry| entry.kind.is_file()) {
            locked = digests_in_module_lock(&tree.read(&lock_file, MAX_LOCK_BYTES)?);
        }
        Ok(Self {
            workspace,
            tree,
            dependencies,
            paths,
            locked,
            inputs: BTreeSet::from([input]),
        })
    }

    /// Returns the digest that a definition has in this tree.
    pub fn digest(&mut self, definition: &Definition) -> Result<u64> {
        let mut digest = Digest::default();
        // Another release of tapsel may mean something else by the same facts.
        digest.add((env!("CARGO_PKG_VERSION"), host(), &definition.nodes));
        let mut contents: BTreeSet<&RepoPath> =
            definition.contents.iter().map(|path| &**path).collect();
        for node in self.nodes_behind(definition) {
            // No node's digest holds the flags, and one such as `--repo_env` can alter a repository.
            if node == ImplicitNode::Settings {
                let flags = self.workspace.info.flags.iter();
                for flag in flags.filter(|flag| flag.kind != FlagKind::Harmless) {
                    digest.add((&flag.scope, &flag.name, &flag.value));
                }
            }
            let index = self.workspace.index_of(&node);
            let own = index.map(|index| self.workspace.implicit_nodes.nodes[index].digest);
            digest.add((node.key(), own, self.locked.get(&node)));
            let locked_repos = self.workspace.info.locked_repos.iter();
            for repo in locked_repos.filter(|repo| repo.owner == node) {
                digest.add(&repo.requests);
                let files = repo.lock_files.iter().chain(&repo.derived_files);
                contents.extend(files.map(|file| &**file));
            }
            contents.extend(self.paths.get(&node).into_iter().flatten());
        }
        let contents = contents.into_iter().map(|path| (path, Question::Contents));
        let listings = definition.listings.iter();
        for (path, question) in contents.chain(listings.map(|path| (&**path, Question::Listing))) {
            let input = Input::ask(self.tree, path, question)?;
            digest.add(&input);
            self.inputs.insert(input);
        }
        Ok(digest.finish_and_reset())
    }

    /// The nodes of a definition, with all that goes into fetching their repositories.
    pub fn nodes_behind(&self, definition: &Definition) -> BTreeSet<ImplicitNode> {
        let keys = definition.nodes.iter();
        let mut pending = keys.filter_map(|key| NodeKey::implicit(key)).collect_vec();
        let mut found = BTreeSet::new();
        while let Some(node) = pending.pop() {
            // These stand for targets, and nothing is built while a repository is fetched.
            let is_built = matches!(
                node,
                ImplicitNode::ExtensionTargets(_) | ImplicitNode::Prefix { .. }
            );
            if is_built || !found.insert(node.clone()) {
                continue;
            }
            match self.workspace.index_of(&node) {
                Some(index) => pending.extend_from_slice(&self.dependencies[index]),
                None => pending.extend(node.stand_ins()),
            }
        }
        found
    }
}

fn is_compared_by_value(path: &RepoPath) -> bool {
    let name = path.file_name();
    WORKSPACE_MARKERS.contains(&name)
        || [LOCK_FILE, "WORKSPACE.bzlmod"].contains(&name)
        || name.ends_with(".bzl")
        || name.ends_with(".MODULE.bazel")
}

/// The one file or directory that a glob stands for, unless it picks among files.
pub fn watched_path(pattern: &str) -> Option<&RepoPath> {
    let path = match pattern {
        "**" => "",
        _ => pattern.strip_suffix("/**").unwrap_or(pattern),
    };
    if path.contains(['*', '?']) {
        return None;
    }
    Some(RepoPath::new(path))
}
