//! The entries of `ignore` in `tapsel.toml`: what a change does not pass through.

use std::fmt;

use serde::Deserialize;

use crate::label::{LabelBuf, RepoName, RepoNameBuf, WrittenLabel};
use crate::pattern::TargetPattern;

/// One entry of `ignore`. Its repository is spelt as the main repository's files spell it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Ignored {
    /// A target or a file.
    Target(LabelBuf),
    /// A whole external repository, written as `@name`.
    Repository(RepoNameBuf),
}

impl TryFrom<String> for Ignored {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let advice = "write a label like //tools:version, or a repository like @sdk";
        if WrittenLabel::parse(&text).is_none_or(|label| label.package.is_none()) {
            return Err(format!("`{text}` is not an absolute label: {advice}"));
        }
        if !text.contains("//") {
            let name = RepoName::new(text.trim_start_matches('@'));
            return Ok(Self::Repository(name.to_owned()));
        }
        match TargetPattern::parse(&text, "") {
            Ok(TargetPattern::Target(label)) => Ok(Self::Target(label)),
            _ => Err(format!("`{text}` is more than one target: {advice}")),
        }
    }
}

impl fmt::Display for Ignored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(label) => write!(f, "{label}"),
            Self::Repository(name) => write!(f, "@{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, String> {
        Ignored::try_from(text.to_owned()).map(|entry| entry.to_string())
    }

    #[test]
    fn an_entry_is_one_absolute_label_or_a_repository() {
        assert_eq!(parse("//tools/version").unwrap(), "//tools/version:version");
        assert_eq!(parse("@//a:b").unwrap(), "//a:b");
        assert_eq!(parse("@sdk").unwrap(), "@sdk");
        for text in ["", ":a", "a/b.txt", "//a/...", "//a:all", "-//a:b", "@"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
