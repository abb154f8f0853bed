//! Gets the graph of a revision: patched from the nearest snapshot, or loaded afresh.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roaring::RoaringBitmap;

use super::segment::{Segment, native};
use super::snapshot::{Reuse, Snapshot};
use super::{Cache, Graph, Stored};
use crate::error::{Error, Result};
use crate::git::{Commit, Tree};
use crate::loading::{Earlier, Loader, PackageScan, Setup, Workspace, hubs};

/// How many snapshots are opened in search of one with few stale packages.
const MAX_TRIED: usize = 3;
/// A patch is folded into a new snapshot when it holds this share of the nodes, and more than a few.
const FOLD_AT_ONE_IN: usize = 50;
const LEAST_WORTH_FOLDING: usize = 400;
/// It is also folded when making it took longer than folding will, as it does behind costly macros.
const FOLDING_TIME_A_NODE: Duration = Duration::from_nanos(400);
const LEAST_FOLDING_TIME: Duration = Duration::from_millis(8);

pub struct Graphs<'g> {
    cache: &'g Cache,
    pub(super) root: &'g str,
    pub(super) models: &'g BTreeMap<String, Vec<u8>>,
    on_package: &'g (dyn Fn() + Sync),
    prefix: String,
    /// By name. A name holds the commit's time and its tree.
    snapshots: BTreeMap<String, Option<Arc<Stored<Snapshot>>>>,
}

impl<'g> Graphs<'g> {
    /// `root` is the workspace's folder, and `models` holds the text of the user's models.
    pub fn new(
        cache: &'g Cache,
        root: &'g str,
        models: &'g BTreeMap<String, Vec<u8>>,
        on_package: &'g (dyn Fn() + Sync),
    ) -> Self {
        let prefix = Cache::prefix("graph", &(root, models));
        let snapshots = cache
            .names(&prefix)
            .into_iter()
            .map(|name| (name, None))
            .collect();
        Self {
            cache,
            root,
            models,
            on_package,
            prefix,
            snapshots,
        }
    }

    pub fn of_commit(&mut self, commit: &Commit) -> Result<Graph> {
        let nearest = self.nearest(commit)?;
        let name = format!("{}{}-{}", self.prefix, commit.time.max(0), commit.tree.root);
        let (graph, is_new) = self.patch(&commit.tree, nearest, true)?;
        if is_new {
            self.cache.write(&name, &graph.snapshot);
            self.snapshots.insert(name, Some(graph.snapshot.clone()));
        }
        Ok(graph)
    }

    /// For a tree that is in no commit, and so is not worth a snapshot.
    pub fn near(&self, graph: &Graph, tree: &Tree) -> Result<Graph> {
        let stale = Reuse::new(graph.snapshot.get(), tree, self.root)?.stale;
        Ok(self
            .patch(tree, Some((graph.snapshot.clone(), stale)), false)?
            .0)
    }

    /// A snapshot and its stale packages. Time stands in for distance, since the snapshot's commit may not be here.
    fn nearest(
        &mut self,
        commit: &Commit,
    ) -> Result<Option<(Arc<Stored<Snapshot>>, RoaringBitmap)>> {
        let tree = commit.tree.root.to_string();
        let mut candidates: Vec<_> = self.snapshots.iter_mut().collect();
        candidates.sort_by_cached_key(|(name, _)| {
            let time = name
                .rsplit('-')
                .nth(1)
                .and_then(|time| time.parse::<i64>().ok());
            (
                !name.ends_with(&tree),
                time.map_or(u64::MAX, |time| time.abs_diff(commit.time)),
            )
        });
        let opened = candidates.into_iter().filter_map(|(name, slot)| {
            *slot = slot.take().or_else(|| self.cache.read(name).map(Arc::new));
            slot.clone()
        });
        let mut best: Option<(Arc<Stored<Snapshot>>, RoaringBitmap)> = None;
        for snapshot in opened.take(MAX_TRIED) {
            let stale = Reuse::new(snapshot.get(), &commit.tree, self.root)?.stale;
            let is_good =
                stale.len() as usize <= 1 + snapshot.get().segment.packages.len() / FOLD_AT_ONE_IN;
            if best
                .as_ref()
                .is_none_or(|(_, other)| stale.len() < other.len())
            {
                best = Some((snapshot, stale));
            }
            if is_good {
                break;
            }
        }
        Ok(best)
    }

