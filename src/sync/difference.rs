//! Compares one package as tapsel evaluates it with Bazel's, and keeps what differs.

use std::collections::BTreeSet;

use foldhash::HashSet;
use itertools::Itertools;

use super::answer::{Answer, repo_name};
use super::external::ExternalPaths;
use super::origins::Origins;
use crate::bazel::{self, Target};
use crate::facts::{FactKind, PackageFacts, TargetFact};
use crate::label::Label;
use crate::package::{ImplicitNode, NodeKeyBuf, NodeKind, Package, Placeholder, Tests};

/// Bazel makes this an input of each rule that has a transition written in Starlark.
const TRANSITION_ALLOWLIST: &str = ":function_transition_allowlist";

/// One package on both sides.
pub struct Comparison<'c> {
    package: &'c Package,
    answer: &'c Answer,
    origins: &'c Origins<'c>,
    paths: &'c ExternalPaths<'c>,
    /// The key at each local index of the package.
    keys: Vec<NodeKeyBuf>,
    /// The local indexes that each of its nodes depends on.
    dependencies: Vec<Vec<usize>>,
    /// The key of the node that stands for all of the package.
    whole_package: NodeKeyBuf,
}

impl<'c> Comparison<'c> {
    pub fn new(
        package: &'c Package,
        answer: &'c Answer,
        origins: &'c Origins<'c>,
        paths: &'c ExternalPaths<'c>,
    ) -> Self {
        let key_count = package.nodes.len() + package.foreign_keys.len();
        let mut dependencies = vec![Vec::new(); package.nodes.len()];
        for edge in &package.edges {
            dependencies[edge.user as usize].push(edge.dependency as usize);
        }
        Self {
            package,
            answer,
            origins,
            paths,
            keys: (0..key_count as u32)
                .map(|index| package.key(index))
                .collect(),
            dependencies,
            whole_package: ImplicitNode::prefix(&package.id).key(),
        }
    }

    /// Returns the differences. The caller adds the key and the definitions.
    pub fn facts(&self) -> PackageFacts {
        let mut facts = PackageFacts::default();
        let mut has_new_rules = false;
        for (label, target) in self.answer.main.starting_with(&self.package.id) {
            let name = Label::new(label).name();
            let fact = match self.package.names.find(name) {
                Some(node) if self.is_alike(node, target) => self.known_target(node, target),
                // Such a file is not in git, or is a directory. Its users name it all the same.
                None if target.kind == bazel::Kind::Source => continue,
                _ => {
                    has_new_rules |= target.is_rule();
                    self.new_target(target)
                }
            };
            if fact.kind.is_some() || !fact.inputs.is_empty() {
                let name = name.to_owned();
                facts.targets.push(TargetFact { name, ..fact });
            }
        }
        for (index, name) in self.package.names.iter().enumerate() {
            let kind = self.package.nodes[index].kind;
            if self.is_guess(index) {
                facts.removed.push(name.to_owned());
            } else if kind.is_rule() && kind != NodeKind::Helper && self.bazel(index).is_none() {
                facts.targets.push(TargetFact {
                    name: name.to_owned(),
                    kind: Some(FactKind::Absent),
                    ..TargetFact::default()
                });
            }
        }
        if has_new_rules {
            self.add_unseen_dependencies(&mut facts);
        }
        facts
    }

