//! Ranks the causes by kind, and finds an example and the cures for each kind.
//!
//! The types here are part of the JSON of `tapsel doctor`, so the names of their fields are public.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use roaring::RoaringBitmap;
use serde::Serialize;

use super::cause::{Cause, CauseKind};
use super::cure::{Cure, unknown_symbols};
use super::prescribe::candidates;
use super::sample::Sample;
use super::samples::Samples;
use crate::affected::names_something;
use crate::explain::{Explainer, Step};
use crate::graph::Graph;
use crate::project::Project;

/// Cures are sought for this many of the largest causes of a kind.
const MAX_TREATED: usize = 3;
/// A cure must remove this much of a kind of cause to be offered for it.
const MIN_CURED: f64 = 0.1;
/// A cure that spares the average commit less than this share of the tests is not worth offering.
const MIN_SAVED: f64 = 0.005;
/// A change of fewer files than this makes an example that is easy to follow.
const MAX_EXAMPLE_FILES: usize = 10;

/// The causes of one kind.
#[derive(Serialize)]
pub struct CauseGroup {
    pub kind: CauseKind,
    pub share: f64,
    /// The largest first.
    pub names: Vec<NamedShare>,
}

/// The share of one cause.
#[derive(Serialize)]
pub struct NamedShare {
    pub name: String,
    pub share: f64,
}

/// The causes of one kind, with an example and their cures.
#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub group: CauseGroup,
    /// In how many of the changes it selects a test.
    pub changes: usize,
    pub example: Example,
    /// The safest first.
    pub cures: Vec<MeasuredCure>,
}

/// The change in which the largest cause selects the most, and its path to one of the tests.
#[derive(Serialize)]
pub struct Example {
    /// It is absent for an imagined edit.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// The changed file at which the path starts.
    pub file: String,
    pub test: String,
    /// How many tests there were then, how many the change selects, and how many for this cause.
    pub tests: usize,
    pub selected: u64,
    pub for_cause: u64,
    pub path: Vec<Step>,
}

/// A cure, and what it does to the whole selection.
#[derive(Serialize)]
pub struct MeasuredCure {
    #[serde(rename = "kind", serialize_with = "serialize_kind")]
    pub cure: Cure,
    /// What to paste.
    pub text: String,
    /// The share that it takes from the selection, whatever the cause.
    pub saves: f64,
    /// Whether that is what the user will get, and not only the most.
    pub exact: bool,
}

fn serialize_kind<S: serde::Serializer>(cure: &Cure, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(cure.name())
}

/// The causes of all samples by kind, the largest first.
pub fn ranked_causes(samples: &[Sample]) -> Vec<CauseGroup> {
    let mut shares = BTreeMap::<CauseKind, BTreeMap<&str, f64>>::new();
    for sample in samples {
        for (cause, tests) in &sample.widened {
            let of_kind = shares.entry(cause.kind).or_default();
            *of_kind.entry(&cause.name).or_default() += sample.share(tests) / samples.len() as f64;
        }
    }
    let mut groups = Vec::new();
    for (kind, of_kind) in shares {
        let share = of_kind.values().sum();
        let mut names = Vec::new();
        for (name, share) in of_kind {
            let name = name.to_owned();
            names.push(NamedShare { name, share });
        }
        names.sort_by(|a, b| b.share.total_cmp(&a.share));
        groups.push(CauseGroup { kind, share, names });
    }
    groups.sort_by(|a, b| b.share.total_cmp(&a.share));
    groups
}

/// Makes the findings, and measures a cure once even if several of them share it.
pub struct Examiner<'e> {
    project: &'e Project,
    samples: &'e [Sample],
    /// The graph after the last sample.
    graph: &'e Graph,
    /// The tests that each cure takes from each sample.
    removed: BTreeMap<Cure, Vec<RoaringBitmap>>,
}

impl<'e> Examiner<'e> {
    pub fn new(project: &'e Project, taken: &'e Samples) -> Self {
        Self {
            project,
            samples: &taken.list,
            graph: &taken.graph,
            removed: BTreeMap::new(),
        }
    }

