//! Gets the graph of a commit: patched from the nearest snapshot in the cache, or loaded afresh.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::evaluate::LoadOptions;
use super::incremental::IncrementalGraph;
use super::layers::{Layers, StalePackages};
use super::snapshot::Snapshot;
use super::view::Graph;
use crate::cache::Cache;
use crate::error::Result;
use crate::facts::{Facts, host};
use crate::git::{Commit, Tree};
use crate::label::RepoPath;
use crate::loading::UserModels;

/// How many snapshots are opened in search of one with few stale packages.
const MAX_SNAPSHOTS_TRIED: usize = 3;
/// A patch is large when it is over a fiftieth of its snapshot, and more than a few nodes.
const LARGE_PATCH_DIVISOR: usize = 50;
const MIN_LARGE_PATCH: usize = 400;
/// About how long it takes to fold a patch into a snapshot, for each node and at least.
const FOLD_TIME_PER_NODE: Duration = Duration::from_nanos(400);
const MIN_FOLD_TIME: Duration = Duration::from_millis(8);

/// Loads the graphs of one workspace, and keeps snapshots of them in the cache.
pub struct GraphLoader<'l> {
    cache: &'l Cache,
    options: LoadOptions<'l>,
    /// The start of the names of this workspace's snapshots. Each goes on with the time of its
    /// commit and the id of its tree.
    name_prefix: String,
    /// The snapshots in the cache by name, each once it has been opened.
    snapshots: BTreeMap<String, Option<Arc<Snapshot>>>,
    /// The threads that write snapshots to the cache, while the graphs are already in use.
    writers: Vec<JoinHandle<()>>,
}

impl<'l> GraphLoader<'l> {
    /// `root` is the workspace's directory, and `on_package` is called for each package that is
    /// evaluated.
    pub fn new(
        cache: &'l Cache,
        root: &'l RepoPath,
        models: &'l UserModels,
        facts: Option<&'l Arc<Facts>>,
        on_package: &'l (dyn Fn() + Sync),
    ) -> Self {
        // Whether a fact holds depends on the host.
        let facts_key = facts.map(|facts| (facts.id(), host()));
        let name_prefix = Cache::prefix("graph", &(root, models, facts_key));
        let names = cache.names(&name_prefix);
        Self {
            cache,
            options: LoadOptions {
                root,
                models,
                facts,
                on_package,
            },
            name_prefix,
            snapshots: names.into_iter().map(|name| (name, None)).collect(),
            writers: Vec::new(),
        }
    }

    pub fn of_commit(&mut self, commit: &Commit) -> Result<Graph> {
        Ok(self.layers_of(commit)?.graph())
    }

    /// The graph of a tree that differs little from that of `near`. The tree may be in no commit,
    /// so nothing is cached.
    pub fn of_tree(&self, tree: &Tree, near: &Graph) -> Result<Graph> {
        let _span = tracing::info_span!("load the graph of a tree").entered();
        let mut layers = Layers::of_snapshot(near.snapshot.clone());
        let stale = layers.stale_packages(tree, self.options.root)?;
        layers.update(tree, &stale, self.options)?;
        Ok(layers.graph())
    }

