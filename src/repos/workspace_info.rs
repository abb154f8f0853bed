//! What the files at a workspace's root say, apart from the implicit nodes themselves.

use rkyv::{Archive, Deserialize, Serialize};

use super::locked_repo::{FileRole, LockedRepo};
use super::table::RepoTable;
use crate::bazelrc::Flag;
use crate::label::{RepoPath, RepoPathBuf};
use crate::package::ImplicitNode;

/// The files that make a directory the root of a workspace.
pub const WORKSPACE_MARKERS: [&str; 4] =
    ["MODULE.bazel", "REPO.bazel", "WORKSPACE.bazel", "WORKSPACE"];

/// A workspace's repositories and toolchains, and the paths behind its implicit nodes.
#[derive(Clone, Debug, Default, Archive, Serialize, Deserialize)]
pub struct WorkspaceInfo {
    pub repos: RepoTable,
    /// The canonical target patterns of the registered toolchains that are in the tree, in the
    /// order in which Bazel tries them.
    pub toolchain_patterns: Vec<String>,
    /// The files and directories that define each implicit node, sorted.
    pub sources: Vec<NodeSource>,
    /// The paths in which any change counts as a change of an implicit node, sorted.
    pub watches: Vec<Watch>,
    /// The flags of the rc files, in order and under every config.
    pub flags: Vec<Flag>,
    /// Whether a script such as `tools/bazel` stands before Bazel, and may add flags of its own.
    pub has_launcher: bool,
    /// The repositories whose packages are compared one by one.
    pub locked_repos: Vec<LockedRepo>,
}

impl WorkspaceInfo {
    /// Whether the definition of some implicit node, or some locked package, is read from a file.
    pub fn is_defined_by(&self, file: &str) -> bool {
        let file = RepoPath::new(file);
        let mut locked_repos = self.locked_repos.iter();
        self.sources.iter().any(|source| source.path == file)
            || locked_repos.any(|repo| repo.role_of(file).is_some())
    }

    /// What a file is to one of the locked repositories. A manifest belongs to the nearest lock
    /// file above it.
    pub fn role_of(&self, path: &RepoPath, repo: &LockedRepo) -> Option<FileRole> {
        let role = repo.role_of(path)?;
        let is_nearer = |other: &LockedRepo| {
            other.owner == repo.owner && other.lock_above(path) > repo.lock_above(path)
        };
        match role {
            FileRole::Manifest if self.locked_repos.iter().any(is_nearer) => None,
            _ => Some(role),
        }
    }
}

/// A path that an implicit node's definition was read from.
///
/// Whether the node changed is told by its digest. This only says which path to blame, and what
/// changes when a user names the path with no revision to compare with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub struct NodeSource {
    pub path: RepoPathBuf,
    pub node: ImplicitNode,
}

/// A glob of paths that an implicit node may read, and whose contents are not in its digest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub struct Watch {
    /// A glob from the root of the git repository.
    pub pattern: String,
    pub node: ImplicitNode,
    /// Whether a changed link or submodule counts if a matching file could be in it. It does not
    /// for a file that could be anywhere, since every link and submodule would then count.
    pub enters_directories: bool,
}
