//! Finds which packages need which, for the extensions whose lock files do not say.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::answer::{Answer, repo_name};
use super::external::ExternalPaths;
use super::origins::{Origin, Origins};
use crate::error::Result;
use crate::facts::Needs;
use crate::git::Tree;
use crate::label::RepoPathBuf;
use crate::loading::{Workspace, watched_path};
use crate::lockfile::{LockFormat, PinFormat, Pins};
use crate::package::{ImplicitNode, PackageManager};

/// The extensions whose names for repositories are known.
const EXTENSIONS: [(&str, PinFormat); 2] =
    [("go_deps", PinFormat::Go), ("pip", PinFormat::Requirements)];

/// Returns the needs within each such extension that Bazel's answer reaches.
pub fn find_needs<'a>(
    answer: &'a Answer,
    origins: &mut Origins,
    paths: &ExternalPaths<'a>,
    workspace: &Workspace,
    tree: &Tree,
) -> Result<Vec<Needs>> {
    let mut found = Vec::new();
    for (extension, format) in EXTENSIONS {
        let origin = Origin::Extension(extension.into());
        let files = lock_files(
            workspace,
            &ImplicitNode::Extension(extension.into()),
            format,
        );
        let labels = answer.others.keys().map(String::as_str);
        let (own, others): (Vec<&str>, Vec<&str>) =
            labels.partition(|label| origins.origin_of(label) == Some(&origin));
        if files.is_empty() || own.is_empty() {
            continue;
        }
        let mut definitions = origins.definitions_of(others.into_iter());
        definitions.insert(origins.define_without(&origin, &files)?);
        let mut needs = Needs {
            extension: extension.into(),
            format,
            files,
            pins: Pins::default(),
            definitions,
            targets: BTreeMap::new(),
        };
        needs.pins = needs.pins_in(tree)?;
        add_targets(&mut needs, &origin, answer, origins, paths);
        found.push(needs);
    }
    Ok(found)
}

/// The files in which an extension's packages are pinned.
fn lock_files(
    workspace: &Workspace,
    extension: &ImplicitNode,
    format: PinFormat,
) -> BTreeSet<RepoPathBuf> {
    let info = &workspace.info;
    let mut files = BTreeSet::new();
    if format == PinFormat::Requirements {
        let repos = info.locked_repos.iter();
        let repos = repos.filter(|repo| repo.owner == *extension);
        files.extend(repos.flat_map(|repo| repo.lock_files.iter().cloned()));
        files.retain(|file| {
            LockFormat::of(PackageManager::Pip, file) == Some(LockFormat::Requirements)
        });
        return files;
    }
    let sources = info
        .sources
        .iter()
        .filter(|source| source.node == *extension);
    files.extend(sources.map(|source| source.path.clone()));
    let watches = info.watches.iter().filter(|watch| watch.node == *extension);
    let watched = watches.filter_map(|watch| watched_path(&watch.pattern));
    files.extend(watched.map(RepoPathBuf::from));
    files.retain(|file| matches!(file.file_name(), "go.mod" | "go.sum"));
    files
}

/// Adds what each target is built from, of those that something outside the extension uses.
fn add_targets<'a>(
    needs: &mut Needs,
    origin: &Origin,
    answer: &'a Answer,
    origins: &Origins,
    paths: &ExternalPaths<'a>,
) {
    let is_own = |label: &str| origins.origin_of(label) == Some(origin);
    let mut entries = HashMap::<&str, BTreeSet<String>>::default();
    let mut members = BTreeMap::<&str, Vec<&str>>::new();
    let mut not_loaded = Vec::new();
    for (label, target) in answer.main.by_label.iter().chain(&answer.others) {
        let is_inside = is_own(label);
        if is_inside {
            let canonical_name = &answer.repos[repo_name(label)].canonical_name;
            let name = canonical_name.rsplit(['+', '~']).next().unwrap_or_default();
            members.entry(name).or_default().push(label);
        }
        for input in target.inputs.iter().filter(|input| input.starts_with('@')) {
            if !answer.others.contains_key(input) {
                not_loaded.push(input.as_str());
            }
            if !is_inside && is_own(input) {
                entries.entry(input).or_default();
            }
        }
    }
    for (name, targets) in members {
        for user in paths.users_of(targets) {
            if let Some(repos) = entries.get_mut(user) {
                repos.insert(name.to_owned());
            }
        }
    }
    let incomplete = BTreeSet::from_iter(paths.users_of(not_loaded));
    for (label, repos) in entries {
        let Some(own_label) = origins.own_label(label) else {
            continue;
        };
        // `@pypi//six` leads to a repository with `six` in its name, unless the names have changed.
        let package = own_label.package().path().as_str();
        let has_known_names = needs.format == PinFormat::Go
            || repos
                .iter()
                .any(|repo| needs.format.may_hold(repo, package));
        let mut known = None;
        if has_known_names && !incomplete.contains(label) {
            known = Some(repos);
        }
        needs.targets.insert(own_label, known);
    }
}
