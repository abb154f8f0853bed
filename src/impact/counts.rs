//! How many changed files reach each node.

use itertools::Itertools;

use super::change::Cause;
use crate::graph::{Graph, NodeId};
use crate::loading::hubs;

/// Each file is one bit of a word. Of more files, an even sample is followed, and the counts are scaled up.
const MOST_FILES: usize = u64::BITS as usize;

pub struct FileCounts {
    masks: Vec<u64>,
    /// The files that reach every rule.
    broad: u64,
    scale: f64,
}

impl FileCounts {
    /// `starts` are where the changed files touch the graph.
    pub fn new(graph: &Graph, starts: &[(NodeId, Cause)]) -> Self {
        let causes = starts.iter().map(|(_, cause)| *cause).sorted_unstable().dedup().collect_vec();
        let followed = causes.len().min(MOST_FILES);
        let sample = (0..followed).map(|bit| causes[bit * causes.len() / followed]).collect_vec();
        let (mut masks, mut is_waiting) = (vec![0_u64; graph.id_count()], vec![false; graph.id_count()]);
        let mut waiting = std::collections::VecDeque::new();
        for (node, cause) in starts {
            masks[node.index()] |= sample.binary_search(cause).map_or(0, |bit| 1 << bit);
            waiting.push_back(*node);
        }
        // A node comes round again when more files reach it, which can happen once for each file at most.
        while let Some(node) = waiting.pop_front() {
            is_waiting[node.index()] = false;
            let mask = masks[node.index()];
            graph.for_each_affected(node, |next| {
                if mask & !masks[next.index()] != 0 {
                    masks[next.index()] |= mask;
                    waiting.extend((!std::mem::replace(&mut is_waiting[next.index()], true)).then_some(next));
                }
            });
        }
        let broad = hubs::BROAD.iter().filter_map(|hub| graph.find(hub)).fold(0, |mask, hub| mask | masks[hub.index()]);
        Self { masks, broad, scale: causes.len() as f64 / followed.max(1) as f64 }
    }

    /// For a rule that the change reaches.
    pub fn of(&self, rule: NodeId) -> u32 {
        ((f64::from((self.masks[rule.index()] | self.broad).count_ones()) * self.scale).round() as u32).max(1)
    }
}
