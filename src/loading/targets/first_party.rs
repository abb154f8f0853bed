//! Finds the packages of the workspace that a package manager hands to a target.
//!
//! A BUILD file gets such a dependency through an external repository, as `:node_modules/lib` or
//! `all_crate_deps()`. Only a lock file or a manifest says that it is in the tree after all.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::state::PackageState;
use crate::label::{Label, RepoName, RepoPath};
use crate::loading::crates::Crates;
use crate::lockfile::{DependencyKind, PnpmLock};
use crate::package::{Placeholder, Question};
use crate::repos::RepoTable;
use crate::starlark::{Map, Provenance, Result, Value, budget};

/// Returns a dict of the npm packages that a Bazel package links. For each it lists the Bazel
/// packages that its content comes from, which are none for a third-party one. The result is `None`
/// if the lock file of `repo` cannot be read.
pub fn npm_packages(
    state: &mut PackageState,
    repo: &RepoName,
    package: &RepoPath,
) -> Result<Value> {
    let Some(lock) = pnpm_lock(state, repo) else {
        return Ok(Value::None);
    };
    let repos = &state.context.repos;
    let mut linked = Map::default();
    for dependency in lock.dependencies_of(&repos.main.directory.join(package)) {
        let sources = package_paths(lock.sources_of(dependency), repos)?;
        linked.insert(Value::string(&dependency.name), sources);
    }
    Ok(Value::dict(linked))
}

/// Returns the Bazel packages that the content of any third-party npm package may come from, or
/// `None` if the lock file of `repo` cannot be read.
pub fn npm_peers(state: &mut PackageState, repo: &RepoName) -> Result<Value> {
    match pnpm_lock(state, repo) {
        Some(lock) => package_paths(lock.sources_of_peers(), &state.context.repos),
        None => Ok(Value::None),
    }
}

/// Returns the label of the target from which the npm package in a Bazel package is linked.
pub fn npm_target(repos: &RepoTable, repo: &RepoName, package: &RepoPath) -> String {
    let npm_repo = repos.npm_repos.get(repo);
    let template = npm_repo.and_then(|npm_repo| npm_repo.target_name.as_deref());
    let name = template.unwrap_or("pkg");
    let name = name.replace("{dirname}", package.file_name());
    format!("//{package}:{name}")
}

fn pnpm_lock(state: &mut PackageState, repo: &RepoName) -> Option<Arc<PnpmLock>> {
    let path = state
        .context
        .repos
        .npm_repos
        .get(repo)?
        .lock_file
        .as_ref()?;
    state.reader.pnpm_lock(path, &mut state.inputs)
}

/// Lists the directories that are in the main repository, each from that repository's root.
fn package_paths(directories: BTreeSet<&RepoPath>, repos: &RepoTable) -> Result<Value> {
    budget::charge_steps(directories.len())?;
    let paths = directories
        .into_iter()
        .filter_map(|directory| directory.relative_to(&repos.main.directory));
    Ok(Value::strings(paths.map(RepoPath::as_str)))
}

/// Returns the labels of the crates that a package's `Cargo.toml` depends on by path. Each is the
/// default target of its Bazel package.
pub fn cargo_members(
    state: &mut PackageState,
    package: &RepoPath,
    kinds: &[DependencyKind],
) -> Vec<String> {
    let root = &state.context.repos.main.directory;
    let mut crates = Crates::new(&state.reader);
    let mut labels = Vec::new();
    for directory in crates.path_dependencies(&root.join(package), kinds) {
        let is_package = state.reader.ask(&directory, Question::IsPackage);
        if is_package.is_yes()
            && let Some(path) = directory.relative_to(root)
        {
            labels.push(if path.is_root() {
                format!("@@//:{}", Placeholder::RootCrate.name())
            } else {
                format!("@@//{path}:{}", path.file_name())
            });
        }
        state.inputs.push(is_package);
    }
    state.inputs.extend(crates.into_inputs());
    labels
}

/// Returns the labels of the crates that an unknown may hold because it comes from `DEP_DATA`, the
/// table behind rules_rs's `all_crate_deps`.
pub fn cargo_members_in(unknown: &Provenance, state: &mut PackageState) -> Vec<String> {
    let repos_with_members = &state.context.repos.crate_repos_with_members;
    let is_from_table = unknown.unknown_symbols().any(|(file, symbol)| {
        symbol == "DEP_DATA" && repos_with_members.contains(Label::new(&file).repo())
    });
    if !is_from_table {
        return Vec::new();
    }
    let context = state.context.clone();
    cargo_members(state, context.package_path(), &DependencyKind::ALL)
}
