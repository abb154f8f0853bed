//! Finds the changelists that lead from where the ledger ends to the project's head.
//!
//! They are usually the first-parent commits in between. If the last cuts were provisional and the branch has gone
//! another way, the first step goes back to where the two part. That step is a changelist like any other, so all that
//! differs between its two commits is owed again.

use super::branch::Branch;
use super::line::Line;
use super::store::MilestoneStore;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::plan::milestone::{Milestone, Position};

const REWRITE_HINT: &str =
    "if the branch was rewritten, `tapsel milestone start REV` carries all that is owed over to it";

/// Commits to add to the line. Each is compared with the one before it, and the first with `base`.
pub struct NewChangelists {
    pub base: Commit,
    pub commits: Vec<Commit>,
    /// Whether the clone lacks the commit where the ledger ends. Then anything may differ, and `base` only stands in.
    pub is_base_unknown: bool,
    pub warning: Option<String>,
}

impl NewChangelists {
    pub fn ids(&self) -> Vec<String> {
        self.commits.iter().map(|it| it.id.to_string()).collect()
    }
}

impl MilestoneStore<'_> {
    /// The changelists from the last milestone to the project's head.
    pub(super) fn new_changelists(&self, last: &Milestone, line: &Line) -> Result<NewChangelists> {
        let error = match self.straight_on(line) {
            Ok(changelists) => return Ok(changelists),
            Err(error) => error,
        };
        let Some(fork) = self.fork_before_provisional_cuts(last, line)? else {
            return Err(error);
        };
        let head = &self.project.head;
        let mut commits = self.project.repository.changelists(fork.id, head.id)?;
        let warning = format!(
            "milestone {} was cut at {:.10}, which this branch does not lead to; the ledger goes back to {:.10}",
            last.id,
            last.commit,
            fork.id.to_string(),
        );
        commits.insert(0, fork);
        Ok(NewChangelists {
            warning: Some(warning),
            ..self.jump(last, commits)
        })
    }

    /// Goes from the last milestone to the first of `commits` in one step, however the two are related.
    pub(super) fn jump(&self, last: &Milestone, commits: Vec<Commit>) -> NewChangelists {
        let base = self.project.repository.commit(&last.commit).ok();
        NewChangelists {
            is_base_unknown: base.is_none(),
            base: base.unwrap_or_else(|| commits[0].clone()),
            commits,
            warning: None,
        }
    }

    /// The first-parent commits after the last milestone, up to and with the head.
    fn straight_on(&self, line: &Line) -> Result<NewChangelists> {
        let repository = &self.project.repository;
        let head = self.project.head.id;
        let last = self.last();
        if let Some(position) = line.position(&head.to_string())
            && position < last.position
            && let Some(covering) = self.cuts().filter(|it| it.position >= position).last()
        {
            let head = head.to_string();
            let message = format!("{head:.10} is older than milestone {}", covering.id);
            let hint = format!("fetch, and name a newer commit; {REWRITE_HINT}");
            return Err(Error::request(message).hint(hint));
        }
        let Ok(base) = repository.commit(&last.commit) else {
            let message = format!(
                "this clone lacks {:.10}, where the ledger ends",
                last.commit
            );
            let hint =
                format!("fetch the whole history, as with `git fetch --unshallow`; {REWRITE_HINT}");
            return Err(Error::git(message).hint(hint));
        };
        match repository.changelists(base.id, head) {
            Ok(commits) => Ok(NewChangelists {
                base,
                commits,
                is_base_unknown: false,
                warning: None,
            }),
            Err(error) => {
                let hint = format!("{}\n{REWRITE_HINT}", error.hint);
                Err(error.hint(hint))
            }
        }
    }

    /// The newest commit that the head shares with the line, if only provisional cuts come after it.
    fn fork_before_provisional_cuts(
        &self,
        last: &Milestone,
        line: &Line,
    ) -> Result<Option<Commit>> {
        if !last.is_provisional {
            return Ok(None);
        }
        let repository = &self.project.repository;
        let head = self.project.head.id;
        for commit in repository.first_parents(head) {
            let Some(position) = line.position(&commit.id.to_string()) else {
                continue;
            };
            // A head that is on the line may be that of a job which is merely late, unless the branch ends there.
            if commit.id == head {
                let tip = Branch::new(repository, last.branch.as_deref()).tip();
                if tip.is_none_or(|tip| tip.id != head) {
                    return Ok(None);
                }
            }
            let can_go_back = self.is_all_provisional_after(position)?;
            return Ok(can_go_back.then_some(commit));
        }
        Ok(None)
    }

    fn is_all_provisional_after(&self, position: Position) -> Result<bool> {
        for header in self.headers.iter().filter(|it| it.position > position) {
            if !self.store.milestone(header)?.is_provisional {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
