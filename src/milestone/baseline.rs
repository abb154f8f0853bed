//! Sets a baseline: the commit that cuts start from, the branch that they follow, and the ledger's scope.
//!
//! A later baseline carries the ledger over. All that is owed stays so, together with all that differs between the
//! commit where the ledger ended and the new one. That is the cure for a force-push, and the way to change the scope.

use jiff::Timestamp;

use super::advance::Terms;
use super::branch::Branch;
use super::roles::Roles;
use super::store::MilestoneStore;
use crate::error::Result;
use crate::plan::milestone::{MaxWait, Milestone, TargetFilter};
use crate::project::{Filter, Project};
use crate::store::Store;

/// What `milestone start` is asked for.
pub struct BaselineRequest<'r> {
    /// The project's head as the user wrote it, which may name a branch.
    pub revision: &'r str,
    /// Absent to keep the scope that the ledger has.
    pub scope: Option<TargetFilter>,
    /// Whether every target is owed from the start.
    pub owes_everything: bool,
    /// Whether what the ledger holds is dropped.
    pub forgets: bool,
}

/// Where the ledger ends after `milestone start`.
pub struct Baseline {
    pub milestone: Milestone,
    /// False if the ledger ended there already, so that nothing was written.
    pub is_new: bool,
}

impl MilestoneStore<'_> {
    /// Makes the project's head the baseline, and creates the store if there is none.
    pub fn start(project: &Project, request: &BaselineRequest, now: Timestamp) -> Result<Baseline> {
        // A round is repeated only if another job added a milestone meanwhile.
        loop {
            let store = Store::open(&project.store.clone()?, Store::LONG_WAIT)?;
            let milestones = MilestoneStore::new(project, store)?;
            let last = match milestones.headers.last() {
                Some(header) => Some(milestones.store.milestone(header)?),
                None => None,
            };
            let mut baseline = milestones.empty_baseline(last.as_ref(), request, now)?;
            if let Some(last) = last
                && !request.forgets
            {
                if !request.owes_everything && changes_nothing(&last, &baseline) {
                    return Ok(Baseline {
                        milestone: last,
                        is_new: false,
                    });
                }
                milestones.carry_over(&mut baseline, &last, request)?;
            } else if request.owes_everything {
                milestones.owe_everything(&mut baseline)?;
            }
            let commits = [baseline.commit.clone()];
            if milestones.store.add_milestone(&baseline, "", &commits)? {
                return Ok(Baseline {
                    milestone: baseline,
                    is_new: true,
                });
            }
        }
    }

    /// The baseline that follows `last`, with nothing owed yet.
    fn empty_baseline(
        &self,
        last: Option<&Milestone>,
        request: &BaselineRequest,
        now: Timestamp,
    ) -> Result<Milestone> {
        let mut baseline = Milestone {
            commit: self.project.head.id.to_string(),
            time: now,
            revision: self.store.state()?.1,
            platform: self.platform(),
            configs: self.configs(),
            lanes: self.project.config.milestone.lanes.clone(),
            quarantine: self.project.config.quarantine.clone(),
            ..Milestone::default()
        };
        if let Some(last) = last {
            baseline.id = last.id + 1;
            baseline.position = last.position + 1;
            baseline.branch.clone_from(&last.branch);
            baseline.scope.clone_from(&last.scope);
        }
        if let Some(scope) = &request.scope {
            baseline.scope.clone_from(scope);
        }
        let repository = &self.project.repository;
        if let Some(named) = Branch::named_by(repository, request.revision) {
            baseline.branch = Some(named.name);
        } else if baseline.branch.is_none()
            && let Some(checked_out) = Branch::named_by(repository, "HEAD")
            && checked_out.holds(self.project.head.id)
        {
            baseline.branch = Some(checked_out.name);
        }
        Ok(baseline)
    }

    /// Fills the baseline's ledger with what `last` owes, what differs from its commit, and what the request asks for.
    fn carry_over(
        &self,
        baseline: &mut Milestone,
        last: &Milestone,
        request: &BaselineRequest,
    ) -> Result<()> {
        let terms = Terms {
            scope: &baseline.scope,
            filter: &TargetFilter::default(),
            lanes: &baseline.lanes,
            max_wait: MaxWait::default(),
            owes_everything: request.owes_everything,
            now: baseline.time,
        };
        let changelists = self.jump(last, vec![self.project.head.clone()]);
        let advanced = self.advance(last, &self.line()?, &changelists, &terms)?;
        baseline.ledger = advanced.scheduler.ledger;
        // The line may have been rewritten, so results at its earlier commits prove nothing from here on.
        baseline.ledger.move_to(baseline.position);
        baseline.red = advanced.red;
        baseline.left_out = advanced.left_out;
        Ok(())
    }

    /// Fills the baseline's ledger with every target, and nothing from before.
    fn owe_everything(&self, baseline: &mut Milestone) -> Result<()> {
        let graph = self.project.graph(&|| {})?;
        let scope = Filter::of_milestone(&baseline.scope)?;
        let ledger = &mut baseline.ledger;
        let roles = Roles::new(&graph).with_named(&self.project.config, vec![&scope]);
        roles.owe_everything(ledger, baseline.position);
        ledger.start_waiting(baseline.time);
        baseline.left_out = ledger.take_if(|label| scope.leaves_out(&graph, label));
        Ok(())
    }
}

/// Whether a baseline would leave the ledger as it is after `last`.
fn changes_nothing(last: &Milestone, baseline: &Milestone) -> bool {
    let is_same_branch = last.branch.is_none() || last.branch == baseline.branch;
    last.commit == baseline.commit
        && last.scope == baseline.scope
        && last.platform == baseline.platform
        && last.configs == baseline.configs
        && last.lanes == baseline.lanes
        && is_same_branch
}
