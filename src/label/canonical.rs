//! Labels, packages and repositories in the one spelling that tapsel uses inside.
//!
//! A canonical label is `//pkg:name` in the main repository and `@repo//pkg:name` in another, where `repo` is the name
//! that the main repository uses. Two labels mean the same target exactly if their texts are equal.

use std::borrow::Cow;

use super::newtype::string_type;
use super::path::RepoPath;

/// The target names that mean a whole package in a pattern, the narrowest first.
pub const WILDCARDS: [&str; 3] = ["all", "all-targets", "*"];

string_type! {
    /// The name by which the main repository knows a repository, without `@`. The main one's is empty.
    RepoName, RepoNameBuf, ArchivedRepoName
}

string_type! {
    /// A package, spelt as the start of its labels: `//net:` or `@zlib//:`.
    ///
    /// With the colon included, sorting labels groups them by package, in the order of the packages.
    PackageId, PackageIdBuf, ArchivedPackageId
}

string_type! {
    /// A target's canonical label, such as `//net:http` or `@zlib//:zlib`, or a package's wildcard, such as `//net:all`.
    Label, LabelBuf, ArchivedLabel
}

impl RepoName {
    pub const MAIN: &RepoName = RepoName::new("");

    pub fn is_main(&self) -> bool {
        self.0.is_empty()
    }

    /// The package at `path`, from this repository's root.
    pub fn package(&self, path: &RepoPath) -> PackageIdBuf {
        PackageIdBuf(self.label(path, "").0)
    }

    /// The label of the target `name` in the package at `path`.
    pub fn label(&self, path: &RepoPath, name: &str) -> LabelBuf {
        let at_sign = if self.is_main() { "" } else { "@" };
        LabelBuf([at_sign, &self.0, "//", path, ":", name].concat())
    }
}

impl PackageId {
    pub fn repo(&self) -> &RepoName {
        let end = self.find("//").unwrap_or(0);
        RepoName::new(self.0[..end].trim_start_matches('@'))
    }

    /// The package's directory, from its repository's root.
    pub fn path(&self) -> &RepoPath {
        let start = self.find("//").map_or(0, |slashes| slashes + 2);
        RepoPath::new(self.0[start..].trim_end_matches(':'))
    }

    /// The label of the target `name` in this package.
    pub fn label(&self, name: &str) -> LabelBuf {
        LabelBuf([&self.0, name].concat())
    }

    /// What the ids of the packages below this one start with: `//net/`.
    pub fn subpackage_prefix(&self) -> String {
        let package = self.without_colon();
        let slash = if package.ends_with('/') { "" } else { "/" };
        [package, slash].concat()
    }

    /// The package as Bazel prints it, with no colon: `//net`.
    pub fn without_colon(&self) -> &str {
        self.0.trim_end_matches(':')
    }
}

impl Label {
    pub fn package(&self) -> &PackageId {
        match memchr::memchr(b':', self.as_bytes()) {
            Some(colon) => PackageId::new(&self.0[..=colon]),
            None => PackageId::new(&self.0),
        }
    }

    pub fn repo(&self) -> &RepoName {
        self.package().repo()
    }

    /// The target's name: what follows the colon.
    pub fn name(&self) -> &str {
        &self.0[self.package().len()..]
    }

    /// Whether the name is one that means the whole package in a pattern.
    pub fn is_wildcard(&self) -> bool {
        WILDCARDS.contains(&self.name())
    }

    /// The label itself, and then each wildcard that covers it.
    pub fn with_wildcards(&self) -> impl Iterator<Item = Cow<'_, Label>> {
        let wildcards = WILDCARDS
            .into_iter()
            .map(|name| self.package().label(name).into());
        std::iter::once(self.into()).chain(wildcards)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_back_its_parts() {
        for (repo, path, name) in [("", "", "x"), ("", "a/b", "c/d.txt"), ("zlib", "", "zlib")] {
            let label = RepoName::new(repo).label(RepoPath::new(path), name);
            assert_eq!(label.repo(), repo);
            assert_eq!(label.package().path(), path);
            assert_eq!(label.name(), name);
        }
    }
}
