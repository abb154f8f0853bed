//! Weighs how likely each changed file is to break a test, from its type and the git log.
//!
//! The directions are those that Memon et al. (2017) found at Google: files that change often, and
//! files with three authors or more, break more. The sizes are judgement.

use foldhash::{HashMap, HashSet};

use super::file_type::FileType;
use super::score::cost_of_factor;
use crate::affected::Costs;
use crate::git::{Changelist, path_hash};

/// The git log is read no further back than this, to bound the time that it takes.
pub const MAX_CHANGELISTS: usize = 1000;
/// The number of recent authors at which a file's rate of breakage jumps.
pub const MANY_AUTHORS: usize = 3;

/// The activity of a file that nobody has touched lately. With the next two it adds up to 1.
const BASE_ACTIVITY: f64 = 0.3;
/// The most that recent changes add to a file's activity.
const MAX_CHURN_ACTIVITY: f64 = 0.4;
/// What [`MANY_AUTHORS`] add to a file's activity. Two authors add a third of it.
const MAX_AUTHOR_ACTIVITY: f64 = 0.3;
/// The number of recent changes that adds half of [`MAX_CHURN_ACTIVITY`].
const CHANGES_FOR_HALF_CHURN: f64 = 5.0;
/// What a score is multiplied by on a path through a flag, module or toolchain that reaches every
/// test. Such a path says little about any one test, so tests with a path of their own come first.
const BROAD_PATH_FACTOR: f64 = 0.1;

/// What the git log says about one changed file.
#[derive(Clone, Copy, Debug)]
pub struct FileRisk {
    pub file_type: FileType,
    /// How many recent changelists modified the file.
    pub changes: usize,
    /// How many people wrote those changelists.
    pub authors: usize,
}

impl FileRisk {
    /// How busy the file is, from 0.3 if it is quiet towards 1 if many people keep changing it.
    pub fn activity(&self) -> f64 {
        let changes = self.changes as f64;
        let churn = MAX_CHURN_ACTIVITY * changes / (changes + CHANGES_FOR_HALF_CHURN);
        let author_share = match self.authors {
            0 | 1 => 0.0,
            2..MANY_AUTHORS => 1.0 / 3.0,
            _ => 1.0,
        };
        BASE_ACTIVITY + churn + MAX_AUTHOR_ACTIVITY * author_share
    }

    /// How likely a change to the file is to break a test, on a scale that ends at 1.
    pub fn weight(&self) -> f64 {
        self.file_type.weight() * self.activity()
    }
}

/// Returns the risk of each path, from the recent changelists in `log`.
///
/// `identity` maps all the ways in which one person signs to the same text.
pub fn assess(
    paths: &[String],
    log: &[Changelist],
    identity: impl Fn(&str) -> String,
) -> Vec<FileRisk> {
    // For each path's hash, the author of each changelist that modified it.
    let mut signatures: HashMap<u64, Vec<&str>> = HashMap::default();
    for path in paths {
        signatures.insert(path_hash(path), Vec::new());
    }
    // `identity` is slow, so it is asked once for each signature that matters.
    let mut people: HashMap<&str, String> = HashMap::default();
    for changelist in log {
        let signature = changelist.author.as_str();
        for hash in &changelist.paths {
            if let Some(of_path) = signatures.get_mut(hash) {
                of_path.push(signature);
                people
                    .entry(signature)
                    .or_insert_with(|| identity(signature));
            }
        }
    }
    let mut risks = Vec::with_capacity(paths.len());
    for path in paths {
        let of_path = &signatures[&path_hash(path)];
        let authors: HashSet<&String> = of_path.iter().map(|name| &people[name]).collect();
        risks.push(FileRisk {
            file_type: FileType::of(path),
            changes: of_path.len(),
            authors: authors.len(),
        });
    }
    risks
}

/// Returns the costs under which a test's cheapest path is the one that gives the highest score.
pub fn costs(risks: &[FileRisk]) -> Costs {
    let starts = risks.iter().map(|risk| cost_of_factor(risk.weight()));
    Costs {
        starts: starts.collect(),
        broad: cost_of_factor(BROAD_PATH_FACTOR),
    }
}
