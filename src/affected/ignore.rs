//! Finds the nodes that the entries of `ignore` in `tapsel.toml` stand for.

use roaring::RoaringBitmap;

use crate::config::{FILE_NAME, Ignored};
use crate::graph::{Graph, NodeId};
use crate::label::{Label, LabelBuf, RepoName};
use crate::package::{ImplicitNode, NodeKind};

/// The nodes of `head` that a change from `base` does not pass through.
///
/// A target that the change deletes is not among them, since its users are then broken.
pub fn ignored_nodes(base: &Graph, head: &Graph, entries: &[Ignored]) -> RoaringBitmap {
    let mut nodes = RoaringBitmap::new();
    for entry in entries {
        let was_declared = nodes_of(base, entry)
            .into_iter()
            .any(|node| base.kind(node) != NodeKind::Missing);
        for node in nodes_of(head, entry) {
            if head.kind(node) != NodeKind::Missing || !was_declared {
                nodes.insert(node.0);
            }
        }
    }
    nodes
}

/// Whether an entry stands for any node.
pub fn names_something(graph: &Graph, entry: &Ignored) -> bool {
    !nodes_of(graph, entry).is_empty()
}

/// Returns a warning for each entry that names nothing. That is no error, since such an entry only
/// leaves more tests selected.
pub fn check_ignored(graph: &Graph, entries: &[Ignored]) -> Vec<String> {
    let mut warnings = Vec::new();
    for entry in entries {
        if names_something(graph, entry) {
            continue;
        }
        let problem = match entry {
            Ignored::Repository(_) => "which is no external repository that tapsel knows".into(),
            Ignored::Target(written) => {
                let label = in_graph(graph, written);
                if graph.workspace.repos.external_repo(&label).is_some() {
                    let repo = written.repo();
                    format!("but tapsel knows @{repo} only as a whole; write \"@{repo}\"")
                } else {
                    format!("which is no target; {}", graph.suggest_target(&label))
                }
            }
        };
        warnings.push(format!("`ignore` in {FILE_NAME} names {entry}, {problem}"));
    }
    warnings
}

/// The entry that stands for a node, if any can.
pub fn entry_for(graph: &Graph, node: NodeId) -> Option<Ignored> {
    match graph.key(node).implicit() {
        Some(ImplicitNode::Repository(name) | ImplicitNode::RepositorySymbols(name)) => {
            Some(Ignored::Repository(name))
        }
        Some(_) => None,
        None if graph.is_range(node) => None,
        None => Some(Ignored::Target(graph.label(node).to_owned())),
    }
}

fn nodes_of(graph: &Graph, entry: &Ignored) -> Vec<NodeId> {
    match entry {
        Ignored::Target(written) => {
            let label = in_graph(graph, written);
            // Only code that tapsel cannot see may declare a label that is missing.
            let may_exist = |node: &NodeId| {
                graph.kind(*node) != NodeKind::Missing || graph.is_approximate(label.package())
            };
            Vec::from_iter(graph.find(&label).filter(may_exist))
        }
        Ignored::Repository(written) => {
            let name = graph.workspace.repos.mapped_in_main(written);
            let parts = [
                ImplicitNode::repository(name),
                ImplicitNode::RepositorySymbols(name.to_owned()),
            ];
            let parts = parts.iter();
            parts.filter_map(|part| graph.find_implicit(part)).collect()
        }
    }
}

/// A label of the main repository's files, as the graph spells it.
fn in_graph(graph: &Graph, written: &Label) -> LabelBuf {
    let repo: &RepoName = graph.workspace.repos.mapped_in_main(written.repo());
    repo.label(written.package().path(), written.name())
}
