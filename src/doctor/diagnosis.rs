//! Sums up the samples.
//!
//! A [`Diagnosis`] is serialized as the JSON of `tapsel doctor`, so the names of its fields are
//! public. A share is of all tests, from 0 to 1, and is the mean over the samples.

use serde::Serialize;

use super::findings::{Examiner, Finding, ranked_causes};
use super::sample::mean;
use super::samples::{Basis, Samples};
use crate::affected::check_ignored;
use crate::error::Result;
use crate::project::{Project, SyncStatus, in_pool};

/// A kind of cause with less than this share is not worth a finding.
const MIN_SHARE: f64 = 0.005;

/// How wide the selection is in a repository, and why.
#[derive(Serialize)]
pub struct Diagnosis {
    pub basis: Basis,
    /// How many changes were examined.
    pub changes: usize,
    /// Whether the clone's history is cut off.
    pub shallow: bool,
    /// How many tests there are after the last change, with one for each unsure package.
    pub tests: usize,
    pub unsure_packages: usize,
    /// The sync that was used, if one was, and how much of it holds after the last change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync: Option<SyncStatus>,
    /// The share that a change selects.
    pub selected: f64,
    /// The share that it reaches along declared dependencies.
    pub declared: f64,
    /// The share that only `ignore` keeps from being selected.
    pub ignored: f64,
    /// How many of the changes select every test.
    pub select_everything: usize,
    /// The causes of the rest by kind, the largest first.
    pub causes: Vec<Finding>,
    /// The share of the kinds that are too small to list.
    pub other_causes: f64,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Diagnosis {
    /// Examines the project's range, or its latest commits. `tick` is called for each commit.
    pub fn new(project: &Project, tick: &(dyn Fn() + Sync)) -> Result<Self> {
        in_pool(|| Ok(Self::of_samples(project, &Samples::take(project, tick)?)))
    }

    fn of_samples(project: &Project, taken: &Samples) -> Self {
        let _span = tracing::info_span!("measure the cures").entered();
        let samples = &taken.list;
        let mut examiner = Examiner::new(project, taken);
        let mut causes = Vec::new();
        let mut other_causes = 0.0;
        for group in ranked_causes(samples) {
            if group.share >= MIN_SHARE {
                causes.push(examiner.finding(group));
            } else {
                other_causes += group.share;
            }
        }
        let notes = taken.graph.notes().into_iter();
        let unsure = notes.filter(|(package, _)| taken.graph.wildcard(package).is_some());
        Self {
            basis: taken.basis,
            changes: samples.len(),
            shallow: project.repository.is_shallow(),
            tests: samples.last().map_or(0, |sample| sample.test_count),
            unsure_packages: unsure.count(),
            sync: SyncStatus::of(&taken.graph),
            selected: mean(samples, |sample| sample.share(&sample.selected)),
            declared: mean(samples, |sample| sample.share(&sample.declared)),
            ignored: mean(samples, |sample| sample.share(&sample.ignored)),
            select_everything: samples
                .iter()
                .filter(|sample| sample.selects_everything)
                .count(),
            causes,
            other_causes,
            warnings: check_ignored(&taken.graph, &project.config.ignore),
        }
    }
}
