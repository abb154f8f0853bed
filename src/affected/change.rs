//! What changed, in terms of paths.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::bazel::LOCK_FILE;
use crate::error::Result;
use crate::git::{self, Tree};
use crate::graph::Graph;
use crate::label;
use crate::loading::{Link, MAX_LOCK_BYTES, hubs, locked_hubs};

/// The index of a changed path.
pub type Cause = u32;

#[derive(Default)]
pub struct Change {
    /// From the root of the git repository, sorted.
    pub paths: Vec<String>,
    /// The paths that stand for all below them, such as a submodule that cannot be compared.
    pub folders: Vec<Cause>,
    /// Whether the old content is not known, so that all which a path defines counts as changed.
    pub is_named: bool,
    /// The lock file, and the hubs whose part of it changed.
    pub(super) locked: Option<(Cause, BTreeSet<String>)>,
}

impl Change {
    pub fn between(base: &Tree, head: &Tree, root: &str) -> Result<Change> {
        let mut changes = base.changes_to(head)?;
        changes.extend(head.converted_by(&changes)?);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes.dedup_by(|a, b| a.path == b.path);
        let sides = |change: &git::Change| [change.old.clone(), change.new.clone()];
        let is_folder = |change: &git::Change| {
            sides(change)
                .iter()
                .flatten()
                .any(|entry| entry.kind == git::Kind::Submodule)
        };
        let lock_file = label::join(root, LOCK_FILE);
        let locked = changes
            .iter()
            .find_position(|change| change.path == lock_file)
            .map(|(cause, change)| {
                let [old, new] = sides(change).map(|entry| head.read(&entry?, MAX_LOCK_BYTES).ok());
                (
                    cause as Cause,
                    old.zip(new)
                        .map_or([hubs::MODULES.into()].into(), |(old, new)| {
                            locked_hubs(&old, &new)
                        }),
                )
            });
        let folders = changes
            .iter()
            .positions(is_folder)
            .map(|cause| cause as Cause)
            .collect();
        Ok(Change {
            folders,
            paths: changes.into_iter().map(|change| change.path).collect(),
            is_named: false,
            locked,
        })
    }

    /// As if these paths had changed. Also returns a tree to compare `head` with, which has those that are absent,
    /// and lacks the BUILD files, since a new one takes files from the package around it.
    pub fn named(paths: Vec<String>, head: &Tree) -> Result<(Change, Tree)> {
        // A path through a link, or into a submodule that is not there, changes what it leads to. One that exists only
        // in another letter case may have been renamed, or just be typed so.
        let resolve = |path: &String| match head.resolve(path)? {
            None => head
                .respelt(path)?
                .map_or(Ok(None), |path| head.resolve(&path)),
            found => Ok(found),
        };
        let real: Vec<_> = paths.iter().map(resolve).collect::<Result<_>>()?;
        let added = real.into_iter().flatten().map(|(path, entry)| git::Change {
            path,
            old: None,
            new: Some(entry),
        });
        let added = added.collect_vec();
        let converted = head.converted_by(&added)?;
        let paths = paths
            .into_iter()
            .chain(added.into_iter().chain(converted).map(|change| change.path));
        let mut change = Change {
            paths: paths.sorted().dedup().collect(),
            is_named: true,
            ..Change::default()
        };
        let mut edits = std::collections::BTreeMap::new();
        for (path, cause) in change.paths.iter().zip(0..) {
            match head.resolve(path)? {
                None => drop(edits.insert(path.clone(), Some(head.unsaved_file(Vec::new())))),
                Some((_, entry)) if !entry.kind.is_file() => change.folders.push(cause),
                Some((real, _)) if real == *path && may_be_new_package(path, head)? => {
                    edits.insert(real, None);
                }
                Some(_) => {}
            }
        }
        Ok((change, head.edited(&edits)?))
    }

    pub fn cause_of(&self, path: &str) -> Option<Cause> {
        self.paths
            .binary_search_by(|other| other.as_str().cmp(path))
            .ok()
            .map(|cause| cause as Cause)
    }

    /// The first changed path at or below a folder.
    pub fn cause_below(&self, folder: &str) -> Option<Cause> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let first = self.paths.partition_point(|path| *path < prefix);
        self.cause_of(folder).or(self
            .paths
            .get(first)
            .filter(|path| path.starts_with(&prefix))
            .map(|_| first as Cause))
    }

    /// Each changed path, also as seen through links, with its cause and whether it stands for a folder.
    pub(super) fn sightings(&self, base: &Graph, head: &Graph) -> Vec<(String, Cause, bool)> {
        let links = base.links.iter().merge(&head.links).dedup().collect_vec();
        let mut seen: Vec<_> = self
            .paths
            .iter()
            .zip(0..)
            .map(|(path, cause)| (path.clone(), cause, self.folders.contains(&cause)))
            .collect();
        // Targets are real paths, so one pass is enough.
        for Link { path, target } in &links {
            let first = self.paths.partition_point(|changed| changed < target);
            let inside = (first..self.paths.len())
                .take_while(|cause| self.paths[*cause].starts_with(target));
            for cause in inside.map(|cause| cause as Cause) {
                let rest = label::below(target, &self.paths[cause as usize]);
                seen.extend(rest.map(|rest| {
                    (
                        label::join(path, rest),
                        cause,
                        self.folders.contains(&cause),
                    )
                }));
            }
            let around = self
                .folders
                .iter()
                .find(|cause| label::below(&self.paths[**cause as usize], target).is_some());
            seen.extend(around.map(|cause| (path.clone(), *cause, true)));
        }
        // A link leads elsewhere now, because it or another on the way was changed.
        for (old, new) in links
            .iter()
            .tuple_windows()
            .filter(|(old, new)| old.path == new.path)
        {
            let is_link =
                |path: &String| links.binary_search_by(|link| link.path.cmp(path)).is_ok();
            let cause = self.cause_of(&old.path).or_else(|| {
                self.paths
                    .iter()
                    .position(is_link)
                    .map(|cause| cause as Cause)
            });
            seen.push((new.path.clone(), cause.unwrap_or_default(), true));
        }
        seen
    }
}

/// A package with `.bzl` files stays, since all that load them would seem to have been broken.
fn may_be_new_package(path: &str, head: &Tree) -> Result<bool> {
    let folder = label::parent(path);
    if folder.is_empty() || !label::is_build_file(path) {
        return Ok(false);
    }
    let Some((_, folder)) = head.resolve(folder)? else {
        return Ok(false);
    };
    Ok(!head
        .listing(folder.id)?
        .iter()
        .any(|entry| entry.name.ends_with(".bzl")))
}
