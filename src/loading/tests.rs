//! Tests of what a package says about its edges: their labels, branches and configurations.

use super::{Loader, PackageScan, UserModels};
use crate::git::testing::Sandbox;
use crate::label::{Label, RepoName};
use crate::package::{Branch, Configuration, EdgeUse, Package};
use crate::repos::RepoTable;

/// Evaluates a root package that has this BUILD file and this `defs.bzl`.
fn evaluate(build_file: &str, defs: &str) -> Package {
    let sandbox = Sandbox::new();
    let tree = sandbox.tree(&[("BUILD", build_file), ("defs.bzl", defs)]);
    let loader = Loader::new(tree, RepoTable::default(), &UserModels::new());
    let mut scan = PackageScan::of(&loader, None, &|| ()).unwrap();
    scan.packages.pop().unwrap()
}

/// Returns how the target `user` uses the node of another package that has this key.
fn uses(package: &Package, user: &str, key: &str) -> Vec<EdgeUse> {
    let user = package.names.find(user).unwrap();
    let Some(position) = package.foreign_keys.iter().position(|other| other == key) else {
        panic!("nothing depends on {key}: {:?}", package.note);
    };
    let dependency = package.nodes.len() + position;
    let mut found = Vec::new();
    for edge in &package.edges {
        if edge.user as usize == user && edge.dependency as usize == dependency {
            found.push(match edge.usage {
                Some(usage) => package.edge_uses[usage.get() as usize - 1].clone(),
                None => EdgeUse::default(),
            });
        }
    }
    found
}

fn edge_use(branch: Option<Branch>, configuration: Configuration) -> EdgeUse {
    EdgeUse {
        branch,
        configuration,
    }
}

fn when(condition: &str) -> Option<Branch> {
    Some(Branch::When(Label::new(condition).into()))
}

#[test]
fn an_edge_in_a_select_has_its_branch() {
    let build_file = "filegroup(name = 'x', srcs = select({
        '@platforms//os:linux': ['@pypi//six'],
        '//conditions:default': ['//a:other'],
    }) + ['//a:always'])";
    let package = evaluate(build_file, "");
    let linux = "@platforms//os:linux";
    let on_linux = [edge_use(when(linux), Configuration::Same)];
    let otherwise = Some(Branch::Unless(vec![Label::new(linux).into()]));

    assert_eq!(uses(&package, "x", "@pypi//six:six"), on_linux);
    let repository = RepoName::new("pypi").node_key();
    assert_eq!(uses(&package, "x", &repository), on_linux);
    let by_default = [edge_use(otherwise, Configuration::Same)];
    assert_eq!(uses(&package, "x", "//a:other"), by_default);
    assert_eq!(uses(&package, "x", linux), [EdgeUse::default()]);
    assert_eq!(uses(&package, "x", "//a:always"), [EdgeUse::default()]);
}

#[test]
fn an_edge_has_the_configuration_of_its_attribute() {
    let defs = "
def _nothing(*args): pass
_other = transition(implementation = _nothing, inputs = [], outputs = [])
custom = rule(_nothing, attrs = {
    'same': attr.label(cfg = 'target'),
    'tool': attr.label(cfg = config.exec()),
    'moved': attr.label(cfg = _other),
    '_compiler': attr.label(cfg = 'exec', default = '//a:compiler'),
})";
    let build_file = "
load(':defs.bzl', 'custom')
custom(name = 'x', same = '//a:same', moved = '//a:moved', tool = select({'//a:on': '//a:tool'}))
genrule(name = 'g', srcs = ['//a:same'], tools = ['//a:tool'], outs = ['out'], cmd = '')";
    let package = evaluate(build_file, defs);
    let exec = [edge_use(None, Configuration::Exec)];

    assert_eq!(uses(&package, "x", "//a:same"), [EdgeUse::default()]);
    assert_eq!(uses(&package, "x", "//a:compiler"), exec);
    let other = [edge_use(None, Configuration::Other)];
    assert_eq!(uses(&package, "x", "//a:moved"), other);
    let exec_in_branch = [edge_use(when("//a:on"), Configuration::Exec)];
    assert_eq!(uses(&package, "x", "//a:tool"), exec_in_branch);
    assert_eq!(uses(&package, "x", "//a:on"), [EdgeUse::default()]);
    assert_eq!(uses(&package, "g", "//a:tool"), exec);
    assert_eq!(uses(&package, "g", "//a:same"), [EdgeUse::default()]);
}
