//! Ranks the libraries whose splitting would have spared the most test runs.
//!
//! The walk notes each edit to a library's files, with the tests that it reaches through that
//! library alone. Had the edited files been a library of their own, only the users that need them
//! would have been affected. Who needs them is judged at the last commit, by `library_parts`.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use roaring::RoaringBitmap;
use serde::Serialize;

use super::charges::{Charges, CostSource, MAX_RANKED, TotalCost};
use super::dominators::DominatorTree;
use super::library_parts::{Part, SourceFile, movable_parts};
use crate::explain::Locator;
use crate::graph::{Graph, NodeId};
use crate::label::Label;
use crate::package::NodeKind;
use crate::project::files_by_rule;
use crate::replay::history::GroundTruth;
use crate::risk::Identifiers;

/// How many libraries have their sources read, those whose edits cost the most.
const MAX_EXAMINED: usize = 50;
/// A library with more files is not examined, since each is compared with every other.
const MAX_FILES: usize = 1000;
/// A larger file is not read.
const MAX_FILE_BYTES: usize = 4 << 20;

/// A way to split a library, and the testing that it would have spared.
#[derive(Serialize)]
pub struct Split {
    /// Its name is the library's label.
    #[serde(flatten)]
    pub saving: CostSource,
    /// The files to move to a library of their own, by their names in the package.
    pub files: Vec<String>,
    /// How many targets depend directly on the library.
    pub users: usize,
    /// How many of those need the files that move.
    pub users_of_files: usize,
}

/// The edits to each library so far, by its label.
#[derive(Default)]
pub struct LibraryEdits(HashMap<String, Vec<Edit>>);

/// What one changelist did to a library that it reaches only through that library's files.
struct Edit {
    /// The names of the edited files in the package.
    files: Vec<String>,
    /// The ids of the tests that it reaches through this library alone.
    tests: RoaringBitmap,
}

/// A library of the last commit that could be split.
struct Candidate<'e> {
    label: &'e str,
    edits: &'e [Edit],
    users: Vec<NodeId>,
    parts: Vec<Part>,
}

impl LibraryEdits {
    /// Notes the libraries that one changelist edits.
    pub fn add_changelist(&mut self, tree: &DominatorTree) {
        let mut edits: Vec<(NodeId, Edit)> = Vec::new();
        // For each place, the index in `edits` of the library that dominates it.
        let mut edit_over = vec![None; tree.place_count()];
        for place in 1..tree.place_count() {
            edit_over[place] = edit_over[tree.parent(place)];
            if let Some(library) = tree.node(place)
                && let Some(files) = edited_files(tree, library, place)
            {
                edit_over[place] = Some(edits.len());
                let tests = RoaringBitmap::new();
                edits.push((library, Edit { files, tests }));
            }
        }
        for &(place, test) in &tree.tests {
            if let Some(index) = edit_over[place] {
                edits[index].1.tests.insert(test as u32);
            }
        }
        for (library, edit) in edits {
            if !edit.tests.is_empty() {
                let label = tree.graph.label(library).to_string();
                self.0.entry(label).or_default().push(edit);
            }
        }
    }

    /// Returns the best split of each library that has one, the best first.
    pub fn into_ranking(self, head: Locator, truth: &GroundTruth, total: TotalCost) -> Vec<Split> {
        let _span = tracing::info_span!("find the libraries to split").entered();
        let graph = head.graph;
        let files = files_by_rule(graph, graph.nodes(""));
        let mut libraries = Vec::new();
        for (label, edits) in &self.0 {
            if let Some(node) = graph.find(Label::new(label))
                && let Some(files) = files.get(&node)
                && (2..=MAX_FILES).contains(&files.len())
            {
                let cost = charges_of(edits.iter().map(|edit| edit.tests.clone()), truth);
                libraries.push((total.row(label.clone(), cost), node, edits));
            }
        }
        libraries.sort_unstable_by(|left, right| left.0.costliest_first(&right.0));
        libraries.truncate(MAX_EXAMINED);

        let candidates: Vec<Candidate> = libraries
            .par_iter()
            .filter_map(|(cost, node, edits)| {
                let mut parts = movable_parts(&read_sources(head, &files[node])?);
                parts.retain(|part| edits.iter().any(|edit| edit.is_within(part)));
                Some(Candidate {
                    label: &cost.name,
                    edits,
                    users: graph.dependents(*node).unique().collect(),
                    parts,
                })
            })
            .filter(|candidate| !candidate.parts.is_empty())
            .collect();

        let users = candidates.iter().flat_map(|candidate| &candidate.users);
        let words: HashMap<NodeId, Identifiers> = users
            .unique()
            .collect_vec()
            .into_par_iter()
            .filter_map(|user| Some((*user, words_in(head, files.get(user)?)?)))
            .collect();
        let mut splits: Vec<Split> = candidates
            .par_iter()
            .filter_map(|candidate| candidate.best_split(graph, &words, truth, total))
            .collect();
        splits.sort_unstable_by(|left, right| left.saving.costliest_first(&right.saving));
        splits.truncate(MAX_RANKED);
        splits
    }
}

