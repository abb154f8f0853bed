//! Adds the nodes that stand for what a package may declare unseen.
//!
//! A package is *unsure* if its BUILD file fails, calls something that tapsel cannot follow, or has
//! a rule whose name or existence is unknown. Its unknown tests cannot be named to Bazel, so they
//! are run through the package's wildcard.

use foldhash::HashSet;
use itertools::Itertools;

use crate::label::WILDCARDS;
use crate::loading::builder::Slot;
use crate::loading::loader::TransitiveLoads;
use crate::loading::targets::PackageState;
use crate::package::{ImplicitNode, NodeKind, Placeholder, RuleInfo};
use crate::starlark::{Digest, Name, Program, Provenance};

/// Returns every string that some unsure call was given.
pub fn texts_given_to_unsure_calls(state: &PackageState) -> HashSet<Name> {
    let given = state.unsure_calls.iter().map(|call| &call.provenance);
    Provenance::union(given).texts().collect()
}

/// Adds one rule for all that the code which could not be followed has declared. It depends on the
/// whole package, and through that on every label that this code may have used.
pub fn add_unknown_targets(
    state: &mut PackageState,
    program: Option<&Program>,
    loads: &TransitiveLoads,
    has_failed: bool,
) {
    add_unknown_inputs(state, program, loads, has_failed);

    // Any word that the calls were given may be a tag.
    let words = texts_given_to_unsure_calls(state).into_iter();
    let tags = words
        .filter(|word| !word.is_empty() && word != "manual" && !word.contains(['\n', '/', '.']));
    let builder = &mut state.builder;
    let info = builder.rule_info_id(&RuleInfo {
        tags: tags.map(String::from).sorted().collect(),
        ..RuleInfo::default()
    });
    let targets = builder.slot(&Placeholder::UnknownTargets.name());
    builder.declare_rule(targets, NodeKind::UnknownRule, info, 0);
    builder.depend_on_implicit(targets, &ImplicitNode::prefix(builder.id()));
    builder.add_toolchain(targets, ImplicitNode::UnknownToolchain.key());
    state.possible_tests.push(targets);
}

/// Adds the node that depends on what the unknown targets may use outside the package.
fn add_unknown_inputs(
    state: &mut PackageState,
    program: Option<&Program>,
    loads: &TransitiveLoads,
    has_failed: bool,
) {
    let builder = &mut state.builder;
    let defaults = &state.defaults;
    let calls = state.unsure_calls.iter();
    let call_digests: Vec<u64> = calls.map(|call| call.provenance.digest).collect();
    let digest = Digest::of((call_digests, defaults.digest, defaults.visibility_digest));
    let inputs = builder.add(&Placeholder::UnknownInputs.name(), NodeKind::Unsure, digest);

    // The two are kept apart, since unknown text brings in all targets of its symbols'
    // repositories.
    let given = state.unsure_calls.iter().map(|call| &call.provenance);
    let with_known_text = Provenance::union(given.clone().filter(|it| !it.has_unknown_text));
    let with_unknown_text = Provenance::union(given.filter(|it| it.has_unknown_text));
    builder.depend_on_mentions(inputs, &with_known_text, &state.context);
    builder.depend_on_mentions(inputs, &with_unknown_text, &state.context);

    // Code that ran has given its labels to the calls. Code that did not run, or that a call may
    // run, can use any label that is written in it.
    if has_failed || with_known_text.has_function || with_unknown_text.has_function {
        for (loaded, context) in loads.programs() {
            builder.depend_on_literals(inputs, &loaded.literals, context);
        }
        if let Some(program) = program {
            builder.depend_on_literals(inputs, &program.literals, &state.context);
        }
    }
    builder.depend_on_implicit(inputs, &ImplicitNode::ExternalBuildInputs);
    builder.depend_on_all(inputs, &defaults.metadata);
    builder.depend_on_all(inputs, &defaults.visibility_groups);
}

/// Makes each source that may really be an unknown target depend on the whole package. A target
/// takes the label of a file or directory that has its name.
pub fn link_shadowed_sources(state: &mut PackageState) {
    let calls = state.unsure_calls.iter();
    let given_names: HashSet<&Name> = calls.filter_map(|call| call.name.as_ref()).collect();
    let mut shadowed = Vec::new();
    for node in state.builder.nodes() {
        if node.kind == NodeKind::Source
            && (state.files.is_directory(node.name) || given_names.contains(node.name))
        {
            shadowed.push(node.slot);
        }
    }
    let package = ImplicitNode::prefix(state.builder.id()).key();
    for source in shadowed {
        state.builder.depend(source, &package);
    }
}

/// Adds the package's wildcard, which depends on the unknown rules that may be tests.
pub fn add_wildcard(state: &mut PackageState, given_texts: &HashSet<Name>) {
    // `:all` means the target of that name if there is one.
    let is_taken = |name: &str| state.builder.is_mentioned(name) || given_texts.contains(name);
    let name = WILDCARDS.into_iter().find(|name| !is_taken(name));
    let wildcard = state
        .builder
        .add(name.unwrap_or("*"), NodeKind::Wildcard, 0);

    // A suite is left out if each member is run without it: as a known test, or through the wildcard.
    let possible_tests: HashSet<Slot> = state.possible_tests.iter().copied().collect();
    let mut redundant_suites = HashSet::default();
    for node in state.builder.nodes() {
        if node.rule_info.class == "test_suite" && possible_tests.contains(&node.slot) {
            redundant_suites.insert(node.slot);
        }
    }
    for (user, dependency) in state.builder.edges() {
        if redundant_suites.contains(&user) && may_need_suite(state, dependency, &possible_tests) {
            redundant_suites.remove(&user);
        }
    }
    for test in &state.possible_tests {
        if !redundant_suites.contains(test) {
            state.builder.link(wildcard, *test);
        }
    }
}

/// Whether a dependency of a suite may be a test that nothing else makes the wildcard run.
fn may_need_suite(state: &PackageState, dependency: Slot, possible_tests: &HashSet<Slot>) -> bool {
    if let Some(node) = state.builder.node(dependency) {
        let is_known = matches!(
            node.kind,
            NodeKind::Test | NodeKind::PackageGroup | NodeKind::Rule
        );
        return !is_known && !possible_tests.contains(&dependency);
    }
    let Some(key) = state.builder.foreign_key(dependency) else {
        return true;
    };
    match key.label() {
        Some(label) => {
            let is_metadata = state.defaults.metadata.iter().any(|node| *node == key);
            !is_metadata && state.context.repos.external_repo(label).is_none()
        }
        None => matches!(key.implicit(), Some(ImplicitNode::Prefix { .. })),
    }
}
