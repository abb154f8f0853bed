//! Measures how often changelists break or fix a test, by their files and by their author.
//!
//! Each transition is blamed on its nearest suspect. The changelists are then grouped in several
//! ways, and each group's rate is the share of its changelists that were blamed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::outcomes::ChangelistOutcomes;
use crate::plan::milestone::Position;
use crate::project::walk::Step;
use crate::replay::history::GroundTruth;
use crate::replay::metrics::{Estimate, Proportion};

/// The buckets of recent changes to a file: the least number in each, and its name.
const CHURN_BUCKETS: [(usize, &str); 5] = [
    (0, "1"),
    (2, "2 to 3"),
    (4, "4 to 9"),
    (10, "10 to 29"),
    (30, "30 or more"),
];
/// The buckets of recent authors of a file: the least number in each, and its name.
const AUTHOR_COUNT_BUCKETS: [(usize, &str); 5] = [
    (0, "1"),
    (2, "2"),
    (3, "3"),
    (4, "4 to 5"),
    (6, "6 or more"),
];

/// The properties by which a changelist is grouped.
pub struct ChangelistFeatures {
    /// The author, as `Name <address>`.
    author: String,
    /// A key that is the same for all the ways in which one person signs.
    identity: String,
    /// The greatest number of recent changes to any one of its files.
    max_churn: usize,
    /// The greatest number of recent authors of any one of its files.
    max_authors: usize,
    file_types: Vec<&'static str>,
}

/// The rate of transitions in each group of changelists.
#[derive(Serialize)]
pub struct TransitionRates {
    pub overall: TransitionRate,
    pub by_churn: Vec<TransitionRate>,
    /// The most common type comes first.
    pub by_file_type: Vec<TransitionRate>,
    /// The busiest author comes first.
    pub by_author: Vec<TransitionRate>,
    pub by_number_of_authors: Vec<TransitionRate>,
}

/// How many of the changelists in one group led to a transition.
#[derive(Serialize)]
pub struct TransitionRate {
    pub name: String,
    /// How many changelists in the group have a known outcome.
    pub changelists: usize,
    /// How many of those are the nearest suspect of a transition.
    pub with_transition: usize,
    /// The second count as a share of the first.
    pub chance: Option<Estimate>,
}

/// A changelist with a known outcome.
#[derive(Clone, Copy)]
struct Sample<'a> {
    features: &'a ChangelistFeatures,
    is_blamed: bool,
}

impl ChangelistFeatures {
    /// Takes the features from a step of the walk.
    pub fn new(step: &Step) -> Self {
        let files = &step.analysis.risks;
        Self {
            author: step.author.clone(),
            identity: step.identity.clone(),
            max_churn: files.iter().map(|file| file.changes).max().unwrap_or(0),
            max_authors: files.iter().map(|file| file.authors).max().unwrap_or(0),
            file_types: files
                .iter()
                .map(|file| file.file_type.name())
                .unique()
                .collect(),
        }
    }
}

impl TransitionRates {
    /// Computes the rates. `features` and `outcomes` each have an entry for every changelist.
    pub(super) fn new(
        truth: &GroundTruth,
        features: &[ChangelistFeatures],
        outcomes: &[ChangelistOutcomes],
        shows_names: bool,
    ) -> Self {
        let blamed = blamed_changelists(truth);
        let mut samples = Vec::new();
        for (index, features) in features.iter().enumerate() {
            let is_blamed = blamed.contains(&(index as Position + 1));
            // A changelist whose tests never ran would pass for a safe one, so it is left out.
            if is_blamed || outcomes[index].unknown < outcomes[index].affected {
                samples.push(Sample {
                    features,
                    is_blamed,
                });
            }
        }
        Self {
            overall: TransitionRate::new("all", &samples),
            by_churn: by_bucket(&samples, &CHURN_BUCKETS, |features| features.max_churn),
            by_file_type: by_file_type(&samples),
            by_author: by_author(&samples, shows_names),
            by_number_of_authors: by_bucket(&samples, &AUTHOR_COUNT_BUCKETS, |features| {
                features.max_authors
            }),
        }
    }
}

impl TransitionRate {
    /// Computes the rate of one group.
    fn new(name: &str, group: &[Sample]) -> Self {
        let proportions: Vec<Proportion> = group
            .iter()
            .map(|sample| Proportion::new(sample.is_blamed, 1))
            .collect();
        Self {
            name: name.to_owned(),
            changelists: group.len(),
            with_transition: group.iter().filter(|sample| sample.is_blamed).count(),
            chance: Estimate::rate(&proportions),
        }
    }
}

/// Returns the position of each transition's nearest suspect. The newest wins a tie.
fn blamed_changelists(truth: &GroundTruth) -> HashSet<Position> {
    let mut blamed = HashSet::default();
    for transition in &truth.transitions {
        let suspects = truth.suspects(transition).iter();
        let nearest =
            suspects.min_by_key(|suspect| (suspect.distance(), Reverse(suspect.position())));
        if let Some(nearest) = nearest {
            blamed.insert(nearest.position());
        }
    }
    blamed
}

/// Groups changelists by the bucket that a numeric feature falls in. Empty buckets are left out.
fn by_bucket(
    samples: &[Sample],
    buckets: &[(usize, &str)],
    feature: fn(&ChangelistFeatures) -> usize,
) -> Vec<TransitionRate> {
    let mut groups = vec![Vec::new(); buckets.len()];
    for sample in samples {
        let value = feature(sample.features);
        let bucket = buckets.partition_point(|(min, _)| *min <= value) - 1;
        groups[bucket].push(*sample);
    }
    let mut rates = Vec::new();
    for ((_, name), group) in buckets.iter().zip(groups) {
        if !group.is_empty() {
            rates.push(TransitionRate::new(name, &group));
        }
    }
    rates
}

/// Groups changelists by file type. One that touches several types is in the group of each.
fn by_file_type(samples: &[Sample]) -> Vec<TransitionRate> {
    let mut groups: BTreeMap<&str, Vec<Sample>> = BTreeMap::new();
    for sample in samples {
        for file_type in &sample.features.file_types {
            groups.entry(file_type).or_default().push(*sample);
        }
    }
    let mut rates = Vec::new();
    for (file_type, group) in groups {
        rates.push(TransitionRate::new(file_type, &group));
    }
    rates.sort_by_key(|rate| Reverse(rate.changelists));
    rates
}

/// Groups changelists by author.
///
/// Unless `shows_names`, authors are numbered in order of appearance. A hash of the address would
/// not hide them from anyone who has a list of addresses.
fn by_author(samples: &[Sample], shows_names: bool) -> Vec<TransitionRate> {
    let mut groups: IndexMap<&str, Vec<Sample>> = IndexMap::new();
    for sample in samples {
        groups
            .entry(&sample.features.identity)
            .or_default()
            .push(*sample);
    }
    let mut rates = Vec::new();
    for (index, group) in groups.values().enumerate() {
        let name = if shows_names {
            group[0].features.author.clone()
        } else {
            format!("author {}", index + 1)
        };
        rates.push(TransitionRate::new(&name, group));
    }
    rates.sort_by_key(|rate| Reverse(rate.changelists));
    rates
}
