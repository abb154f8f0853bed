//! Tells from a file's name how an implicit node should read it.

use crate::label::RepoPath;
use crate::loading::workspace::declarations::WORKSPACE_FILES;
use crate::lockfile::ManifestFormat;

/// The ends of the names of files that may become or change a repository's BUILD files.
const TEXT_SUFFIXES: [&str; 7] = [
    ".patch",
    ".diff",
    ".tpl",
    ".tmpl",
    ".template",
    ".in",
    ".bzl",
];

/// What a file is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileFormat {
    /// A BUILD file for an external repository. Its labels are followed, and its comments are no
    /// change.
    BuildFile,
    /// A MODULE.bazel or WORKSPACE file, whose comments are no change either.
    WorkspaceFile,
    /// A patch, a template or the like. Its labels are followed.
    Text,
    /// A package manager's file. Its paths are followed.
    Manifest(ManifestFormat),
    /// Any other file. It is not opened, and only its id in git counts.
    Opaque,
}

impl FileFormat {
    /// The format that a file's path suggests.
    pub fn of(path: &RepoPath) -> Self {
        let name = path.file_name();
        if let Some(format) = ManifestFormat::of(path) {
            Self::Manifest(format)
        } else if name.ends_with("MODULE.bazel") || WORKSPACE_FILES.contains(&name) {
            Self::WorkspaceFile
        } else if name == "BUILD" || name.ends_with(".BUILD") || name.ends_with(".bazel") {
            Self::BuildFile
        } else if may_be_build_file(name) || TEXT_SUFFIXES.iter().any(|end| name.ends_with(end)) {
            Self::Text
        } else {
            Self::Opaque
        }
    }

    /// Whether any edit to such a file counts as a change, as it does for a target's source.
    pub fn counts_every_edit(self) -> bool {
        matches!(self, Self::Text | Self::Opaque)
    }
}

/// Whether a name has the word "build" in it. `BUILD.zlib` is Starlark and `BUILD_VERSION` is not,
/// though it may parse as that. So the labels in such a file are followed, and every edit counts.
fn may_be_build_file(name: &str) -> bool {
    let mut words = name.split(['.', '-', '_']);
    words.any(|word| word.eq_ignore_ascii_case("build"))
}
