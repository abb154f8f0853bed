//! The paths under which Bazel sees the changed files.
//!
//! A file has its own path, and one more for each symbolic link that leads to it.

use itertools::Itertools;

use crate::affected::change::{Cause, Change};
use crate::graph::Graph;
use crate::label::{RepoPath, RepoPathBuf};
use crate::loading::Link;

/// A path at which Bazel sees something different.
#[derive(Clone)]
pub struct ChangedPath {
    pub path: RepoPathBuf,
    /// The changed path that makes it differ.
    pub cause: Cause,
    /// Whether it stands for all below it.
    pub is_directory: bool,
}

impl ChangedPath {
    /// Whether `path` may differ because of this.
    pub fn covers(&self, path: &RepoPath) -> bool {
        self.path == path || self.is_directory && path.is_within(&self.path)
    }

    /// This path as seen from a directory, if the change touches that directory.
    pub fn seen_from(&self, directory: &RepoPath) -> Option<&RepoPath> {
        match self.path.relative_to(directory) {
            None if self.covers(directory) => Some(RepoPath::ROOT),
            relative => relative,
        }
    }
}

/// Each changed path, and then each path through which a link shows a change.
pub fn changed_paths(change: &Change, base: &Graph, head: &Graph) -> Vec<ChangedPath> {
    let mut paths = Vec::new();
    for cause in 0..change.paths.len() as Cause {
        paths.push(ChangedPath {
            path: change.path(cause).to_owned(),
            cause,
            is_directory: change.directories.contains(&cause),
        });
    }
    let links = base.links.iter().merge(&head.links).dedup().collect_vec();
    // The targets of links are real paths, so one pass is enough.
    for link in &links {
        add_paths_through(link, change, &mut paths);
    }
    for (old, new) in links.iter().tuple_windows() {
        if old.path == new.path {
            paths.push(ChangedPath {
                path: new.path.clone(),
                cause: cause_of_retargeting(new, &links, change),
                is_directory: true,
            });
        }
    }
    paths
}

fn add_paths_through(link: &Link, change: &Change, paths: &mut Vec<ChangedPath>) {
    for cause in change.causes_within(&link.target) {
        if let Some(rest) = change.path(cause).relative_to(&link.target) {
            paths.push(ChangedPath {
                path: link.path.join(rest),
                cause,
                is_directory: change.directories.contains(&cause),
            });
        }
    }
    let mut directories = change.directories.iter();
    if let Some(&cause) = directories.find(|cause| link.target.is_within(change.path(**cause))) {
        paths.push(ChangedPath {
            path: link.path.clone(),
            cause,
            is_directory: true,
        });
    }
}

/// The changed path for which a link leads elsewhere: the link itself, or another on its way.
fn cause_of_retargeting(link: &Link, sorted_links: &[&Link], change: &Change) -> Cause {
    if let Some(cause) = change.cause_of(&link.path) {
        return cause;
    }
    let is_link = |path: &String| {
        let found = sorted_links.binary_search_by(|link| link.path.as_str().cmp(path));
        found.is_ok()
    };
    change.paths.iter().position(is_link).unwrap_or_default() as Cause
}
