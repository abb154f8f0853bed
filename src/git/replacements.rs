//! Follows the history that `git replace` has changed, which git2 does not.
//!
//! A replacement makes git read one commit in place of another, often to join or cut a history.
//! Most repositories have none, and then nothing here costs more than a look at `refs/replace`.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::entry::Id;
use super::repository::{Commit, Repository};
use super::tree::Tree;

/// How long a chain of replacements git follows.
const MAX_CHAIN_LENGTH: usize = 5;

/// For each replaced object, the object that is read in its place.
pub type Replacements = HashMap<Id, Id>;

impl Repository {
    /// The replacements that git would apply. There are none if the user turned them off.
    pub(super) fn replacements(&self) -> Replacements {
        let handle = self.handle.lock();
        let mut replacements = Replacements::default();
        let Ok(references) = handle.references_glob("refs/replace/*") else {
            return replacements;
        };
        for reference in references.flatten() {
            // The reference is named after the object that it replaces.
            let name = reference
                .name_bytes()
                .rsplit_str("/")
                .next()
                .unwrap_or_default();
            if let Some(replaced) = self.objects.parse_id(name)
                && let Some(replacement) = reference.target()
            {
                replacements.insert(replaced, replacement);
            }
        }
        if !replacements.is_empty() && are_turned_off(&handle) {
            replacements.clear();
        }
        replacements
    }

    /// Reads a commit as git shows it, and returns it with its first parent.
    pub(super) fn read_commit(
        &self,
        id: Id,
        replacements: &Replacements,
    ) -> Option<(Commit, Option<Id>)> {
        let mut shown_id = id;
        for _ in 0..MAX_CHAIN_LENGTH {
            match replacements.get(&shown_id) {
                Some(replacement) => shown_id = *replacement,
                None => break,
            }
        }
        let handle = self.handle.lock();
        let shown = handle.find_commit(shown_id).ok()?;
        let commit = Commit {
            id,
            time: shown.time().seconds(),
            tree: Tree::new(self.objects.clone(), shown.tree_id()),
        };
        Some((commit, shown.parent_id(0).ok()))
    }

    /// The id that a git command prints, if there are replacements. Otherwise git2's answer is right.
    pub(super) fn ask_git(&self, arguments: &[&str], replacements: &Replacements) -> Option<Id> {
        if replacements.is_empty() {
            return None;
        }
        self.id_from_git(arguments)
    }
}

fn are_turned_off(repository: &git2::Repository) -> bool {
    if std::env::var_os("GIT_NO_REPLACE_OBJECTS").is_some() {
        return true;
    }
    let setting = repository
        .config()
        .and_then(|config| config.get_bool("core.useReplaceRefs"));
    matches!(setting, Ok(false))
}
