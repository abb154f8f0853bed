//! Finds the targets that Bazel skips, because they cannot be built for the target platform.

use roaring::RoaringBitmap;

use super::conditions::TargetPlatform;
use super::routes::Routes;
use crate::graph::{Graph, NodeId};
use crate::package::{ConstraintData, NodeKind};

/// The nodes that are surely incompatible, by their own `target_compatible_with` or through a
/// dependency. Where the platform can be any, those are the ones that no platform can build.
///
/// `redefined` are the nodes that a change defines differently. Bazel analyzes all of a target's
/// dependencies before it finds one incompatible, and reports their errors. So a target that is
/// incompatible only through a dependency is not skipped for sure if such a node is below it.
pub fn incompatible_nodes(routes: &Routes, redefined: Vec<NodeId>) -> RoaringBitmap {
    let graph = routes.graph;
    let mut pending = graph.never_compatible_rules();
    if let Some(platform) = &routes.platform {
        let restricted = graph.restricted_rules().into_iter();
        pending.extend(restricted.filter(|rule| excludes(platform, *rule)));
    }
    let by_own_attribute: RoaringBitmap = pending.iter().map(|node| node.0).collect();
    let mut incompatible = RoaringBitmap::new();
    while let Some(node) = pending.pop() {
        // A suite only names its tests, and the compatible ones still run.
        if graph.kind(node).is_suite() || !incompatible.insert(node.0) {
            continue;
        }
        for user in graph.dependents(node) {
            // A file has a second rule only where one of the two may not exist.
            let may_have_other_rule = graph.kind(user) == NodeKind::Generated
                && graph.note(graph.package_of(user)).is_some();
            if !may_have_other_rule && routes.surely_needs(user, node) {
                pending.push(user);
            }
        }
    }
    if incompatible.is_subset(&by_own_attribute) {
        return incompatible;
    }
    incompatible - analyzed_anew(routes.graph, redefined, &by_own_attribute)
}

/// The nodes whose analysis depends on a redefined one. It ends at those that are incompatible
/// `by_own_attribute`, since Bazel does not look at their dependencies.
fn analyzed_anew(
    graph: &Graph,
    redefined: Vec<NodeId>,
    by_own_attribute: &RoaringBitmap,
) -> RoaringBitmap {
    let mut reached: RoaringBitmap = redefined.iter().map(|node| node.0).collect();
    let mut pending = redefined;
    while let Some(node) = pending.pop() {
        graph.for_each_affected(node, |user| {
            if !by_own_attribute.contains(user.0) && reached.insert(user.0) {
                pending.push(user);
            }
        });
    }
    reached - by_own_attribute
}

/// Whether a rule's own `target_compatible_with` surely excludes the platform.
fn excludes(platform: &TargetPlatform, rule: NodeId) -> bool {
    // Bazel checks the attribute after the rule's own transition.
    if !platform.graph.rule_info(rule).keeps_platform {
        return false;
    }
    let Some(ConstraintData::CompatibleWith(parts)) = platform.graph.constraint_data(rule).pop()
    else {
        return false;
    };
    let mut parts = parts.iter();
    parts.any(|part| platform.choice_holds(part) == Some(false))
}
