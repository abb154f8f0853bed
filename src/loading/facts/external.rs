//! Follows the edges that Bazel found inside external repositories.
//!
//! The graph has no node for what lies inside those. So whoever uses an external target gets an edge
//! straight to where that target leads: back into the tree, or into another repository that the
//! workspace defines. This only adds edges, and so applies to every package.

use std::collections::BTreeSet;

use super::apply::depend;
use crate::facts::ExternalFacts;
use crate::label::{Label, RepoName};
use crate::loading::builder::{PackageBuilder, Slot};
use crate::package::{Coverage, ImplicitNode, NodeKeyBuf, NodeKind, Placeholder};
use crate::repos::RepoTable;

/// Adds an edge for each path that leaves the package through an external target.
pub fn link_through_external_targets(
    builder: &mut PackageBuilder,
    facts: &ExternalFacts,
    coverage: Coverage,
    repos: &RepoTable,
) {
    if coverage != Coverage::Exact {
        link_inputs_of_macros(builder, facts, repos);
    }
    if facts.repos.is_empty() {
        return;
    }
    let paths = Paths { facts, repos };
    let mut found: Vec<(Slot, Option<&BTreeSet<NodeKeyBuf>>)> = Vec::new();
    for (user, dependency) in builder.edges() {
        let Some(key) = builder.foreign_key(dependency) else {
            continue;
        };
        if let Some(label) = key.label() {
            found.push((user, paths.ends_of_target(label)));
        } else if coverage != Coverage::Exact
            && let Some(implicit) = key.implicit()
        {
            // Unknown code of a repository may name any of its targets.
            let is_unknown = builder
                .node(user)
                .is_some_and(|node| matches!(node.kind, NodeKind::Unsure | NodeKind::UnknownRule));
            match implicit {
                ImplicitNode::RepositorySymbols(repo) => {
                    found.push((user, paths.ends_of_repo(&repo)))
                }
                ImplicitNode::Repository(repo) if is_unknown => {
                    found.push((user, paths.ends_of_repo(&repo)));
                }
                _ => {}
            }
        }
    }
    if coverage != Coverage::Exact {
        for node in builder.nodes() {
            let implied = facts.classes.get(&node.rule_info.class);
            for label in implied.into_iter().flatten() {
                found.push((node.slot, paths.ends_of_target(label)));
            }
        }
    }
    for (user, ends) in found {
        for end in ends.into_iter().flatten() {
            depend(builder, user, end, repos);
            // A repository that has changed may lead from this target to wherever it leads at all.
            if let Some(label) = end.label()
                && !paths.is_unchanged(label.repo())
            {
                for further in paths.ends_of_repo(label.repo()).into_iter().flatten() {
                    depend(builder, user, further, repos);
                }
            }
        }
    }
}

/// Makes each unknown call depend on what the macros of its repository brought in other packages.
fn link_inputs_of_macros(builder: &mut PackageBuilder, facts: &ExternalFacts, repos: &RepoTable) {
    let name = Placeholder::UnknownInputs.name();
    if facts.macros.is_empty() || builder.node_named(&name).is_none() {
        return;
    }
    let calls = builder.slot(&name);
    let mut inputs = BTreeSet::new();
    for (user, dependency) in builder.edges() {
        if user == calls
            && let Some(key) = builder.foreign_key(dependency)
            && let Some(ImplicitNode::RepositorySymbols(repo)) = key.implicit()
        {
            inputs.extend(facts.macros.get(&repo).into_iter().flatten());
        }
    }
    for input in inputs {
        depend(builder, calls, input.key(), repos);
    }
}

/// The paths through external repositories, as far as they can be trusted.
struct Paths<'p> {
    facts: &'p ExternalFacts,
    repos: &'p RepoTable,
}

impl<'p> Paths<'p> {
    /// Where a target leads. One that Bazel was not asked about may lead wherever its repository does.
    fn ends_of_target(&self, label: &Label) -> Option<&'p BTreeSet<NodeKeyBuf>> {
        match self.facts.targets.get(label) {
            Some(ends) if self.is_unchanged(label.repo()) => Some(ends),
            _ => self.ends_of_repo(label.repo()),
        }
    }

    /// Whether a repository's own paths are known to be as they were.
    fn is_unchanged(&self, repo: &RepoName) -> bool {
        let definitions = self.facts.repo_definitions.get(repo);
        definitions.is_some_and(|digests| digests.is_subset(&self.repos.unchanged_definitions))
    }

    fn ends_of_repo(&self, repo: &RepoName) -> Option<&'p BTreeSet<NodeKeyBuf>> {
        self.facts.repos.get(repo)
    }
}
