//! The list of seeds, and the ways to add to it.

use roaring::RoaringBitmap;

use crate::affected::change::{Cause, Change};
use crate::affected::configs::configs_in_use;
use crate::affected::platform::{Routes, TargetPlatform, platform_label};
use crate::affected::reason::Reason;
use crate::bazelrc::ConfigsInUse;
use crate::config::BazelRun;
use crate::graph::{Graph, NodeId};
use crate::label::LabelBuf;
use crate::package::{ImplicitNode, NodeKey, NodeKind};

/// A node of the head's graph that the change touches directly.
#[derive(Clone, Copy)]
pub struct Seed {
    pub node: NodeId,
    /// Zero for a changed file or an implicit node, and one for a rule whose definition changed.
    pub distance: u32,
    pub reason: Reason,
    pub cause: Cause,
}

/// All seeds of one change.
pub struct Seeds<'s> {
    pub(in crate::affected) base: &'s Graph,
    pub(in crate::affected) head: &'s Graph,
    pub(in crate::affected) change: &'s Change,
    /// What is known of the Bazel run for which tests are selected.
    pub(in crate::affected) run: &'s BazelRun,
    /// The edges of `head`, as the run's platform takes them.
    pub routes: Routes<'s>,
    /// The toolchains that the run's own platform cannot choose, and that do not reach their types.
    pub(in crate::affected) unchosen_toolchains: RoaringBitmap,
    /// The configs that the run can have.
    pub configs: ConfigsInUse,
    /// The flag nodes that play no part in the run, and that the search does not enter.
    pub(in crate::affected) closed: RoaringBitmap,
    pub(in crate::affected) list: Vec<Seed>,
    pub warnings: Vec<String>,
    /// The nodes that the search may reach, and does not go on from.
    pub barriers: RoaringBitmap,
    /// The targets that a trigger which fired names by label, and the tests of such suites. They
    /// are selected even if they are manual.
    pub named: RoaringBitmap,
    /// The labels that those triggers name in unsure packages, and that no node declares.
    pub named_unknown: Vec<LabelBuf>,
}

impl<'s> Seeds<'s> {
    pub(super) fn empty(
        base: &'s Graph,
        head: &'s Graph,
        change: &'s Change,
        run: &'s BazelRun,
    ) -> Self {
        Self {
            base,
            head,
            change,
            run,
            routes: Routes::new(head, TargetPlatform::of(head, run)),
            unchosen_toolchains: RoaringBitmap::new(),
            configs: configs_in_use(base, head, run),
            closed: RoaringBitmap::new(),
            list: Vec::new(),
            warnings: Vec::new(),
            barriers: RoaringBitmap::new(),
            named: RoaringBitmap::new(),
            named_unknown: Vec::new(),
        }
    }

    pub fn add(&mut self, node: NodeId, distance: u32, reason: Reason, cause: Cause) {
        self.list.push(Seed {
            node,
            distance,
            reason,
            cause,
        });
    }

    /// Seeds the node with a key. If that is gone, something unknown may still depend on the range
    /// of keys that it was in.
    pub(super) fn add_key(&mut self, key: &NodeKey, distance: u32, reason: Reason, cause: Cause) {
        let node = self.head.find_key(key);
        if let Some(node) = node.or_else(|| self.head.range_around(key)) {
            self.add(node, distance, reason, cause);
        }
    }

    pub(super) fn add_implicit(&mut self, node: &ImplicitNode, reason: Reason, cause: Cause) {
        self.add_key(&node.key(), 0, reason, cause);
    }

    /// Seeds those who use a file from another package, for a change to who may see the file.
    pub(super) fn add_outside_users(&mut self, file: NodeId, cause: Cause) {
        let head = self.head;
        for user in head.outside_users(file) {
            let distance = u32::from(head.kind(user).adds_distance());
            self.add(user, distance, Reason::Definition, cause);
        }
    }

    /// The changed path that defines an implicit node, in either revision.
    pub(super) fn cause_of_implicit(&self, node: &ImplicitNode) -> Option<Cause> {
        let sources = self.head.workspace.sources.iter();
        sources
            .chain(&self.base.workspace.sources)
            .filter(|source| source.node == *node)
            .find_map(|source| self.change.cause_of(&source.path))
    }

    /// The targets whose own definition or sources changed, whatever else reaches them as directly.
    pub fn edited(&self) -> RoaringBitmap {
        let mut edited = RoaringBitmap::new();
        for seed in &self.list {
            if seed.reason > Reason::Rule {
                continue;
            }
            if self.head.kind(seed.node) == NodeKind::Source {
                edited.extend(self.head.dependents(seed.node).map(|user| user.0));
            } else if seed.distance == 1 {
                edited.insert(seed.node.0);
            }
        }
        edited
    }

    /// The nodes that changed in a way that can alter an analysis, as a source's content cannot.
    pub fn redefined(&self) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for seed in &self.list {
            if !matches!(seed.reason, Reason::Source | Reason::Rule) {
                nodes.push(seed.node);
            }
        }
        nodes
    }

    /// The nodes of the targets that the run names, such as its platform. Every rule depends on them.
    pub(in crate::affected) fn named_by_run(&self) -> Vec<NodeId> {
        let head = self.head;
        self.run
            .named_labels()
            .iter()
            .filter_map(|text| platform_label(head, text))
            .map(|label| head.workspace.repos.node_for(&label))
            // A platform that unseen code declares has no node, and may be made of its whole package.
            .filter_map(|key| head.find_key(&key).or_else(|| head.range_around(&key)))
            .collect()
    }

    /// The nodes that every rule depends on in this run.
    pub(in crate::affected) fn global_nodes(&self) -> Vec<NodeId> {
        let mut nodes = [self.head.global_nodes(), self.named_by_run()].concat();
        nodes.retain(|node| !self.barriers.contains(node.0));
        nodes
    }

    /// Each node that a changed path touches, with that path.
    pub fn starts(&self) -> Vec<(NodeId, Cause)> {
        let seeds = self.list.iter();
        seeds.map(|seed| (seed.node, seed.cause)).collect()
    }

    /// The changed paths that no target depends on.
    pub fn idle_paths(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let global_nodes = self.head.global_nodes();
        let mut used = RoaringBitmap::new();
        for seed in &self.list {
            let mut has_users = global_nodes.contains(&seed.node);
            self.head.for_each_affected(seed.node, |_| has_users = true);
            if has_users || self.head.kind(seed.node).is_rule() {
                used.insert(seed.cause);
            }
        }
        let paths = self.change.paths.iter().zip(0..);
        paths
            .filter(move |(_, cause)| !used.contains(*cause))
            .map(|(path, _)| path.as_str())
    }
}
