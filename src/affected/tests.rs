use std::collections::BTreeMap;

use super::change::Change;
use super::counts::FileCounts;
use super::crossings::crossings;
use super::reason::Reason;
use super::search::{Costs, Reach};
use super::seeds::Seeds;
use super::suites::{always_run, is_runnable};
use crate::config::BazelRun;
use crate::git::Tree;
use crate::graph::testing::{Sandbox, edit, load, names, node, remove};
use crate::graph::{Graph, NodeId};
use crate::label::RepoPath;

/// `//app:test` depends on `//lib:lib`, which depends on `//base:base`.
const CHAIN: &[(&str, &str)] = &[
    ("README.md", ""),
    (
        "base/BUILD",
        "cc_library(name = 'base', srcs = glob(['**/*.cc']))",
    ),
    ("base/base.cc", ""),
    ("base/inner/inner.cc", ""),
    (
        "lib/BUILD",
        "cc_library(name = 'lib', srcs = ['lib.cc'], deps = ['//base'])
cc_test(name = 'test', deps = [':lib'])",
    ),
    ("lib/lib.cc", ""),
    ("app/BUILD", "cc_test(name = 'test', deps = ['//lib'])"),
    ("other/BUILD", "cc_test(name = 'test')"),
];

/// Two graphs, and the change between them.
struct Comparison {
    base: Graph,
    head: Graph,
    change: Change,
    run: BazelRun,
}

impl Comparison {
    fn of(base: &Tree, head: &Tree) -> Self {
        Self {
            base: load(base),
            head: load(head),
            change: Change::between(base, head, RepoPath::ROOT).unwrap(),
            run: BazelRun::default(),
        }
    }

    fn after_editing(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let base = sandbox.tree(CHAIN);
        Self::of(&base, &edit(&base, files))
    }

    fn seeds(&self) -> Seeds<'_> {
        Seeds::new(&self.base, &self.head, &self.change, &[], &self.run)
    }

    fn reach(&self) -> Reach {
        Reach::search(&self.seeds(), &Costs::default()).0
    }

    /// Each affected test with its distance and reason, sorted.
    fn tests(&self) -> Vec<(&str, u32, Reason)> {
        let mut tests = Vec::new();
        for (node, arrival) in self.reach().nodes() {
            if is_runnable(&self.head, node) {
                let label = self.head.label(node).as_str();
                tests.push((label, arrival.distance(), arrival.reason()));
            }
        }
        tests.sort();
        tests
    }
}

#[test]
fn distance_counts_the_edges_from_the_changed_file() {
    let comparison = Comparison::after_editing(&[("base/base.cc", "edited")]);
    let expected = [
        ("//app:test", 3, Reason::Source),
        ("//lib:test", 3, Reason::Source),
    ];
    assert_eq!(comparison.tests(), expected);

    let graph = &comparison.head;
    let path = comparison.reach().path_to(node(graph, "//app:test"));
    let labels = Vec::from_iter(path.into_iter().map(|node| graph.label(node)));
    assert_eq!(
        labels,
        ["//base:base.cc", "//base:base", "//lib:lib", "//app:test"]
    );
}

#[test]
fn a_file_that_no_target_uses_is_idle() {
    let comparison =
        Comparison::after_editing(&[("README.md", "edited"), ("lib/lib.cc", "edited")]);
    assert_eq!(
        Vec::from_iter(comparison.seeds().idle_paths()),
        ["README.md"]
    );
}

#[test]
fn a_changed_definition_is_at_distance_one() {
    let build = "cc_test(name = 'test', args = ['-v'])";
    let comparison = Comparison::after_editing(&[("other/BUILD", build)]);
    assert_eq!(
        comparison.tests(),
        [("//other:test", 1, Reason::Definition)]
    );
}

#[test]
fn a_new_package_changes_the_glob_around_it() {
    let comparison = Comparison::after_editing(&[("base/inner/BUILD", "")]);
    let expected = [
        ("//app:test", 3, Reason::Definition),
        ("//lib:test", 3, Reason::Definition),
    ];
    assert_eq!(comparison.tests(), expected);
}

#[test]
fn a_removed_package_reaches_those_who_still_use_it() {
    let sandbox = Sandbox::new();
    let base = sandbox.tree(CHAIN);
    let comparison = Comparison::of(&base, &remove(&base, "lib/BUILD"));
    assert_eq!(comparison.tests(), [("//app:test", 2, Reason::Definition)]);
}

#[test]
fn a_flag_reaches_every_test() {
    let comparison = Comparison::after_editing(&[(".bazelrc", "test --test_env=LANG=C")]);
    let expected = ["//app:test", "//lib:test", "//other:test"];
    assert_eq!(
        comparison.tests(),
        expected.map(|test| (test, 1, Reason::Global))
    );
}

#[test]
fn the_cheapest_path_may_start_at_another_file_than_the_shortest() {
    let comparison = Comparison::after_editing(&[("base/base.cc", "a"), ("lib/lib.cc", "b")]);
    let costs = Costs {
        starts: vec![0, 5 * Costs::EDGE],
        ..Costs::default()
    };
    let (shortest, cheapest) = Reach::search(&comparison.seeds(), &costs);
    let test = node(&comparison.head, "//app:test");
    let cause = |reach: &Reach| comparison.change.path(reach.get(test).unwrap().cause());
    assert_eq!(cause(&shortest), "lib/lib.cc");
    assert_eq!(cause(&cheapest), "base/base.cc");
    assert_eq!(cheapest.get(test).unwrap().cost(), 3 * Costs::EDGE);
}

#[test]
fn files_and_package_boundaries_are_counted() {
    let comparison = Comparison::after_editing(&[("base/base.cc", "a"), ("lib/lib.cc", "b")]);
    let graph = &comparison.head;
    let counts = FileCounts::new(graph, &comparison.seeds().starts());
    assert_eq!(counts.of(node(graph, "//base:base")), 1);
    assert_eq!(counts.of(node(graph, "//app:test")), 2);

    let boundaries = crossings(graph, &comparison.reach());
    let labels = ["//lib:test", "//app:test", "//other:test"];
    assert_eq!(
        labels.map(|label| boundaries[node(graph, label).index()]),
        [Some(0), Some(1), None]
    );
}

#[test]
fn a_named_build_file_changes_all_that_it_defines() {
    let sandbox = Sandbox::new();
    let head = sandbox.tree(CHAIN);
    let (change, base) = Change::named(vec!["lib/BUILD".into()], &head).unwrap();
    let comparison = Comparison {
        change,
        ..Comparison::of(&base, &head)
    };
    let expected = [
        ("//app:test", 2, Reason::Definition),
        ("//lib:test", 1, Reason::Definition),
    ];
    assert_eq!(comparison.tests(), expected);
}

#[test]
fn a_suite_pulls_in_the_manual_tests_that_pass_its_tags() {
    let build = "cc_test(name = 'fast', tags = ['manual', 'fast'])
cc_test(name = 'slow', tags = ['manual'])
test_suite(name = 'smoke', tests = [':fast', ':slow'], tags = ['fast'])";
    let graph = load(&Sandbox::new().tree(&[("BUILD", build)]));
    let runnable = BTreeMap::from_iter(
        ["//:fast", "//:slow"].map(|label| (label, is_runnable(&graph, node(&graph, label)))),
    );
    assert_eq!(runnable, [("//:fast", true), ("//:slow", false)].into());

    let always = always_run(&graph, &["fast".into()]);
    assert_eq!(names(&graph, always.iter().map(NodeId)), ["//:fast"]);
}
