//! Hashes how the nodes are defined.

use foldhash::HashMap;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::merkle::add;
use crate::affected::seeds::definitions::add_packages_that_load_from;
use crate::affected::suites::is_runnable;
use crate::graph::{Graph, NodeId};
use crate::label::PackageId;
use crate::package::{IMPLICIT_PACKAGE, ImplicitNode, NodeKind, package_of_name_start};
use crate::starlark::Digest;

/// Adds each node's definition to it, and to whatever else a change to that seeds.
pub fn add_definitions(inputs: &mut Inputs) {
    let graph = inputs.graph;
    let first_ids = inputs.hashes[..graph.id_count()].par_iter_mut().enumerate();
    first_ids.for_each_init(Digest::default, |digest, (index, hash)| {
        add(hash, definition(graph, NodeId(index as u32), digest));
    });

    let mut names_by_package = HashMap::default();
    for node in (0..graph.id_count() as u32).map(NodeId) {
        match graph.kind(node) {
            NodeKind::Source => add_to_outside_users(inputs, node),
            // A macro call or a file that goes may take a label with it that nothing declares.
            NodeKind::Missing if graph.dependents(node).next().is_some() => {
                let package = graph.package_of(node);
                if graph.is_approximate(package) {
                    let names = names_by_package.entry(package);
                    inputs.add(node, *names.or_insert_with(|| names_in(graph, package)));
                }
            }
            // So may a label of which only the start is known.
            NodeKind::Unsure => {
                if let Some(ImplicitNode::Prefix { prefix, .. }) = graph.key(node).implicit()
                    && let Some(package) = package_of_name_start(&prefix)
                    && graph.is_approximate(package)
                {
                    inputs.add(node, names_in(graph, package));
                }
            }
            _ => {}
        }
    }
    add_lost_repositories(inputs);
    add_lost_barriers(inputs);
}

/// A hash of one node's key and definition. It is zero for a node whose presence says nothing.
fn definition(graph: &Graph, node: NodeId, digest: &mut Digest) -> u64 {
    if graph.is_range(node) {
        return 0;
    }
    let kind = graph.kind(node);
    let key = graph.key(node);
    let own_digest = graph.digest(node);
    match kind {
        // These come and go with the lines of the rc files, which `flags.rs` hashes.
        NodeKind::Settings if own_digest.is_none_or(|digest| digest == 0) => return 0,
        NodeKind::External if is_repository_name(graph, node) => return 0,
        // The digest of a file covers only who may use it.
        NodeKind::Source => digest.add(key),
        // The digest of an unknown rule covers its visibility, and its tags are only guesses.
        NodeKind::UnknownRule => digest.add((key, own_digest)),
        NodeKind::ManualTest => {
            let is_in_suite = is_runnable(graph, node);
            digest.add((
                key,
                own_digest,
                graph.rule_info(node).definition(),
                is_in_suite,
            ));
        }
        _ => digest.add((key, own_digest, graph.rule_info(node).definition())),
    }
    digest.add(kind);
    digest.finish_and_reset()
}

fn is_repository_name(graph: &Graph, node: NodeId) -> bool {
    let implicit = graph.key(node).implicit();
    matches!(implicit, Some(ImplicitNode::RepositoryName(_)))
}

/// Adds who may use a file to those who use it from another package.
fn add_to_outside_users(inputs: &mut Inputs, file: NodeId) {
    let graph = inputs.graph;
    for user in graph.outside_users(file) {
        inputs.add(user, Digest::of((graph.key(file), graph.digest(file))));
    }
}

fn names_in(graph: &Graph, package: &PackageId) -> u64 {
    let mut names = 0;
    for node in graph.nodes(package) {
        if graph.kind(node) != NodeKind::Missing {
            add(&mut names, Digest::of(graph.key(node)));
        }
    }
    names
}

/// Marks the packages that load from a repository which is not declared.
fn add_lost_repositories(inputs: &mut Inputs) {
    let graph = inputs.graph;
    for node in graph.nodes(IMPLICIT_PACKAGE) {
        if is_repository_name(graph, node) && graph.digest(node).is_none() {
            let key = graph.key(node);
            inputs.add_to_seeds(Digest::of(key), |seeds| {
                add_packages_that_load_from(seeds, key, 0);
            });
        }
    }
}

/// Marks the users of an ignored label that nothing declares, since its loss breaks them.
fn add_lost_barriers(inputs: &mut Inputs) {
    let graph = inputs.graph;
    for node in inputs.seeds.barriers.clone().into_iter().map(NodeId) {
        if graph.kind(node) == NodeKind::Missing {
            for user in graph.dependents(node) {
                inputs.add(user, Digest::of(graph.key(node)));
            }
        }
    }
}
