//! How likely each changed file is to break a test, from the git log alone.

use foldhash::{HashMap, HashSet};

use super::{FileType, weights};
use crate::affected::Costs;
use crate::git::{Changelist, path_hash};

/// History beyond this many changelists is left out, to bound the time that reading it takes.
pub const MAX_CHANGELISTS: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct FileRisk {
    pub file_type: FileType,
    /// How many recent changelists modified the file.
    pub changes: usize,
    pub authors: usize,
}

/// The risk of each path. `identity` maps the ways in which one person signs to the same text.
pub fn assess(
    paths: &[String],
    log: &[Changelist],
    identity: impl Fn(&str) -> String,
) -> Vec<FileRisk> {
    let mut authors: HashMap<u64, Vec<&str>> = paths
        .iter()
        .map(|path| (path_hash(path), Vec::new()))
        .collect();
    for changelist in log {
        for path in &changelist.paths {
            authors
                .get_mut(path)
                .into_iter()
                .for_each(|authors| authors.push(&changelist.author));
        }
    }
    let signatures: HashSet<&str> = authors.values().flatten().copied().collect();
    let people: HashMap<&str, String> = signatures
        .into_iter()
        .map(|author| (author, identity(author)))
        .collect();
    let risk = |path: &String| {
        let authors = &authors[&path_hash(path)];
        let distinct: HashSet<&String> = authors.iter().map(|author| &people[author]).collect();
        FileRisk {
            file_type: FileType::of(path),
            changes: authors.len(),
            authors: distinct.len(),
        }
    };
    paths.iter().map(risk).collect()
}

/// Costs under which the cheapest path to a test is the one with the highest score.
pub fn costs(risks: &[FileRisk]) -> Costs {
    Costs {
        starts: risks
            .iter()
            .map(|risk| weights::cost(risk.weight()))
            .collect(),
        broad: weights::cost(weights::BROAD),
    }
}
