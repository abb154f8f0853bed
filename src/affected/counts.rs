//! How many of the changed files reach each node.
//!
//! Each file is one bit of a mask, and the masks flow along the edges together. So this takes one
//! pass over the graph, and not one for each file.

use itertools::Itertools;

use super::change::Cause;
use crate::graph::{Graph, NodeId, NodeMap};

/// Of more files than a mask has bits, an even sample is followed, and the counts are scaled up.
const MAX_FILES: usize = u64::BITS as usize;

/// The changed files that reach each node.
pub struct FileCounts {
    masks: NodeMap<u64>,
    /// The files that reach every rule.
    global_mask: u64,
    /// How many files each bit stands for.
    files_per_bit: f64,
}

impl FileCounts {
    /// `starts` are the nodes at which the changed files touch the graph.
    pub fn new(graph: &Graph, starts: &[(NodeId, Cause)]) -> Self {
        let causes = starts.iter().map(|(_, cause)| *cause);
        let causes = causes.sorted_unstable().dedup().collect_vec();
        let bits = causes.len().min(MAX_FILES);
        let sample = (0..bits).map(|bit| causes[bit * causes.len() / bits]);
        let sample = sample.collect_vec();

        let mut masks = NodeMap::new(graph, 0_u64);
        for (node, cause) in starts {
            if let Ok(bit) = sample.binary_search(cause) {
                masks[*node] |= 1 << bit;
            }
        }
        propagate(graph, &topological_order(graph, starts), &mut masks);

        let mut global_mask = 0;
        for node in graph.global_nodes() {
            global_mask |= masks[node];
        }
        Self {
            masks,
            global_mask,
            files_per_bit: causes.len() as f64 / bits.max(1) as f64,
        }
    }

    /// The number of changed files that reach a rule, which the change must reach.
    pub fn of(&self, rule: NodeId) -> u32 {
        let bits = (self.masks[rule] | self.global_mask).count_ones();
        let files = (f64::from(bits) * self.files_per_bit).round() as u32;
        // The files that reach it may all be outside the sample.
        files.max(1)
    }
}

/// Adds each node's mask to those of its users.
fn propagate(graph: &Graph, order: &[NodeId], masks: &mut NodeMap<u64>) {
    let mut is_done = NodeMap::new(graph, false);
    let mut pending = Vec::new();
    for &next_in_order in order {
        is_done[next_in_order] = true;
        pending.push(next_in_order);
        while let Some(node) = pending.pop() {
            let mask = masks[node];
            graph.for_each_affected(node, |user| {
                // Only a cycle leads back to a node that is done. It must pass the new files on.
                if is_done[user] && mask & !masks[user] != 0 {
                    pending.push(user);
                }
                masks[user] |= mask;
            });
        }
    }
}

/// The nodes that the starts reach, each before its users as far as cycles allow. That is the
/// reverse of the order in which a depth-first search leaves them.
fn topological_order(graph: &Graph, starts: &[(NodeId, Cause)]) -> Vec<NodeId> {
    enum Step {
        Enter(NodeId),
        Leave(NodeId),
    }
    let mut is_seen = NodeMap::new(graph, false);
    let mut order = Vec::new();
    let mut steps = starts
        .iter()
        .map(|(node, _)| Step::Enter(*node))
        .collect_vec();
    while let Some(step) = steps.pop() {
        match step {
            Step::Leave(node) => order.push(node),
            Step::Enter(node) if is_seen[node] => {}
            Step::Enter(node) => {
                is_seen[node] = true;
                steps.push(Step::Leave(node));
                graph.for_each_affected(node, |user| {
                    if !is_seen[user] {
                        steps.push(Step::Enter(user));
                    }
                });
            }
        }
    }
    order.reverse();
    order
}
