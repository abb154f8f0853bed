//! Adds the nodes and edges that can only be known once a BUILD file has run to its end.

use foldhash::HashSet;

use super::project_file::add_project_flags;
use super::unsure::{add_wildcard, link_shadowed_sources, texts_given_to_unsure_calls};
use crate::label::{RepoPath, WrittenLabel};
use crate::loading::facts::consult_facts;
use crate::loading::loader::{Loader, TransitiveLoads};
use crate::loading::models;
use crate::loading::targets::{PackageState, attach_helpers_to_owners};
use crate::package::{Coverage, ImplicitNode, Node, NodeKind, Package, UnsureNote};
use crate::starlark::{Error, Name, Program, Provenance};

/// Completes a package. `failure` is the error that stopped its BUILD file, if one did.
pub fn finish_package(
    mut state: PackageState,
    loader: &Loader,
    program: Option<&Program>,
    loads: &TransitiveLoads,
    failure: Option<&Error>,
) -> Package {
    let given_texts = texts_given_to_unsure_calls(&state);
    fill_open_suites(&mut state);
    settle_guesses(&mut state, &given_texts);
    attach_helpers_to_owners(&mut state.builder, &state.helper_owners);
    if crosses_into_subpackage(&state) {
        let mistake = "a label crosses into a subpackage";
        state.builder.note_mistake(mistake);
    }
    // An archive may use any target of a `new_local_repository`, and the files that its BUILD file
    // does not mention are no targets.
    let is_given = loader.repos.given_build_file(state.builder.id()).is_some();
    if is_given && unsure_note(&state, failure).is_none() {
        let builder = &state.builder;
        state.files.files.retain(|name| builder.is_mentioned(name));
    }
    add_sources(&mut state);
    if loads.has_externals() {
        mark_inputs_of_helpers(&mut state);
    }
    link_loaded_repositories(&mut state, loads);
    add_project_flags(&mut state, loader);

    let mut note = unsure_note(&state, failure);
    if note.is_some() {
        link_shadowed_sources(&mut state);
        add_wildcard(&mut state, &given_texts);
    }
    let mut is_approximate = loads.has_externals() || note.is_some();
    let coverage = consult_facts(&mut state, loader, program, loads);
    if coverage == Coverage::Exact {
        note = None;
        is_approximate = false;
    }
    // Most packages read nothing but their loads, and then share one list.
    let inputs = if state.inputs.is_empty() {
        loads.inputs.clone()
    } else {
        state.inputs.extend_from_slice(&loads.inputs);
        state.inputs.into()
    };
    Package {
        is_approximate,
        coverage,
        inputs,
        note,
        ..state.builder.finish()
    }
}

/// Returns the weightiest reason for which the package is unsure, if there is any.
fn unsure_note(state: &PackageState, failure: Option<&Error>) -> Option<UnsureNote> {
    if let Some(error) = failure {
        return Some(UnsureNote::from_error(error));
    }
    if let Some(call) = state.unsure_calls.first() {
        return Some(UnsureNote {
            macros: state.unknown_macros.clone(),
            ..UnsureNote::new(&call.why)
        });
    }
    state.why_rule_is_unknown.as_ref().map(UnsureNote::new)
}

/// Links each suite that lists no tests to the tests of the package that pass its tags.
fn fill_open_suites(state: &mut PackageState) {
    if state.open_suites.is_empty() {
        return;
    }
    let mut edges = Vec::new();
    for suite in state.builder.nodes() {
        if !state.open_suites.contains(&suite.slot) {
            continue;
        }
        let filter = suite.rule_info.suite_filter();
        for node in state.builder.nodes() {
            if node.kind == NodeKind::Test && node.rule_info.passes_suite_filter(&filter) {
                edges.push((suite.slot, node.slot));
            }
        }
        for test in &state.possible_tests {
            edges.push((suite.slot, *test));
        }
    }
    for (suite, test) in edges {
        state.builder.link_in_digest(suite, test);
    }
}

/// Decides which bare names in attributes of unknown type are labels.
fn settle_guesses(state: &mut PackageState, given_texts: &HashSet<Name>) {
    let files = &state.files;
    // A lone dot is far more often a prefix to strip than a label.
    state.builder.settle_guesses(
        |name| name != "." && (files.is_file(name) || files.is_directory(name)),
        |name| name != "." && may_be_named_after(name, given_texts),
    );
}

