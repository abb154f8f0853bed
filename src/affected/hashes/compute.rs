//! Collects what goes into each node's hash, in each of the ways that there are, and spreads it.

use roaring::RoaringBitmap;

use super::files::AllPaths;
use super::inputs::Inputs;
use super::merkle::{Flow, add};
use super::{definitions, files, flags, locks, toolchains};
use crate::affected::change::Change;
use crate::affected::ignore::ignored_nodes;
use crate::affected::platform::incompatible_nodes;
use crate::affected::seeds::Seeds;
use crate::affected::suites::always_run;
use crate::config::{BazelRun, Config};
use crate::error::Result;
use crate::git::Tree;
use crate::graph::{Graph, NodeId};
use crate::package::NodeKind;

/// For each node of a graph, a hash of all that can affect it.
pub struct NodeHashes<'g> {
    graph: &'g Graph,
    /// By id, without the two that follow.
    hashes: Vec<u64>,
    /// The hash of what every rule depends on.
    of_every_rule: u64,
    /// The hash of every file, for the targets that run for every change.
    of_every_file: u64,
    always: RoaringBitmap,
    incompatible: RoaringBitmap,
}

impl<'g> NodeHashes<'g> {
    /// Hashes the graph of a tree, under the tree's own settings.
    pub fn new(graph: &'g Graph, tree: &Tree, config: &Config, run: &BazelRun) -> Result<Self> {
        let no_change = Change::default();
        let mut seeds = Seeds::new(graph, graph, &no_change, &[], run);
        seeds.barriers = ignored_nodes(graph, graph, &config.ignore);
        let mut inputs = Inputs::new(seeds);
        let id_count = inputs.hashes.len();
        let edges = edges(&inputs);
        // Ordering the nodes takes one thread, so the tree is read meanwhile.
        let (flow, all) = rayon::join(
            || tracing::info_span!("order the nodes").in_scope(|| Flow::new(id_count, edges)),
            || tree.files().map(|files| AllPaths::new(files, graph)),
        );
        let all = all?;

        let span = tracing::info_span!("hash each node's own inputs").entered();
        definitions::add_definitions(&mut inputs);
        files::add_files(&mut inputs, &all, &config.triggers);
        locks::add_locks(&mut inputs, &all, tree);
        // These two pass on what the others have added.
        toolchains::add_toolchains(&mut inputs);
        flags::add_flags(&mut inputs);
        drop(span);

        let _span = tracing::info_span!("spread the hashes").entered();
        let Inputs {
            seeds, mut hashes, ..
        } = inputs;
        flow.spread(&mut hashes);
        let mut of_every_rule = 0;
        for node in seeds.global_nodes() {
            add(&mut of_every_rule, hashes[node.index()]);
        }
        Ok(Self {
            graph,
            hashes,
            of_every_rule,
            of_every_file: all.hash(&all.paths),
            always: always_run(graph, &config.always_run_tags),
            incompatible: incompatible_nodes(&seeds.routes, Vec::new()),
        })
    }

    /// The hash of a node. One that cannot be built for the run's platform is never affected, and
    /// has none.
    pub fn of(&self, node: NodeId) -> Option<u64> {
        if self.incompatible.contains(node.0) {
            return None;
        }
        let mut hash = self.hashes[node.index()];
        let kind = self.graph.kind(node);
        if kind.is_rule() || kind == NodeKind::Generated {
            add(&mut hash, self.of_every_rule);
        }
        if self.always.contains(node.0) {
            add(&mut hash, self.of_every_file);
        }
        Some(hash)
    }
}

/// Each step that a search can take, as a dependency and its user.
fn edges(inputs: &Inputs) -> Vec<(NodeId, NodeId)> {
    let _span = tracing::info_span!("list the edges").entered();
    let Inputs { seeds, ranges, .. } = inputs;
    let mut edges = Vec::new();
    for from in (0..seeds.id_count() as u32).map(NodeId) {
        if seeds.closed.contains(from.0) {
            continue;
        }
        let is_range = ranges.has(from);
        seeds.for_each_step(from, |user, _| {
            if !is_range || !ranges.has(user) {
                edges.extend(ranges.receivers(&user).iter().map(|user| (from, *user)));
            }
        });
    }
    edges
}
