//! A repository whose files are in the git tree.

use std::collections::BTreeMap;

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::{RepoNameBuf, RepoPath, RepoPathBuf};
use crate::pattern::Glob;

/// The BUILD file that `new_local_repository` gives a repository's root package.
#[derive(Clone, Debug, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub enum GivenBuildFile {
    /// From `build_file`: the path of a file in the tree.
    Path(RepoPathBuf),
    /// From `build_file_content`.
    Text(String),
}

/// The main repository, or one that `local_repository`, `new_local_repository` or
/// `local_path_override` declares.
#[derive(Clone, Debug, Default, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct LocalRepo {
    pub name: RepoNameBuf,
    /// Its root, from the root of the git repository.
    pub directory: RepoPathBuf,
    /// The BUILD file of its root package, if that is not the one in its directory.
    pub build_file: Option<GivenBuildFile>,
    /// The names that its own files use for a repository, where tapsel knows it by another.
    pub mapping: BTreeMap<RepoNameBuf, RepoNameBuf>,
    /// The directories that `.bazelignore` lists, from this repository's root.
    pub ignored: Vec<RepoPathBuf>,
    /// The patterns of `ignore_directories()` in `REPO.bazel`.
    pub ignored_patterns: Vec<String>,
    /// The directories that `//...` leaves out and that globs enter, from this repository's root.
    pub unlisted: Vec<RepoPathBuf>,
}

impl LocalRepo {
    /// Whether Bazel is told to ignore this very directory, given from the repository's root.
    pub fn ignores(&self, directory: &RepoPath) -> bool {
        let matches = |pattern: &String| Glob::new(pattern).with_dotfiles().matches(directory);
        self.ignored.iter().any(|ignored| *ignored == directory)
            || self.ignored_patterns.iter().any(matches)
    }
}
