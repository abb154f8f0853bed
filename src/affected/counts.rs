//! How many changed files reach each node.

use itertools::Itertools;

use super::change::Cause;
use crate::graph::{Graph, NodeId, NodeMap};
use crate::loading::hubs;

/// Each file is one bit of a word. Of more files, an even sample is followed, and the counts are scaled up.
const MAX_FILES: usize = u64::BITS as usize;

pub struct FileCounts {
    masks: NodeMap<u64>,
    /// The files that reach every rule.
    broad: u64,
    scale: f64,
}

impl FileCounts {
    /// `starts` are where the changed files touch the graph.
    pub fn new(graph: &Graph, starts: &[(NodeId, Cause)]) -> Self {
        let causes = starts
            .iter()
            .map(|(_, cause)| *cause)
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let followed = causes.len().min(MAX_FILES);
        let sample = (0..followed)
            .map(|bit| causes[bit * causes.len() / followed])
            .collect_vec();
        let mut masks = NodeMap::new(graph, 0_u64);
        for (node, cause) in starts {
            masks[*node] |= sample.binary_search(cause).map_or(0, |bit| 1 << bit);
        }
        let (mut is_done, mut again) = (NodeMap::new(graph, false), Vec::new());
        for node in in_order(graph, starts) {
            is_done[node] = true;
            again.push(node);
            // Only a cycle leads back to a node that is done, and then it passes on the further files.
            while let Some(node) = again.pop() {
                let mask = masks[node];
                graph.for_each_affected(node, |next| {
                    again.extend((is_done[next] && mask & !masks[next] != 0).then_some(next));
                    masks[next] |= mask;
                });
            }
        }
        let broad = hubs::BROAD
            .iter()
            .filter_map(|hub| graph.find(hub))
            .fold(0, |mask, hub| mask | masks[hub]);
        Self {
            masks,
            broad,
            scale: causes.len() as f64 / followed.max(1) as f64,
        }
    }

    /// For a rule that the change reaches.
    pub fn of(&self, rule: NodeId) -> u32 {
        ((f64::from((self.masks[rule] | self.broad).count_ones()) * self.scale).round() as u32)
            .max(1)
    }
}

/// The nodes that the starts reach, each before those that it affects, as far as cycles allow.
fn in_order(graph: &Graph, starts: &[(NodeId, Cause)]) -> impl Iterator<Item = NodeId> {
    let (mut is_seen, mut finished) = (NodeMap::new(graph, false), Vec::new());
    let mut stack: Vec<(NodeId, bool)> = starts.iter().map(|(node, _)| (*node, false)).collect();
    while let Some((node, is_leaving)) = stack.pop() {
        if is_leaving {
            finished.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            stack.push((node, true));
            graph.for_each_affected(node, |next| {
                stack.extend((!is_seen[next]).then_some((next, false)))
            });
        }
    }
    finished.into_iter().rev()
}
