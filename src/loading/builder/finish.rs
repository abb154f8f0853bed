//! Turns a builder into a package: sorts the nodes by name, and renumbers the edges to match.

use std::sync::Arc;

use super::package::{PackageBuilder, Slot};
use crate::package::{Configuration, Edge, NodeConstraints, Package, StringTable, Toolchain};

impl PackageBuilder {
    /// Returns the package. Its caller adds the inputs, and says whether it is unsure.
    pub fn finish(mut self) -> Package {
        self.mix_into_all(self.mistakes);

        // The declared nodes come first, and then the ones that are only depended on.
        let mut order: Vec<Slot> = (0..self.slots.len() as u32).map(Slot).collect();
        order.sort_unstable_by_key(|slot| (self.node(*slot).is_none(), self.name_of(*slot)));
        let declared_count = order.partition_point(|slot| self.node(*slot).is_some());
        let (declared, undeclared) = order.split_at(declared_count);
        let mut index_of_slot = vec![0; order.len()];
        for (index, slot) in order.iter().enumerate() {
            index_of_slot[slot.0 as usize] = index as u32;
        }

        let edges = self.take_edges(&index_of_slot);
        let mut toolchains = Vec::new();
        for (slot, reaches) in std::mem::take(&mut self.toolchains) {
            if self.node(slot).is_some() {
                let node = index_of_slot[slot.0 as usize];
                toolchains.push(Toolchain { node, reaches });
            }
        }
        let constraints = self.take_constraints(&index_of_slot);
        let flag_nodes = self.flag_nodes.iter();
        Package {
            names: self.string_table(declared, ""),
            nodes: declared
                .iter()
                .filter_map(|slot| self.node(*slot))
                .collect(),
            foreign_keys: self.string_table(undeclared, &self.id),
            flag_nodes: flag_nodes
                .map(|slot| index_of_slot[slot.0 as usize])
                .collect(),
            rule_infos: self.rule_infos.into_iter().collect(),
            edge_uses: self.edge_uses.into_iter().collect(),
            id: self.id,
            edges,
            toolchains,
            constraints,
            is_approximate: false,
            coverage: Default::default(),
            inputs: Arc::default(),
            source: String::new(),
            note: None,
        }
    }

    /// Takes what the nodes say about platforms out of the builder, renumbered and sorted.
    fn take_constraints(&mut self, index_of_slot: &[u32]) -> Vec<NodeConstraints> {
        let mut constraints = Vec::new();
        for (slot, data) in std::mem::take(&mut self.constraints) {
            let node = index_of_slot[slot.0 as usize];
            constraints.push(NodeConstraints { node, data });
        }
        constraints.sort_by_key(|entry| entry.node);
        constraints
    }

    /// Takes the edges out of the builder, renumbered, sorted and distinct.
    fn take_edges(&mut self, index_of_slot: &[u32]) -> Vec<Edge> {
        let mut edges = std::mem::take(&mut self.edges);
        // A rule that failed halfway has edges, but no node.
        edges.retain(|edge| self.node(Slot(edge.user)).is_some());
        for edge in &mut edges {
            edge.user = index_of_slot[edge.user as usize];
            edge.dependency = index_of_slot[edge.dependency as usize];
        }
        edges.sort_unstable();
        // The plain use sorts first, and is followed wherever it leads, so it needs no variants
        // that only add a condition.
        edges.dedup_by(|edge, kept| {
            let is_same_pair = edge.user == kept.user && edge.dependency == kept.dependency;
            is_same_pair && (edge.usage == kept.usage || self.is_implied_by_plain(edge, kept))
        });
        edges.shrink_to_fit();
        edges
    }

    /// Whether `kept` is a plain edge, and `edge` differs from it only by being in a `select`.
    fn is_implied_by_plain(&self, edge: &Edge, kept: &Edge) -> bool {
        let (Some(usage), None) = (edge.usage, kept.usage) else {
            return false;
        };
        self.edge_uses[usage.get() as usize - 1].configuration == Configuration::Same
    }

    /// The names in some slots, with `prefix` before those that are in this package.
    fn string_table(&self, slots: &[Slot], prefix: &str) -> StringTable {
        let bytes = slots.iter().map(|slot| self.name_of(*slot).len()).sum();
        let mut table = StringTable::with_capacity(slots.len(), bytes);
        for slot in slots {
            match self.foreign_key(*slot) {
                Some(key) => table.push(key),
                None => table.push_joined(prefix, self.name_of(*slot)),
            }
        }
        table
    }
}
