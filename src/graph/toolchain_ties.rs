//! Finds the platforms that can choose a toolchain.
//!
//! A constraint that the workspace declares is on no platform but those that list it. A toolchain
//! that needs one is *tied* to those platforms. It reaches rules through the flags and transitions
//! that name them, and not through its type.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;

use super::segment::NodeId;
use super::view::Graph;
use crate::label::Label;
use crate::package::{ConstraintData, NodeKind, Tests};

/// The nodes that depend on each prefix, and whether on its tests too.
pub(super) type RangeUsers = BTreeMap<String, Vec<(NodeId, Tests)>>;

/// How a tied toolchain reaches rules.
pub(super) struct Tie {
    /// The nodes that are, or may declare, a platform that can choose it.
    pub platforms: Vec<NodeId>,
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
        let platforms = needs
            .iter()
            .filter_map(|label| self.opt_in_constraint(label))
            .map(|constraint| self.platforms_with(constraint, range_users))
            .min_by_key(Vec::len)?;
        let mut conditions = Vec::new();
        for label in needs.iter().chain(&settings) {
            if let Some(node) = self.find_key(&self.workspace.repos.node_for(label)) {
                conditions.push(node);
            }
        }
        Some(Tie {
            platforms,
            conditions,
        })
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
        let mut pending = self.platforms_with(constraint, &RangeUsers::new());
        let mut seen = RoaringBitmap::new();
        while let Some(node) = pending.pop() {
            let kind = self.kind(node);
            if !kind.is_rule() || kind == NodeKind::UnknownRule {
                return true;
            }
            let is_platform = self.may_be_platform(node) || self.rule_info(node).class == "alias";
            if is_platform && seen.insert(node.0) {
                pending.extend(self.dependents(node));
            }
        }
        false
    }

    /// The platforms that list a constraint, and all that may declare such a platform unseen.
    fn platforms_with(&self, constraint: NodeId, range_users: &RangeUsers) -> Vec<NodeId> {
        let mut platforms = Vec::new();
        // The constraint, and the aliases that lead to it.
        let mut names = vec![constraint];
        let mut next = 0;
        while let Some(&name) = names.get(next) {
            next += 1;
            for user in self.dependents(name) {
                if self.may_be_platform(user) {
                    platforms.push(user);
                } else if self.may_forward_constraint(user) && !names.contains(&user) {
                    names.push(user);
                }
            }
            for (prefix, users) in range_users {
                if self.key(name).starts_with(prefix) {
                    platforms.extend(users.iter().map(|(user, _)| user));
                }
            }
        }
        platforms.sort_unstable();
        platforms.dedup();
        platforms
    }

    fn may_be_platform(&self, node: NodeId) -> bool {
        let kind = self.kind(node);
        !kind.is_rule() || kind == NodeKind::UnknownRule || self.rule_info(node).class == "platform"
    }

    /// Whether a rule may stand for a constraint that it depends on. One of the workspace's own can
    /// pass the provider on, which shows in that a platform lists it.
    fn may_forward_constraint(&self, rule: NodeId) -> bool {
        let class_of = |node: NodeId| self.rule_info(node).class.as_str();
        match class_of(rule) {
            "alias" | "label_flag" | "label_setting" => true,
            "config_setting" | "toolchain" => false,
            _ => self
                .dependents(rule)
                .any(|user| class_of(user) == "platform"),
        }
    }

    /// The nodes of the types of a toolchain that is tied to platforms. Any other node has none.
    pub fn types_of_tied_toolchain(&self, node: NodeId) -> &[NodeId] {
        let types = self.derived.tied_toolchains.get(&node);
        types.map_or(&[], Vec::as_slice)
    }
}
