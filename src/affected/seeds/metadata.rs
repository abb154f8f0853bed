//! Seeds for the rules that differ only in their visibility or in the order of their tags.
//!
//! Bazel builds such a rule as before. The change matters only to a user whom Bazel refuses on one
//! side of it, and to a rule or aspect that reads those attributes.

use std::collections::VecDeque;

use roaring::RoaringBitmap;

use super::list::Seeds;
use crate::affected::change::Cause;
use crate::affected::reason::Reason;
use crate::graph::{Graph, NodeId};
use crate::package::{NodeKey, NodeKind, Visibility};

/// Seeds what a change to the metadata of some rules reaches. Each comes with its cause.
pub fn add_metadata_differences(seeds: &mut Seeds, rules: &[(&NodeKey, Cause)]) {
    let Seeds { base, head, .. } = *seeds;
    let mut visited = RoaringBitmap::new();
    for &(key, cause) in rules {
        let Some((before, rule)) = base.find_key(key).zip(head.find_key(key)) else {
            continue;
        };
        let old = &base.rule_info(before).visibility;
        let new = &head.rule_info(rule).visibility;
        if !is_safely_wider(head, old, new) {
            seeds.add(rule, 1, Reason::Definition, cause);
            continue;
        }
        if old != new {
            add_users_once_refused(seeds, rule, old, cause);
        }
        add_readers(seeds, rule, cause, &mut visited);
    }
}

/// Whether `new` admits all that `old` did, and adds no group that may not exist.
fn is_safely_wider(head: &Graph, old: &Visibility, new: &Visibility) -> bool {
    new.includes(old)
        && new.groups().all(|group| {
            let kind = head.find(group).map(|node| head.kind(node));
            kind == Some(NodeKind::PackageGroup) || old.groups().any(|known| known == group)
        })
}

/// Seeds the users of a rule or its outputs that `old` shut out, since the change mends them.
fn add_users_once_refused(seeds: &mut Seeds, rule: NodeId, old: &Visibility, cause: Cause) {
    // The graph does not have a group's packages, and any user may have been among them.
    if old.groups().next().is_some() {
        return;
    }
    let head = seeds.head;
    for user in head.dependents(rule) {
        let package = head.package_of(user);
        let kind = head.kind(user);
        if kind == NodeKind::Generated {
            add_users_once_refused(seeds, user, old, cause);
        } else if kind.is_rule() && package != head.package_of(rule) && !old.lists(package) {
            seeds.add(user, 2, Reason::Definition, cause);
        }
    }
}

/// Seeds the nearest rules that may read the metadata of `rule`: itself, or through an aspect any
/// rule that depends on it.
fn add_readers(seeds: &mut Seeds, rule: NodeId, cause: Cause, visited: &mut RoaringBitmap) {
    let head = seeds.head;
    let mut pending = VecDeque::from([(rule, 1)]);
    while let Some((node, distance)) = pending.pop_front() {
        if !visited.insert(node.0) {
            continue;
        }
        if head.rule_info(node).reads_metadata {
            seeds.add(node, distance, Reason::Definition, cause);
            continue;
        }
        for user in head.dependents(node) {
            let step = u32::from(head.kind(user).adds_distance());
            pending.push_back((user, distance + step));
        }
    }
}
