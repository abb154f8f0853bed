//! Finds the platforms that can choose a toolchain.
//!
//! A constraint that the workspace declares is on no platform but those that list it. A toolchain
//! that needs one is *tied* to those platforms. It reaches the rules whose transitions name
//! them. Its edge to its type counts only in a run whose flags may name one.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;

use super::derived::Members;
use super::segment::NodeId;
use super::view::Graph;
use crate::label::Label;
use crate::package::{ConstraintData, ImplicitNode, NodeKind};

/// The nodes that depend on each prefix, and on which of its members.
pub(super) type RangeUsers = BTreeMap<String, Vec<(NodeId, Members)>>;

/// How a tied toolchain reaches rules.
#[derive(Default)]
pub(super) struct Tie {
    /// The platforms that can choose it, and the nodes that stand for them, such as aliases.
    pub platforms: RoaringBitmap,
    /// The rules that name such a platform, and the packages and repositories that may declare one
    /// unseen.
    pub users: Vec<NodeId>,
    /// The flags and registrations that name such a platform. Any rule may be built for it then.
    pub workspace_users: Vec<NodeId>,
    /// Its constraints and settings. Bazel reads these for every rule that needs a toolchain of the
    /// type, whichever one it then chooses.
    pub conditions: Vec<NodeId>,
}

impl Graph {
    /// Returns the tie of a toolchain, unless any platform may choose it.
    pub(super) fn tie_of(&self, toolchain: NodeId, range_users: &RangeUsers) -> Option<Tie> {
        let Some(ConstraintData::Toolchain { needs, settings }) =
            self.constraint_data(toolchain).into_iter().next()
        else {
            return None;
        };
        // A platform must have all the constraints, so the rarest is the best guide.
        let mut tie = needs
            .iter()
            .filter_map(|label| self.opt_in_constraint(label))
            .map(|constraint| self.tie_through(constraint, range_users))
            .min_by_key(|tie| (tie.workspace_users.len(), tie.users.len()))?;
        for label in needs.iter().chain(&settings) {
            if let Some(node) = self.find_key(&self.workspace.repos.node_for(label)) {
                tie.conditions.push(node);
            }
        }
        Some(tie)
    }

    /// Returns the constraint that a label names, if only the platforms that list it have it.
    fn opt_in_constraint(&self, label: &Label) -> Option<NodeId> {
        let label = self.behind_aliases(label);
        if self.is_default_constraint(&label)? {
            return None;
        }
        self.find(&label)
    }

    /// Whether a constraint in the tree is the default of its setting, if that is known.
    pub fn is_default_constraint(&self, label: &Label) -> Option<bool> {
        let ConstraintData::Value { setting } = self.constraint_definition(label)? else {
            return None;
        };
        let setting = self.behind_aliases(&setting);
        // A default is in the package of its setting, so that of an external one is external too.
        if self.workspace.repos.external_repo(&setting).is_some() {
            return Some(false);
        }
        let ConstraintData::Setting { default } = self.constraint_definition(&setting)? else {
            return None;
        };
        Some(default.is_some_and(|default| *self.behind_aliases(&default) == *label))
    }

    /// Whether the host may have a constraint in the tree: by default, or through a platform that a
    /// flag, a repository or unseen code names.
    pub fn may_be_on_host(&self, label: &Label) -> bool {
        let Some(constraint) = self.opt_in_constraint(label) else {
            return true;
        };
        let tie = self.tie_through(constraint, &RangeUsers::new());
        !tie.workspace_users.is_empty() || tie.users.iter().any(|user| !self.is_known_rule(*user))
    }

    /// Finds the platforms that have a constraint, and all that names them.
    fn tie_through(&self, constraint: NodeId, range_users: &RangeUsers) -> Tie {
        let mut tie = Tie::default();
        let mut seen = RoaringBitmap::new();
        let mut pending = self.platforms_with(constraint, range_users);
        while let Some(node) = pending.pop() {
            if !seen.insert(node.0) {
                continue;
            }
            let is_prefix = matches!(self.key(node).implicit(), Some(ImplicitNode::Prefix { .. }));
            if matches!(self.kind(node), NodeKind::Settings | NodeKind::Toolchain) {
                tie.workspace_users.push(node);
            } else if is_prefix || self.is_alias(node) || self.is_platform(node) {
                tie.platforms.insert(node.0);
                pending.extend(self.users_of(node, range_users));
            } else {
                tie.users.push(node);
            }
        }
        tie
    }

    /// The platforms that list a constraint, and all that may declare such a platform unseen.
    fn platforms_with(&self, constraint: NodeId, range_users: &RangeUsers) -> Vec<NodeId> {
        let mut platforms = Vec::new();
        let mut seen = RoaringBitmap::new();
        let mut pending = vec![constraint];
        while let Some(node) = pending.pop() {
            if !seen.insert(node.0) {
                continue;
            }
            for user in self.users_of(node, range_users) {
                if self.is_platform(user) || !self.is_known_rule(user) {
                    platforms.push(user);
                } else if self.may_forward_constraint(user) {
                    pending.push(user);
                }
            }
        }
        platforms
    }

    /// The nodes that depend on a node by its key, or by a prefix of that.
    fn users_of(&self, node: NodeId, range_users: &RangeUsers) -> Vec<NodeId> {
        let mut users: Vec<NodeId> = self.dependents(node).collect();
        for (prefix, prefix_users) in range_users {
            if self.key(node).starts_with(prefix) {
                users.extend(prefix_users.iter().map(|(user, _)| user));
            }
        }
        users
    }

    fn is_known_rule(&self, node: NodeId) -> bool {
        let kind = self.kind(node);
        kind.is_rule() && kind != NodeKind::UnknownRule
    }

    fn is_platform(&self, node: NodeId) -> bool {
        self.rule_info(node).class == "platform"
    }

    fn is_alias(&self, node: NodeId) -> bool {
        let class = self.rule_info(node).class.as_str();
        matches!(class, "alias" | "label_flag" | "label_setting")
    }

    /// Whether a rule may stand for a constraint that it depends on. One of the workspace's own can
    /// pass the provider on, which shows in that a platform lists it.
    fn may_forward_constraint(&self, rule: NodeId) -> bool {
        if matches!(
            self.rule_info(rule).class.as_str(),
            "config_setting" | "toolchain"
        ) {
            return false;
        }
        self.is_alias(rule) || self.dependents(rule).any(|user| self.is_platform(user))
    }

    /// The node of a toolchain's type, if the toolchain is tied to platforms.
    pub fn type_of_tied_toolchain(&self, node: NodeId) -> Option<NodeId> {
        Some(self.derived.tied_toolchains.get(&node)?.type_node)
    }

    /// The tied toolchains that a run can choose only below a transition. `run_platforms` are the
    /// nodes that it names itself, and `is_in_use` says whether a flag counts in it.
    pub fn unchosen_toolchains(
        &self,
        run_platforms: &[NodeId],
        is_in_use: impl Fn(NodeId) -> bool,
    ) -> RoaringBitmap {
        let mut unchosen = RoaringBitmap::new();
        for (toolchain, tied) in &self.derived.tied_toolchains {
            let is_named = run_platforms
                .iter()
                .any(|node| tied.platforms.contains(node.0));
            if !is_named && !tied.workspace_users.iter().any(|user| is_in_use(*user)) {
                unchosen.insert(toolchain.0);
            }
        }
        unchosen
    }
}
