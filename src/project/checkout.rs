//! Describes what is checked out, which is what Bazel tests.
//!
//! Results count for a commit only if the work tree has no edits. A new file is no edit if Bazel
//! makes it by itself, or if no target reads it, as with a log or a saved plan.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::open::Project;
use super::pool::in_pool;
use crate::affected::Seeds;
use crate::bazel::{LOCK_FILE, is_placeholder};
use crate::config::BazelRun;
use crate::error::{Error, Result};
use crate::git::{self, Commit, Kind, Repository, Tree};
use crate::label::RepoPath;
use crate::results::Run;

/// An error lists at most this many edits.
const MAX_LISTED_EDITS: usize = 10;
/// This much of a new `MODULE.bazel` is read to tell whether Bazel wrote it.
const MAX_PLACEHOLDER_BYTES: usize = 1 << 16;

/// The commit that is checked out, and how the work tree differs from it.
pub struct Checkout {
    pub commit: Commit,
    pub branch: String,
    edits: Vec<Edit>,
}

/// A path at which the work tree differs from the commit.
#[derive(PartialEq)]
struct Edit {
    path: String,
    /// What the work tree has there. It is absent if the path was deleted.
    entry: Option<git::Entry>,
}

impl Project {
    /// Returns the checkout as it was when the tests were selected, or as it is now if selection
    /// did not look at it.
    pub fn checkout(&self) -> Result<Checkout> {
        match self.work_tree.get() {
            Some(tree) => Checkout::new(&self.repository, self.head.clone(), tree, Some(self)),
            None => self.checkout_now(),
        }
    }

    /// Reads the checkout from disk.
    pub fn checkout_now(&self) -> Result<Checkout> {
        Checkout::read(&self.repository, Some(self))
    }

    /// Lists the paths that differ between a commit and a tree and that no target reads, sorted.
    fn idle_paths(&self, commit: &Commit, tree: &Tree) -> Result<Vec<String>> {
        in_pool(|| {
            let graphs = self.load_between(&mut self.loader(&self.models, &|| ()), commit, tree)?;
            let any_run = BazelRun::default();
            let seeds = Seeds::new(
                graphs.base(),
                &graphs.head,
                &graphs.change,
                &self.config.triggers,
                &any_run,
            );
            Ok(seeds.idle_paths().map(String::from).collect())
        })
    }
}

impl Checkout {
    /// Reads the checkout of a repository that has no workspace.
    pub(crate) fn of(repository: &Repository) -> Result<Checkout> {
        Self::read(repository, None)
    }

    fn read(repository: &Repository, project: Option<&Project>) -> Result<Checkout> {
        let commit = repository.head_or_nothing()?;
        let work_tree = repository.work_tree(&commit.tree)?;
        Self::new(repository, commit, &work_tree, project)
    }

    /// Compares a work tree with its commit. Only a `project` can tell which new files no target
    /// reads.
    fn new(
        repository: &Repository,
        commit: Commit,
        work_tree: &Tree,
        project: Option<&Project>,
    ) -> Result<Checkout> {
        let mut changes = commit.tree.changes_to(work_tree)?;
        changes.retain(|change| !is_made_by_bazel(change, work_tree));
        if let Some(project) = project
            && changes.iter().any(|change| change.old.is_none())
        {
            // If the graph cannot be loaded, every new file counts.
            let idle = project.idle_paths(&commit, work_tree).unwrap_or_default();
            changes
                .retain(|change| change.old.is_some() || idle.binary_search(&change.path).is_err());
        }
        let edits = changes.into_iter().map(|change| Edit {
            path: change.path,
            entry: change.new,
        });
        Ok(Checkout {
            commit,
            branch: repository.branch(),
            edits: edits.collect(),
        })
    }

