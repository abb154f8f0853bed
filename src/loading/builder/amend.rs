//! Changes a package that has been evaluated, as the facts of a sync do.

use super::package::{PackageBuilder, RuleInfoId, Slot};
use crate::package::{NodeKind, RuleInfo};
use crate::starlark::Digest;

impl PackageBuilder {
    /// Returns a hash of the nodes and edges so far, which does not depend on their order.
    pub fn digest(&self) -> u64 {
        let mut digest = Digest::default();
        let mut name_digests = Vec::with_capacity(self.slots.len());
        let mut sum = self.mistakes;
        for (name, node) in &self.slots {
            digest.add(name);
            let name_digest = digest.finish_and_reset();
            name_digests.push(name_digest);
            if let Some(node) = node {
                digest.add((name_digest, node.kind, node.digest));
                digest.add(&self.rule_infos[node.rule_info as usize]);
                sum = sum.wrapping_add(digest.finish_and_reset());
            }
        }
        for edge in &self.edges {
            let ends = [edge.user, edge.dependency];
            digest.add(ends.map(|slot| name_digests[slot as usize]));
            sum = sum.wrapping_add(digest.finish_and_reset());
        }
        sum
    }

    /// What is known of the rule in a slot, if there is one.
    pub fn rule_info(&self, slot: Slot) -> Option<&RuleInfo> {
        let node = self.node(slot)?;
        if !node.kind.is_rule() {
            return None;
        }
        Some(&self.rule_infos[node.rule_info as usize])
    }

    /// Takes away the nodes in some slots, and every edge from or to them.
    pub fn remove(&mut self, slots: &[Slot]) {
        let mut is_removed = vec![false; self.slots.len()];
        for slot in slots {
            is_removed[slot.0 as usize] = true;
            self.slots[slot.0 as usize] = None;
        }
        self.edges.retain(|edge| {
            !is_removed[edge.user as usize] && !is_removed[edge.dependency as usize]
        });
    }

    /// Sets a node's kind and rule information. It keeps its digest, or gets `digest` if it is new.
    pub fn overwrite(&mut self, slot: Slot, kind: NodeKind, info: RuleInfoId, digest: u64) {
        let earlier = self.slots[slot.0 as usize].take();
        self.declare_rule(slot, kind, info, earlier.map_or(digest, |node| node.digest));
    }
}
