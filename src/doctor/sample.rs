//! One change, with the tests that it selects and the cause of each.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;

use super::cause::{Cause, CauseKind, is_undeclared, widest_step};
use crate::affected::{Reach, always_run, is_runnable};
use crate::config::BazelRun;
use crate::explain::RcFlags;
use crate::git::Commit;
use crate::graph::NodeId;
use crate::project::{SavedChange, Searched};

/// One change that was examined. A test here may also be the wildcard of an unsure package.
pub struct Sample {
    /// The commit that made the change. It is absent for an imagined edit to one file.
    pub commit: Option<Commit>,
    pub saved: SavedChange,
    /// How many tests there are in all.
    pub test_count: usize,
    /// The tests that the change selects.
    pub selected: RoaringBitmap,
    /// Whether those are all that can be built.
    pub selects_everything: bool,
    /// The selected tests that it reaches along declared dependencies, or that the settings select.
    pub declared: RoaringBitmap,
    /// The others, by their cause.
    pub widened: BTreeMap<Cause, RoaringBitmap>,
    /// The tests that only `ignore` keeps from being selected.
    pub ignored: RoaringBitmap,
    /// The tests that run for every change.
    always: RoaringBitmap,
}

impl Sample {
    pub fn new(commit: Option<Commit>, saved: SavedChange) -> Self {
        let graph = saved.graph.clone();
        let nodes = (0..graph.id_count() as u32).map(NodeId);
        let mut always = RoaringBitmap::new();
        for node in always_run(&graph, &saved.config.always_run_tags) {
            if is_runnable(&graph, NodeId(node)) {
                always.insert(node);
            }
        }
        let mut sample = Self {
            commit,
            saved,
            test_count: nodes.filter(|node| is_runnable(&graph, *node)).count(),
            selected: RoaringBitmap::new(),
            selects_everything: false,
            declared: RoaringBitmap::new(),
            widened: BTreeMap::new(),
            ignored: RoaringBitmap::new(),
            always,
        };
        let run = &sample.saved.run;
        let searched = sample.search(run, RoaringBitmap::new());
        sample.selected = sample.tests_in(&searched);
        let Searched {
            reach,
            incompatible,
        } = searched;
        let skipped = incompatible
            .iter()
            .filter(|node| is_runnable(&graph, NodeId(*node)));
        let selected_count = sample.selected.len() as usize;
        sample.selects_everything = selected_count + skipped.count() == sample.test_count;

        let reached = reach.nodes().map(|(node, _)| node);
        let undeclared = reached.filter(|node| is_undeclared(&graph, *node));
        let along_declared = sample.search(run, undeclared.map(|node| node.0).collect());
        sample.declared = sample.tests_in(&along_declared) & &sample.selected;
        sample.widened = sample.group_by_cause(&reach);

        if !sample.saved.config.ignore.is_empty() {
            let unignored = sample.saved.search(run, RoaringBitmap::new());
            sample.ignored = sample.tests_in(&unignored) - &sample.selected;
        }
        sample
    }

    /// Searches for a run, with some barriers besides those of `ignore`.
    pub fn search(&self, run: &BazelRun, barriers: RoaringBitmap) -> Searched {
        let ignored = self.saved.ignored_nodes(&self.saved.config.ignore);
        self.saved.search(run, barriers | ignored)
    }

    /// The tests that a search selects.
    pub fn tests_in(&self, searched: &Searched) -> RoaringBitmap {
        let reached = searched.reach.nodes().map(|(node, _)| node);
        let tests = reached.filter(|node| is_runnable(&self.saved.graph, *node));
        let tests: RoaringBitmap = tests.map(|node| node.0).collect();
        (tests | &self.always) - &searched.incompatible
    }

    /// The flags of the rc files before and after the change.
    pub fn flags(&self) -> RcFlags<'_> {
        RcFlags::new(&self.saved.base.workspace, &self.saved.graph.workspace)
    }

    /// The share of all tests that these are.
    pub fn share(&self, tests: &RoaringBitmap) -> f64 {
        tests.len() as f64 / self.test_count as f64
    }

    /// The tests that are selected for causes of one kind.
    pub fn widened_by(&self, kind: CauseKind) -> RoaringBitmap {
        let mut all = RoaringBitmap::new();
        for (cause, tests) in &self.widened {
            if cause.kind == kind {
                all |= tests;
            }
        }
        all
    }

    fn group_by_cause(&self, reach: &Reach) -> BTreeMap<Cause, RoaringBitmap> {
        let graph = &self.saved.graph;
        // Naming a cause is slow, and tests that leave the same undeclared steps at the same node
        // share theirs.
        let mut by_step = BTreeMap::<NodeId, RoaringBitmap>::new();
        for test in &self.selected - &self.declared {
            let path = reach.path_to(NodeId(test));
            let onward = &path[widest_step(graph, &path)..];
            let last = onward.iter().rfind(|node| is_undeclared(graph, **node));
            let step = last.copied().unwrap_or(NodeId(test));
            by_step.entry(step).or_default().insert(test);
        }
        let mut by_cause = BTreeMap::<Cause, RoaringBitmap>::new();
        for tests in by_step.into_values() {
            let test = self.first_by_label(&tests);
            let arrival = reach.get(test).expect("the test was reached");
            let file = self.saved.change.path(arrival.cause());
            let cause = Cause::of(graph, self.flags(), file, &reach.path_to(test));
            *by_cause.entry(cause).or_default() |= tests;
        }
        by_cause
    }

    /// The first of some tests by label, since ids differ between a warm and a cold run. A wildcard
    /// comes last, since it makes a poor example.
    pub fn first_by_label(&self, tests: &RoaringBitmap) -> NodeId {
        let graph = &self.saved.graph;
        let tests = tests.iter().map(NodeId);
        let first = tests.min_by_key(|test| (!graph.kind(*test).is_test(), graph.label(*test)));
        first.expect("there is a test")
    }
}

/// The mean over the samples of a share that each has.
pub fn mean(samples: &[Sample], share_of: impl Fn(&Sample) -> f64) -> f64 {
    let sum = samples
        .iter()
        .fold(0.0, |sum, sample| sum + share_of(sample));
    sum / samples.len().max(1) as f64
}
