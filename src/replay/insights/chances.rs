//! How the chance that a changelist causes a transition goes with its files and its author.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::Outcomes;
use crate::project::walk::Step;
use crate::replay::Estimate;
use crate::replay::past::Truth;

/// Each with the least that it holds.
const CHURN: [(usize, &str); 5] = [
    (0, "1"),
    (2, "2 to 3"),
    (4, "4 to 9"),
    (10, "10 to 29"),
    (30, "30 or more"),
];
const CROWD: [(usize, &str); 5] = [
    (0, "1"),
    (2, "2"),
    (3, "3"),
    (4, "4 to 5"),
    (6, "6 or more"),
];

/// Of one changelist.
pub struct Traits {
    author: String,
    identity: String,
    /// The most that one of its files has had lately.
    changes: usize,
    authors: usize,
    file_types: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Chances {
    pub overall: Chance,
    pub by_churn: Vec<Chance>,
    pub by_file_type: Vec<Chance>,
    /// The busiest first.
    pub by_author: Vec<Chance>,
    pub by_number_of_authors: Vec<Chance>,
}

#[derive(Serialize)]
pub struct Chance {
    pub name: String,
    /// Those with a known outcome, and those of them that are the nearest suspect of a transition.
    pub changelists: usize,
    pub with_transition: usize,
    pub chance: Option<Estimate>,
}

impl Traits {
    pub fn of(step: &Step) -> Self {
        let risks = &step.analysis.risks;
        Self {
            author: step.author.clone(),
            identity: step.identity.clone(),
            changes: risks.iter().map(|risk| risk.changes).max().unwrap_or(0),
            authors: risks.iter().map(|risk| risk.authors).max().unwrap_or(0),
            file_types: risks
                .iter()
                .map(|risk| risk.file_type.name)
                .unique()
                .collect(),
        }
    }
}

impl Chances {
    pub(super) fn of(
        truth: &Truth,
        traits: &[Traits],
        outcomes: &[Outcomes],
        shows_names: bool,
    ) -> Self {
        let mut is_blamed = vec![false; traits.len()];
        for event in &truth.events {
            let nearest = truth
                .suspects(event)
                .min_by_key(|(position, distance)| (*distance, Reverse(*position)));
            nearest
                .into_iter()
                .for_each(|(position, _)| is_blamed[position as usize - 1] = true);
        }
        // A changelist whose tests never ran would pass for a safe one.
        let all = traits.iter().zip(is_blamed).zip(outcomes);
        let judged = all
            .filter(|((_, is_blamed), it)| *is_blamed || it.unknown < it.affected)
            .map(|it| it.0)
            .collect_vec();

        let mut people: IndexMap<&str, (&str, Vec<bool>)> = IndexMap::new();
        let mut file_types: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
        for (traits, is_blamed) in &judged {
            people
                .entry(&traits.identity)
                .or_insert((&traits.author, Vec::new()))
                .1
                .push(*is_blamed);
            traits
                .file_types
                .iter()
                .for_each(|name| file_types.entry(name).or_default().push(*is_blamed));
        }
        // A hash of the address could be undone by anyone who has a list of addresses.
        let name = |author: &str, number: usize| {
            if shows_names {
                author.into()
            } else {
                format!("author {number}")
            }
        };
        let by_author = people
            .values()
            .zip(1..)
            .map(|((author, all), number)| Chance::new(name(author, number), all));
        let by_file_type = file_types
            .iter()
            .map(|(name, all)| Chance::new(name.to_string(), all));
        Self {
            overall: Chance::new("all".into(), &judged.iter().map(|it| it.1).collect_vec()),
            by_churn: banded(&judged, &CHURN, |traits| traits.changes),
            by_file_type: by_file_type
                .sorted_by_key(|chance| Reverse(chance.changelists))
                .collect(),
            by_author: by_author
                .sorted_by_key(|chance| Reverse(chance.changelists))
                .collect(),
            by_number_of_authors: banded(&judged, &CROWD, |traits| traits.authors),
        }
    }
}

impl Chance {
    fn new(name: String, are_blamed: &[bool]) -> Self {
        Self {
            name,
            changelists: are_blamed.len(),
            with_transition: are_blamed.iter().filter(|is_blamed| **is_blamed).count(),
            chance: Estimate::rate(
                are_blamed
                    .iter()
                    .map(|is_blamed| (u32::from(*is_blamed), 1)),
            ),
        }
    }
}

fn banded(
    judged: &[(&Traits, bool)],
    bands: &[(usize, &str)],
    size: fn(&Traits) -> usize,
) -> Vec<Chance> {
    let band = |traits: &Traits| bands.partition_point(|(least, _)| *least <= size(traits)) - 1;
    let groups = judged
        .iter()
        .map(|(traits, is_blamed)| (band(traits), *is_blamed))
        .into_group_map();
    groups
        .into_iter()
        .sorted()
        .map(|(band, all)| Chance::new(bands[band].1.into(), &all))
        .collect()
}
