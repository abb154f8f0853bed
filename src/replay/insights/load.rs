//! The files and targets that pull in the most testing.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use crate::affected::Reason;
use crate::graph::{NodeId, NodeMap};
use crate::project::Analysis;
use crate::project::walk::Step;
use crate::replay::past::Truth;

const MAX_LISTED: usize = 20;

/// Each affected test is charged once: to the nearest changed file, and to the first rule on the way from it.
#[derive(Default)]
pub struct Load {
    files: HashMap<String, Sum>,
    targets: HashMap<String, Sum>,
    seconds: f64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    changelists: usize,
    runs: usize,
    seconds: f64,
}

#[derive(Serialize)]
pub struct Burden {
    pub name: String,
    pub changelists: usize,
    pub test_runs: usize,
    pub test_seconds: Option<f64>,
    /// Of all that the changelists affect.
    pub share: f64,
}

impl Sum {
    fn add(&mut self, other: Sum) {
        (self.runs, self.seconds) = (self.runs + other.runs, self.seconds + other.seconds);
    }
}

impl Load {
    /// `tests` are those that the changelist affects, each with its seconds.
    pub fn add(
        &mut self,
        Step { analysis, .. }: &Step,
        tests: impl Iterator<Item = (NodeId, f64)>,
    ) {
        let (graph, mut files, mut targets) =
            (&analysis.graph, HashMap::default(), HashMap::default());
        let mut first_rules = NodeMap::new(graph, None);
        for (node, seconds, pick) in
            tests.filter_map(|(node, seconds)| Some((node, seconds, analysis.pick(node)?)))
        {
            let run = Sum {
                changelists: 0,
                runs: 1,
                seconds,
            };
            self.seconds += seconds;
            Sum::add(files.entry(pick.cause).or_default(), run);
            // A flag, a toolchain or a trigger goes through no target of the repository's own.
            if pick.reason <= Reason::Definition {
                Sum::add(
                    targets
                        .entry(first_rule(analysis, node, &mut first_rules))
                        .or_default(),
                    run,
                );
            }
        }
        let targets = targets
            .into_iter()
            .map(|(node, sum)| (graph.label(node), sum))
            .collect();
        for (all, own) in [(&mut self.files, files), (&mut self.targets, targets)] {
            for (name, sum) in own {
                let total = all.entry(name.to_owned()).or_default();
                total.add(sum);
                total.changelists += 1;
            }
        }
    }

    /// The files, the targets, and the tests themselves.
    pub fn heaviest(
        self,
        Truth {
            census, readings, ..
        }: &Truth,
    ) -> [Vec<Burden>; 3] {
        let tests = census
            .tests()
            .filter(|test| census.count(*test) > 0)
            .map(|test| {
                let runs = census.count(test);
                let seconds = runs as f64 * readings.usual_seconds(test);
                (
                    census.label(test).to_string(),
                    Sum {
                        changelists: runs,
                        runs,
                        seconds,
                    },
                )
            });
        let burden = |(name, sum): (String, Sum)| Burden {
            name,
            changelists: sum.changelists,
            test_runs: sum.runs,
            test_seconds: readings.has_durations().then_some(sum.seconds),
            share: if self.seconds > 0.0 {
                sum.seconds / self.seconds
            } else {
                0.0
            },
        };
        [self.files, self.targets, tests.collect()].map(|sums| {
            let burdens = sums.into_iter().map(burden);
            burdens
                .k_smallest_by(MAX_LISTED, |a, b| {
                    b.share.total_cmp(&a.share).then(a.name.cmp(&b.name))
                })
                .collect()
        })
    }
}

/// On the way from the change to a test. Most ways are shared, so `known` keeps the answer for each node after it.
fn first_rule(analysis: &Analysis, test: NodeId, known: &mut NodeMap<Option<NodeId>>) -> NodeId {
    let (mut first, mut steps_to_first) = (test, 0);
    for (steps, node) in analysis.reach.way_back(test).enumerate() {
        if let Some(rule) = known[node] {
            (first, steps_to_first) = (rule, steps);
            break;
        }
        if analysis.graph.kind(node).is_rule() {
            (first, steps_to_first) = (node, steps);
        }
    }
    analysis
        .reach
        .way_back(test)
        .take(steps_to_first)
        .for_each(|node| known[node] = Some(first));
    first
}
