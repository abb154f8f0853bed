//! Decides whether the facts of a package hold.

use std::collections::BTreeSet;

use super::apply::{apply_exactly, apply_to_widen};
use super::external::link_through_external_targets;
use crate::facts::{Facts, Symbol};
use crate::loading::loader::{Evaluation, FactMode, Loader, TransitiveLoads};
use crate::loading::targets::PackageState;
use crate::package::Coverage;
use crate::starlark::{Digest, Program};

/// Does with a package that has been evaluated what the loader's [`FactMode`] says. `program` is its
/// BUILD file, if that compiles.
pub fn consult_facts(
    state: &mut PackageState,
    loader: &Loader,
    program: Option<&Program>,
    loads: &TransitiveLoads,
) -> Coverage {
    match &loader.fact_mode {
        FactMode::Ignore => Coverage::Stale,
        FactMode::Apply(facts) => apply(state, facts, program),
        FactMode::Record(evaluations) => {
            let evaluation = Evaluation {
                key: key_of(state, program),
                modelled: modelled_symbols(state, loader, program, loads),
                loaded_repos: loads.external_repos.clone(),
            };
            let id = state.builder.id().to_owned();
            evaluations.lock().insert(id, evaluation);
            Coverage::Stale
        }
    }
}

fn apply(state: &mut PackageState, facts: &Facts, program: Option<&Program>) -> Coverage {
    let repos = state.context.repos.clone();
    let mut coverage = Coverage::Stale;
    if let Some(known) = facts.package(state.builder.id()) {
        if known.definitions.is_subset(&repos.unchanged_definitions)
            && known.key == key_of(state, program)
        {
            coverage = if known.is_left_out {
                Coverage::LeftOut
            } else {
                Coverage::Exact
            };
        }
        if coverage == Coverage::Exact {
            apply_exactly(&mut state.builder, &known, &repos);
        } else {
            apply_to_widen(&mut state.builder, &known, &repos);
        }
    }
    link_through_external_targets(&mut state.builder, facts.external(), coverage, &repos);
    coverage
}

/// Hashes all in the tree that Bazel's answer for the package depends on.
///
/// The nodes cover the arguments of unknown calls, and what the `.bzl` files made of the BUILD file.
/// Its own code counts too, since a model may ignore an argument. So do the names of the files,
/// since an unseen macro can glob.
fn key_of(state: &PackageState, program: Option<&Program>) -> u64 {
    let files = &state.files;
    Digest::of((
        state.builder.digest(),
        program.map(Program::digest),
        (&files.files, &files.subpackages, &files.absent_submodules),
    ))
}

/// The rules and macros that the package's files load from models.
fn modelled_symbols(
    state: &PackageState,
    loader: &Loader,
    program: Option<&Program>,
    loads: &TransitiveLoads,
) -> BTreeSet<Symbol> {
    let build_file = program.map(|program| (program, &state.context));
    let mut symbols = BTreeSet::new();
    for (program, context) in loads.programs().chain(build_file) {
        for load in &program.loads {
            let Ok(file) = context.resolve(&load.module) else {
                continue;
            };
            let Some(repo) = loader.repos.external_repo(&file) else {
                continue;
            };
            for symbol in &load.symbols {
                if let Ok(Some(value)) = loader.modelled_symbol(&file, &symbol.exported)
                    && matches!(value.type_name(), "function" | "rule" | "macro")
                {
                    symbols.insert(Symbol {
                        repo: repo.to_owned(),
                        name: symbol.exported.to_string(),
                    });
                }
            }
        }
    }
    symbols
}
