//! The nodes and edges of a package that is being evaluated.

use std::hash::Hash;
use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::label::{Label, PackageId, PackageIdBuf};
use crate::package::{
    Configuration, ConstraintData, Edge, EdgeUse, ImplicitNode, Node, NodeKey, NodeKeyBuf,
    NodeKind, RuleInfo,
};
use crate::repos::RepoTable;
use crate::starlark::{Digest, Name};

/// The number of a name that the package declares or depends on.
///
/// A BUILD file may use a target before it declares it, so a name gets its slot when it is first
/// seen, and its node later or never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub(super) u32);

/// The number of a [`RuleInfo`] in one builder.
#[derive(Clone, Copy)]
pub struct RuleInfoId(u32);

/// The number of an [`EdgeUse`] in one builder. The default is the plain use.
#[derive(Clone, Copy, Default)]
pub struct UseId(Option<NonZeroU32>);

/// A node that has been declared.
#[derive(Clone, Copy)]
pub struct DeclaredNode<'b> {
    pub slot: Slot,
    pub name: &'b Name,
    pub kind: NodeKind,
    pub rule_info: &'b RuleInfo,
}

/// A package under construction.
pub struct PackageBuilder {
    pub(super) id: PackageIdBuf,
    /// Each slot's name, and its node if it is declared. A node of another package goes by its
    /// whole key, and is told apart by the colon in that.
    pub(super) slots: IndexMap<Name, Option<Node>, RandomState>,
    pub(super) rule_infos: IndexSet<RuleInfo, RandomState>,
    pub(super) edge_uses: IndexSet<EdgeUse, RandomState>,
    /// The edges, by slot.
    pub(super) edges: Vec<Edge>,
    /// The bare names that are dependencies only if the package turns out to have them.
    guesses: Vec<(Slot, Name)>,
    pub(super) toolchains: Vec<(Slot, NodeKeyBuf)>,
    pub(super) constraints: Vec<(Slot, ConstraintData)>,
    pub(super) flag_nodes: Vec<Slot>,
    /// A hash of the mistakes for which Bazel refuses the package.
    pub(super) mistakes: u64,
}

impl PackageBuilder {
    pub fn new(id: &PackageId) -> Self {
        // The first entry is that of every node that is no rule.
        let mut rule_infos = IndexSet::with_capacity_and_hasher(7, RandomState::default());
        rule_infos.insert(RuleInfo::default());
        Self {
            id: id.to_owned(),
            slots: IndexMap::with_capacity_and_hasher(32, RandomState::default()),
            rule_infos,
            edge_uses: IndexSet::default(),
            edges: Vec::with_capacity(32),
            guesses: Vec::new(),
            toolchains: Vec::new(),
            constraints: Vec::new(),
            flag_nodes: Vec::new(),
            mistakes: 0,
        }
    }

    pub fn id(&self) -> &PackageId {
        &self.id
    }

    /// The slot of a name in this package.
    pub fn slot(&mut self, name: &str) -> Slot {
        let index = match self.slots.get_index_of(name) {
            Some(index) => index,
            None => self.slots.insert_full(name.into(), None).0,
        };
        Slot(index as u32)
    }

    /// The slot of a node of this or any other package.
    pub fn slot_of_key(&mut self, key: &NodeKey) -> Slot {
        match key.strip_prefix(self.id.as_str()) {
            Some(name) if !name.contains(':') => self.slot(name),
            _ => self.slot(key),
        }
    }

    /// The key in a slot, if it is that of a node in another package.
    pub fn foreign_key(&self, slot: Slot) -> Option<&NodeKey> {
        let name = self.name_of(slot);
        if !name.contains(':') {
            return None;
        }
        Some(NodeKey::new(name))
    }

    pub(super) fn name_of(&self, slot: Slot) -> &Name {
        let entry = self.slots.get_index(slot.0 as usize);
        entry.expect("slots are never removed").0
    }

    /// The node with this name, if it has been declared.
    pub fn node_named(&self, name: &str) -> Option<Node> {
        *self.slots.get(name)?
    }

    /// The node in a slot, if it has been declared.
    pub fn node(&self, slot: Slot) -> Option<Node> {
        self.slots[slot.0 as usize]
    }

    pub fn node_mut(&mut self, slot: Slot) -> Option<&mut Node> {
        self.slots[slot.0 as usize].as_mut()
    }

