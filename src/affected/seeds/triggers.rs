//! Seeds for the triggers in `tapsel.toml`, which add edges that the BUILD files do not have.

use roaring::RoaringBitmap;

use super::list::Seeds;
use super::paths::ChangedPath;
use crate::affected::reason::Reason;
use crate::affected::suites::members;
use crate::config::{self, Trigger};
use crate::graph::{Graph, NodeId};
use crate::label::{Label, RepoPath};
use crate::package::NodeKind;
use crate::pattern::{Scope, TargetPattern};

/// Seeds a trigger's targets if one of the changed paths fires it.
pub fn add_if_fired(seeds: &mut Seeds, trigger: &Trigger, paths: &[ChangedPath]) {
    let head = seeds.head;
    let root = &head.workspace.repos.main.directory;
    let firing = paths.iter().filter(|path| fires(trigger, path, root));
    let Some(cause) = firing.map(|path| path.cause).min() else {
        return;
    };
    // The patterns were checked when the settings were read.
    let Ok(scope) = Scope::parse(&trigger.targets, RepoPath::ROOT) else {
        return;
    };
    for pattern in scope.included() {
        let nodes = match pattern {
            TargetPattern::Target(label) => named_nodes(seeds, label, &scope),
            _ => matching_nodes(head, pattern, &scope),
        };
        if nodes.is_empty() {
            let file = config::FILE_NAME;
            let warning = format!("a trigger in {file} fired, but no target matches {pattern}");
            seeds.warnings.push(warning);
        }
        for node in nodes {
            let distance = u32::from(head.kind(node) != NodeKind::Source);
            seeds.add(node, distance, Reason::Rule, cause);
        }
    }
}

/// Whether a change to a path fires a trigger. `root` is the workspace's directory.
pub fn fires(trigger: &Trigger, changed: &ChangedPath, root: &RepoPath) -> bool {
    let Some(path) = changed.seen_from(root) else {
        return false;
    };
    trigger.fires_on(path) || changed.is_directory && trigger.may_fire_in(path)
}

/// The rules and wildcards that a pattern such as `//a/...` matches, less the scope's exclusions.
fn matching_nodes(graph: &Graph, pattern: &TargetPattern, scope: &Scope) -> Vec<NodeId> {
    let is_target = |kind: NodeKind| kind.is_rule() || kind == NodeKind::Wildcard;
    graph
        .nodes(&pattern.prefix())
        .filter(|node| is_target(graph.kind(*node)) && scope.contains(graph.label(*node)))
        .collect()
}

/// The nodes for a single label, which are also noted as named: its target with the tests that it
/// holds, or the wildcard of its package if that is unsure.
fn named_nodes(seeds: &mut Seeds, label: &Label, scope: &Scope) -> Vec<NodeId> {
    let head = seeds.head;
    let mut nodes = Vec::new();
    if let Some(node) = head.find(label)
        && head.kind(node) != NodeKind::Missing
    {
        nodes.push(node);
        if head.kind(node).is_suite() {
            let tests = members(head, &RoaringBitmap::from([node.0]));
            nodes.extend(tests.into_iter().map(|member| member.test));
        }
    } else if let Some(wildcard) = head.wildcard(label.package()) {
        nodes.push(wildcard);
        seeds.named_unknown.push(label.to_owned());
    }
    if scope.contains(label) {
        seeds.named.extend(nodes.iter().map(|node| node.0));
    }
    nodes
}