    /// Bazel's target for the key at a local index.
    fn bazel(&self, index: usize) -> Option<&'c Target> {
        self.answer.main.get(&self.keys[index])
    }

    /// Whether a node stands for something unknown, and Bazel has no target of its name.
    fn is_guess(&self, index: usize) -> bool {
        let Some(node) = self.package.nodes.get(index) else {
            return false;
        };
        match node.kind {
            NodeKind::Wildcard => true,
            NodeKind::UnknownRule => self.bazel(index).is_none(),
            NodeKind::Unsure => self.package.names.get(index) == Placeholder::UnknownInputs.name(),
            _ => false,
        }
    }

    /// Whether tapsel's node is the same sort of thing as Bazel's target of that name.
    fn is_alike(&self, node: usize, target: &Target) -> bool {
        let kind = self.package.nodes[node].kind;
        match target.kind {
            bazel::Kind::Source => kind == NodeKind::Source,
            bazel::Kind::Generated => kind == NodeKind::Generated,
            bazel::Kind::Group => kind != NodeKind::Source,
            _ => kind.is_rule() || kind == NodeKind::ToolchainType,
        }
    }

    /// Describes a target that tapsel lacks.
    fn new_target(&self, target: &Target) -> TargetFact {
        let mut fact = described(target);
        let has_transition = |input: &String| input.ends_with(TRANSITION_ALLOWLIST);
        fact.reads_strings = target.inputs.iter().any(has_transition);
        for input in &target.inputs {
            fact.inputs.extend(self.nodes_for(input));
            // A flag may set a module's build setting, and the rule may read that.
            if repo_name(input) != "bazel_tools" {
                let label = self.origins.own_label(input);
                fact.inputs
                    .extend(Vec::from_iter(label.map(NodeKeyBuf::from)));
            }
        }
        fact
    }

    /// Describes what tapsel has wrong or lacks of a target that it knows.
    fn known_target(&self, node: usize, target: &Target) -> TargetFact {
        let mut fact = TargetFact::default();
        if target.is_rule() && !self.is_described_well(node, target) {
            fact = described(target);
            // Flags and models know a rule by tapsel's name for its class.
            let info = &self.package.rule_infos[self.package.nodes[node].rule_info as usize];
            fact.class.clone_from(&info.class);
        }
        fact.inputs = self.missed_inputs(node, target);
        fact
    }

    /// Whether tapsel has the kind, the size and the tags of a rule right.
    fn is_described_well(&self, node: usize, target: &Target) -> bool {
        let node = self.package.nodes[node];
        let info = &self.package.rule_infos[node.rule_info as usize];
        let mut kind = match target.kind {
            bazel::Kind::Test => NodeKind::Test,
            bazel::Kind::Suite => NodeKind::Suite,
            // Such a helper is built along with its owner, and needs no name.
            _ if matches!(node.kind, NodeKind::Helper | NodeKind::ToolchainType) => return true,
            _ => NodeKind::Rule,
        };
        if target.has_tag("manual") {
            kind = kind.manual();
        }
        let has_same_size = info.size.is_none_or(|size| size.name() == target.size);
        let has_same_tags = BTreeSet::from_iter(&info.tags) == BTreeSet::from_iter(&target.tags);
        node.kind == kind && has_same_size && has_same_tags && !info.has_unknown_tags
    }

    /// The inputs of a known target to which tapsel has no path within the package.
    fn missed_inputs(&self, node: usize, target: &'c Target) -> BTreeSet<NodeKeyBuf> {
        let direct = self.dependencies[node].iter();
        let direct: HashSet<&str> = direct.map(|index| self.keys[*index].as_str()).collect();
        // In a sure package, the inputs of a rule that tapsel lacks count as those of its user. An
        // edge to that rule would make the user count as changed whenever the facts begin to hold.
        let is_suite = target.kind == bazel::Kind::Suite;
        let looks_through = self.package.note.is_none()
            && !is_suite
            && !direct.contains(self.whole_package.as_str());

        let mut missed = BTreeSet::new();
        let mut seen = HashSet::default();
        let mut pending = target.inputs.iter().collect_vec();
        while let Some(input) = pending.pop() {
            if direct.contains(input.as_str()) || !seen.insert(input) {
                continue;
            }
            match self.unknown_in_package(input) {
                Some(unknown) if looks_through => pending.extend(&unknown.inputs),
                _ => missed.extend(self.nodes_for(input)),
            }
        }
        missed.retain(|key| !direct.contains(key.as_str()));
        // A suite holds only the tests to which it has an edge of its own.
        if !missed.is_empty() && !is_suite {
            for index in self.reachable_from(node) {
                missed.remove(&self.keys[index]);
            }
        }
        missed
    }

    /// Bazel's target for a label, if that is in this package, is no source, and has no node.
    fn unknown_in_package(&self, label: &str) -> Option<&'c Target> {
        let name = label.strip_prefix(self.package.id.as_str())?;
        if self.package.names.find(name).is_some() {
            return None;
        }
        let target = self.answer.main.get(label);
        target.filter(|target| target.kind != bazel::Kind::Source)
    }

    /// The local indexes that a node depends on, by paths that stay when the guesses go.
    fn reachable_from(&self, node: usize) -> HashSet<usize> {
        let mut reached = HashSet::default();
        let mut pending = vec![node];
        while let Some(user) = pending.pop() {
            for &dependency in self.dependencies.get(user).into_iter().flatten() {
                if !self.is_guess(dependency) && reached.insert(dependency) {
                    pending.push(dependency);
                }
            }
        }
        reached
    }

    /// The nodes that a user of one of Bazel's labels must depend on.
    fn nodes_for(&self, input: &str) -> Vec<NodeKeyBuf> {
        let mut nodes = self.origins.nodes_of(input);
        if self.paths.leads_on(input)
            && let Some(label) = self.origins.own_label(input)
        {
            nodes.push(label.into());
        }
        nodes
    }

    /// Adds what the rules that tapsel lacks may depend on, though no query shows it.
    ///
    /// All of them may use the toolchains and packages that the known rules do. And a string that
    /// went into an unknown call may be a label to which a transition sets a flag.
    fn add_unseen_dependencies(&self, facts: &mut PackageFacts) {
        let explained = self.explained();
        facts
            .implied
            .insert(ImplicitNode::ExternalBuildInputs.key());
        for (user, dependencies) in self.dependencies.iter().enumerate() {
            let is_guess = self.is_guess(user);
            if !is_guess && !self.package.nodes[user].kind.is_rule() {
                continue;
            }
            for &index in dependencies {
                let key = &self.keys[index];
                if explained.contains(key) || *key == self.whole_package || self.is_guess(index) {
                    continue;
                }
                let list = match key.implicit() {
                    Some(ImplicitNode::Repository(_) | ImplicitNode::Prefix { .. }) | None
                        if !is_guess =>
                    {
                        continue;
                    }
                    Some(ImplicitNode::Prefix {
                        tests: Tests::Included,
                        ..
                    }) => &mut facts.unexplained,
                    Some(_) => &mut facts.implied,
                    None if self.answer.is_group(key) => &mut facts.implied,
                    // Nothing can depend on a name that Bazel's package does not have.
                    None if key.package() == &*self.package.id && self.bazel(index).is_none() => {
                        continue;
                    }
                    None => &mut facts.unexplained,
                };
                list.insert(key.clone());
            }
        }
        if !facts.targets.iter().any(|target| target.reads_strings) {
            facts.unexplained.clear();
        }
    }

    /// The inputs of Bazel's rules in the package, and the repositories of those.
    fn explained(&self) -> HashSet<NodeKeyBuf> {
        let mut explained = HashSet::default();
        let targets = self.answer.main.starting_with(&self.package.id);
        for input in targets.flat_map(|(_, target)| &target.inputs).unique() {
            if let Some(label) = self.origins.own_label(input) {
                if !label.repo().is_main() {
                    explained.insert(label.repo().node_key());
                }
                explained.insert(label.into());
            }
        }
        explained
    }
}

/// A fact with a target's kind, class, size and tags.
fn described(target: &Target) -> TargetFact {
    let kind = match target.kind {
        bazel::Kind::Source => FactKind::Source,
        bazel::Kind::Generated => FactKind::Generated,
        bazel::Kind::Group => FactKind::Group,
        bazel::Kind::Rule => FactKind::Rule,
        bazel::Kind::Test => FactKind::Test,
        bazel::Kind::Suite => FactKind::Suite,
    };
    TargetFact {
        kind: Some(kind),
        class: target.class.clone(),
        size: target.size.clone(),
        tags: target.tags.clone(),
        ..TargetFact::default()
    }
}
