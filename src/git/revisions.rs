//! From what the user typed to the commits to compare.

use super::objects::missing;
use super::{Commit, Id, Repository, Tree};
use crate::error::{Error, Result};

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
        let side = |text: &str| if text.is_empty() { "HEAD" } else { text }.to_owned();
        match (text.split_once("..."), text.split_once("..")) {
            (Some((a, b)), _) => Self::Branch(side(a), side(b)),
            (_, Some((a, b))) => Self::Between(side(a), side(b)),
            _ if let Some(commit) = text.strip_suffix("^!") => {
                Self::Between(format!("{commit}^"), commit.into())
            }
            _ => Self::Since(text.to_owned()),
        }
    }
}

impl Repository {
    pub fn compare(&self, revisions: &Revisions) -> Result<Comparison> {
        let (base, head, with_work_tree) = match revisions {
            Revisions::Default => return self.compare(&Revisions::Since(self.default_branch())),
            Revisions::Since(revision) => (
                self.merge_base(revision, "HEAD")?,
                self.commit("HEAD")?,
                true,
            ),
            Revisions::Between(a, b) => (self.commit(a)?, self.commit(b)?, false),
            Revisions::Branch(a, b) => (self.merge_base(a, b)?, self.commit(b)?, false),
        };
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
        let empty = Tree::empty(self.objects.clone());
        if is_unborn {
            Ok(Commit {
                id: empty.root,
                time: 0,
                tree: empty,
            })
        } else {
            self.commit("HEAD")
        }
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