    /// The graph, and whether its snapshot is a new one.
    fn patch(
        &self,
        tree: &Tree,
        from: Option<(Arc<Stored<Snapshot>>, RoaringBitmap)>,
        may_fold: bool,
    ) -> Result<(Graph, bool)> {
        let start = Instant::now();
        let reuse = from.as_ref().map(|(snapshot, stale)| Reuse {
            snapshot: snapshot.get(),
            stale: stale.clone(),
        });
        let (setup, hubs) = match reuse
            .as_ref()
            .filter(|reuse| !reuse.is_stale(hubs::PACKAGE))
        {
            Some(reuse) => (native(&reuse.snapshot.setup), None),
            None => Workspace::load(tree, self.root, self.models)
                .map(|workspace| (workspace.setup, Some(workspace.hubs)))?,
        };
        let reuse = reuse.filter(|reuse| {
            hubs.is_none() || native::<Setup>(&reuse.snapshot.setup).layout == setup.layout
        });
        let loader = Loader::new(tree.clone(), setup.layout.clone(), self.models);
        let mut survey = PackageScan::of(
            checked(&loader)?,
            reuse.as_ref().map(|reuse| reuse as &dyn Earlier),
            self.on_package,
        )?;
        match hubs {
            Some(hubs) => survey.packages.push(hubs),
            None => survey.reused.push(hubs::PACKAGE.into()),
        }

        if let (Some(reuse), Some((snapshot, _))) = (&reuse, &from) {
            let (kept, segment) = (reuse.snapshot.kept(&survey), &reuse.snapshot.segment);
            if !(may_fold
                && self.cache.is_on()
                && is_worth_folding(&survey, segment.kinds.len(), start.elapsed()))
            {
                let patch = Segment::new(survey.packages);
                return Ok((
                    Graph::new(
                        snapshot.clone(),
                        kept,
                        &patch,
                        setup,
                        survey.links,
                        survey.unlisted,
                    ),
                    false,
                ));
            }
            survey.folders.extend(reuse.skipped_folders(&survey));
            survey.packages.extend(segment.unpack(&kept));
        }
        let all = RoaringBitmap::from_iter(0..survey.packages.len() as u32);
        let snapshot = Arc::new(Snapshot::store(
            survey.packages,
            survey.folders,
            setup.clone(),
        ));
        Ok((
            Graph::new(
                snapshot,
                all,
                &Segment::default(),
                setup,
                survey.links,
                survey.unlisted,
            ),
            true,
        ))
    }
}

pub(super) fn checked(loader: &Arc<Loader>) -> Result<&Arc<Loader>> {
    let outcome = loader.check_models().map(|()| loader);
    outcome.map_err(|error| {
        Error::workspace(error.message())
            .detail(error.excerpt())
            .hint("fix the model")
    })
}

/// Whether making this patch again in later runs would cost more than a new snapshot of so many nodes.
fn is_worth_folding(patch: &PackageScan, nodes: usize, took: Duration) -> bool {
    let evaluated: usize = patch
        .packages
        .iter()
        .map(|package| package.nodes.len() + package.inputs.len() / 8)
        .sum();
    let is_large =
        patch.folders.len() + evaluated > LEAST_WORTH_FOLDING.max(nodes / FOLD_AT_ONE_IN);
    let is_slow = took > LEAST_FOLDING_TIME.max(FOLDING_TIME_A_NODE * nodes as u32);
    evaluated > 0 && (is_large || is_slow)
}
