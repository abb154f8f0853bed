//! Finds the cures that are worth trying for a cause, from the sample that shows it best.

use roaring::RoaringBitmap;

use super::cause::{Cause, is_undeclared, is_unknown, widest_step};
use super::cure::Cure;
use super::sample::Sample;
use crate::affected::entry_for;
use crate::config::Ignored;
use crate::graph::NodeId;
use crate::package::NodeKind;

/// A cause that needs more entries than this is not one for `ignore`.
const MAX_IGNORED: usize = 6;

/// Lists the cures that may remove a cause from a sample.
pub fn candidates(sample: &Sample, cause: &Cause) -> Vec<Cure> {
    let graph = &sample.saved.graph;
    let tests = &sample.widened[cause];
    let reach = sample.search(&sample.saved.run, RoaringBitmap::new()).reach;
    let mut cures = Vec::new();
    if sample.saved.run.configs.is_none() {
        cures.push(Cure::Configs);
    }
    if sample.saved.run.platform.is_none() {
        cures.push(Cure::Platform);
    }
    for node in reach.way_back(sample.first_by_label(tests)) {
        if is_unknown(graph, node) && graph.facts.is_none() {
            cures.push(Cure::Sync);
        }
        if (is_undeclared(graph, node) || graph.kind(node) == NodeKind::Missing)
            && !graph.is_range(node)
            && let Some(note) = graph.note(graph.package_of(node))
        {
            cures.extend(note.macros.into_iter().map(|call| Cure::Model(call.repo)));
        }
    }
    if cause.kind.is_guess()
        && let Some(entries) = entries_to_ignore(sample, tests)
    {
        cures.push(Cure::Ignore(entries));
    }
    cures
}

/// Finds a few entries for `ignore` that keep a sample from most of some tests, and from none that
/// it reaches along declared dependencies.
///
/// Cutting one path often leaves another, as when two toolchains are built from the same library.
/// So this goes on with the path that is left.
fn entries_to_ignore(sample: &Sample, tests: &RoaringBitmap) -> Option<Vec<Ignored>> {
    let mut entries = Vec::new();
    loop {
        let searched = sample.search(&sample.saved.run, sample.saved.ignored_nodes(&entries));
        let left = sample.tests_in(&searched) & tests;
        if left.len() * 2 < tests.len() {
            return Some(entries);
        }
        if entries.len() == MAX_IGNORED {
            return None;
        }
        let path = searched.reach.path_to(sample.first_by_label(&left));
        entries.push(entry_on(sample, &path)?);
    }
}

/// The entry that cuts a path nearest to its widest step, and loses no declared dependency.
fn entry_on(sample: &Sample, path: &[NodeId]) -> Option<Ignored> {
    let graph = &sample.saved.graph;
    let widest = widest_step(graph, path);
    let up_to_widest = path[..=widest].iter().rev().copied();
    let mut after = path[widest..].iter().copied();
    let unknown_label = after.find(|node| graph.kind(*node) == NodeKind::Missing);
    for node in up_to_widest.chain(unknown_label) {
        // Ignoring the changed file itself would cure one commit only. Ignoring a repository would
        // hide its upgrades, and a placeholder has no name to write.
        if graph.kind(node) == NodeKind::Source || is_undeclared(graph, node) {
            continue;
        }
        let entry = entry_for(graph, node)?;
        let selection = Cure::Ignore(vec![entry.clone()]).selection(sample);
        if sample.declared.is_subset(&selection) {
            return Some(entry);
        }
    }
    None
}
