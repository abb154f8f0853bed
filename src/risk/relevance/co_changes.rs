//! Finds the tests whose sources were recently edited together with the changed files.

use foldhash::HashMap;

use super::facts::TestSources;
use crate::git::{Changelist, path_hash};

/// A commit of up to this many files counts in full. A larger one ties its files together more
/// loosely, and counts for that much less.
const FILES_IN_FOCUSED_COMMIT: f32 = 4.0;

/// Returns, for each test, how often a commit to a changed file also edited one of its sources.
///
/// That is the confidence of the association rule "file, so test", averaged over the changed files.
pub fn co_change_rates(changed: &[String], sources: &TestSources, log: &[Changelist]) -> Vec<f32> {
    // For each changed file, the weight of the commits that edited it. It starts at one, which
    // draws the rate of a file with few commits towards zero.
    let mut commits_to: HashMap<u64, f32> =
        changed.iter().map(|path| (path_hash(path), 1.0)).collect();
    for commit in log {
        for path in &commit.paths {
            if let Some(total) = commits_to.get_mut(path) {
                *total += weight(commit);
            }
        }
    }
    let mut tests_with = vec![Vec::new(); sources.paths.len()];
    for (test, own) in sources.of_tests.iter().enumerate() {
        for &source in own {
            tests_with[source].push(test);
        }
    }
    let hashes = sources.paths.iter().map(|path| path_hash(path));
    let tests_with: HashMap<u64, Vec<usize>> = hashes.zip(tests_with).collect();

    let mut rates = vec![0.0; sources.of_tests.len()];
    for commit in log {
        let totals = commit.paths.iter().filter_map(|path| commits_to.get(path));
        let share: f32 = totals.map(|total| weight(commit) / total).sum();
        if share == 0.0 {
            continue;
        }
        let owners = commit.paths.iter().filter_map(|path| tests_with.get(path));
        let mut edited_tests: Vec<usize> = owners.flatten().copied().collect();
        edited_tests.sort_unstable();
        edited_tests.dedup();
        for test in edited_tests {
            rates[test] += share / changed.len() as f32;
        }
    }
    rates
}

/// How much a commit counts for.
fn weight(commit: &Changelist) -> f32 {
    (FILES_IN_FOCUSED_COMMIT / commit.paths.len() as f32).min(1.0)
}
