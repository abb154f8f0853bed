//! Turns what the user typed into the commits to compare.
//!
//! Revisions and ranges mean what they mean to `git diff`, except that a single revision stands for
//! its merge base with HEAD. That is the change which a pull request would bring.

use super::objects::missing;
use super::repository::{Commit, Repository};
use super::tree::Tree;
use super::unknown_revision::unknown_revision;
use crate::error::{Error, Result};

/// The ids of git's empty tree, under SHA-1 and SHA-256.
const EMPTY_TREES: [&str; 2] = [
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
];
/// The fewest digits to which git shortens an id by default.
const MIN_ID_DIGITS: usize = 7;

/// What the user asked to compare. An empty side of a range means HEAD, as in git.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revisions {
    /// Since the remote's default branch.
    Default,
    /// `REV`: from its merge base with HEAD, to the work tree.
    Since(String),
    /// `A..B`, or `B^!` for one commit: from `A` to `B`.
    Between(String, String),
    /// `A...B`: from the merge base of the two, to `B`.
    Branch(String, String),
}

/// The two sides of a change.
pub struct Comparison {
    pub base: Commit,
    pub head: Commit,
    /// Whether the changes in the work tree go on top of `head`.
    pub with_work_tree: bool,
}

impl Revisions {
    /// Reads the REVS argument. Whether its revisions exist is found out later.
    pub fn parse(text: Option<&str>) -> Self {
        let Some(text) = text else {
            return Self::Default;
        };
        if let Some((base, head)) = text.split_once("...") {
            Self::Branch(base.into(), head.into())
        } else if let Some((base, head)) = text.split_once("..") {
            Self::Between(base.into(), head.into())
        } else if let Some(commit) = text.strip_suffix("^!") {
            Self::Between(format!("{commit}^"), commit.into())
        } else {
            Self::Since(text.to_owned())
        }
    }
}

impl std::fmt::Display for Revisions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Default => f.write_str("the default branch"),
            Self::Since(revision) => f.write_str(revision),
            Self::Between(base, head) => write!(f, "{base}..{head}"),
            Self::Branch(base, head) => write!(f, "{base}...{head}"),
        }
    }
}

/// Whether a base stands for no commit at all: zeros, which CI systems give for a branch's first push, or the empty tree.
fn names_nothing(revision: &str) -> bool {
    let is_zeros = revision.bytes().all(|digit| digit == b'0');
    let is_empty_tree = EMPTY_TREES.iter().any(|id| id.starts_with(revision));
    revision.len() >= MIN_ID_DIGITS && (is_zeros || is_empty_tree)
}

/// One side of a range, as git reads it.
fn or_head(side: &str) -> &str {
    if side.is_empty() { "HEAD" } else { side }
}

impl Repository {
    /// Finds the two commits that the revisions compare.
    pub fn compare(&self, revisions: &Revisions) -> Result<Comparison> {
        let (base_name, head_name) = match revisions {
            Revisions::Default => return self.compare(&Revisions::Since(self.default_branch())),
            Revisions::Since(revision) => (revision.as_str(), "HEAD"),
            Revisions::Between(a, b) | Revisions::Branch(a, b) => (or_head(a), or_head(b)),
        };
        let _span = tracing::info_span!("resolve revisions", base_name, head_name).entered();
        let base = if names_nothing(base_name) {
            self.empty_commit()
        } else if matches!(revisions, Revisions::Between(..)) {
            self.commit(base_name)?
        } else {
            self.merge_base(base_name, head_name)?
        };
        let head = self.commit(head_name)?;
        let with_work_tree = matches!(revisions, Revisions::Since(_));
        Ok(Comparison {
            base,
            head,
            with_work_tree: with_work_tree && self.work_dir.is_some(),
        })
    }

    /// Finds the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let replacements = self.replacements();
        let question = ["rev-parse", "--verify", "--end-of-options", revision];
        let resolved = match self.ask_git(&question, &replacements) {
            Some(id) => id.to_string(),
            None => revision.to_owned(),
        };
        let id = {
            let handle = self.handle.lock();
            let object = handle.revparse_single(&resolved);
            match object.and_then(|object| object.peel_to_commit()) {
                Ok(commit) => commit.id(),
                Err(error) => return Err(unknown_revision(&handle, revision, &error)),
            }
        };
        match self.read_commit(id, &replacements) {
            Some((commit, _parent)) => Ok(commit),
            None => Err(missing("a commit", id)),
        }
    }

    /// HEAD, or an empty stand-in before the first commit.
    pub fn head_or_nothing(&self) -> Result<Commit> {
        let is_unborn = self
            .handle
            .lock()
            .head()
            .is_err_and(|error| error.code() == git2::ErrorCode::UnbornBranch);
        if is_unborn {
            Ok(self.empty_commit())
        } else {
            self.commit("HEAD")
        }
    }

    /// A stand-in for the state before the first commit. It has no files, and git does not know its id.
    fn empty_commit(&self) -> Commit {
        let tree = Tree::empty(self.objects.clone());
        Commit {
            id: tree.root,
            time: 0,
            tree,
        }
    }

    /// Finds the merge base of two revisions.
    fn merge_base(&self, a: &str, b: &str) -> Result<Commit> {
        let a_id = self.commit(a)?.id;
        let b_id = self.commit(b)?.id;
        let question = ["merge-base", &a_id.to_string(), &b_id.to_string()];
        let from_git = self.ask_git(&question, &self.replacements());
        if let Some(id) = from_git.or_else(|| self.common_ancestor(a_id, b_id)) {
            return self.commit(&id.to_string());
        }
        if self.is_shallow() {
            let message = format!("this shallow clone does not hold the merge base of {a} and {b}");
            return Err(Error::git(message).hint(
                "run `git fetch --unshallow --filter=tree:0`, which fetches the commits without \
                 their files",
            ));
        }
        Err(Error::git(format!("{a} and {b} have no commit in common"))
            .hint(format!("compare their files directly with {a}..{b}")))
    }
}
