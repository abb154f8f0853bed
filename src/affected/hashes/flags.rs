//! Hashes the flags of the rc files, as far as they can be in use.

use itertools::Itertools;

use super::inputs::Inputs;
use crate::affected::seeds::flags::{defined_configs, flags_in_use, readers_of};
use crate::bazelrc::Flag;
use crate::label::Label;
use crate::package::ImplicitNode;
use crate::starlark::Digest;

/// Adds each flag to its own node, and to the node of what it can alter.
pub fn add_flags(inputs: &mut Inputs) {
    let graph = inputs.graph;
    let flags = flags_in_use(graph, &inputs.seeds.configs);
    for (name, uses) in flags.iter().into_group_map_by(|flag| &flag.name) {
        let meanings = uses.iter().map(|flag| flag.meaning()).collect_vec();
        inputs.add_to_implicit(&ImplicitNode::Flag(name.clone()), Digest::of(meanings));
    }

    // A flag that reaches everything can override any other, through an expansion or a `--config`.
    // So its place among the flags of each reader counts. The order of two flags with different
    // readers does not.
    let mut read = Vec::new();
    for flag in &flags {
        if let Some(readers) = readers_of(graph, flag) {
            read.push((readers, flag.meaning()));
        }
    }
    for node in read.iter().map(|(readers, _)| readers).sorted().dedup() {
        let mut in_order = read.iter().collect_vec();
        in_order.retain(|(readers, _)| readers == node || *readers == ImplicitNode::Settings);
        inputs.add_to_implicit(node, Digest::of(in_order));
    }

    // Bazel refuses a `--config` that no line defines.
    let configs = Digest::of(defined_configs(&flags));
    inputs.add_to_implicit(&ImplicitNode::Settings, configs);
    // An edit to the list of configs must not hide an edit to a config that it leaves out.
    let listed = inputs.seeds.run.configs.as_ref().map(ToString::to_string);
    inputs.add_to_implicit(&ImplicitNode::Settings, Digest::of(listed));
    add_build_settings(inputs, &flags);
}

/// Adds the definition of each build setting that a flag names to Bazel's settings, since Bazel
/// looks it up for every target.
fn add_build_settings(inputs: &mut Inputs, flags: &[&Flag]) {
    let graph = inputs.graph;
    let labels = flags.iter().filter_map(|flag| flag.setting_label());
    for label in labels.unique() {
        if let Some(setting) = graph.find(Label::new(label)) {
            let definition = inputs.hashes[setting.index()];
            inputs.add_to_implicit(&ImplicitNode::Settings, definition);
        }
    }
}
