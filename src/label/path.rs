//! Paths inside a repository.
//!
//! They are git's and Bazel's paths and not the operating system's: always UTF-8, always with `/`, never absolute.

use super::newtype::string_type;

/// The names of a BUILD file. The first wins where a directory has both.
pub const BUILD_FILES: [&str; 2] = ["BUILD.bazel", "BUILD"];

string_type! {
    /// A relative path with `/` between its parts and no `.` or `..`. The root is the empty path.
    ///
    /// It starts at the root of the git repository, unless the field or function that has it says otherwise.
    RepoPath, RepoPathBuf, ArchivedRepoPath
}

impl RepoPath {
    pub const ROOT: &RepoPath = RepoPath::new("");

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends a name or a relative path, which may be empty.
    pub fn join(&self, rest: &str) -> RepoPathBuf {
        let separator = if self.is_root() || rest.is_empty() {
            ""
        } else {
            "/"
        };
        RepoPathBuf([&self.0, separator, rest].concat())
    }

    /// Appends a path that may hold `.` and `..`, which are resolved by their spelling.
    ///
    /// Returns `None` if `relative` is absolute or leads out of the root.
    pub fn resolve(&self, relative: &str) -> Option<RepoPathBuf> {
        if relative.starts_with('/') {
            return None;
        }
        let mut parts = Vec::new();
        for part in self.split('/').chain(relative.split('/')) {
            match part {
                "" | "." => {}
                ".." => {
                    parts.pop()?;
                }
                _ => parts.push(part),
            }
        }
        Some(RepoPathBuf(parts.join("/")))
    }

    /// The directory that holds this path. The root is its own parent.
    pub fn parent(&self) -> &RepoPath {
        // An empty slice of `self` is faster to compare than `ROOT`: see `relative_to`.
        RepoPath::new(&self.0[..self.rfind('/').unwrap_or(0)])
    }

    /// The last part of the path.
    pub fn file_name(&self) -> &str {
        match self.rsplit_once('/') {
            Some((_, name)) => name,
            None => &self.0,
        }
    }

    pub fn is_build_file(&self) -> bool {
        BUILD_FILES.contains(&self.file_name())
    }

    /// The path itself, then each directory above it, and the root last.
    pub fn ancestors(&self) -> impl Iterator<Item = &RepoPath> {
        std::iter::successors(Some(self), |path| (!path.is_root()).then(|| path.parent()))
    }

    /// This path as seen from `directory`, or `None` if it is not at or below it.
    pub fn relative_to(&self, directory: &RepoPath) -> Option<&RepoPath> {
        // An empty string has a dangling pointer, on which the C library's comparison is very slow.
        if directory.is_root() {
            return Some(self);
        }
        let rest = self.strip_prefix(directory.as_str())?;
        if rest.is_empty() {
            return Some(RepoPath::new(rest));
        }
        rest.strip_prefix('/').map(RepoPath::new)
    }

    /// Whether this path is `directory` or lies below it.
    pub fn is_within(&self, directory: &RepoPath) -> bool {
        self.relative_to(directory).is_some()
    }
}

impl AsRef<std::path::Path> for RepoPath {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
    }
}

impl AsRef<std::path::Path> for RepoPathBuf {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_inside_the_root() {
        assert_eq!(RepoPath::new("a/b").resolve("../c/./d").unwrap(), "a/c/d");
        assert_eq!(RepoPath::new("a").resolve("../../c"), None);
        assert_eq!(RepoPath::new("a").resolve("/etc"), None);
    }

    #[test]
    fn a_directory_holds_only_whole_names() {
        assert!(!RepoPath::new("ab/c").is_within(RepoPath::new("a")));
        assert!(RepoPath::new("a/c").is_within(RepoPath::new("a")));
        assert!(RepoPath::new("a").is_within(RepoPath::ROOT));
    }
}
