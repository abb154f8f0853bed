//! History that `git replace` has changed, which git2 does not follow.

use foldhash::HashMap;

use super::{Commit, Id, Repository, Tree, program};
use crate::label;

/// How long a chain of replacements git follows.
const MAX_STEPS: usize = 5;

/// The object that is read in place of each one.
pub type Replacements = HashMap<Id, Id>;

impl Repository {
    pub(super) fn replacements(&self) -> Replacements {
        let handle = self.handle.lock();
        let pair = |reference: git2::Reference| {
            let name = String::from_utf8_lossy(reference.name_bytes());
            self.objects
                .parse_id(label::file_name(&name).as_bytes())
                .zip(reference.target())
        };
        let references = handle
            .references_glob("refs/replace/*")
            .into_iter()
            .flatten()
            .flatten();
        let found: Replacements = references.filter_map(pair).collect();
        let is_turned_off = || {
            std::env::var_os("GIT_NO_REPLACE_OBJECTS").is_some()
                || handle
                    .config()
                    .and_then(|config| config.get_bool("core.useReplaceRefs"))
                    .is_ok_and(|on| !on)
        };
        if found.is_empty() || is_turned_off() {
            Replacements::default()
        } else {
            found
        }
    }

    /// A commit as git shows it, and its first parent.
    pub(super) fn read_commit(
        &self,
        id: Id,
        replacements: &Replacements,
    ) -> Option<(Commit, Option<Id>)> {
        let chain = std::iter::successors(Some(id), |id| replacements.get(id).copied());
        let handle = self.handle.lock();
        let found = handle.find_commit(chain.take(1 + MAX_STEPS).last()?).ok()?;
        let tree = Tree::new(self.objects.clone(), found.tree_id());
        Some((
            Commit {
                id,
                time: found.time().seconds(),
                tree,
            },
            found.parent_id(0).ok(),
        ))
    }

    /// The id that the git program prints, if there are replacements.
    pub(super) fn ask_git(&self, arguments: &[&str], replacements: &Replacements) -> Option<Id> {
        let mut command = (!replacements.is_empty())
            .then(|| program::git(self.handle.lock().path(), arguments))?;
        command.env("GIT_DIR", ".");
        self.objects.parse_id(
            program::output(command, "resolve a revision")
                .ok()?
                .trim_ascii(),
        )
    }
}