    /// Whether the work tree has edits.
    pub fn is_dirty(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Fails unless the commit `wanted` is checked out. Bazel tests what is on disk, so a plan for
    /// another commit would miss tests.
    pub fn check_at(&self, wanted: &str) -> Result<()> {
        let found = self.commit.id.to_string();
        if found == wanted {
            return Ok(());
        }
        let message = format!("these tests are for {wanted:.12}, but {found:.12} is checked out");
        Err(Error::request(message).hint(format!("run `git checkout {wanted}`")))
    }

    /// Fails if the work tree has edits.
    pub fn check_clean(&self) -> Result<()> {
        if !self.is_dirty() {
            return Ok(());
        }
        let mut paths = String::new();
        for edit in self.edits.iter().take(MAX_LISTED_EDITS) {
            paths += &format!("  {}\n", edit.path);
        }
        let message =
            "the work tree differs from the commit, so its results would not count for it";
        let hint =
            "undo these changes; put flags for Bazel after `--`, or in a file that git ignores";
        Err(Error::request(message).detail(paths).hint(hint))
    }

    /// The run under which results from this checkout are recorded.
    pub fn run(&self) -> Run {
        Run {
            commit: self.commit.id.to_string(),
            edits: fingerprint(&self.edits),
            branch: self.branch.clone(),
            ..Run::default()
        }
    }

    /// Whether a later checkout is the same as this one, except for the lock file, which Bazel may
    /// rewrite as it runs.
    pub fn is_still(&self, later: &Checkout) -> bool {
        self.commit.id == later.commit.id && self.users_edits().eq(later.users_edits())
    }

    fn users_edits(&self) -> impl Iterator<Item = &Edit> {
        self.edits
            .iter()
            .filter(|edit| RepoPath::new(&edit.path).file_name() != LOCK_FILE)
    }
}

/// Whether a change is a new file that Bazel makes by itself.
fn is_made_by_bazel(change: &git::Change, work_tree: &Tree) -> bool {
    let (None, Some(entry)) = (&change.old, &change.new) else {
        return false;
    };
    match RepoPath::new(&change.path).file_name() {
        LOCK_FILE => true,
        "MODULE.bazel" => {
            let start = work_tree.read_start(entry, MAX_PLACEHOLDER_BYTES);
            start.is_ok_and(|text| is_placeholder(&text))
        }
        _ => false,
    }
}

/// Identifies a set of edits, so that runs of the same work tree can be told from others. It is
/// empty for no edits.
fn fingerprint(edits: &[Edit]) -> String {
    if edits.is_empty() {
        return String::new();
    }
    format!("e{:016x}", xxh3_64(encode(edits).as_bytes()))
}

/// The text that a fingerprint is the hash of. Fingerprints are stored, so it must not follow a
/// rename in the code.
fn encode(edits: &[Edit]) -> String {
    let mut items = edits.iter().map(|Edit { path, entry }| {
        let Some(git::Entry { name, kind, id }) = entry else {
            return format!("({path:?}, None)");
        };
        let kind = match kind {
            Kind::File => "File",
            Kind::Executable => "Executable",
            Kind::Link => "Link",
            Kind::Folder => "Folder",
            Kind::Submodule => "Submodule",
        };
        let name = name.as_str();
        format!("({path:?}, Some(Entry {{ name: {name:?}, kind: {kind}, id: {id} }}))")
    });
    format!("[{}]", items.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_encoded_as_in_stored_fingerprints() {
        let id = "0123456789abcdef0123456789abcdef01234567";
        let entry = git::Entry {
            name: "a\"b.sh".into(),
            kind: Kind::Executable,
            id: id.parse().unwrap(),
        };
        let edits = [
            Edit {
                path: "gone".into(),
                entry: None,
            },
            Edit {
                path: "x/a\"b.sh".into(),
                entry: Some(entry),
            },
        ];
        let entry = format!(r#"Entry {{ name: "a\"b.sh", kind: Executable, id: {id} }}"#);
        let expected = format!(r#"[("gone", None), ("x/a\"b.sh", Some({entry}))]"#);
        assert_eq!(encode(&edits), expected);
    }
}
