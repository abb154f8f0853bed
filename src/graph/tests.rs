use std::collections::BTreeSet;

use super::layers::Layers;
use super::testing::{OPTIONS, Sandbox, edit, load, names, node, remove};
use super::view::Graph;
use crate::cache::unarchive;
use crate::git::Tree;
use crate::label::{Label, PackageId, RepoPath};
use crate::package::{Branch, Configuration, EdgeUse, NodeKind, TestSize};

const SHOP: &[(&str, &str)] = &[
    ("defs/BUILD", ""),
    ("defs/defs.bzl", "DEPS = ['//money']"),
    (
        "money/BUILD",
        "cc_library(name = 'money', hdrs = glob(['*.h']))",
    ),
    ("money/money.h", ""),
    (
        "cart/BUILD",
        "load('//defs:defs.bzl', 'DEPS')
cc_test(name = 'test', deps = DEPS + ['//gone', '@zlib//:z'], size = 'small', tags = ['fast'])",
    ),
];

/// All that a graph says, in a form that does not depend on its ids.
fn contents(graph: &Graph) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for node in graph.nodes("") {
        let mut affected = Vec::new();
        graph.for_each_affected(node, |user| affected.push(user));
        let affected = names(graph, affected);
        let info = graph.rule_info(node);
        lines.insert(format!(
            "{} {:?} {info:?} {affected:?}",
            graph.key(node),
            graph.kind(node)
        ));
    }
    lines
}

fn update(layers: &mut Layers, tree: &Tree) -> bool {
    let stale = layers.stale_packages(tree, RepoPath::ROOT).unwrap();
    layers.update(tree, &stale, OPTIONS).unwrap()
}

fn patched_packages(layers: &Layers) -> Vec<&str> {
    let mut ids = Vec::from_iter(layers.patch().iter().map(|package| package.id.as_str()));
    ids.sort();
    ids
}

#[test]
fn edges_lead_from_a_dependency_to_its_users() {
    let graph = load(&Sandbox::new().tree(SHOP));
    let users = |label: &str| names(&graph, graph.dependents(node(&graph, label)));
    assert_eq!(users("//money:money.h"), ["//money:money"]);
    assert_eq!(users("//money:money"), ["//cart:test"]);
    assert_eq!(users("//gone:gone"), ["//cart:test"]);
    assert_eq!(graph.kind(node(&graph, "//gone:gone")), NodeKind::Missing);
}

#[test]
fn a_rule_keeps_its_class_size_and_tags() {
    let graph = load(&Sandbox::new().tree(SHOP));
    let info = graph.rule_info(node(&graph, "//cart:test"));
    assert_eq!(info.class, "cc_test");
    assert_eq!(info.size, Some(TestSize::Small));
    assert_eq!(info.tags, ["fast"]);
}

#[test]
fn an_external_label_is_kept_whole() {
    let graph = load(&Sandbox::new().tree(SHOP));
    let zlib = graph.find_key(Label::new("@zlib//:z").key()).unwrap();
    assert_eq!(graph.kind(zlib), NodeKind::ExternalTarget);
    assert_eq!(names(&graph, graph.dependents(zlib)), ["//cart:test"]);
}

#[test]
fn an_edge_keeps_its_condition_and_configuration_through_a_fold() {
    let build = "genrule(name = 'g', outs = ['o'], cmd = '', tools = [':tool'],
        srcs = [':always'] + select({'//c:linux': [':linux'], '//conditions:default': [':other']}))";
    let tree = Sandbox::new().tree(&[("BUILD", build)]);
    let mut layers = Layers::load(&tree, OPTIONS).unwrap();
    layers.fold();
    let graph = layers.graph();
    let segment = graph.snapshot_segment();
    let uses = |label: &str| -> Vec<EdgeUse> {
        let uses = segment.uses_of(node(&graph, "//:g").0, node(&graph, label).0);
        uses.map(|index| unarchive(&segment.edge_uses[index]))
            .collect()
    };
    let linux = Label::new("//c:linux").to_owned();
    assert_eq!(uses("//:always"), []);
    assert_eq!(uses("//c:linux"), []);
    assert_eq!(uses("//:tool")[0].configuration, Configuration::Exec);
    assert_eq!(
        uses("//:linux")[0].branch,
        Some(Branch::When(linux.clone()))
    );
    assert_eq!(
        uses("//:other")[0].branch,
        Some(Branch::Unless(vec![linux]))
    );
}

#[test]
fn an_update_evaluates_only_the_packages_that_can_differ() {
    let tree = Sandbox::new().tree(SHOP);
    let mut layers = Layers::load(&tree, OPTIONS).unwrap();

    let tree = edit(&tree, &[("money/money.h", "int cents;")]);
    assert!(!update(&mut layers, &tree));
    assert_eq!(patched_packages(&layers), [""; 0]);

    let tree = edit(&tree, &[("money/rounding.h", "")]);
    assert!(update(&mut layers, &tree));
    assert_eq!(patched_packages(&layers), ["//money:"]);

    let tree = edit(&tree, &[("defs/defs.bzl", "DEPS = []")]);
    assert!(update(&mut layers, &tree));
    assert_eq!(patched_packages(&layers), ["//cart:", "//money:"]);
}