impl Edit {
    fn is_within(&self, part: &Part) -> bool {
        self.files.iter().all(|file| part.files.contains(file))
    }
}

impl Candidate<'_> {
    /// Returns the part whose move spares the most. `words` has those of each user with sources.
    fn best_split(
        &self,
        graph: &Graph,
        words: &HashMap<NodeId, Identifiers>,
        truth: &GroundTruth,
        total: TotalCost,
    ) -> Option<Split> {
        // A test that has since stopped depending on the library is not spared by a split.
        let dependent_tests = tests_above(graph, &self.users, truth);
        let mut splits = Vec::new();
        for part in &self.parts {
            // A user with no sources, such as an alias, passes the whole library on.
            let mut needing = self.users.clone();
            needing.retain(|user| words.get(user).is_none_or(|words| part.is_named_in(words)));
            // Files that nobody names are used in a way that the text does not show.
            if needing.is_empty() {
                continue;
            }
            let freed = &dependent_tests - tests_above(graph, &needing, truth);
            let edits = self.edits.iter().filter(|edit| edit.is_within(part));
            let spared = charges_of(edits.map(|edit| &edit.tests & &freed), truth);
            if spared.runs > 0 {
                splits.push(Split {
                    saving: total.row(self.label.to_owned(), spared),
                    files: part.files.clone(),
                    users: self.users.len(),
                    users_of_files: needing.len(),
                });
            }
        }
        splits.into_iter().min_by(|left, right| {
            let by_saving = left.saving.costliest_first(&right.saving);
            by_saving.then(left.files.len().cmp(&right.files.len()))
        })
    }
}

/// Returns the edited files of a library, if the change enters it through those alone.
fn edited_files(tree: &DominatorTree, library: NodeId, place: usize) -> Option<Vec<String>> {
    let graph = tree.graph;
    if !matches!(graph.kind(library), NodeKind::Rule | NodeKind::ManualRule) {
        return None;
    }
    let mut files = Vec::new();
    for entry in tree.entries(place) {
        let file = tree.node(entry)?;
        if graph.kind(file) != NodeKind::Source {
            return None;
        }
        files.push(graph.label(file).name().to_owned());
    }
    Some(files)
}

/// Adds up the runs of the tests of some changelists.
fn charges_of(changelists: impl Iterator<Item = RoaringBitmap>, truth: &GroundTruth) -> Charges {
    let mut total = Charges::default();
    for tests in changelists {
        let mut charges = Charges::default();
        for test in tests {
            charges.add_run(truth.results.expected_seconds(test as usize));
        }
        total.add_changelist(charges);
    }
    total
}

/// Returns the ids of the tests that are among some targets or depend on one.
fn tests_above(graph: &Graph, targets: &[NodeId], truth: &GroundTruth) -> RoaringBitmap {
    let mut seen: RoaringBitmap = targets.iter().map(|target| target.0).collect();
    let mut pending = targets.to_vec();
    let mut tests = RoaringBitmap::new();
    while let Some(node) = pending.pop() {
        if let Some(test) = truth.index.find(graph.key(node)) {
            tests.insert(test as u32);
        }
        graph.for_each_affected(node, |user| {
            if seen.insert(user.0) {
                pending.push(user);
            }
        });
    }
    tests
}

/// Reads source files. Returns `None` if one is too large, or is not on this machine: a partial
/// clone would have to fetch each on its own.
fn read_sources(head: Locator, files: &[NodeId]) -> Option<Vec<SourceFile>> {
    let mut sources = Vec::new();
    for file in files.iter().unique() {
        let label = head.graph.label(*file);
        let path = head.graph.workspace.repos.path_of(label)?;
        let entry = head.tree.local_entry(&path)?;
        sources.push(SourceFile {
            name: label.name().to_owned(),
            text: head.tree.read_local(entry.id, MAX_FILE_BYTES)?,
        });
    }
    Some(sources)
}

/// Returns the words in any of some source files, if all can be read.
fn words_in(head: Locator, files: &[NodeId]) -> Option<Identifiers> {
    let sources = read_sources(head, files)?;
    let words = sources.iter().map(|file| Identifiers::in_text(&file.text));
    Some(Identifiers::union(&words.collect_vec()))
}
