//! Compiles and runs a BUILD file.

use std::cell::Cell;

use super::finish::finish_package;
use super::unsure::add_unknown_targets;
use crate::git::Entry;
use crate::label::{Label, PackageId};
use crate::loading::builder::PackageBuilder;
use crate::loading::context::LabelContext;
use crate::loading::conventions::{BazelConventions, compile};
use crate::loading::files::PackageFiles;
use crate::loading::loader::{Loader, TransitiveLoads, loaded_labels};
use crate::loading::targets::{
    PackageState, RULE_NOT_LOADED, UnsureCall, describe_origin, has_left_bazel,
    may_read_existing_rules, start_recording_rules,
};
use crate::package::{Input, Package};
use crate::repos::GivenBuildFile;
use crate::starlark::{Dialect, Digest, Module, Program, Result, Source, Span, Thread, budget};

/// Bazel loads this file's symbols into every BUILD file of the main repository.
const PRELUDE: &Label = Label::new("//tools/build_rules:prelude_bazel");

/// Evaluates the package `id`, whose BUILD file is `file`.
///
/// An error in the file does not fail this. It gives a package that is unsure, and says why.
pub fn evaluate_package(
    loader: &Loader,
    id: &PackageId,
    file: &Entry,
    files: PackageFiles,
) -> Package {
    let label = id.label(&file.name);
    let context = LabelContext::of(&loader.repos, &label);
    let builder = PackageBuilder::new(id);
    let mut state = PackageState::new(loader.reader.clone(), context, builder, files);

    // The prelude is among every package's loads, and so must have run whichever comes first.
    let mut prelude = loader.optional_module(PRELUDE);
    if !id.repo().is_main() {
        prelude = Ok(None);
    }
    let source = read_build_file(loader, &label, file, &mut state.inputs);
    let prelude_module = prelude.as_ref().ok().and_then(Option::as_deref);
    let compiled = compile_build_file(loader, source, prelude_module, &mut state.builder);
    let program = compiled.as_ref().ok();

    let mut labels = match program {
        Some(program) => loaded_labels(program, &state.context),
        None => Vec::new(),
    };
    labels.push(PRELUDE.to_owned());
    let loads = loader.transitive_loads(labels);

    let failure = match (&prelude, &compiled) {
        (Err(error), _) | (_, Err(error)) => Some(error.clone()),
        (Ok(_), Ok(program)) => {
            budget::with_new_budget(|| run(&mut state, loader, program, &loads)).err()
        }
    };
    if failure.is_some() || !state.unsure_calls.is_empty() {
        add_unknown_targets(&mut state, program, &loads, failure.is_some());
    }
    if failure.is_some() {
        // The code after the error has not run, so any change to the code may change any target.
        let code = program.map_or(file.fingerprint(), Program::digest);
        let digest = Digest::of((code, loads.digest()));
        state.builder.mix_into_all(digest);
    }
    finish_package(state, loader, program, &loads, failure.as_ref())
}

/// Reads the BUILD file with this label. It is `file`, unless its repository's declaration gives
/// another, which is then added to `inputs`.
fn read_build_file(
    loader: &Loader,
    label: &Label,
    file: &Entry,
    inputs: &mut Vec<Input>,
) -> Source {
    match loader.repos.given_build_file(label.package()) {
        None => Source {
            path: loader.repos.path_of(label).unwrap_or_default().into(),
            text: loader.reader.read_starlark(file),
        },
        Some(GivenBuildFile::Path(path)) => Source {
            path: path.to_string(),
            text: loader.reader.text(path, inputs).unwrap_or_default(),
        },
        Some(GivenBuildFile::Text(text)) => Source {
            path: label.to_string(),
            text: text.as_bytes().to_vec(),
        },
    }
}

/// Compiles a BUILD file, and notes the mistake if it uses a rule that it would have to load.
fn compile_build_file(
    loader: &Loader,
    source: Source,
    prelude: Option<&Module>,
    builder: &mut PackageBuilder,
) -> Result<Program> {
    let lacks_load = Cell::new(false);
    let predeclared = |name: &str| {
        if loader.repos.rules_must_be_loaded && has_left_bazel(name) {
            lacks_load.set(true);
        }
        let from_prelude = prelude.and_then(|prelude| prelude.global(name));
        from_prelude.or_else(|| loader.predeclared.in_build_file(name))
    };
    let program = compile(source, Dialect::Build, &predeclared);
    if lacks_load.get() {
        builder.note_mistake(RULE_NOT_LOADED);
    }
    program
}

/// Runs a BUILD file. What it declared before an error stays in `state`.
fn run(
    state: &mut PackageState,
    loader: &Loader,
    program: &Program,
    loads: &TransitiveLoads,
) -> Result<()> {
    if loads.may_read_existing_rules || may_read_existing_rules(program) {
        let loaded_programs = loads.programs().map(|(program, _)| program);
        start_recording_rules(state, loaded_programs.chain([program]));
    }
    let loaded = loader.loaded_values(program, &state.context)?;
    let context = state.context.clone();
    let mut thread = Thread::new(state, &BazelConventions);
    // The module stays alive while the finalizers run, since they may call its functions.
    let outcome = thread
        .run(program, loaded, context)
        .and_then(|_module| run_finalizers(&mut thread));

    let failure_conditions = thread.failure_conditions;
    let unknown_calls = thread.unknown_calls;
    state.model_arguments = thread.stand_in_arguments;
    let conditions = failure_conditions.wrapping_add(loads.failure_conditions());
    state.builder.mix_into_all(conditions);
    for call in unknown_calls {
        let location = call.location.as_deref().unwrap_or("it");
        let callee = describe_origin(&call.callee);
        state.note_unknown_macros(&call.callee, call.name.as_ref());
        state.unsure_calls.push(UnsureCall {
            why: format!("{location} calls {callee}, which has no model"),
            name: call.name,
            provenance: call.provenance,
        });
    }
    let within_budget = charge_for_open_suites(state);
    outcome?;
    within_budget.map_err(|error| error.at(&program.source, Span::default()))
}

/// Runs the finalizers that the BUILD file has called, and then those that they call.
fn run_finalizers(thread: &mut Thread) -> Result<()> {
    PackageState::of(thread)?.is_finalizing = true;
    loop {
        let finalizers = std::mem::take(&mut PackageState::of(thread)?.finalizers);
        if finalizers.is_empty() {
            return Ok(());
        }
        for finalizer in finalizers {
            finalizer.run(thread)?;
        }
    }
}

/// Charges for the edge that each suite with no `tests` will get to every test. Past the limit they
/// get none, since such a package is selected whole.
fn charge_for_open_suites(state: &mut PackageState) -> Result<()> {
    let mut edge_count = 0;
    if !state.open_suites.is_empty() {
        edge_count = state.open_suites.len() * state.builder.nodes().count();
    }
    budget::charge_steps(edge_count).inspect_err(|_| state.open_suites.clear())
}