#[test]
fn updates_and_folds_give_the_graph_that_a_fresh_load_does() {
    let texts = [
        "",
        "cc_library(name = 'lib', srcs = glob(['**/*.h']), deps = ['//a:lib', '//a/b:lib'])",
        "load('//defs:defs.bzl', 'DEPS')\ncc_test(name = 'lib', deps = DEPS)",
        "load('@unknown//:defs.bzl', 'macro')\nmacro(name = 'lib', deps = ['//money'])",
    ];
    let sandbox = Sandbox::new();
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tree = sandbox.tree(SHOP);
        let mut layers = Layers::load(&tree, OPTIONS).unwrap();
        for step in 0..15 {
            let directory = random
                .choice(["a", "a/b", "a/b/c", "a.b", "money"])
                .unwrap();
            let build_file = format!("{directory}/BUILD");
            tree = match random.u8(0..5) {
                0 => remove(&tree, &build_file),
                1 => edit(&tree, &[(&format!("{directory}/{step}.h"), "")]),
                2 => edit(
                    &tree,
                    &[("defs/defs.bzl", &format!("DEPS = ['//{directory}:lib']"))],
                ),
                _ => edit(&tree, &[(&build_file, random.choice(texts).unwrap())]),
            };
            update(&mut layers, &tree);
            if random.u8(0..4) == 0 {
                layers.fold();
            }
            let updated = layers.graph();
            let fresh = load(&tree);
            assert_eq!(
                contents(&updated),
                contents(&fresh),
                "seed {seed}, step {step}"
            );
            assert_eq!(updated.differences(&fresh), [], "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_stale_package_is_evaluated_from_its_source_and_its_directory_is_not_read() {
    let build = "load('//defs:defs.bzl', 'DEPS')
filegroup(name = 'all files', srcs = glob(['**'], exclude_directories = 0) + DEPS)
filegroup(name = 'below', srcs = ['//a/' + path for path in subpackages(include = ['**'])])";
    let files = [
        ("a/BUILD.bazel", build),
        ("a/d/é f.h", ""),
        ("a/d/sub/BUILD", ""),
    ];
    let tree = edit(&Sandbox::new().tree(SHOP), &files);
    let mut layers = Layers::load(&tree, OPTIONS).unwrap();
    // The first edit finds the packages in the snapshot, and the second in the patch.
    for text in ["DEPS = []", "DEPS = ['//cart:test']"] {
        let tree = edit(&tree, &[("defs/defs.bzl", text)]);
        assert!(update(&mut layers, &tree));
        assert_eq!(patched_packages(&layers), ["//a:", "//cart:"]);
        assert_eq!(layers.patched_directory_count(), 2, "the root and defs");
        assert_eq!(contents(&layers.graph()), contents(&load(&tree)));
        assert_eq!(layers.graph().differences(&load(&tree)), []);
    }
}

#[test]
fn differences_ignore_layout_and_comments() {
    let tree = Sandbox::new().tree(SHOP);
    let base = load(&tree);
    let reformatted = "# Money.\ncc_library(\n  hdrs = glob([\"*.h\"]),\n  name = \"money\",\n)";
    let head = load(&edit(&tree, &[("money/BUILD", reformatted)]));
    assert_eq!(base.differences(&head), []);

    let head = load(&edit(&tree, &[("defs/defs.bzl", "DEPS = []")]));
    let differences = base.differences(&head);
    let keys = Vec::from_iter(differences.iter().map(|difference| difference.key));
    assert_eq!(keys, ["//cart:test"]);
}

#[test]
fn an_unsure_package_has_a_wildcard_and_a_note() {
    let build = "load('@unknown//:defs.bzl', 'macro')\nmacro(name = 'x')";
    let graph = load(&Sandbox::new().tree(&[("a/BUILD", build), ("b/BUILD", "")]));
    let unsure = PackageId::new("//a:");
    assert_eq!(graph.wildcard(unsure), Some(node(&graph, "//a:all")));
    assert!(
        graph
            .note(unsure)
            .unwrap()
            .why
            .contains("which has no model")
    );
    assert!(graph.may_be_test(Label::new("//a:anything")));
    assert!(!graph.may_be_test(Label::new("//b:anything")));
}

#[test]
fn a_mistyped_label_gets_the_nearest_as_a_hint() {
    let graph = load(&Sandbox::new().tree(SHOP));
    assert_eq!(
        graph.suggest_test(Label::new("//carts:tst")),
        "did you mean //cart:test?"
    );
    assert_eq!(
        graph.suggest_directory("//mony"),
        "did you mean //money/...?"
    );
}
