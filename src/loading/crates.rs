//! Follows Cargo's path dependencies through the tree.
//!
//! A crate that is no member of the Cargo workspace is copied into an external repository, so its
//! whole directory is an input of that. A member is a target of the main repository, which rules_rs
//! hands out as a label and crate_universe leaves to the BUILD file.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::reader::TreeReader;
use crate::git::Kind;
use crate::label::{RepoPath, RepoPathBuf};
use crate::lockfile::{CargoManifest, CrateSource, DependencyKind};
use crate::package::Input;
use crate::pattern::Glob;

/// Reads `Cargo.toml` files, each once. A crate is known by its directory.
pub struct Crates<'r> {
    reader: &'r TreeReader,
    manifests: BTreeMap<RepoPathBuf, Rc<CargoManifest>>,
    inputs: Vec<Input>,
}

/// A crate in the tree, and how a repository of crates uses it.
pub enum CrateUse {
    /// A member of the Cargo workspace, of which only the manifest is read.
    Member(RepoPathBuf),
    /// A crate whose directory is copied into an external repository.
    Copied(RepoPathBuf),
}

impl<'r> Crates<'r> {
    pub fn new(reader: &'r TreeReader) -> Self {
        Self {
            reader,
            manifests: BTreeMap::new(),
            inputs: Vec::new(),
        }
    }

    /// Returns all that was asked of the tree.
    pub fn into_inputs(self) -> Vec<Input> {
        self.inputs
    }

    /// Parses the file `name` in a directory. One that is missing is empty.
    fn parse(&mut self, directory: &RepoPath, name: &str) -> CargoManifest {
        let text = self.reader.text(&directory.join(name), &mut self.inputs);
        CargoManifest::parse(&text.unwrap_or_default(), directory)
    }

    fn manifest(&mut self, directory: &RepoPath) -> Rc<CargoManifest> {
        if let Some(manifest) = self.manifests.get(directory) {
            return manifest.clone();
        }
        let manifest = Rc::new(self.parse(directory, "Cargo.toml"));
        self.manifests
            .insert(directory.to_owned(), manifest.clone());
        manifest
    }

    /// The root of the Cargo workspace that a crate belongs to. A crate outside any is its own.
    pub fn workspace_of(&mut self, directory: &RepoPath) -> RepoPathBuf {
        if let Some(root) = &self.manifest(directory).workspace_root {
            return root.clone();
        }
        for root in directory.ancestors() {
            if let Some(workspace) = &self.manifest(root).workspace
                && !workspace.excludes(directory)
            {
                return root.to_owned();
            }
        }
        directory.to_owned()
    }

    /// The directories of a crate's path dependencies of some kinds, sorted.
    pub fn path_dependencies(
        &mut self,
        directory: &RepoPath,
        kinds: &[DependencyKind],
    ) -> Vec<RepoPathBuf> {
        let mut paths = Vec::new();
        for dependency in &self.manifest(directory).dependencies {
            if !kinds.contains(&dependency.kind) {
                continue;
            }
            let path = match &dependency.source {
                CrateSource::Path(path) => Some(path.clone()),
                CrateSource::Inherited(name) => self.inherited_path(directory, name),
            };
            // A crate may list itself, to turn on a feature for its tests.
            if let Some(path) = path
                && path != directory
            {
                paths.push(path);
            }
        }
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// The path that `[workspace.dependencies]` gives a dependency of the crate in `directory`.
    fn inherited_path(&mut self, directory: &RepoPath, name: &str) -> Option<RepoPathBuf> {
        let root = self.workspace_of(directory);
        let manifest = self.manifest(&root);
        manifest
            .workspace
            .as_ref()?
            .dependency_paths
            .get(name)
            .cloned()
    }

    /// The crates that a workspace's root names: itself, its members, and those that replace crates
    /// of a registry.
    pub fn named_by_root(&mut self, root: &RepoPath) -> Vec<CrateUse> {
        let manifest = self.manifest(root);
        let mut crates = vec![CrateUse::Member(root.to_owned())];
        if let Some(workspace) = &manifest.workspace {
            for pattern in &workspace.members {
                let mut members = self.directories_like(pattern);
                members.retain(|member| !workspace.excludes(member));
                crates.extend(members.into_iter().map(CrateUse::Member));
            }
        }
        let mut replacements = manifest.replacements.clone();
        for directory in root.ancestors() {
            replacements.extend(self.parse(directory, ".cargo/config.toml").replacements);
        }
        crates.extend(replacements.into_iter().map(CrateUse::Copied));
        crates
    }

    /// The crates that one crate of the workspace at `root` brings in by path.
    pub fn used_by(&mut self, user: &CrateUse, root: &RepoPath) -> Vec<CrateUse> {
        match user {
            // Cargo does not resolve the development dependencies of a crate that is no member.
            CrateUse::Copied(directory) => {
                let kinds = [DependencyKind::Normal, DependencyKind::Build];
                let paths = self.path_dependencies(directory, &kinds);
                paths.into_iter().map(CrateUse::Copied).collect()
            }
            CrateUse::Member(directory) => {
                let mut crates = Vec::new();
                for path in self.path_dependencies(directory, &DependencyKind::ALL) {
                    if self.workspace_of(&path) == root {
                        crates.push(CrateUse::Member(path));
                    } else {
                        crates.push(CrateUse::Copied(path));
                    }
                }
                crates
            }
        }
    }

    /// The directories that a pattern such as `crates/*` may match.
    fn directories_like(&mut self, pattern: &RepoPath) -> Vec<RepoPathBuf> {
        let mut found = vec![RepoPath::ROOT.to_owned()];
        for part in pattern.split('/') {
            for directory in std::mem::take(&mut found) {
                if part == "**" {
                    found.extend(self.with_all_subdirectories(directory));
                } else if part.contains(['*', '?', '[']) {
                    found.extend(self.subdirectories_like(&directory, part));
                } else {
                    found.push(directory.join(part));
                }
            }
        }
        found
    }

    /// The entries of a directory that match a glob and are no files. Bazel's globs have no
    /// brackets, so a pattern with one is taken to match any name.
    fn subdirectories_like(&mut self, directory: &RepoPath, pattern: &str) -> Vec<RepoPathBuf> {
        let mut found = Vec::new();
        for entry in self.reader.entries(directory, &mut self.inputs) {
            let matches = pattern.contains('[') || Glob::new(pattern).matches(&entry.name);
            if matches && !entry.kind.is_file() {
                found.push(directory.join(&entry.name));
            }
        }
        found
    }

    /// A directory and every directory below it. Links are not followed, since they may loop.
    fn with_all_subdirectories(&mut self, top: RepoPathBuf) -> Vec<RepoPathBuf> {
        let mut found = Vec::new();
        let mut pending = vec![top];
        while let Some(directory) = pending.pop() {
            for entry in self.reader.entries(&directory, &mut self.inputs) {
                if entry.kind == Kind::Folder {
                    pending.push(directory.join(&entry.name));
                }
            }
            found.push(directory);
        }
        found
    }
}
