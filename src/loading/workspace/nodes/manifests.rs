//! Follows the files of package managers, which name other files and directories by relative path.

use bstr::ByteSlice;

use super::builder::Visit;
use super::editor::NodeEditor;
use super::file_format::FileFormat;
use crate::git::Entry;
use crate::label::{Label, RepoName, RepoPath};
use crate::loading::crates::{CrateUse, Crates};
use crate::lockfile::{LockFormat, ManifestFormat};
use crate::package::PackageManager;
use crate::repos::LockedRepo;
use crate::starlark::Digest;

impl NodeEditor<'_, '_> {
    /// The record of a repository that this node fills from lock files. It is added if it is new.
    pub fn locked_repo(&mut self, name: &RepoName, manager: PackageManager) -> &mut LockedRepo {
        let repos = &mut self.nodes.locked_repos;
        let is_it = |repo: &LockedRepo| repo.owner == self.node && repo.name == name;
        if let Some(index) = repos.iter().position(is_it) {
            return &mut repos[index];
        }
        repos.push_mut(LockedRepo {
            name: name.to_owned(),
            manager,
            owner: self.node.clone(),
            is_shared: false,
            lock_files: Vec::new(),
            derived_files: Vec::new(),
            requests: Default::default(),
        })
    }

    /// Whether a label is that of a lock file from which this node fills a repository.
    pub(super) fn is_lock_file(&self, label: &Label) -> bool {
        let Some(path) = self.repos().path_of(label) else {
            return false;
        };
        let mut repos = self.nodes.locked_repos.iter();
        repos.any(|repo| repo.owner == self.node && repo.lock_files.contains(&path))
    }

    /// The format of a file, if it is compared package by package and so stays out of the node's
    /// digest.
    pub(super) fn format_if_compared(&self, path: &RepoPath) -> Option<FileFormat> {
        let mut repos = self.nodes.locked_repos.iter();
        let repo = repos.find(|repo| repo.compares(&self.node, path))?;
        // Requirements may be in a file of any name.
        if LockFormat::of(repo.manager, path) == Some(LockFormat::Requirements) {
            return Some(FileFormat::Manifest(ManifestFormat::Requirements));
        }
        Some(FileFormat::of(path))
    }

    /// Adds what a manifest names. Returns a hash of its meaning, without comments, if the format
    /// has one.
    pub(super) fn follow_manifest(
        &mut self,
        path: &RepoPath,
        file: &Entry,
        format: ManifestFormat,
    ) -> Option<u64> {
        let bytes = if format.is_generated() {
            self.reader().read_large(file)
        } else {
            self.reader().read(file)
        };
        if format == ManifestFormat::Cargo {
            self.add_crates(path.parent());
        }
        let text = bytes.to_str_lossy();
        let references = format.references(&text, path.parent());
        for included in &references.includes {
            self.add_file_as(included, FileFormat::Manifest(format));
        }
        for named in &references.paths {
            self.add_file_or_directory(named);
        }
        references.words.map(Digest::of)
    }

    /// Adds every crate that the Cargo workspace around `directory` reaches by path.
    fn add_crates(&mut self, directory: &RepoPath) {
        let mut crates = Crates::new(self.reader());
        let root = crates.workspace_of(directory);
        let mut pending = vec![CrateUse::Member(directory.to_owned())];
        if self.visit(&root, Visit::CargoWorkspace) {
            pending.extend(crates.named_by_root(&root));
        }
        while let Some(next) = pending.pop() {
            match &next {
                CrateUse::Member(member) => {
                    if !self.visit(member, Visit::CargoMember) {
                        continue;
                    }
                    // The manifests below the first one are among Cargo's `implied_files`.
                    if !member.is_within(directory) {
                        self.watch(&member.join("Cargo.toml"));
                    }
                }
                CrateUse::Copied(copied) => {
                    if !self.visit(copied, Visit::CopiedCrate) {
                        continue;
                    }
                    self.add_directory(copied);
                    // It may inherit from the manifest of another workspace.
                    self.watch(&crates.workspace_of(copied).join("Cargo.toml"));
                }
            }
            pending.extend(crates.used_by(&next, &root));
        }
        self.nodes.inputs.extend(crates.into_inputs());
    }
}
