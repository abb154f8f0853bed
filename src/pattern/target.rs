//! One of Bazel's target patterns.
//!
//! A pattern is parsed into canonical form, so that matching a label is a comparison of text. This
//! file also knows how a label must be written for Bazel to read it back from a file of patterns.

use std::borrow::Cow;
use std::fmt;

use crate::error::{Error, Result};
use crate::label::{
    Label, LabelBuf, PackageIdBuf, RepoName, RepoNameBuf, RepoPath, RepoPathBuf, WILDCARDS,
    WrittenLabel,
};

/// The last part of a package's path that makes a pattern cover all packages below it.
const RECURSIVE: &str = "...";

/// A target pattern, such as `//net/...`, `//net:all` or `//net:http`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TargetPattern {
    /// Every target at or below a directory of a repository.
    Below(RepoNameBuf, RepoPathBuf),
    /// Every target of one package.
    Package(PackageIdBuf),
    /// One target.
    Target(LabelBuf),
}

impl TargetPattern {
    /// Parses a pattern. A relative one starts at `directory`, which is from the workspace's root.
    pub fn parse(text: &str, directory: &str) -> Result<Self> {
        let invalid = || {
            Error::usage(format!("`{text}` is not a target pattern"))
                .hint("write it like //pkg/..., //pkg:all or //pkg:name")
        };
        let absolute = make_absolute(text, RepoPath::new(directory)).ok_or_else(invalid)?;
        let written = WrittenLabel::parse(&absolute).ok_or_else(invalid)?;
        let repo = written.repository.unwrap_or_default();
        let repo = RepoName::new(repo.trim_start_matches('@'));
        let package = RepoPath::new(written.package.unwrap_or_default());
        // With no colon, `//tools/all` is short for the target `//tools/all:all`.
        let is_wildcard = absolute.contains(':') && WILDCARDS.contains(&written.name);

        if package.file_name() == RECURSIVE && (is_wildcard || written.name == RECURSIVE) {
            Ok(Self::Below(repo.to_owned(), package.parent().to_owned()))
        } else if package.split('/').any(|part| part == RECURSIVE) {
            Err(invalid())
        } else if is_wildcard {
            Ok(Self::Package(repo.package(package)))
        } else {
            Ok(Self::Target(repo.label(package, written.name)))
        }
    }

    /// Whether the pattern covers a label. It does not matter here whether the target is manual.
    pub fn matches(&self, label: &str) -> bool {
        let label = Label::new(label);
        match self {
            Self::Below(repo, directory) => {
                *repo == label.repo() && label.package().path().is_within(directory)
            }
            Self::Package(package) => label.starts_with(package.as_str()),
            Self::Target(target) => *target == label,
        }
    }

    /// The text that every matching label starts with. Other labels may start with it too.
    pub fn prefix(&self) -> String {
        match self {
            Self::Below(repo, directory) => repo.package(directory).without_colon().to_owned(),
            Self::Package(package) => package.to_string(),
            Self::Target(label) => label.to_string(),
        }
    }
}

impl fmt::Display for TargetPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Below(_, directory) if directory.is_root() => write!(f, "{}...", self.prefix()),
            Self::Below(..) => write!(f, "{}/...", self.prefix()),
            Self::Package(package) => write!(f, "{package}all"),
            Self::Target(label) => f.write_str(label),
        }
    }
}

/// Spells a pattern from the workspace's root. Returns `None` if it leads out of the workspace.
fn make_absolute(text: &str, directory: &RepoPath) -> Option<String> {
    if text.starts_with("//") || text.starts_with('@') {
        return Some(text.to_owned());
    }
    let colon = text.find(':').unwrap_or(text.len());
    let (path, colon_and_name) = text.split_at(colon);
    Some(format!("//{}{colon_and_name}", directory.resolve(path)?))
}

/// Returns the line that stands for a label in a `--target_pattern_file`.
///
/// That is nearly always the label itself. But Bazel cuts each line at `#` and trims it, so a label
/// with a `#` or a final space is replaced by the narrowest wildcard that Bazel can read.
pub fn line_for(label: &str) -> Cow<'_, str> {
    if memchr::memchr(b'#', label.as_bytes()).is_none() && !label.ends_with(' ') {
        return label.into();
    }
    let package = Label::new(label).package();
    match package.split_once('#') {
        Some((before_hash, _)) => {
            let readable_end = before_hash.rfind('/').unwrap_or(0);
            format!("{}/...:*", &before_hash[..readable_end]).into()
        }
        None => format!("{package}*").into(),
    }
}
