//! A record of what evaluation asked of the tree.
//!
//! A package from an earlier revision can be reused if the new tree gives the same answer to each
//! of its questions. The narrower a question is, the more often that holds.

use rkyv::{Archive, Deserialize, Serialize};

use crate::error::Result;
use crate::git::{self, Entry, Tree};
use crate::label::{BUILD_FILES, RepoPath, RepoPathBuf};
use crate::starlark::Digest;

/// A question about a path, and the answer that one tree gave.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub struct Input {
    pub path: RepoPathBuf,
    pub question: Question,
    /// A hash of the answer. It is zero for "no" and for "nothing is there".
    pub answer: u64,
}

/// What can be asked about a path.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Archive,
    Serialize,
    Deserialize,
)]
pub enum Question {
    /// What is there, with all of its contents.
    #[default]
    Contents,
    /// Whether it is a directory.
    IsDirectory,
    /// Whether it is a directory with a BUILD file.
    IsPackage,
    /// The names and kinds of what the directory holds.
    Listing,
}

impl Input {
    /// Looks up a path, and returns what is there with the record of having looked.
    pub fn look_up(tree: &Tree, path: &RepoPath) -> Result<(Option<Entry>, Input)> {
        let entry = entry_at(tree, path)?;
        let input = Input {
            path: path.to_owned(),
            question: Question::Contents,
            answer: hash_contents(entry.as_ref()),
        };
        Ok((entry, input))
    }

    /// Lists a directory, and returns its entries with the record of their names and kinds.
    /// A path that is no directory has no entries.
    pub fn list(tree: &Tree, directory: &RepoPath) -> Result<(Vec<Entry>, Input)> {
        let entries = entries_in(tree, directory)?;
        let input = Input {
            path: directory.to_owned(),
            question: Question::Listing,
            answer: hash_listing(&entries),
        };
        Ok((entries, input))
    }

    /// Asks a question, and records the answer.
    pub fn ask(tree: &Tree, path: &RepoPath, question: Question) -> Result<Input> {
        Ok(Input {
            path: path.to_owned(),
            question,
            answer: question.answer(tree, path)?,
        })
    }

    /// Whether the answer to a yes-or-no question was yes.
    pub fn is_yes(&self) -> bool {
        self.answer != 0
    }
}

impl Question {
    /// The hash of the answer that a tree gives.
    pub fn answer(self, tree: &Tree, path: &RepoPath) -> Result<u64> {
        match self {
            Self::Contents => Ok(hash_contents(entry_at(tree, path)?.as_ref())),
            Self::IsDirectory => {
                let kind = entry_at(tree, path)?.map(|entry| entry.kind);
                Ok(u64::from(kind == Some(git::Kind::Folder)))
            }
            Self::IsPackage => Ok(u64::from(has_build_file(tree, path)?)),
            Self::Listing => Ok(hash_listing(&entries_in(tree, path)?)),
        }
    }

    /// The directory whose contents decide the answer about `path`.
    pub fn deciding_directory(self, path: &RepoPath) -> &RepoPath {
        match self {
            Self::Contents => path.parent(),
            Self::IsDirectory | Self::IsPackage | Self::Listing => path,
        }
    }
}

fn entry_at(tree: &Tree, path: &RepoPath) -> Result<Option<Entry>> {
    Ok(tree.resolve(path)?.map(|(_real_path, entry)| entry))
}

fn entries_in(tree: &Tree, directory: &RepoPath) -> Result<Vec<Entry>> {
    match entry_at(tree, directory)? {
        Some(entry) if entry.kind == git::Kind::Folder => {
            Ok(tree.listing(entry.id)?.iter().cloned().collect())
        }
        _ => Ok(Vec::new()),
    }
}

fn has_build_file(tree: &Tree, directory: &RepoPath) -> Result<bool> {
    for name in BUILD_FILES {
        if entry_at(tree, &directory.join(name))?.is_some_and(|entry| entry.kind.is_file()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn hash_contents(entry: Option<&Entry>) -> u64 {
    entry.map_or(0, |entry| entry.fingerprint() ^ entry.kind as u64)
}

fn hash_listing(entries: &[Entry]) -> u64 {
    let names = entries.iter().map(|entry| (&entry.name, entry.kind));
    Digest::of(Vec::from_iter(names))
}
