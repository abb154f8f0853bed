//! Works out the edges that no package can declare.
//!
//! A package is evaluated alone. So it cannot know what is behind a label that nothing declares,
//! which targets a prefix covers, or whether its toolchains are registered. Those edges are added
//! each time that a graph is put together, and are never in a snapshot.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::derived::{KeyRange, Members, TiedToolchain};
use super::segment::NodeId;
use super::toolchain_ties::RangeUsers;
use super::view::{Graph, NodeState};
use crate::label::{Label, LabelBuf, PackageIdBuf, RepoPath, RepoPathBuf};
use crate::package::{ImplicitNode, NodeKey, NodeKeyBuf, NodeKind, Tests, package_of_name_start};
use crate::pattern::TargetPattern;

/// What has been found so far. It is kept apart from the graph, which is being read meanwhile.
#[derive(Default)]
struct Findings {
    /// Each dependency with its user.
    edges: Vec<(NodeId, NodeId)>,
    range_users: RangeUsers,
    tied_toolchains: HashMap<NodeId, TiedToolchain>,
    registered_toolchains: BTreeMap<NodeKeyBuf, Vec<LabelBuf>>,
}

impl Findings {
    fn add_range_user(&mut self, prefix: &str, user: NodeId, members: impl Into<Members>) {
        let users = self.range_users.entry(prefix.to_owned()).or_default();
        users.push((user, members.into()));
    }

    fn register(&mut self, reaches: &NodeKey, toolchain: &Label) {
        let toolchains = self.registered_toolchains.entry(reaches.to_owned());
        toolchains.or_default().push(toolchain.to_owned());
    }
}

impl Graph {
    /// Adds the derived edges. `undeclared` are the nodes that are depended on and not declared.
    pub(super) fn derive_edges(&mut self, undeclared: &[NodeId]) {
        let mut findings = Findings::default();
        for &node in undeclared {
            self.states[node.index()].kind = self.resolve_undeclared(node, &mut findings);
        }
        self.link_flag_nodes(&mut findings);
        self.register_toolchains(&mut findings);

        for (prefix, users) in findings.range_users {
            self.add_range(prefix, &users, &mut findings.edges);
        }
        for (dependency, user) in findings.edges {
            self.states[dependency.index()].has_derived_dependents = true;
            let users = self.derived.dependents.entry(dependency).or_default();
            users.push(user);
        }
        self.derived.registered_toolchains = findings.registered_toolchains;
        self.derived.tied_toolchains = findings.tied_toolchains;
    }

    /// Finds what a node that nothing declares depends on, and returns its kind.
    fn resolve_undeclared(&self, node: NodeId, findings: &mut Findings) -> NodeKind {
        match self.key(node).implicit() {
            Some(ImplicitNode::Prefix { prefix, tests }) => {
                findings.add_range_user(&prefix, node, tests);
                // The start of a name may be that of a target which tapsel does not know.
                if package_of_name_start(&prefix).is_some() {
                    self.link_unseen_target(Label::new(&prefix), node, findings);
                }
                NodeKind::Unsure
            }
            Some(ImplicitNode::Flag(_)) => NodeKind::Settings,
            Some(implicit) => {
                self.link_stand_ins(&implicit.stand_ins(), node, findings);
                NodeKind::External
            }
            None => self.resolve_undeclared_label(node, findings),
        }
    }

    fn resolve_undeclared_label(&self, node: NodeId, findings: &mut Findings) -> NodeKind {
        let label = self.label(node);
        if self.workspace.repos.external_repo(label).is_some() {
            return NodeKind::ExternalTarget;
        }
        // `bind()` in a WORKSPACE file declares these.
        if label.package() == "//external:" {
            self.link_stand_ins(&[ImplicitNode::WorkspaceRepositories], node, findings);
        }
        self.link_unseen_target(label, node, findings);
        NodeKind::Missing
    }

    /// Makes `node` depend on all that a target with this label may be made of, if Bazel has one
    /// that tapsel does not.
    fn link_unseen_target(&self, label: &Label, node: NodeId, findings: &mut Findings) {
        if let Some(package) = self.package_behind_links(label) {
            findings.add_range_user(&package, node, Tests::Included);
        } else if self.note(label.package()).is_some() {
            // Code that tapsel did not see may have made it of anything in its package.
            findings.add_range_user(label.package(), node, Tests::Included);
        } else if self.is_approximate(label.package()) {
            // A model may have left it out, and such a helper is made of what the macro was given.
            findings.add_range_user(label.package(), node, Members::OfModels);
        }
    }

    /// Makes `user` depend on each stand-in, or on the stand-ins of one that does not exist either.
    fn link_stand_ins(&self, stand_ins: &[ImplicitNode], user: NodeId, findings: &mut Findings) {
        for stand_in in stand_ins {
            match self.find_implicit(stand_in) {
                Some(node) => findings.edges.push((node, user)),
                None => self.link_stand_ins(&stand_in.stand_ins(), user, findings),
            }
        }
    }

