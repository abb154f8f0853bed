//! The graphs of successive trees, each made from the one before. Nothing is written to the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::load::checked;
use super::probe::Probe;
use super::segment::{Segment, native};
use super::snapshot::Snapshot;
use super::{Graph, Graphs, Stored};
use crate::error::Result;
use crate::git::{Commit, Tree};
use crate::loading::{Earlier, Folder, Loader, Package, PackageScan, Setup, Workspace, hubs};

pub struct IncrementalGraph<'g> {
    root: &'g str,
    models: &'g BTreeMap<String, Vec<u8>>,
    /// Of the last tree, as all that follows is.
    graph: Arc<Graph>,
    folders: BTreeMap<String, Folder>,
    /// The packages that the graph's snapshot does not have as they are, by the key of their folder.
    patch: BTreeMap<String, Package>,
    /// It holds the `.bzl` files that have been evaluated.
    loader: Option<Arc<Loader>>,
    /// How many nodes have gone into patches since the snapshot was made.
    patched: usize,
}

/// The last tree, as seen from the next.
struct Last<'l> {
    folders: &'l BTreeMap<String, Folder>,
    stale: BTreeSet<&'l str>,
}

impl Earlier for Last<'_> {
    fn folder(&self, key: &str) -> Option<Folder> {
        self.folders.get(key).copied()
    }

    fn is_stale(&self, prefix: &str) -> bool {
        self.stale
            .range(prefix..)
            .next()
            .is_some_and(|name| name.starts_with(prefix))
    }
}

impl<'g> Graphs<'g> {
    pub fn succession(&mut self, base: &Commit) -> Result<IncrementalGraph<'g>> {
        let snapshot = self.of_commit(base)?.snapshot;
        let folders = snapshot.get().folders().collect();
        let graph = Arc::new(whole(snapshot));
        let (root, models) = (self.root, self.models);
        let mut succession = IncrementalGraph {
            root,
            models,
            graph,
            folders,
            patch: BTreeMap::new(),
            loader: None,
            patched: 0,
        };
        succession.advance(&base.tree)?;
        Ok(succession)
    }
}

impl IncrementalGraph<'_> {
    pub fn graph(&self) -> Arc<Graph> {
        self.graph.clone()
    }

    /// The graph stays the very same one if no package had to be evaluated or has gone.
    pub fn advance(&mut self, tree: &Tree) -> Result<()> {
        let old = self.graph();
        let mut last = Last {
            folders: &self.folders,
            stale: BTreeSet::new(),
        };
        let mut probe = Probe::new(&last, tree, self.root);
        let stale = probe.stale_packages(&old)?;
        let workspace = stale
            .contains(hubs::PACKAGE)
            .then(|| Workspace::load(tree, self.root, self.models))
            .transpose()?;
        let setup = workspace
            .as_ref()
            .map_or(&old.setup, |workspace| &workspace.setup);
        let is_same_layout = setup.layout == old.setup.layout;
        let loader = match self
            .loader
            .take()
            .filter(|_| is_same_layout)
            .and_then(Arc::into_inner)
        {
            Some(loader) => loader.moved_to(tree.clone(), |input| {
                probe.has_changed(&input.path, input.fingerprint)
            })?,
            None => Loader::new(tree.clone(), setup.layout.clone(), self.models),
        };
        last.stale = stale;
        let mut survey =
            PackageScan::of(checked(&loader)?, is_same_layout.then_some(&last), &|| ())?;
        self.loader = Some(loader);

        let setup = workspace.map(|Workspace { setup, hubs }| {
            survey.packages.push(hubs);
            setup
        });
        survey
            .reused
            .extend(setup.is_none().then(|| hubs::PACKAGE.into()));
        let (kept, patch_length) = (
            &old.kept & old.snapshot.get().kept(&survey),
            self.patch.len(),
        );
        self.take_in(&mut survey);
        let is_same =
            survey.packages.is_empty() && kept == old.kept && self.patch.len() == patch_length;
        if !is_same || survey.links != old.links || survey.unlisted != old.unlisted {
            self.patch.extend(
                survey
                    .packages
                    .into_iter()
                    .map(|package| (Folder::key(&package.name), package)),
            );
            let (snapshot, kept, patch) = self.layers(kept, setup.as_ref().unwrap_or(&old.setup));
            let setup = setup.unwrap_or_else(|| old.setup.clone());
            self.graph = Arc::new(Graph::new(
                snapshot,
                kept,
                &patch,
                setup,
                survey.links,
                survey.unlisted,
            ));
        }
        Ok(())
    }

    /// Drops the folders and packages that a survey did not find as they were, and adds its folders.
    fn take_in(&mut self, survey: &mut PackageScan) {
        survey.skipped.sort_unstable();
        let reused: BTreeSet<String> = survey.reused.iter().map(|name| Folder::key(name)).collect();
        let mut start = String::new();
        for key in survey.skipped.iter().map(Some).chain([None]) {
            let gap = (
                Bound::Included(start),
                key.cloned().map_or(Bound::Unbounded, Bound::Excluded),
            );
            self.folders
                .extract_if(gap.clone(), |_, _| true)
                .for_each(drop);
            self.patch
                .extract_if(gap, |key, _| !reused.contains(key))
                .for_each(drop);
            // The first text after all that start with the key, which ends in a slash.
            start = key
                .map(|key| [&key[..key.len() - 1], "0"].concat())
                .unwrap_or_default();
        }
        self.folders.extend(survey.folders.drain(..));
    }

    /// A snapshot, its packages that hold, and a patch. Every graph builds its patch anew, so once those have cost as
    /// much as a snapshot would, the patch is folded into one.
    fn layers(
        &mut self,
        kept: RoaringBitmap,
        setup: &Setup,
    ) -> (Arc<Stored<Snapshot>>, RoaringBitmap, Segment) {
        let (snapshot, nodes) = (
            &self.graph.snapshot,
            self.patch.values().map(|it| it.nodes.len()).sum::<usize>(),
        );
        let segment = &snapshot.get().segment;
        self.patched += nodes;
        if self.patched + nodes < segment.kinds.len() {
            return (
                snapshot.clone(),
                kept,
                Segment::new(self.patch.values().cloned().collect()),
            );
        }
        self.patched = 0;
        let packages: Vec<Package> = std::mem::take(&mut self.patch)
            .into_values()
            .chain(segment.unpack(&kept))
            .collect();
        let all = RoaringBitmap::from_iter(0..packages.len() as u32);
        (
            Arc::new(Snapshot::store(packages, Vec::new(), setup.clone())),
            all,
            Segment::default(),
        )
    }
}

fn whole(snapshot: Arc<Stored<Snapshot>>) -> Graph {
    let all = RoaringBitmap::from_iter(0..snapshot.get().segment.packages.len() as u32);
    let setup = native(&snapshot.get().setup);
    Graph::new(
        snapshot,
        all,
        &Segment::default(),
        setup,
        Vec::new(),
        Vec::new(),
    )
}
