//! Works out what a change affects from Bazel's graphs and the changed paths alone.
//!
//! This is the answer that tapsel's selection is checked against, so it uses none of tapsel's
//! edges.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::graph_pair::{GraphPair, build_file_labels};
use crate::affected::Change;
use crate::bazel::{Kind, Target, Targets};
use crate::git::name_of;
use crate::label::RepoPath;

/// What a change affects according to Bazel.
pub struct Expected<'e> {
    /// The targets that depend on a changed file or definition.
    pub surely: Affected<'e>,
    /// The targets that depend on a rule whose `.bzl` files differ, if only in a comment.
    pub perhaps: Affected<'e>,
}

/// A set of affected labels, with the path by which each is affected.
pub struct Affected<'a> {
    /// The input through which each label is affected. One that changed itself has none.
    through: HashMap<&'a str, Option<&'a str>>,
}

/// The labels that changed themselves. The fields are as in [`Expected`].
#[derive(Default)]
struct Changed<'c> {
    surely: Vec<&'c str>,
    perhaps: Vec<&'c str>,
}

impl<'e> Expected<'e> {
    /// Finds what changed and what depends on that. With no graph `before`, all that a changed file
    /// defines counts as changed.
    pub fn new(pair: &GraphPair<'e>, change: &Change, before: Option<&'e Targets>) -> Self {
        let mut changed = Changed::default();
        let mut users: HashMap<&str, Vec<&str>> = HashMap::default();
        for (label, target) in pair.bazel.starting_with("") {
            if target.kind == Kind::Source && is_file_changed(pair, change, label) {
                changed.surely.push(label);
            }
            for input in &target.inputs {
                users.entry(input).or_default().push(label);
            }
        }
        match before {
            Some(before) => changed.add_differences(pair, before),
            None => changed.add_rules_of_changed_files(pair, change),
        }
        Self {
            surely: Affected::search(changed.surely, &users),
            perhaps: Affected::search(changed.perhaps, &users),
        }
    }
}

impl<'c> Changed<'c> {
    /// Adds the targets that differ between Bazel's two graphs.
    fn add_differences(&mut self, pair: &GraphPair<'c>, before: &'c Targets) {
        let is_comparable = |label: &str| before.errors.is_empty() || before.has_loaded(label);
        for (label, new) in pair.bazel.starting_with("") {
            if !is_comparable(label) {
                continue;
            }
            match before.get(label) {
                Some(old) if differs(old, new) => self.surely.push(label),
                Some(old) if old.implementation != new.implementation => self.perhaps.push(label),
                // A file is a target only while its own package names it, and that user has
                // changed.
                None if new.kind != Kind::Source => self.surely.push(label),
                _ => {}
            }
        }
        // A manual test starts to run, with no change of its own, when a suite lists it.
        let (ran_before, _) = before.runnable("//");
        for test in pair.runnable.difference(&ran_before) {
            if is_comparable(test) {
                self.surely.push(test);
            }
        }
        // Whatever still names a target that is gone is broken.
        for label in before.by_label.keys() {
            if pair.bazel.get(label).is_none() && pair.is_checked(label) {
                self.surely.push(label);
            }
        }
    }

    /// Adds every rule of each package whose build file changed, or a file that it loads.
    fn add_rules_of_changed_files(&mut self, pair: &GraphPair<'c>, change: &Change) {
        // Many packages load the same files, and each check reads the disk.
        let mut is_load_changed = HashMap::default();
        for (package, loads) in &pair.bazel.packages {
            let mut is_changed = build_file_labels(package)
                .iter()
                .any(|file| is_file_changed(pair, change, file));
            for file in loads {
                is_changed |= *is_load_changed
                    .entry(file)
                    .or_insert_with(|| is_file_changed(pair, change, file));
            }
            if !is_changed {
                continue;
            }
            for (label, target) in pair.bazel.starting_with(package) {
                if target.is_rule() {
                    self.surely.push(label);
                }
            }
        }
    }
}

/// Whether two versions of a target differ in more than the text of their `.bzl` files.
fn differs(old: &Target, new: &Target) -> bool {
    old.kind != new.kind || old.definition != new.definition || old.inputs != new.inputs
}

/// Whether the change touches the file with this label, or what it links to.
fn is_file_changed(pair: &GraphPair, change: &Change, label: &str) -> bool {
    let Some(path) = pair.path_of(label) else {
        return false;
    };
    touches(change, &path) || real_path(pair, &path).is_some_and(|real| touches(change, &real))
}

/// Resolves the symbolic links in a path. Returns `None` if it does not exist, or leads out of the
/// repository.
fn real_path(pair: &GraphPair, path: &str) -> Option<String> {
    let real = dunce::canonicalize(pair.directory.join(path)).ok()?;
    name_of(real.strip_prefix(pair.directory).ok()?)
}

/// Whether the change touches a path, anything in it, or a directory around it.
fn touches(change: &Change, path: &str) -> bool {
    let path = RepoPath::new(path);
    change.causes_within(path).next().is_some()
        || path
            .ancestors()
            .any(|above| change.cause_of(above).is_some())
}

impl<'a> Affected<'a> {
    /// Searches breadth first from the `changed` labels. `users` has the labels that depend on
    /// each.
    fn search(changed: Vec<&'a str>, users: &HashMap<&'a str, Vec<&'a str>>) -> Self {
        let mut through: HashMap<_, _> = changed.iter().map(|label| (*label, None)).collect();
        let mut pending = VecDeque::from(changed);
        while let Some(label) = pending.pop_front() {
            let Some(users) = users.get(label) else {
                continue;
            };
            for &user in users {
                if let Entry::Vacant(entry) = through.entry(user) {
                    entry.insert(Some(label));
                    pending.push_back(user);
                }
            }
        }
        Self { through }
    }

    pub fn contains(&self, label: &str) -> bool {
        self.through.contains_key(label)
    }

    /// Returns the path from an affected label back to what changed.
    pub fn path(&self, label: &'a str) -> Vec<&'a str> {
        std::iter::successors(Some(label), |label| self.through[label]).collect()
    }
}
