//! From what the user typed to the commits to compare.

use super::objects::missing;
use super::{Commit, Id, Repository, Tree};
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
    /// `A..B`, or `B^!` for one commit
    Between(String, String),
    /// `A...B`
    Branch(String, String),
}

pub struct Comparison {
    pub base: Commit,
    pub head: Commit,
    /// Whether the changes in the work tree go on top of `head`.
    pub with_work_tree: bool,
}

impl Revisions {
    pub fn parse(text: Option<&str>) -> Self {
        let Some(text) = text else {
            return Self::Default;
        };
        match (text.split_once("..."), text.split_once("..")) {
            (Some((a, b)), _) => Self::Branch(a.into(), b.into()),
            (_, Some((a, b))) => Self::Between(a.into(), b.into()),
            _ if let Some(commit) = text.strip_suffix("^!") => {
                Self::Between(format!("{commit}^"), commit.into())
            }
            _ => Self::Since(text.to_owned()),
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

    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let replacements = self.replacements();
        let replaced = self.ask_git(
            &["rev-parse", "--verify", "--end-of-options", revision],
            &replacements,
        );
        let id = {
            let handle = self.handle.lock();
            let object =
                handle.revparse_single(&replaced.map_or(revision.into(), |id| id.to_string()));
            let commit = object.and_then(|object| object.peel_to_commit());
            commit
                .map_err(|error| unknown_revision(&handle, revision, &error))?
                .id()
        };
        self.read_commit(id, &replacements)
            .map(|(commit, _)| commit)
            .ok_or_else(|| missing("a commit", id))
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

    /// Whether `descendant` comes after `ancestor` in the history that this clone has.
    pub fn is_ancestor(&self, ancestor: Id, descendant: Id) -> bool {
        let answer = self.handle.lock().graph_descendant_of(descendant, ancestor);
        answer.unwrap_or(false)
    }

    /// Whether git's ignore rules cover a path, which is from the repository's root.
    pub fn is_ignored(&self, path: &str) -> bool {
        self.handle.lock().is_path_ignored(path).unwrap_or(false)
    }

    fn merge_base(&self, a: &str, b: &str) -> Result<Commit> {
        let ids: [Id; 2] = [self.commit(a)?.id, self.commit(b)?.id];
        let replaced = self.ask_git(
            &["merge-base", &ids[0].to_string(), &ids[1].to_string()],
            &self.replacements(),
        );
        let found = replaced.map_or_else(|| self.handle.lock().merge_base(ids[0], ids[1]), Ok);
        match found {
            Ok(id) => self.commit(&id.to_string()),
            Err(_) if self.handle.lock().is_shallow() => {
                Err(Error::git(format!("this shallow clone does not hold the merge base of {a} and {b}"))
                    .hint("run `git fetch --unshallow --filter=tree:0`, which fetches the commits without their files"))
            }
            Err(_) => Err(Error::git(format!("{a} and {b} have no commit in common"))
                .hint(format!("compare their files directly with {a}..{b}"))),
        }
    }

    /// The remote's default branch, else HEAD. Clones made by CI systems often lack `origin/HEAD`.
    pub fn default_branch(&self) -> String {
        let handle = self.handle.lock();
        let remotes = handle.remotes().ok();
        let names = ["origin"]
            .into_iter()
            .chain(remotes.iter().flat_map(|remotes| remotes.iter().flatten()));
        let mut branches = names.flat_map(|remote| {
            ["HEAD", "main", "master"].map(|branch| format!("{remote}/{branch}"))
        });
        branches
            .find(|branch| {
                handle
                    .refname_to_id(&format!("refs/remotes/{branch}"))
                    .is_ok()
            })
            .unwrap_or("HEAD".into())
    }
}

fn unknown_revision(repository: &git2::Repository, revision: &str, error: &git2::Error) -> Error {
    let name = revision.split(['~', '^']).next().unwrap_or_default();
    let exists = |name: &str| repository.revparse_single(name).is_ok();
    let steps = revision[name.len()..]
        .split(['~', '^'])
        .skip(1)
        .map(|count| count.parse().unwrap_or(u64::from(count.is_empty())));
    let steps = steps.fold(0, u64::saturating_add);
    let branch = name.strip_prefix("origin/").unwrap_or(name);
    let unknown = Error::git(format!("unknown revision `{revision}`"));
    match (exists(name), repository.is_shallow()) {
        (false, _) if name == "HEAD" => Error::git("this repository has no commits yet")
            .hint("commit once, or name the changed files with --files"),
        _ if revision.contains("..") => unknown.hint("name one commit here, not a range"),
        (true, true) if steps > 0 => Error::git(format!("this shallow clone does not reach back to {revision}"))
            .hint(format!("run `git fetch --deepen={steps}`")),
        (true, false) if steps > 0 => unknown.hint(format!("the history of {name} does not reach back that far")),
        (true, _) => unknown.detail(error.message()).hint("name a commit, a branch or a tag"),
        (false, _) if exists(&format!("origin/{name}")) => unknown.hint(format!("did you mean origin/{revision}?")),
        (false, true) => Error::git(format!("this shallow clone does not hold `{revision}`")).hint(format!(
            "run `git fetch --unshallow --filter=tree:0 origin {branch}:refs/remotes/origin/{branch}`, and use origin/{branch}"
        )),
        (false, false) if std::path::Path::new(revision).is_file() => unknown.hint("put --files before a file's path"),
        (false, false) if let Some(meant) = similar_reference(repository, name) => {
            unknown.hint(format!("did you mean {meant}{}?", &revision[name.len()..]))
        }
        (false, false) => unknown.hint("check the spelling with `git branch --all`, or run `git fetch`"),
    }
}

/// A branch or tag that is a typing error away, or the main branch under its other name.
fn similar_reference(repository: &git2::Repository, name: &str) -> Option<String> {
    const MAX_TYPOS: usize = 2;
    let references = repository.references().ok()?.flatten();
    let names = references
        .map(|reference| String::from_utf8_lossy(reference.shorthand_bytes()).into_owned());
    let typos = |other: &str| {
        strsim::damerau_levenshtein(
            &name.replace("master", "main"),
            &other.replace("master", "main"),
        )
    };
    let nearest = names
        .map(|other| {
            (
                typos(&other).min(strsim::damerau_levenshtein(name, &other)),
                other,
            )
        })
        .min()?;
    (nearest.0 <= MAX_TYPOS.min(name.len() / 3)).then_some(nearest.1)
}
