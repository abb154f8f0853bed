//! Collects the seeds of a change, in each of the ways that there are.

use super::list::Seeds;
use super::paths::changed_paths;
use super::{
    broken_toolchains, definitions, files, flags, locks, named, needs, triggers, workspace,
};
use crate::affected::change::Change;
use crate::config::{BazelRun, Trigger};
use crate::graph::{Graph, NodeId};

impl<'s> Seeds<'s> {
    /// Finds the nodes of `head` that a change from `base` touches directly.
    pub fn new(
        base: &'s Graph,
        head: &'s Graph,
        change: &'s Change,
        triggers: &[Trigger],
        run: &'s BazelRun,
    ) -> Self {
        let mut seeds = Self::empty(base, head, change, run);
        let paths = changed_paths(change, base, head);
        for path in &paths {
            files::add_sources(&mut seeds, path);
            workspace::add_watchers(&mut seeds, path);
        }
        for trigger in triggers {
            triggers::add_if_fired(&mut seeds, trigger, &paths);
        }
        flags::add_edited_flags(&mut seeds);
        let explained = locks::add_moved_packages(&mut seeds, &paths);
        workspace::add_module_lock(&mut seeds, &explained);
        definitions::add_differences(&mut seeds, &paths);
        workspace::add_toolchain_registrations(&mut seeds);
        workspace::add_unread_rc_files(&mut seeds, &paths);
        files::add_other_spellings(&mut seeds, &paths);
        if change.is_named {
            named::add_all_defined(&mut seeds, &paths);
        }
        needs::narrow_extensions(&mut seeds);
        broken_toolchains::add_broken_toolchains(&mut seeds);
        workspace::add_types_of_tied_toolchains(&mut seeds);
        flags::close_unused_flags(&mut seeds);
        let is_in_use = |node: NodeId| !seeds.closed.contains(node.0);
        seeds.unchosen_toolchains = head.unchosen_toolchains(&seeds.named_by_run(), is_in_use);
        seeds
    }
}