    /// The graph of a commit, in a form that can follow the commits after it.
    pub fn incremental(&mut self, start: &Commit) -> Result<IncrementalGraph<'l>> {
        Ok(IncrementalGraph::new(self.layers_of(start)?, self.options))
    }

    fn layers_of(&mut self, commit: &Commit) -> Result<Layers> {
        let _span = tracing::info_span!("load the graph of a commit").entered();
        let Some((mut layers, stale)) = self.nearest_snapshot(commit)? else {
            let layers = Layers::load(&commit.tree, self.options)?;
            self.save(commit, layers.snapshot());
            return Ok(layers);
        };
        let opened = layers.snapshot().clone();
        let start = Instant::now();
        layers.update(&commit.tree, &stale, self.options)?;
        if self.cache.is_on() && is_worth_folding(&layers, start.elapsed()) {
            layers.fold();
        }
        if !Arc::ptr_eq(&opened, layers.snapshot()) {
            self.save(commit, layers.snapshot());
        }
        Ok(layers)
    }

    fn save(&mut self, commit: &Commit, snapshot: &Arc<Snapshot>) {
        let time = commit.time.max(0);
        let name = format!("{}{time}-{}", self.name_prefix, commit.tree.root);
        self.snapshots.insert(name.clone(), Some(snapshot.clone()));
        if !self.cache.is_on() {
            return;
        }
        let cache = self.cache.clone();
        let snapshot = snapshot.clone();
        let write = move || snapshot.write(&cache, &name);
        // Without a thread the snapshot is not cached, which costs only time.
        self.writers.extend(thread::Builder::new().spawn(write));
    }

    /// The snapshot from which a commit's graph is cheapest to make, and its stale packages.
    fn nearest_snapshot(&mut self, commit: &Commit) -> Result<Option<(Layers, StalePackages)>> {
        let mut best: Option<(Layers, StalePackages)> = None;
        let mut tried = 0;
        for name in self.names_by_distance(commit) {
            let Some(snapshot) = self.open(&name) else {
                continue;
            };
            let package_count = snapshot.segment().packages.len();
            let layers = Layers::of_snapshot(snapshot);
            let stale = layers.stale_packages(&commit.tree, self.options.root)?;
            let stale_count = stale.count();
            tracing::info!("{stale_count} of {package_count} packages are stale in {name}");
            if best
                .as_ref()
                .is_none_or(|(_, other)| stale_count < other.count())
            {
                best = Some((layers, stale));
            }
            tried += 1;
            let is_good_enough = stale_count <= 1 + package_count / LARGE_PATCH_DIVISOR;
            if is_good_enough || tried == MAX_SNAPSHOTS_TRIED {
                break;
            }
        }
        if best.is_none() {
            self.explain_miss();
        }
        Ok(best)
    }

    fn explain_miss(&self) {
        if !tracing::enabled!(tracing::Level::INFO) {
            return;
        }
        let why = if !self.cache.is_on() {
            "the cache is off"
        } else if self.cache.names("graph-").is_empty() {
            "the cache has no snapshot"
        } else {
            "the cache's snapshots are of another workspace, other models, another sync or another tapsel"
        };
        tracing::info!("every package is loaded, since {why}");
    }

    /// The snapshots' names, the nearest to a commit first. Time stands in for distance, since a
    /// snapshot's own commit may not be in this clone.
    fn names_by_distance(&self, commit: &Commit) -> Vec<String> {
        let tree_id = commit.tree.root.to_string();
        let mut names: Vec<String> = self.snapshots.keys().cloned().collect();
        names.sort_by_cached_key(|name| {
            let time = name.rsplit('-').nth(1).and_then(|time| time.parse().ok());
            let seconds_apart = time.map_or(u64::MAX, |time: i64| time.abs_diff(commit.time));
            (!name.ends_with(&tree_id), seconds_apart)
        });
        names
    }

    fn open(&mut self, name: &str) -> Option<Arc<Snapshot>> {
        let snapshot = self.snapshots.get_mut(name)?;
        if snapshot.is_none() {
            *snapshot = Snapshot::read(self.cache, name).map(Arc::new);
        }
        snapshot.clone()
    }
}

impl Drop for GraphLoader<'_> {
    fn drop(&mut self) {
        for writer in self.writers.drain(..) {
            writer.join().ok();
        }
    }
}

/// Whether making this patch again in later runs would cost more than a new snapshot. That is so
/// if it is large, or if it was slow to make, as it is behind costly macros.
fn is_worth_folding(layers: &Layers, time_taken: Duration) -> bool {
    // Checking an input takes about an eighth of the time of evaluating a node.
    let packages = layers.patch().iter();
    let evaluated: usize = packages
        .map(|package| package.nodes.len() + package.inputs.len() / 8)
        .sum();
    if evaluated == 0 {
        return false;
    }
    let snapshot_nodes = layers.snapshot().segment().declared().len();
    let large = MIN_LARGE_PATCH.max(snapshot_nodes / LARGE_PATCH_DIVISOR);
    let fold_time = MIN_FOLD_TIME.max(FOLD_TIME_PER_NODE * snapshot_nodes as u32);
    layers.patched_directory_count() + evaluated > large || time_taken > fold_time
}