/// Whether an unknown macro that was given some texts may declare a target with this name. A macro
/// names its targets and outputs after what it is given, as in `lib_test` or `lib.h`.
fn may_be_named_after(name: &str, given_texts: &HashSet<Name>) -> bool {
    if given_texts.is_empty() {
        return false;
    }
    let mut separators = name.match_indices(['_', '.', '-']);
    given_texts.contains(name)
        || separators.any(|(end, _)| end > 0 && given_texts.contains(&name[..end]))
}

/// Whether some label of the package names a path inside a subpackage.
fn crosses_into_subpackage(state: &PackageState) -> bool {
    if state.files.subpackages.is_empty() {
        return false;
    }
    let declared = state.builder.nodes().map(|node| node.name);
    let mut names = state.builder.undeclared_names().chain(declared);
    names.any(|name| state.files.is_in_subpackage(name))
}

/// Declares each file, and each directory that a label names, unless a target has its name.
fn add_sources(state: &mut PackageState) {
    let builder = &mut state.builder;
    let defaults = &state.defaults;
    let directories: Vec<Name> = builder
        .undeclared_names()
        .filter(|name| state.files.is_directory(name))
        .cloned()
        .collect();
    for name in state.files.files.iter().chain(&directories) {
        // A name with a colon can have no label.
        if name.contains(':') || builder.node_named(name).is_some() {
            continue;
        }
        // Other packages can use a file only if this one mentions it, and then under the default
        // visibility. The inverted digest differs from that of a file which is not mentioned.
        if builder.is_mentioned(name) {
            let slot = builder.add(name, NodeKind::Source, !defaults.visibility_digest);
            builder.depend_on_all(slot, &defaults.visibility_groups);
        } else if name == state.context.file_name() {
            builder.add(name, NodeKind::Source, Node::BUILD_FILE_DIGEST);
        } else {
            builder.add(name, NodeKind::Source, Node::UNUSED_FILE_DIGEST);
        }
    }
}

/// Marks the BUILD file, and the files and targets that the macros of models were given. A helper
/// that such a model leaves out may be made from them.
fn mark_inputs_of_helpers(state: &mut PackageState) {
    let given = paths_given_to_models(state);
    let mut inputs = Vec::new();
    for node in state.builder.nodes() {
        let is_given = match node.kind {
            NodeKind::Source => {
                node.name == state.context.file_name() || is_under_any(node.name, &given)
            }
            _ => given.contains(node.name),
        };
        if is_given && !node.rule_info.may_feed_helpers {
            inputs.push(node.slot);
        }
    }
    for slot in inputs {
        state.builder.let_feed_helpers(slot);
    }
}

/// Returns each string that a model's macro was given, as a path in the package. The empty path
/// stands for all files.
fn paths_given_to_models(state: &PackageState) -> HashSet<Name> {
    let Ok(given) = Provenance::of("", &state.model_arguments) else {
        return HashSet::from_iter([Name::from("")]);
    };
    let mut paths = HashSet::default();
    for text in given.texts() {
        // The real macro may glob with a pattern that it is given.
        if text.contains('*') || text == "." {
            paths.insert("".into());
        } else if let Some(written) = WrittenLabel::parse(&text) {
            paths.insert(written.name.into());
        }
    }
    paths
}

/// Whether a file, or a directory above it, is among some paths.
fn is_under_any(file: &str, paths: &HashSet<Name>) -> bool {
    let mut ancestors = RepoPath::new(file).ancestors();
    !paths.is_empty() && ancestors.any(|path| paths.contains(path.as_str()))
}

/// Links the BUILD file to the name of each repository that it loads from, without which the
/// package fails.
fn link_loaded_repositories(state: &mut PackageState, loads: &TransitiveLoads) {
    for repo in &loads.external_repos {
        // The loss of a ruleset reaches every rule anyway.
        if models::ruleset(state.context.repos.module_of(repo)).is_none() {
            let build_file = state.builder.slot(state.context.file_name());
            let name = ImplicitNode::RepositoryName(repo.clone());
            state.builder.depend_on_implicit(build_file, &name);
        }
    }
}
