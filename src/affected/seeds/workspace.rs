//! Seeds for changes to the workspace as a whole that no node's digest shows.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::definitions::cause_in_package;
use super::list::Seeds;
use super::paths::ChangedPath;
use crate::affected::reason::Reason;
use crate::loading::is_named_like_rc_file;
use crate::package::ImplicitNode;
use crate::pattern::Glob;

/// Seeds the implicit nodes that watch a path.
pub fn add_watchers(seeds: &mut Seeds, changed: &ChangedPath) {
    for watch in &seeds.head.workspace.watches {
        let glob = Glob::new(&watch.pattern).with_dotfiles();
        let is_watched = if changed.is_directory {
            watch.enters_directories
                && (glob.matches(&changed.path) || glob.may_enter(&changed.path))
        } else {
            let mut locked_repos = seeds.head.workspace.locked_repos.iter();
            glob.matches(&changed.path)
                && !locked_repos.any(|repo| repo.compares(&watch.node, &changed.path))
        };
        if is_watched {
            seeds.add_implicit(&watch.node, Reason::Source, changed.cause);
        }
    }
}

/// Seeds the extensions and modules whose part of `MODULE.bazel.lock` changed. The part of an
/// `explained` one only follows a change to its own lock file.
pub fn add_module_lock(seeds: &mut Seeds, explained: &BTreeSet<ImplicitNode>) {
    let Some(lock) = &seeds.change.module_lock else {
        return;
    };
    let mut nodes = Vec::from_iter(lock.diff.repinned.difference(explained));
    if may_refuse_stale_lock(seeds) {
        nodes.extend(lock.diff.refreshed.difference(explained));
    }
    for node in nodes {
        // An extension that only other modules use has no node.
        if seeds.head.find_implicit(node).is_some() {
            seeds.add_implicit(node, Reason::Source, lock.cause);
        } else {
            seeds.add_implicit(&ImplicitNode::Modules, Reason::Source, lock.cause);
        }
    }
}

/// Whether the run may have `--lockfile_mode=error`.
fn may_refuse_stale_lock(seeds: &Seeds) -> bool {
    let command_line = seeds.run.parsed_flags();
    let mut flags = command_line.iter().chain(&seeds.head.workspace.flags);
    flags.any(|flag| {
        flag.name == "lockfile_mode"
            && flag.value.eq_ignore_ascii_case("error")
            && seeds.configs.allows(flag)
    })
}

/// Seeds the users of toolchains of which one was registered, unregistered or moved in the order,
/// since another may then win.
pub fn add_toolchain_registrations(seeds: &mut Seeds) {
    let old = seeds.base.registered_toolchains();
    let new = seeds.head.registered_toolchains();
    for reaches in old.keys().merge(new.keys()).dedup() {
        if old.get(reaches) == new.get(reaches) {
            continue;
        }
        let mut cause = seeds
            .cause_of_implicit(&ImplicitNode::Modules)
            .or(seeds.cause_of_implicit(&ImplicitNode::Settings));
        // With the workspace's files unchanged, a pattern has come to match other toolchains.
        if cause.is_none()
            && let Some([toolchain, ..]) = new.get(reaches).or(old.get(reaches)).map(Vec::as_slice)
        {
            cause = Some(cause_in_package(seeds, toolchain.package(), &[]));
        }
        seeds.add_key(reaches, 0, Reason::Toolchain, cause.unwrap_or_default());
    }
}

/// Seeds the type of each toolchain that is tied to platforms and is defined differently. Bazel
/// reads every `toolchain` to choose one, so a mistake in any of them fails all users of the type.
pub fn add_types_of_tied_toolchains(seeds: &mut Seeds) {
    let head = seeds.head;
    for index in 0..seeds.list.len() {
        let seed = seeds.list[index];
        if let Some(type_node) = head.type_of_tied_toolchain(seed.node) {
            seeds.add(type_node, seed.distance, Reason::Toolchain, seed.cause);
        }
    }
}

/// Seeds the settings for a changed rc file that loading did not read, since `--bazelrc` may name
/// it all the same. One that was read is compared by its flags.
pub fn add_unread_rc_files(seeds: &mut Seeds, paths: &[ChangedPath]) {
    let sources = &seeds.head.workspace.sources;
    let was_read = |changed: &ChangedPath| {
        let mut sources = sources.iter();
        sources.any(|source| source.node == ImplicitNode::Settings && source.path == changed.path)
    };
    for changed in paths {
        if !is_named_like_rc_file(&changed.path) {
            continue;
        }
        // The file may have been read through a link.
        let mut same_file = paths.iter().filter(|other| other.cause == changed.cause);
        if !same_file.any(was_read) {
            seeds.add_implicit(&ImplicitNode::Settings, Reason::External, changed.cause);
        }
    }
}
