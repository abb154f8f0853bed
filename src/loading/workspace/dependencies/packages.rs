//! Finds the lock files and the list of packages in a call to a package manager.
//!
//! Those are left out of the call's node, so that a change to them can reach only the packages that
//! moved. See [`LockedRepo`].

use super::call_site::CallSite;
use crate::label::{RepoName, RepoPathBuf};
use crate::loading::values::{Call, LabelValue};
use crate::loading::workspace::declarations::FileKind;
use crate::loading::workspace::nodes::{NodeEditor, NodesBuilder};
use crate::lockfile::{Requests, artifact_key};
use crate::package::{ImplicitNode, PackageManager};
use crate::repos::LockedRepo;
use crate::starlark::{OptionalArg, Result, Value};

/// The arguments that hold a package manager's lock files, as a label or as the keys of a dict.
fn lock_arguments(manager: PackageManager) -> &'static [&'static str] {
    match manager {
        PackageManager::Cargo => &["cargo_lockfile", "cargo_lock"],
        PackageManager::Maven => &["lock_file", "maven_install_json"],
        PackageManager::Npm => &["pnpm_lock"],
        PackageManager::Pip => &[
            "requirements_lock",
            "requirements_by_platform",
            "requirements_darwin",
            "requirements_linux",
            "requirements_windows",
            "uv_lock",
            "lock",
        ],
        PackageManager::Go | PackageManager::Images => &[],
    }
}

/// The arguments of `npm_translate_lock` with which a link or the lock file itself may come from
/// something else than the lock file in the tree.
const UNLOCKING_NPM_ARGUMENTS: [&str; 4] = [
    "update_pnpm_lock",
    "npm_package_lock",
    "yarn_lock",
    "public_hoist_packages",
];

/// Adds a call to a package manager's tag or repository rule to its node.
pub fn add_call(node: &mut NodeEditor, site: &CallSite, manager: PackageManager) -> Result<()> {
    let Some(name) = repo_name(site.call, manager) else {
        site.add_arguments_to(node, Some(manager));
        return Ok(());
    };
    let mut rest = site.call.clone();
    let mut requests = Requests::default();
    if manager == PackageManager::Maven && site.call.condition.is_none() {
        take_artifacts(&mut rest, &mut requests);
    }
    let mut lock_files = Vec::new();
    for argument in lock_arguments(manager) {
        lock_files.extend(paths_in(site, argument));
    }
    let mut derived_files = Vec::new();
    if manager == PackageManager::Cargo {
        derived_files = paths_in(site, "lockfile");
    }
    if !lock_files.is_empty() || !requests.packages.is_empty() {
        let repo = node.locked_repo(RepoName::new(&name), manager);
        repo.is_shared |= manager == PackageManager::Maven && is_shared(&name, site);
        repo.lock_files.extend(lock_files);
        repo.derived_files.extend(derived_files);
        add_requests(repo, requests);
    }
    let site = CallSite {
        call: &rest,
        arguments: rest.provenance()?,
        ..*site
    };
    site.add_arguments_to(node, Some(manager));
    Ok(())
}

/// Adds a call to `maven.artifact`, which asks for one package and does nothing else. Returns
/// whether the call is one.
pub fn add_maven_artifact(nodes: &mut NodesBuilder, site: &CallSite, owner: ImplicitNode) -> bool {
    let call = site.call;
    let (Some(name), Some(group), Some(artifact)) = (
        repo_name(call, PackageManager::Maven),
        call.text("group"),
        call.text("artifact"),
    ) else {
        return false;
    };
    let mut requests = Requests::default();
    requests.add(&format!("{group}:{artifact}"), site.arguments.digest);
    let mut node = nodes.edit(owner);
    node.add_source(&site.file.path);
    add_requests(
        node.locked_repo(RepoName::new(&name), PackageManager::Maven),
        requests,
    );
    true
}

fn add_requests(repo: &mut LockedRepo, requests: Requests) {
    let mut all = Requests {
        packages: std::mem::take(&mut repo.requests),
        ..Requests::default()
    };
    for (key, digest) in &requests.packages {
        all.add(key, digest);
    }
    repo.requests = all.packages;
}

/// The repository that a call fills, if it is known and its lock file says all about it.
fn repo_name(call: &Call, manager: PackageManager) -> Option<String> {
    let may_be_set = |name: &str| {
        let value = call.args.get(name).unless_none();
        value.is_some_and(|value| value.truth().unwrap_or(true))
    };
    let is_unlocked = UNLOCKING_NPM_ARGUMENTS.into_iter().any(may_be_set);
    if is_unlocked || !call.args.unknown_unpacked.is_empty() {
        return None;
    }
    for argument in ["hub_name", "name"] {
        if call.args.get(argument).is_some() {
            return call.text(argument);
        }
    }
    match manager {
        PackageManager::Cargo => Some("crates".into()),
        PackageManager::Maven => Some("maven".into()),
        PackageManager::Npm => Some("npm".into()),
        PackageManager::Go | PackageManager::Images | PackageManager::Pip => None,
    }
}

/// Whether other modules may take their Maven artifacts from a repository of this name.
///
/// They do so from `@maven`, or from one that is named after them, such as `@grpc_java_maven`.
fn is_shared(name: &str, site: &CallSite) -> bool {
    let is_named_after = |call: &Call| {
        let module = call.text("name").unwrap_or_default().replace('-', "_");
        name.contains(&module)
    };
    let mut files = site.declarations.module_files.iter();
    name == "maven"
        || site.file.kind == FileKind::Workspace
        || site.call.args.get("known_contributing_modules").is_some()
        || files.any(|file| file.calls_to("bazel_dep").any(is_named_after))
}

/// The paths in the tree of the labels that an argument holds.
fn paths_in(site: &CallSite, argument: &str) -> Vec<RepoPathBuf> {
    let labels = match site.call.args.get(argument) {
        Some(dict @ Value::Dict(_)) => dict.items().unwrap_or_default(),
        label => Vec::from_iter(label.cloned()),
    };
    let mut paths = Vec::new();
    for label in &labels {
        if let Ok(label) = LabelValue::resolve(label, site.context)
            && let Some(path) = site.context.repos.path_of(&label)
        {
            paths.push(path);
        }
    }
    paths
}

/// Moves the coordinates in a call's `artifacts` and `boms` into the requests.
fn take_artifacts(call: &mut Call, requests: &mut Requests) {
    for argument in ["artifacts", "boms"] {
        let Some(Ok(items)) = call.args.get(argument).map(Value::items) else {
            continue;
        };
        let mut others = Vec::new();
        for item in items {
            match item.text() {
                Ok(text) => requests.add(artifact_key(&text), (argument, &*text)),
                Err(_) => others.push(item.clone()),
            }
        }
        call.args.set(argument, Value::list(others));
    }
}
