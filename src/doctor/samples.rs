//! Chooses the changes to examine: recent commits, or if there are none, edits to single files.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::sample::Sample;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::graph::Graph;
use crate::package::NodeKind;
use crate::project::{Project, SavedChange};
use crate::risk::FileType;

/// How many changes are examined when no range is given.
const DEFAULT_SAMPLES: usize = 100;
/// Of a longer range, the latest commits are examined. The graph of each stays in memory.
const MAX_SAMPLES: usize = 1000;

/// What the examined changes are.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Commits,
    /// Imagined edits to one source file each, since the clone has no commit to examine.
    Files,
}

/// The examined changes that have any test to select, oldest first.
pub struct Samples {
    pub basis: Basis,
    pub list: Vec<Sample>,
    /// The graph at the end of the last change.
    pub graph: Arc<Graph>,
}

impl Samples {
    /// Examines the project's range, or its latest commits. `tick` is called for each change.
    pub fn take(project: &Project, tick: &(dyn Fn() + Sync)) -> Result<Self> {
        let commits = commits_to_examine(project)?;
        let mut changes = Vec::new();
        let mut basis = Basis::Commits;
        let graph;
        if let [base, commits @ ..] = &commits[..]
            && !commits.is_empty()
        {
            graph = project.walk(base, commits, &mut |step| {
                tick();
                changes.push((Some(step.commit.clone()), step.save()));
                Ok(())
            })?;
        } else {
            basis = Basis::Files;
            graph = Arc::new(project.graph(&|| ())?);
            for path in spread_of_sources(&graph) {
                changes.push((None, SavedChange::of_file(project, graph.clone(), &path)));
            }
        }
        let _span = tracing::info_span!("find the causes").entered();
        let list = changes
            .into_par_iter()
            .map(|(commit, saved)| Sample::new(commit, saved))
            .filter(|sample| sample.test_count > 0)
            .collect();
        Ok(Self { basis, list, graph })
    }
}

/// The first-parent commits to examine, oldest first, after the parent of the first.
fn commits_to_examine(project: &Project) -> Result<Vec<Commit>> {
    let repository = &project.repository;
    let mut count = DEFAULT_SAMPLES;
    if let Some(base) = &project.base {
        count = repository.changelists(base.id, project.head.id)?.len();
        if count == 0 {
            return Err(Error::request("these revisions span no commit")
                .hint("name a range like HEAD~50..HEAD, or none for the last 100 commits"));
        }
    }
    let latest = repository.first_parents(project.head.id);
    let mut commits: Vec<Commit> = latest.take(count.min(MAX_SAMPLES) + 1).collect();
    commits.reverse();
    Ok(commits)
}

/// The paths of some source files, evenly spread over the main repository.
fn spread_of_sources(graph: &Graph) -> Vec<String> {
    let mut paths = Vec::new();
    for node in graph.nodes("//") {
        if graph.kind(node) == NodeKind::Source
            && let Some(path) = graph.workspace.repos.path_of(graph.label(node))
            // What an edit to a build file does depends on the edit.
            && FileType::of(&path) != FileType::Build
        {
            paths.push(path.to_string());
        }
    }
    paths.sort();
    let count = paths.len().min(DEFAULT_SAMPLES);
    let spread = (0..count).map(|index| paths[index * paths.len() / count].clone());
    spread.collect()
}
