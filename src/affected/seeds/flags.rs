//! Seeds for edits to the flags in rc files, and the flag nodes that a run leaves out.
//!
//! No node's digest holds a flag, since whether an edit counts depends on the configs in use. The
//! flags of the two revisions are compared here, once those are known.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::list::Seeds;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::bazelrc::{Command, ConfigsInUse, Flag, FlagKind};
use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::ImplicitNode;

/// Seeds each flag whose values differ in the lines that can be in use.
pub fn add_edited_flags(seeds: &mut Seeds) {
    let old = flags_in_use(seeds.base, &seeds.configs);
    let new = flags_in_use(seeds.head, &seeds.configs);
    if are_alike(&old, &new) {
        return;
    }
    let old_by_name = old.iter().copied().into_group_map_by(|flag| &flag.name);
    let new_by_name = new.iter().copied().into_group_map_by(|flag| &flag.name);
    let mut edited = BTreeSet::new();
    for name in old_by_name.keys().chain(new_by_name.keys()).unique() {
        let old_uses = old_by_name.get(name).map_or(&[][..], Vec::as_slice);
        let new_uses = new_by_name.get(name).map_or(&[][..], Vec::as_slice);
        if !are_alike(old_uses, new_uses) {
            add_flag(seeds, old_uses, new_uses);
            edited.insert(name.as_str());
        }
    }

    // A flag can override another through an expansion, an old name or a `--config`, so the order
    // of those that are not edited counts too.
    let is_ordered =
        |flag: &&Flag| flag.kind != FlagKind::Harmless && !edited.contains(&*flag.name);
    let old_order = old.iter().copied().filter(is_ordered).collect_vec();
    let new_order = new.iter().copied().filter(is_ordered).collect_vec();
    if !are_alike(&old_order, &new_order) || may_refuse_a_config(seeds, &old, &new) {
        let cause = cause_among(seeds, &old, &new);
        seeds.add_implicit(&ImplicitNode::Settings, Reason::Global, cause);
    }
}

/// The flags that a run can get, section by section.
pub fn flags_in_use<'g>(graph: &'g Graph, configs: &ConfigsInUse) -> Vec<&'g Flag> {
    let flags = graph.workspace.flags.iter();
    let mut in_use = flags.filter(|flag| configs.allows(flag)).collect_vec();
    in_use.sort_by_key(|flag| flag.scope.section());
    in_use
}

fn are_alike(old: &[&Flag], new: &[&Flag]) -> bool {
    let mut pairs = old.iter().zip(new);
    old.len() == new.len() && pairs.all(|(old, new)| old.means_the_same_as(new))
}

/// Seeds one flag, whose uses differ.
fn add_flag(seeds: &mut Seeds, old_uses: &[&Flag], new_uses: &[&Flag]) {
    let head = seeds.head;
    let cause = cause_among(seeds, old_uses, new_uses);
    let uses = [old_uses, new_uses].concat();
    let flag_node = head.find_implicit(&ImplicitNode::Flag(uses[0].name.clone()));
    if let Some(node) = flag_node {
        seeds.add(node, 0, Reason::Global, cause);
    }
    for flag in uses {
        let readers = match readers_of(head, flag) {
            None | Some(ImplicitNode::Flag(_)) => continue,
            Some(readers) => readers,
        };
        // A path through the flag's own node tells users more, but a flag that is gone has none.
        let readers_node = head.find_implicit(&readers);
        let mut users = flag_node.into_iter().flat_map(|node| head.dependents(node));
        if !users.any(|user| Some(user) == readers_node) {
            seeds.add_implicit(&readers, Reason::Global, cause);
        }
    }
}

/// The node that all depends on which a use of a flag can alter, unless it is harmless.
pub fn readers_of(graph: &Graph, flag: &Flag) -> Option<ImplicitNode> {
    match flag.kind {
        FlagKind::Harmless => None,
        FlagKind::BuildSetting if is_accepted_by_setting(graph, flag) => {
            Some(ImplicitNode::Flag(flag.name.clone()))
        }
        FlagKind::Language(language) => Some(ImplicitNode::LanguageFlags(language)),
        FlagKind::BuildSetting | FlagKind::Global => Some(ImplicitNode::Settings),
    }
}

