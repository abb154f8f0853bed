//! Which commits are the main line's.

use jiff::Timestamp;

use crate::error::Result;
use crate::git::{Commit, Repository};
use crate::results::MainLine;

/// Results on older commits are left out, to bound the time that the walk takes.
const MAX_COMMITS: usize = 200_000;

/// Ends at `tip`, or else at the main branch.
pub fn main_line(repository: Option<&Repository>, tip: Option<&str>) -> Result<MainLine> {
    let branch = tip
        .map(String::from)
        .or_else(|| repository.map(Repository::main_branch));
    let names = branch.as_deref().map_or(vec!["main", "master"], |branch| {
        vec![branch, branch.trim_start_matches("origin/")]
    });
    let spellings = |name: &str| {
        [
            name.to_owned(),
            format!("refs/heads/{name}"),
            format!("origin/{name}"),
        ]
    };
    let mut line = MainLine {
        branches: names.into_iter().flat_map(spellings).collect(),
        ..MainLine::default()
    };
    let Some((repository, branch)) = repository.zip(branch) else {
        return Ok(line);
    };
    let tip = match repository.commit(&branch) {
        Err(_) if tip.is_none() => return Ok(line),
        found => found?.id,
    };
    // Clocks differ, so a commit counts as no newer than its children.
    let mut latest = i64::MAX;
    for (Commit { id, time, .. }, index) in
        repository.first_parents(tip).zip((1..=MAX_COMMITS).rev())
    {
        latest = latest.min(time);
        line.commits.insert(
            id.to_string(),
            (Timestamp::from_second(latest).unwrap_or_default(), index),
        );
    }
    Ok(line)
}
