//! The files and targets that pull in the most testing.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use crate::impact::Reason;
use crate::replay::past::Truth;
use crate::selector::walk::Step;

const MOST_LISTED: usize = 20;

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
    pub fn add(&mut self, step: &Step, seconds: impl Fn(&str) -> f64) {
        let (graph, mut files, mut targets) = (&step.analysis.graph, HashMap::default(), HashMap::default());
        for (node, pick) in step.tests.iter().filter_map(|node| Some((*node, step.analysis.pick(*node)?))) {
            let run = Sum { changelists: 0, runs: 1, seconds: seconds(&pick.label) };
            self.seconds += run.seconds;
            Sum::add(files.entry(pick.cause).or_default(), run);
            // A flag, a toolchain or a trigger goes through no target of the repository's own.
            if pick.reason <= Reason::Definition {
                let first = step.analysis.reach.path_to(node).into_iter().find(|node| graph.kind(*node).is_rule());
                Sum::add(targets.entry(graph.label(first.unwrap_or(node))).or_default(), run);
            }
        }
        for (all, own) in [(&mut self.files, files), (&mut self.targets, targets)] {
            for (name, sum) in own {
                let total = all.entry(name.to_owned()).or_default();
                total.add(sum);
                total.changelists += 1;
            }
        }
    }

    /// The files, the targets, and the tests themselves.
    pub fn heaviest(self, Truth { census, readings, .. }: &Truth) -> [Vec<Burden>; 3] {
        let tests = census.tests().filter(|test| census.count(*test) > 0).map(|test| {
            let runs = census.count(test);
            let seconds = runs as f64 * readings.usual_seconds(test);
            (census.label(test).to_string(), Sum { changelists: runs, runs, seconds })
        });
        let burden = |(name, sum): (String, Sum)| Burden {
            name,
            changelists: sum.changelists,
            test_runs: sum.runs,
            test_seconds: readings.has_durations().then_some(sum.seconds),
            share: if self.seconds > 0.0 { sum.seconds / self.seconds } else { 0.0 },
        };
        [self.files, self.targets, tests.collect()].map(|sums| {
            let burdens = sums.into_iter().map(burden);
            burdens.k_smallest_by(MOST_LISTED, |a, b| b.share.total_cmp(&a.share).then(a.name.cmp(&b.name))).collect()
        })
    }
}
