//! Hashes the contents of files into the nodes that read them.
//!
//! A whole tree has too many paths to put each to the functions that find seeds. So sources look
//! their own paths up, and those functions get only the paths that may concern them.

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::merkle::add;
use crate::affected::change::{Cause, Change};
use crate::affected::seeds::paths::{ChangedPath, changed_paths};
use crate::affected::seeds::{files, triggers, workspace};
use crate::config::Trigger;
use crate::git::{File, Kind};
use crate::graph::{Graph, NodeId};
use crate::label::RepoPath;
use crate::package::{ImplicitNode, NodeKind};
use crate::starlark::Digest;

/// Every path at which Bazel sees a file, through links too.
pub struct AllPaths {
    /// Sorted. The cause of each is its file's index in `hashes`.
    pub paths: Vec<ChangedPath>,
    hashes: Vec<u64>,
}

impl AllPaths {
    /// `files` are sorted by path.
    pub fn new(files: Vec<File>, graph: &Graph) -> Self {
        let mut change = Change::default();
        let mut hashes = Vec::with_capacity(files.len());
        for (file, cause) in files.into_iter().zip(0..) {
            if file.kind == Kind::Submodule {
                change.directories.push(cause);
            }
            change.paths.push(file.path);
            hashes.push(file.hash);
        }
        let mut paths = changed_paths(&change, graph, graph);
        paths.sort_by(|a, b| a.path.cmp(&b.path));
        Self { paths, hashes }
    }

    /// One hash of the files at some paths.
    pub fn hash<'p>(&self, paths: impl IntoIterator<Item = &'p ChangedPath>) -> u64 {
        let hashes = paths.into_iter().map(|path| self.hash_of(path.cause));
        hashes.fold(0, u64::wrapping_add)
    }

    fn hash_of(&self, cause: Cause) -> u64 {
        self.hashes[cause as usize]
    }

    fn starting_with(&self, prefix: &str) -> impl Iterator<Item = &ChangedPath> {
        let first = self.paths.partition_point(|at| at.path.as_str() < prefix);
        let rest = self.paths[first..].iter();
        rest.take_while(move |at| at.path.starts_with(prefix))
    }

    /// One hash of a file, or of all that is in a directory.
    pub fn hash_within(&self, path: &RepoPath) -> u64 {
        self.hash(
            self.starting_with(path)
                .filter(|at| at.path.is_within(path)),
        )
    }
}

/// Adds each file to the nodes that a change to it would seed. Lock files have more.
pub fn add_files(inputs: &mut Inputs, all: &AllPaths, triggers: &[Trigger]) {
    let graph = inputs.graph;
    let first_ids = inputs.hashes[..graph.id_count()].par_iter_mut().enumerate();
    first_ids.for_each(|(index, hash)| add(hash, source(graph, NodeId(index as u32), all)));

    let submodules = all.paths.iter().filter(|at| at.is_directory).collect_vec();
    let watched = maybe_watched(graph, all);
    let respelt = maybe_spelt_otherwise(graph, all);
    inputs.add_by_cause(
        |cause| all.hash_of(cause),
        |seeds| {
            for submodule in &submodules {
                files::add_sources(seeds, submodule);
            }
            for path in watched.into_iter().chain(submodules) {
                workspace::add_watchers(seeds, path);
            }
            workspace::add_unread_rc_files(seeds, &all.paths);
            files::add_other_spellings(seeds, &respelt);
        },
    );

    // A node may watch a path only while nothing is there, so the watch itself says that it is gone.
    for watch in &graph.workspace.watches {
        // A flag also watches each word of its value, which another spelling of it may not have.
        let is_word = matches!(watch.node, ImplicitNode::FlagInputs { .. })
            && !RepoPath::new(&watch.pattern).is_build_file();
        if !is_word {
            inputs.add_to_implicit(&watch.node, Digest::of(&watch.pattern));
        }
    }

    let root = &graph.workspace.repos.main.directory;
    for trigger in triggers {
        let paths = all.paths.par_iter();
        let firing: Vec<_> = paths
            .filter(|at| triggers::fires(trigger, at, root))
            .collect();
        if let Some(first) = firing.first() {
            inputs.add_to_seeds(all.hash(firing.iter().copied()), |seeds| {
                triggers::add_if_fired(seeds, trigger, std::slice::from_ref(first));
            });
        }
    }
}

/// The hash of what a node's label names on disk, if the node is or may be a source.
fn source(graph: &Graph, node: NodeId, all: &AllPaths) -> u64 {
    let may_be_source = match graph.kind(node) {
        NodeKind::Source => true,
        NodeKind::Missing => graph.dependents(node).next().is_some(),
        _ => false,
    };
    if may_be_source && let Some(path) = graph.workspace.repos.path_of(graph.label(node)) {
        // A directory may be written `a/b/.`.
        let is_dotted = path.file_name() == ".";
        return all.hash_within(if is_dotted { path.parent() } else { &path });
    }
    0
}

/// The paths that start and end as the pattern of some watch does.
fn maybe_watched<'a>(graph: &Graph, all: &'a AllPaths) -> Vec<&'a ChangedPath> {
    let is_wildcard = |letter: char| letter == '*' || letter == '?';
    let patterns = graph.workspace.watches.iter().map(|watch| &watch.pattern);
    let mut paths = Vec::new();
    for pattern in patterns.unique() {
        // `**` may stand for no directory at all, and then takes a slash with it.
        let start = pattern.split(is_wildcard).next().unwrap_or_default();
        let end = pattern.rsplit(is_wildcard).next().unwrap_or_default();
        let end = end.trim_start_matches('/');
        let starting = all.starting_with(start.trim_end_matches('/'));
        paths.extend(starting.filter(|at| at.path.ends_with(end)));
    }
    paths
}

/// The paths that end, in any letter case, as some label does that nothing declares.
fn maybe_spelt_otherwise(graph: &Graph, all: &AllPaths) -> Vec<ChangedPath> {
    let mut names = HashSet::default();
    for node in (0..graph.id_count() as u32).map(NodeId) {
        if graph.kind(node) == NodeKind::Missing && graph.dependents(node).next().is_some() {
            let name = RepoPath::new(graph.label(node).name());
            names.insert(name.file_name().to_lowercase());
        }
    }
    if names.is_empty() {
        return Vec::new();
    }
    let is_named = |at: &&ChangedPath| names.contains(&at.path.file_name().to_lowercase());
    all.paths.par_iter().filter(is_named).cloned().collect()
}