    /// Whether a name is declared or depended on.
    pub fn is_mentioned(&self, name: &str) -> bool {
        self.slots.contains_key(name)
    }

    /// The nodes that have been declared, in the order in which they were first mentioned.
    pub fn nodes(&self) -> impl Iterator<Item = DeclaredNode<'_>> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(index, (name, node))| {
            let node = node.as_ref()?;
            Some(DeclaredNode {
                slot: Slot(index as u32),
                name,
                kind: node.kind,
                rule_info: &self.rule_infos[node.rule_info as usize],
            })
        })
    }

    /// The names in this package that are depended on and not declared.
    pub fn undeclared_names(&self) -> impl Iterator<Item = &Name> {
        self.slots
            .iter()
            .filter(|(name, node)| node.is_none() && !name.contains(':'))
            .map(|(name, _)| name)
    }

    /// Each edge so far, as a user and its dependency.
    pub fn edges(&self) -> impl Iterator<Item = (Slot, Slot)> {
        let edges = self.edges.iter();
        edges.map(|edge| (Slot(edge.user), Slot(edge.dependency)))
    }

    /// Numbers a rule's class, size and tags. It is copied only if the package has no rule like it,
    /// so a caller can fill the same value again for each rule.
    pub fn rule_info_id(&mut self, info: &RuleInfo) -> RuleInfoId {
        // A rule is often like the latest new one, which is quicker to compare than to hash.
        if self.rule_infos.last() == Some(info) {
            return RuleInfoId(self.rule_infos.len() as u32 - 1);
        }
        let index = match self.rule_infos.get_index_of(info) {
            Some(index) => index,
            None => self.rule_infos.insert_full(info.clone()).0,
        };
        RuleInfoId(index as u32)
    }

    /// Numbers a way in which edges are used.
    pub fn use_id(&mut self, usage: EdgeUse) -> UseId {
        if usage.is_plain() {
            return UseId::default();
        }
        let (index, _is_new) = self.edge_uses.insert_full(usage);
        UseId(NonZeroU32::new(index as u32 + 1))
    }

    /// The use of an edge that may not be real, or that may lead to any configuration.
    pub fn uncertain_use(&mut self) -> UseId {
        self.use_id(EdgeUse {
            branch: None,
            configuration: Configuration::Other,
        })
    }

    /// Declares a rule.
    ///
    /// Both sides of a choice on an unknown may declare the same name. The digest then covers both
    /// definitions, and the last kind and information win.
    pub fn declare_rule(&mut self, slot: Slot, kind: NodeKind, info: RuleInfoId, digest: u64) {
        let node = &mut self.slots[slot.0 as usize];
        let digest = match node {
            Some(earlier) => Digest::of((earlier.digest, digest)),
            None => digest,
        };
        *node = Some(Node {
            kind,
            rule_info: info.0,
            digest,
        });
    }

    /// Declares a node that is no rule, in the same way.
    pub fn declare(&mut self, slot: Slot, kind: NodeKind, digest: u64) {
        self.declare_rule(slot, kind, RuleInfoId(0), digest);
    }

    /// Declares a node that is no rule, by its name.
    pub fn add(&mut self, name: &str, kind: NodeKind, digest: u64) -> Slot {
        let slot = self.slot(name);
        self.declare(slot, kind, digest);
        slot
    }

    /// Sets [`RuleInfo::may_feed_helpers`] for a node that has been declared.
    pub fn let_feed_helpers(&mut self, slot: Slot) {
        if let Some(node) = &mut self.slots[slot.0 as usize] {
            let info = RuleInfo {
                may_feed_helpers: true,
                ..self.rule_infos[node.rule_info as usize].clone()
            };
            node.rule_info = self.rule_infos.insert_full(info).0 as u32;
        }
    }

    /// Records that a node may be a toolchain, and the node through which it would reach rules.
    pub fn add_toolchain(&mut self, slot: Slot, reaches: NodeKeyBuf) {
        self.toolchains.push((slot, reaches));
    }

    /// Records what a node says about platforms. A node may have two such records: what it defines,
    /// as a `config_setting` or an alias does, and what it is compatible with.
    pub fn add_constraints(&mut self, slot: Slot, data: ConstraintData) {
        self.constraints.push((slot, data));
    }

    /// Forgets what a node has said about platforms, since another call may declare it instead.
    pub fn forget_constraints(&mut self, slot: Slot) {
        self.constraints.retain(|(owner, _)| *owner != slot);
    }

    /// Records that a node holds flags for Bazel.
    pub fn add_flag_node(&mut self, slot: Slot) {
        self.flag_nodes.push(slot);
    }

    /// Adds a plain edge.
    pub fn link(&mut self, user: Slot, dependency: Slot) {
        self.link_with(user, dependency, UseId::default());
    }

    /// Adds an edge that may be in a `select`, or lead to another configuration.
    pub fn link_with(&mut self, user: Slot, dependency: Slot, usage: UseId) {
        self.edges.push(Edge {
            user: user.0,
            dependency: dependency.0,
            usage: usage.0,
        });
    }

    /// Adds an edge that no attribute spells out. It becomes a part of the user's digest, so that
    /// the user counts as changed when the edge comes or goes.
    pub fn link_in_digest(&mut self, user: Slot, dependency: Slot) {
        let usage = self.uncertain_use();
        self.link_with(user, dependency, usage);
        let name_digest = Digest::of(self.name_of(dependency));
        if let Some(node) = self.node_mut(user) {
            node.digest = node.digest.wrapping_add(name_digest);
        }
    }

    /// Adds a plain edge to a node of any package.
    pub fn depend(&mut self, user: Slot, dependency: &NodeKey) {
        let dependency = self.slot_of_key(dependency);
        self.link(user, dependency);
    }

    /// Adds a plain edge to each of some nodes.
    pub fn depend_on_all(&mut self, user: Slot, dependencies: &[NodeKeyBuf]) {
        for dependency in dependencies {
            self.depend(user, dependency);
        }
    }

    /// Adds an edge to each node that a rule's definition brings. A target among them, such as an
    /// aspect's tool, may be built in any configuration.
    pub fn depend_through_class(&mut self, user: Slot, dependencies: &[NodeKeyBuf]) {
        for key in dependencies {
            let mut usage = UseId::default();
            if !key.is_implicit() {
                usage = self.uncertain_use();
            }
            let dependency = self.slot_of_key(key);
            self.link_with(user, dependency, usage);
        }
    }

    /// Adds a plain edge to an implicit node.
    pub fn depend_on_implicit(&mut self, user: Slot, dependency: &ImplicitNode) {
        for key in dependency.keys_for_user() {
            self.depend(user, &key);
        }
    }

    /// Adds an edge to a target.
    ///
    /// A target of an external repository gets two. The one to its repository is for a change that
    /// may be anywhere in that, and the one to the label says which target is used.
    pub fn depend_on_label(&mut self, user: Slot, label: &Label, usage: UseId, repos: &RepoTable) {
        let target = self.slot_of_key(label.key());
        self.link_with(user, target, usage);
        if let Some(repo) = repos.external_repo(label) {
            let repository = self.slot_of_key(&repo.node_key());
            self.link_with(user, repository, usage);
        }
    }

    /// Notes a bare name that may or may not be meant as a label. See [`Self::settle_guesses`].
    pub fn guess(&mut self, user: Slot, name: &str) {
        self.guesses.push((user, name.into()));
    }

    /// Turns each guess into an edge if the package declares the name, or `is_source` holds for it.
    /// For a rule's guess it is enough that code which could not be followed `may_declare` it.
    pub fn settle_guesses(
        &mut self,
        is_source: impl Fn(&str) -> bool,
        may_declare: impl Fn(&str) -> bool,
    ) {
        for (user, name) in std::mem::take(&mut self.guesses) {
            let is_rule = self.node(user).is_some_and(|node| node.kind.is_rule());
            let exists = self.node_named(&name).is_some() || is_source(&name);
            if exists || is_rule && may_declare(&name) {
                let dependency = self.slot(&name);
                if dependency != user {
                    self.link_in_digest(user, dependency);
                }
            }
        }
    }

    /// Makes `digest` a part of every definition so far.
    pub fn mix_into_all(&mut self, digest: u64) {
        for node in self.slots.values_mut().flatten() {
            node.digest ^= digest;
        }
    }

    /// Notes a mistake for which Bazel fails every target of the package, so that all of them
    /// count as changed when it comes or goes. It is no error here, since a ruleset's macro may
    /// mend what it is given.
    pub fn note_mistake(&mut self, mistake: impl Hash) {
        self.mistakes = self.mistakes.wrapping_add(Digest::of(mistake));
    }
}