    /// The real name of a package that a label names through symbolic links. The scan does not
    /// enter a link that leads back up the tree, so it knows such a package only by that name.
    fn package_behind_links(&self, label: &Label) -> Option<PackageIdBuf> {
        if self.links.is_empty() || self.has_package(label.package()) {
            return None;
        }
        let repo = self.workspace.repos.local_repo(label.repo())?;
        let package_path = label.package().path();
        let mut real = self.follow_link(&repo.directory.join(package_path))?;
        // The targets of links are real paths, so each step uses up a part of the package's path.
        for _ in 1..package_path.len() {
            match self.follow_link(&real) {
                Some(next) => real = next,
                None => break,
            }
        }
        Some(repo.name.package(real.relative_to(&repo.directory)?))
    }

    /// Replaces the start of a path by its target, if that start is a link.
    fn follow_link(&self, path: &RepoPath) -> Option<RepoPathBuf> {
        let mut links = self.links.iter();
        links.find_map(|link| Some(link.target.join(path.relative_to(&link.path)?)))
    }

    /// Makes Bazel's settings depend on the flags that packages hold.
    fn link_flag_nodes(&self, findings: &mut Findings) {
        let Some(settings) = self.find_implicit(&ImplicitNode::Settings) else {
            return;
        };
        for node in self.snapshot_segment().flag_nodes.iter() {
            let node = NodeId(node.to_native());
            if self.states[node.index()].is_kept {
                findings.edges.push((node, settings));
            }
        }
        for node in self.patch_segment().flag_nodes.iter() {
            let node = self.patch.ids[node.to_native() as usize];
            findings.edges.push((node, settings));
        }
    }

    /// Each toolchain with the node through which it would reach its users, sorted by label.
    fn toolchains(&self) -> Vec<(NodeId, &NodeKey)> {
        let mut toolchains = Vec::new();
        for toolchain in self.snapshot_segment().toolchains.iter() {
            let node = NodeId(toolchain.node.to_native());
            if self.states[node.index()].is_kept {
                toolchains.push((node, &*toolchain.reaches));
            }
        }
        for toolchain in self.patch_segment().toolchains.iter() {
            let node = self.patch.ids[toolchain.node.to_native() as usize];
            toolchains.push((node, &*toolchain.reaches));
        }
        toolchains.sort_by_key(|(node, reaches)| (self.key(*node), *reaches));
        toolchains
    }

    /// Links each registered toolchain to the node through which it reaches its users.
    fn register_toolchains(&self, findings: &mut Findings) {
        let Some(unknown) = self.find_implicit(&ImplicitNode::UnknownToolchain) else {
            return;
        };
        let toolchains = self.toolchains();
        for pattern in &self.workspace.toolchain_patterns {
            let Ok(pattern) = TargetPattern::parse(pattern, RepoPath::ROOT) else {
                continue;
            };
            let mut is_matched = false;
            for &(toolchain, reaches) in &toolchains {
                if pattern.matches(self.label(toolchain)) {
                    is_matched = true;
                    let user = self.toolchain_type_node(reaches).unwrap_or(unknown);
                    self.link_toolchain(toolchain, user, findings);
                    findings.register(self.key(user), self.label(toolchain));
                }
            }
            // A label that is no known toolchain may be an alias, or be declared by unseen code.
            if !is_matched && let TargetPattern::Target(label) = &pattern {
                match self.find(label) {
                    Some(node) => findings.edges.push((node, unknown)),
                    None => findings.add_range_user(label.package(), unknown, Tests::Excluded),
                }
                findings.register(self.key(unknown), label);
            }
        }
    }

    /// Links a toolchain to the node of its type, and to the users of any platforms that it is tied
    /// to.
    fn link_toolchain(&self, toolchain: NodeId, type_node: NodeId, findings: &mut Findings) {
        findings.edges.push((toolchain, type_node));
        let Some(tie) = self.tie_of(toolchain, &findings.range_users) else {
            return;
        };
        for user in tie.users {
            findings.edges.push((toolchain, user));
        }
        for condition in tie.conditions {
            findings.edges.push((condition, type_node));
        }
        let tied = TiedToolchain {
            type_node,
            platforms: tie.platforms,
            workspace_users: tie.workspace_users,
        };
        findings.tied_toolchains.insert(toolchain, tied);
    }

    /// The node with this key, if rules that use toolchains are known to depend on it.
    fn toolchain_type_node(&self, key: &NodeKey) -> Option<NodeId> {
        let node = self.find_key(key)?;
        match self.kind(node) {
            NodeKind::ToolchainType | NodeKind::Toolchain => Some(node),
            _ => None,
        }
    }

    /// Adds a key range. Ranges must be added in the order of their prefixes.
    fn add_range(
        &mut self,
        prefix: String,
        users: &[(NodeId, Members)],
        edges: &mut Vec<(NodeId, NodeId)>,
    ) {
        let index = self.derived.ranges.len();
        let outer = self.derived.innermost_range(&prefix);
        let node = |range: usize, members: Members| self.derived.range_node(range, members);
        edges.push((node(index, Members::NoTests), node(index, Members::All)));
        for &(user, members) in users {
            edges.push((node(index, members), user));
        }
        if let Some(outer) = outer {
            for members in Members::ALL {
                edges.push((node(index, members), node(outer, members)));
            }
        } else {
            for member in Vec::from_iter(self.nodes(&prefix)) {
                self.states[member.index()].is_in_range = true;
            }
        }
        self.states
            .extend([NodeState::new(NodeKind::Unsure); Members::ALL.len()]);
        self.derived.ranges.push(KeyRange { prefix, outer });
    }
}
