//! Says what an owed label has become in a later graph.
//!
//! A target may wait in the ledger while its package changes. It can be deleted, become manual, or turn from a test into
//! another rule. Its package can become unsure, so that only a wildcard stands for it, or the other way round.

use std::cell::OnceCell;

use roaring::RoaringBitmap;

use crate::affected::{always_run, is_runnable};
use crate::config::Config;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, PackageId};
use crate::package::NodeKind;
use crate::plan::milestone::{Ledger, Position, Role, Successor};
use crate::project::Filter;

/// The role of each target in one graph.
pub struct Roles<'g> {
    graph: &'g Graph,
    /// A manual target has a role only if the settings or one of the filters ask for it.
    config: Option<&'g Config>,
    filters: Vec<&'g Filter>,
    /// The targets with a tag that always runs, once a manual target has been asked about.
    always_run: OnceCell<RoaringBitmap>,
}

impl<'g> Roles<'g> {
    /// The roles with no settings and no patterns.
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            config: None,
            filters: Vec::new(),
            always_run: OnceCell::new(),
        }
    }

    /// Also gives a role to the manual targets that the settings or these filters ask for.
    pub(super) fn with_named(self, config: &'g Config, filters: Vec<&'g Filter>) -> Self {
        Self {
            config: Some(config),
            filters,
            ..self
        }
    }

    /// What Bazel has to do with a node. Returns nothing for one that is neither run nor built.
    fn role(&self, node: NodeId) -> Option<Role> {
        match self.graph.kind(node) {
            NodeKind::Test | NodeKind::Wildcard => Some(Role::Test),
            NodeKind::Rule | NodeKind::Suite => Some(Role::Build),
            NodeKind::ManualTest if self.runs_manual_test(node) => Some(Role::Test),
            NodeKind::ManualRule
            | NodeKind::ManualSuite
            | NodeKind::Helper
            | NodeKind::StandaloneHelper
                if self.is_named(node) =>
            {
                Some(Role::Build)
            }
            _ => None,
        }
    }

    fn runs_manual_test(&self, node: NodeId) -> bool {
        is_runnable(self.graph, node)
            || self.filters.iter().any(|it| it.runs(self.graph, node))
            || self.is_named(node)
    }

    /// Whether a pattern, a trigger or a tag that always runs names the target.
    fn is_named(&self, node: NodeId) -> bool {
        let graph = self.graph;
        if self.filters.iter().any(|filter| filter.names(graph, node)) {
            return true;
        }
        let Some(config) = self.config else {
            return false;
        };
        let tagged = self
            .always_run
            .get_or_init(|| always_run(graph, &config.always_run_tags));
        tagged.contains(node.0) || config.triggers.iter().any(|it| it.names(graph.label(node)))
    }

    fn successor(&self, node: NodeId) -> Option<Successor> {
        Some(Successor {
            label: self.graph.label(node).into(),
            role: self.role(node)?,
        })
    }

    /// The targets that stand for a label which was owed in this role. Returns `None` if the label stays as it is, and
    /// an empty list if nothing is owed in its place.
    pub fn successors(&self, label: &Label, role: Role) -> Option<Vec<Successor>> {
        let graph = self.graph;
        if let Some(node) = graph.find(label) {
            match graph.kind(node) {
                NodeKind::Wildcard => return None,
                NodeKind::Missing | NodeKind::UnknownRule => {}
                // A target of its own has taken the wildcard's name.
                _ if label.is_wildcard() => {}
                _ if self.role(node) == Some(role) => return None,
                _ => return Some(Vec::from_iter(self.successor(node))),
            }
        }
        // A submodule that this clone has not checked out may well still hold the target.
        if self.is_in_missing_submodule(label) {
            return None;
        }
        if let Some(wildcard) = graph.wildcard(label.package()) {
            let label = graph.label(wildcard).into();
            return Some(vec![Successor { label, role }]);
        }
        if label.is_wildcard() {
            return Some(self.expand_wildcard(label.package(), role));
        }
        Some(Vec::new())
    }

    /// What stands for the wildcard of a package that is not unsure.
    fn expand_wildcard(&self, package: &PackageId, role: Role) -> Vec<Successor> {
        let graph = self.graph;
        let mut successors = Vec::new();
        // Only the wildcard can build a helper whose name is not certain.
        if graph
            .nodes(package)
            .any(|it| graph.kind(it) == NodeKind::StandaloneHelper)
        {
            successors.push(Successor {
                label: graph.wildcard_label(package),
                role: Role::Build,
            });
            if role == Role::Build {
                return successors;
            }
        }
        successors.extend(graph.nodes(package).filter_map(|it| self.successor(it)));
        successors
    }

    fn is_in_missing_submodule(&self, label: &Label) -> bool {
        let Some(path) = self.graph.workspace.repos.path_of(label) else {
            return false;
        };
        let mut submodules = self.graph.absent_submodules.iter();
        submodules.any(|submodule| path.is_within(submodule))
    }

    /// Whether a label that was a test's still is one, or may be one inside a wildcard.
    pub(super) fn is_still_test(&self, label: &Label) -> bool {
        match self.successors(label, Role::Test) {
            Some(successors) => successors.iter().any(|it| it.role == Role::Test),
            None => true,
        }
    }

    /// Owes every target of the main repository, for a commit about which nothing is known.
    pub(super) fn owe_everything(&self, ledger: &mut Ledger, position: Position) {
        // A suite's tests are owed by themselves.
        self.owe_where(ledger, position, |kind| kind != NodeKind::Suite);
    }

    /// Owes every wildcard of the main repository.
    pub(super) fn owe_wildcards(&self, ledger: &mut Ledger, position: Position) {
        self.owe_where(ledger, position, |kind| kind == NodeKind::Wildcard);
    }

    fn owe_where(&self, ledger: &mut Ledger, position: Position, is_wanted: fn(NodeKind) -> bool) {
        for node in self.graph.nodes("//") {
            if is_wanted(self.graph.kind(node))
                && let Some(role) = self.role(node)
            {
                ledger.owe_unknown(self.graph.label(node), role, position);
            }
        }
    }
}