/// Whether a flag's name is a build setting that the command line can give this value.
fn is_accepted_by_setting(graph: &Graph, flag: &Flag) -> bool {
    let Some(setting) = graph.find(Label::new(&flag.name)) else {
        return false;
    };
    let value_type = graph.rule_info(setting).flag_type.as_ref();
    value_type.is_some_and(|value_type| flag.fits(value_type))
}

/// Whether Bazel refuses a `--config` on one side only, because no line defines it there.
fn may_refuse_a_config(seeds: &Seeds, old: &[&Flag], new: &[&Flag]) -> bool {
    let old_configs = defined_configs(old);
    let new_configs = defined_configs(new);
    let is_lost = |(name, command)| new_configs.get(name).is_none_or(|new| new > command);
    if old_configs.iter().any(is_lost) {
        return true;
    }
    // Nobody can have used a new config, unless a line or the run names it.
    let is_named = |name: &str| match &seeds.configs {
        ConfigsInUse::Only(_) => true,
        ConfigsInUse::Any => new
            .iter()
            .any(|flag| flag.name == "config" && flag.value == name),
    };
    let mut names = new_configs.keys();
    names.any(|name| !old_configs.contains_key(name) && is_named(name))
}

/// Each config with the most general command for which a line defines it.
pub fn defined_configs<'f>(flags: &[&'f Flag]) -> BTreeMap<&'f str, Command> {
    let mut configs = BTreeMap::new();
    for flag in flags {
        if let Some(config) = &flag.scope.config
            && flag.scope.command != Command::Startup
        {
            let command = flag.scope.command.max(Command::Build);
            let widest = configs.entry(config.as_str()).or_insert(command);
            *widest = command.min(*widest);
        }
    }
    configs
}

/// The changed rc file to blame: that of a flag which only one side has, if there is one.
fn cause_among(seeds: &Seeds, old: &[&Flag], new: &[&Flag]) -> Cause {
    let mut fallback = None;
    for (own, others) in [(new, old), (old, new)] {
        for flag in own {
            let Some(cause) = seeds.change.cause_of(&flag.place.path) else {
                continue;
            };
            if !others.iter().any(|other| other.means_the_same_as(flag)) {
                return cause;
            }
            fallback.get_or_insert(cause);
        }
    }
    let cause = fallback.or_else(|| seeds.cause_of_implicit(&ImplicitNode::Settings));
    cause.unwrap_or_default()
}

/// Closes the flag nodes through which nothing passes in this run. It comes last, since it looks at
/// the other seeds.
pub fn close_unused_flags(seeds: &mut Seeds) {
    let head = seeds.head;
    let mut checks_in_use = BTreeSet::new();
    let mut unused = Vec::new();
    for flag in &head.workspace.flags {
        let is_in_use = seeds.configs.allows(flag);
        if !is_in_use {
            unused.push(ImplicitNode::inputs_of(flag));
        }
        if let Some(label) = flag.setting_label() {
            let check = ImplicitNode::SettingLookup(label.to_owned());
            if is_in_use && !is_unchanged_setting(seeds, head.find(Label::new(label))) {
                checks_in_use.insert(check);
            } else {
                unused.push(check);
            }
        }
    }
    for node in unused {
        if !checks_in_use.contains(&node)
            && let Some(node) = head.find_implicit(&node)
        {
            seeds.closed.insert(node.0);
        }
    }
}

/// Whether a node is a build setting that Bazel finds, and that is defined as it was.
fn is_unchanged_setting(seeds: &Seeds, node: Option<NodeId>) -> bool {
    let Some(node) = node else {
        return false;
    };
    seeds.head.rule_info(node).flag_type.is_some()
        && seeds.list.iter().all(|seed| seed.node != node)
}
