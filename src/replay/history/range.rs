//! The commits that a replay or a study covers, and the walk along them.
//!
//! A commit is known by its position. The base has position 0 and is not itself analysed. The
//! changelists after it have the positions from 1 to [`CommitRange::last_position`].

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::affected::is_runnable;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::graph::{Graph, NodeId};
use crate::plan::milestone::Position;
use crate::project::walk::Step;
use crate::project::{Project, SeriesRelevance};

/// How many changelists a range has when no revisions are given.
const DEFAULT_CHANGELISTS: usize = 1000;

/// A base commit, and the changelists that follow it along first parents.
pub struct CommitRange<'a> {
    pub project: &'a Project,
    commits: Vec<Commit>,
    /// The id of the commit at each position.
    pub ids: Vec<String>,
    /// The time of the commit at each position. These never go backwards.
    pub times: Vec<Timestamp>,
    /// Called for each changelist that is walked, to show progress.
    tick: &'a (dyn Fn() + Sync),
}

/// The description of a range that opens a report.
#[derive(Serialize)]
pub struct RangeSummary {
    /// The name of the clone's directory.
    pub repository: String,
    pub base: String,
    pub head: String,
    /// The time of the first changelist.
    pub from: Timestamp,
    /// The time of the last changelist.
    pub to: Timestamp,
    pub changelists: u32,
}

/// What is left at the end of a walk.
pub struct WalkResult {
    pub last_graph: Arc<Graph>,
    pub warnings: Vec<String>,
}

impl<'a> CommitRange<'a> {
    /// Lists the commits from the project's base to its head, or the latest if it has no base.
    pub fn new(project: &'a Project, tick: &'a (dyn Fn() + Sync)) -> Result<Self> {
        Self::with_default_length(project, DEFAULT_CHANGELISTS, tick)
    }

    /// Does what [`CommitRange::new`] does, with the latest `length` changelists if there is no base.
    pub fn with_default_length(
        project: &'a Project,
        length: usize,
        tick: &'a (dyn Fn() + Sync),
    ) -> Result<Self> {
        let repository = &project.repository;
        let head = project.head.id;
        let base = match &project.base {
            Some(base) => base.id,
            None => {
                let latest = repository.first_parents(head).take(length + 1);
                latest.last().map_or(head, |oldest| oldest.id)
            }
        };
        if base == head {
            return Err(Error::request("there is no changelist to look at").hint(
                "name a range, like HEAD~100..HEAD; a shallow clone needs `git fetch --unshallow` \
                 first",
            ));
        }
        let mut commits = repository.changelists(base, head)?;
        commits.insert(0, repository.commit(&base.to_string())?);
        Ok(Self {
            project,
            ids: commits.iter().map(|commit| commit.id.to_string()).collect(),
            times: monotonic_times(&commits),
            commits,
            tick,
        })
    }

    /// Returns the position of the head, which is also the number of changelists.
    pub fn last_position(&self) -> Position {
        self.commits.len() as Position - 1
    }

    /// Reads what measuring the relevance of the range's tests needs.
    pub fn relevance(&self) -> SeriesRelevance<'a> {
        SeriesRelevance::new(self.project, &self.commits)
    }

    /// Describes the range for a report.
    pub fn summary(&self) -> RangeSummary {
        let repository = &self.project.repository;
        let directory = repository
            .work_dir
            .as_ref()
            .unwrap_or(&repository.common_dir);
        let name = directory.file_name().unwrap_or_default();
        let last = self.last_position() as usize;
        RangeSummary {
            repository: name.to_string_lossy().into_owned(),
            base: self.ids[0].clone(),
            head: self.ids[last].clone(),
            from: self.times[1],
            to: self.times[last],
            changelists: self.last_position(),
        }
    }

    /// Analyses each changelist on its own graph, and passes them to `visit` in order.
    ///
    /// Old commits can have many warnings, so the result counts them and quotes only the newest.
    pub fn walk(
        &self,
        mut visit: impl FnMut(Position, &Step) -> Result<()> + Send,
    ) -> Result<WalkResult> {
        let base = &self.commits[0];
        let mut position = 0;
        let mut with_warnings = 0;
        let mut newest_warning = None;
        let last_graph = self.project.walk(base, &self.commits[1..], &mut |step| {
            position += 1;
            (self.tick)();
            if let Some(warning) = step.analysis.warnings.first() {
                with_warnings += 1;
                newest_warning = Some(format!("{:.10}: {warning}", self.ids[position as usize]));
            }
            visit(position, step)
        })?;

        let mut warnings = Vec::new();
        if let Some(newest) = newest_warning {
            warnings.push(format!(
                "{with_warnings} of the changelists had warnings. The newest, at {newest}"
            ));
        }
        Ok(WalkResult {
            last_graph,
            warnings,
        })
    }
}

/// Returns each commit's time. Clocks differ, so a commit counts as no newer than its child.
fn monotonic_times(commits: &[Commit]) -> Vec<Timestamp> {
    let mut times = Vec::with_capacity(commits.len());
    let mut time = Timestamp::MAX;
    for commit in commits.iter().rev() {
        time = time.min(Timestamp::from_second(commit.time).unwrap_or_default());
        times.push(time);
    }
    times.reverse();
    times
}

/// Lists the tests and wildcards that `bazel test //...` stands for.
pub fn all_tests(graph: &Graph) -> impl Iterator<Item = NodeId> {
    (0..graph.id_count() as u32)
        .map(NodeId)
        .filter(|node| is_runnable(graph, *node))
}
