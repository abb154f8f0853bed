//! Changes a package by its facts.
//!
//! A node that tapsel knows keeps its digest and its edges. So it does not count as changed when its
//! facts cease to hold, and it keeps what a query does not show: toolchains, and the conditions of
//! its edges.

use crate::facts::{FactKind, PackageFacts, TargetFact};
use crate::loading::builder::{PackageBuilder, Slot};
use crate::package::{ImplicitNode, NodeKey, NodeKind, Placeholder, RuleInfo, TestSize};
use crate::repos::RepoTable;

/// Replaces the package's guesses by facts that hold.
pub fn apply_exactly(builder: &mut PackageBuilder, facts: &PackageFacts, repos: &RepoTable) {
    let whole_package = ImplicitNode::prefix(builder.id()).key();
    let mut guesses = vec![builder.slot_of_key(&whole_package)];
    guesses.extend(facts.removed.iter().map(|name| builder.slot(name)));
    builder.remove(&guesses);

    let mut unexplained = None;
    if !facts.unexplained.is_empty() {
        let name = Placeholder::UnknownInputs.name();
        let slot = builder.add(&name, NodeKind::Unsure, facts.key);
        for key in &facts.unexplained {
            depend(builder, slot, key, repos);
        }
        unexplained = Some(slot);
    }

    for target in &facts.targets {
        let slot = builder.slot(&target.name);
        let was_rule = builder.node(slot).is_some_and(|node| node.kind.is_rule());
        if let Some(kind) = target.kind {
            declare(builder, slot, target, kind, facts.key);
        }
        for key in &target.inputs {
            depend(builder, slot, key, repos);
        }
        let is_rule = builder.node(slot).is_some_and(|node| node.kind.is_rule());
        if is_rule && !was_rule {
            for key in &facts.implied {
                depend(builder, slot, key, repos);
            }
            if target.class == "toolchain" {
                builder.add_toolchain(slot, ImplicitNode::UnknownToolchain.key());
            }
        }
        if target.reads_strings
            && let Some(unexplained) = unexplained
        {
            builder.link(slot, unexplained);
        }
    }
    link_hidden_loads(builder, facts, repos);
}

/// Adds the edges that Bazel had when the package was different, since it may well have them still.
/// Those of a target that tapsel does not know go to the node for all unknown targets.
pub fn apply_to_widen(builder: &mut PackageBuilder, facts: &PackageFacts, repos: &RepoTable) {
    let unknown_targets = Placeholder::UnknownTargets.name();
    for target in &facts.targets {
        let is_rule = |name: &&String| {
            let node = builder.node_named(name);
            node.is_some_and(|node| node.kind.is_rule())
        };
        let Some(name) = [&target.name, &unknown_targets].into_iter().find(is_rule) else {
            continue;
        };
        let user = builder.slot(name);
        for key in &target.inputs {
            // A name that is gone from the package would stand for all of it.
            let own_name = key.strip_prefix(builder.id().as_str());
            if own_name.is_none_or(|own_name| builder.node_named(own_name).is_some()) {
                depend(builder, user, key, repos);
            }
        }
    }
    link_hidden_loads(builder, facts, repos);
}

/// Gives a target Bazel's kind, size and tags. One that is new gets the package's `key` as its
/// digest.
fn declare(
    builder: &mut PackageBuilder,
    slot: Slot,
    target: &TargetFact,
    kind: FactKind,
    key: u64,
) {
    let mut kind = match kind {
        FactKind::Source => NodeKind::Source,
        FactKind::Generated => NodeKind::Generated,
        FactKind::Group => NodeKind::PackageGroup,
        FactKind::Rule => NodeKind::Rule,
        FactKind::Test => NodeKind::Test,
        FactKind::Suite => NodeKind::Suite,
        // Paths may lead through it, but its name is never given to Bazel.
        FactKind::Absent => NodeKind::Helper,
    };
    let known = match builder.rule_info(slot) {
        Some(known) => known.clone(),
        None => RuleInfo {
            reads_metadata: true,
            ..RuleInfo::default()
        },
    };
    let info = RuleInfo {
        class: target.class.clone(),
        size: TestSize::from_name(&target.size),
        tags: target.tags.clone(),
        has_unknown_tags: false,
        ..known
    };
    if info.has_tag("manual") {
        kind = kind.manual();
    }
    let info = builder.rule_info_id(&info);
    builder.overwrite(slot, kind, info, key);
}

/// Makes each rule depend on the `.bzl` files in the tree that an external one loads.
fn link_hidden_loads(builder: &mut PackageBuilder, facts: &PackageFacts, repos: &RepoTable) {
    if facts.hidden_loads.is_empty() {
        return;
    }
    let rules = builder.nodes().filter(|node| node.kind.is_rule());
    for rule in Vec::from_iter(rules.map(|node| node.slot)) {
        for file in &facts.hidden_loads {
            depend(builder, rule, file.key(), repos);
        }
    }
}

/// Adds an edge of Bazel's. A query does not say in which configuration it is built.
pub(super) fn depend(builder: &mut PackageBuilder, user: Slot, key: &NodeKey, repos: &RepoTable) {
    let Some(label) = key.label() else {
        return builder.depend(user, key);
    };
    let usage = builder.uncertain_use();
    builder.depend_on_label(user, label, usage, repos);
}
