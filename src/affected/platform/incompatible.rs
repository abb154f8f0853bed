//! Finds the targets that Bazel skips, because they cannot be built for the target platform.

use roaring::RoaringBitmap;

use super::conditions::TargetPlatform;
use super::routes::Routes;
use crate::graph::NodeId;
use crate::package::{ConstraintData, NodeKind};

/// The nodes that are surely incompatible, by their own `target_compatible_with` or through a
/// dependency. Where the platform can be any, those are the ones that no platform can build.
pub fn incompatible_nodes(routes: &Routes) -> RoaringBitmap {
    let graph = routes.graph;
    let mut pending = graph.never_compatible_rules();
    if let Some(platform) = &routes.platform {
        let restricted = graph.restricted_rules().into_iter();
        pending.extend(restricted.filter(|rule| excludes(platform, *rule)));
    }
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
    incompatible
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
