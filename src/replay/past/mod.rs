//! What a stretch of history really held: its changelists, the tests that they affect, and how those came out.

mod census;
mod faults;
mod readings;
mod truth;

use std::sync::Arc;

pub use census::{AffectedIndex, TestId};
pub use faults::Faults;
use jiff::Timestamp;
pub use readings::RecordedResults;
use serde::Serialize;
pub use truth::{Event, Record, Truth};

use crate::affected::is_runnable;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::graph::{Graph, NodeId};
use crate::plan::milestone::Position;
use crate::project::Project;
use crate::project::walk::Step;

/// How far back a stretch goes when no revisions are given.
const USUAL_CHANGELISTS: usize = 1000;

/// A run of changelists. The commit before them has position 0.
pub struct CommitRange<'s> {
    pub project: &'s Project,
    commits: Vec<Commit>,
    /// By position. Clocks differ, so a commit counts as no newer than its children.
    pub ids: Vec<String>,
    pub times: Vec<Timestamp>,
    /// Called for each changelist that is walked.
    tick: &'s (dyn Fn() + Sync),
}

/// What a report is about.
#[derive(Serialize)]
pub struct Subject {
    /// The name of the clone's folder.
    pub repository: String,
    pub base: String,
    pub head: String,
    pub from: Timestamp,
    pub to: Timestamp,
    pub changelists: u32,
}

pub struct Walked {
    pub graph: Arc<Graph>,
    pub warnings: Vec<String>,
}

impl<'s> CommitRange<'s> {
    /// From the project's base to its head, or the latest changelists if it has no base.
    pub fn of(project: &'s Project, tick: &'s (dyn Fn() + Sync)) -> Result<Self> {
        let Project {
            repository, head, ..
        } = project;
        let oldest = || {
            repository
                .first_parents(head.id)
                .take(USUAL_CHANGELISTS + 1)
                .last()
                .map(|commit| commit.id)
        };
        let base = project
            .base
            .as_ref()
            .map(|base| base.id)
            .or_else(oldest)
            .unwrap_or(head.id);
        if base == head.id {
            return Err(Error::request("there is no changelist to look at")
                .hint("name a range, like HEAD~100..HEAD; a shallow clone needs `git fetch --unshallow` first"));
        }
        let mut commits = repository.changelists(base, head.id)?;
        commits.insert(0, repository.commit(&base.to_string())?);
        let mut times: Vec<Timestamp> = Vec::new();
        for commit in commits.iter().rev() {
            let own = Timestamp::from_second(commit.time).unwrap_or_default();
            times.push(times.last().map_or(own, |child| own.min(*child)));
        }
        times.reverse();
        Ok(Self {
            project,
            ids: commits.iter().map(|commit| commit.id.to_string()).collect(),
            commits,
            times,
            tick,
        })
    }

    /// The last position, and so the number of changelists.
    pub fn end(&self) -> Position {
        self.commits.len() as Position - 1
    }

    pub fn subject(&self) -> Subject {
        let (repository, end) = (&self.project.repository, self.end() as usize);
        let folder = repository
            .work_dir
            .as_ref()
            .unwrap_or(&repository.common_dir);
        Subject {
            repository: folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            base: self.ids[0].clone(),
            head: self.ids[end].clone(),
            from: self.times[1],
            to: self.times[end],
            changelists: self.end(),
        }
    }

    /// Old commits can have many warnings, so only the newest is quoted.
    pub fn walk(
        &self,
        mut visit: impl FnMut(Position, &Step) -> Result<()> + Send,
    ) -> Result<Walked> {
        let (mut position, mut warned, mut newest) = (0, 0, None);
        let graph = self
            .project
            .walk(&self.commits[0], &self.commits[1..], &mut |step| {
                position += 1;
                (self.tick)();
                if let Some(warning) = step.analysis.warnings.first() {
                    (warned, newest) = (
                        warned + 1,
                        Some(format!("{:.10}: {warning}", self.ids[position as usize])),
                    );
                }
                visit(position, step)
            })?;
        let warning =
            |newest| format!("{warned} of the changelists had warnings. The newest, at {newest}");
        Ok(Walked {
            graph,
            warnings: newest.map(warning).into_iter().collect(),
        })
    }
}

/// The tests and wildcards that `bazel test //...` stands for.
pub fn all_tests(graph: &Graph) -> impl Iterator<Item = NodeId> {
    (0..graph.id_count() as u32)
        .map(NodeId)
        .filter(|node| is_runnable(graph, *node))
}