    pub fn finding(&mut self, group: CauseGroup) -> Finding {
        let kind = group.kind;
        let mut largest = Vec::new();
        for named in group.names.iter().take(MAX_TREATED) {
            let name = named.name.clone();
            largest.push(Cause { kind, name });
        }
        let cures = self.cures_to_try(&largest).into_iter();
        let cures = cures.filter_map(|cure| self.measure(cure, &group));
        let mut cures = cures.collect_vec();
        // A model is work to write, so only the best is offered.
        cures.dedup_by(|later, earlier| {
            let are_models = later.cure.name() == earlier.cure.name();
            if are_models && later.saves > earlier.saves {
                std::mem::swap(later, earlier);
            }
            are_models
        });
        let samples = self.samples.iter();
        let with_kind = samples.filter(|sample| !sample.widened_by(kind).is_empty());
        Finding {
            changes: with_kind.count(),
            example: self.example(&largest[0]),
            cures,
            group,
        }
    }

    /// The sample that shows a cause best. Of those in which it is about as large, that is the
    /// latest with few files.
    fn clearest_sample(&self, cause: &Cause) -> &'e Sample {
        let samples = self.samples.iter();
        let with_cause = samples.filter(|sample| sample.widened.contains_key(cause));
        let clearest = with_cause.max_by_key(|sample| {
            let tenths = (10.0 * sample.share(&sample.widened[cause])).round() as u32;
            (tenths, sample.saved.change.paths.len() < MAX_EXAMPLE_FILES)
        });
        clearest.expect("the cause is that of a sample")
    }

    fn example(&self, cause: &Cause) -> Example {
        let sample = self.clearest_sample(cause);
        let saved = &sample.saved;
        let tests = &sample.widened[cause];
        let test = sample.first_by_label(tests);
        let reach = sample.search(&saved.run, RoaringBitmap::new()).reach;
        let commit = sample.commit.as_ref();
        let tree = commit.map_or(self.project.head_tree(), |commit| &commit.tree);
        let path =
            Explainer::new(&saved.graph, sample.flags(), tree).steps(&saved.change, &reach, test);
        Example {
            commit: commit.map(|commit| commit.id.to_string()),
            subject: commit.map(|commit| self.project.repository.subject(commit.id)),
            file: path[0].name.clone().unwrap_or_default(),
            test: saved.graph.label(test).to_string(),
            tests: sample.test_count,
            selected: sample.selected.len(),
            for_cause: tests.len(),
            path,
        }
    }

    /// The candidates for some causes, the safest first, with all entries for `ignore` in one.
    fn cures_to_try(&self, causes: &[Cause]) -> BTreeSet<Cure> {
        let mut cures = BTreeSet::new();
        let mut to_ignore = Vec::new();
        for cause in causes {
            for cure in candidates(self.clearest_sample(cause), cause) {
                match cure {
                    Cure::Ignore(entries) => to_ignore.extend(entries),
                    // The macros of an old commit may have gone since.
                    Cure::Model(repo) if unknown_symbols(self.graph, &repo).is_empty() => {}
                    other => drop(cures.insert(other)),
                }
            }
        }
        // An entry for a target that has gone since would cure nothing from here on.
        to_ignore.retain(|entry| names_something(self.graph, entry));
        if !to_ignore.is_empty() {
            cures.insert(Cure::Ignore(
                to_ignore.into_iter().sorted().dedup().collect(),
            ));
        }
        cures
    }

    /// Tries a cure on every sample. Returns `None` if it does little for a group, or if it is an
    /// `ignore` that loses a declared dependency.
    fn measure(&mut self, cure: Cure, group: &CauseGroup) -> Option<MeasuredCure> {
        let samples = self.samples;
        let removed = self.removed.entry(cure.clone()).or_insert_with(|| {
            let remove = |sample: &Sample| &sample.selected - cure.selection(sample);
            samples.par_iter().map(remove).collect()
        });
        let mut saves = 0.0;
        let mut cured = 0.0;
        for (sample, removed) in samples.iter().zip(removed.iter()) {
            if matches!(cure, Cure::Ignore(_)) && !removed.is_disjoint(&sample.declared) {
                return None;
            }
            saves += sample.share(removed) / samples.len() as f64;
            let of_kind = sample.widened_by(group.kind) & removed;
            cured += sample.share(&of_kind) / samples.len() as f64;
        }
        if cured < MIN_CURED * group.share || saves < MIN_SAVED {
            return None;
        }
        Some(MeasuredCure {
            text: cure.text(self.graph, &self.project.config.ignore),
            exact: cure.is_exact(),
            saves,
            cure,
        })
    }
}
