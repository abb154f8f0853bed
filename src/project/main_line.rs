//! Finds the commits and the branch names of the main line.
//!
//! Only results on the main line say whether a test is broken or flaky. Those on other branches may
//! be about work in progress.

use jiff::Timestamp;

use crate::error::Result;
use crate::git::Repository;
use crate::results::MainLine;

/// Results on older commits are left out, to bound the time that the walk takes.
const MAX_COMMITS: usize = 200_000;

/// Returns the main line that ends at `tip`, or else at the main branch. With no repository it has
/// only branch names.
pub fn main_line(repository: Option<&Repository>, tip: Option<&str>) -> Result<MainLine> {
    let branch = match tip {
        Some(tip) => Some(tip.to_owned()),
        None => repository.map(Repository::main_branch),
    };
    let mut line = MainLine {
        branches: spellings(branch.as_deref()).into_iter().collect(),
        ..MainLine::default()
    };
    let (Some(repository), Some(branch)) = (repository, branch) else {
        return Ok(line);
    };
    let newest = match repository.commit(&branch) {
        Ok(commit) => commit.id,
        // The main branch is only a guess, and a clone need not have it.
        Err(_) if tip.is_none() => return Ok(line),
        Err(error) => return Err(error),
    };
    let mut time = i64::MAX;
    for (age, commit) in repository
        .first_parents(newest)
        .take(MAX_COMMITS)
        .enumerate()
    {
        // Clocks differ, so a commit counts as no newer than its children.
        time = time.min(commit.time);
        let timestamp = Timestamp::from_second(time).unwrap_or_default();
        line.commits
            .insert(commit.id.to_string(), (timestamp, MAX_COMMITS - age));
    }
    Ok(line)
}

/// The ways in which results may spell a branch. With none given, those of the usual main branches.
fn spellings(branch: Option<&str>) -> Vec<String> {
    let names = match branch {
        Some(branch) => [branch, branch.trim_start_matches("origin/")],
        None => ["main", "master"],
    };
    let mut spellings = Vec::new();
    for name in names {
        for prefix in ["", "refs/heads/", "origin/"] {
            spellings.push(format!("{prefix}{name}"));
        }
    }
    spellings
}
