//! Sets baselines and cuts milestones.

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};

use super::MilestoneStore;
use super::evidence::Line;
use super::reckoning::{Reckoning, owe_everything};
use crate::error::Result;
use crate::label;
use crate::plan::Limits;
use crate::plan::due::Backlog;
use crate::plan::job::Job;
use crate::plan::ledger::{Ledger, Patience};
use crate::plan::milestone::Milestone;
use crate::project::{Filter, PlanInputs, Project};
use crate::store::Store;

/// How a milestone is to be cut.
#[derive(Debug)]
pub struct Order {
    pub filter: Filter,
    pub limits: Limits,
    pub patience: Patience,
}

#[derive(Clone, Copy, Default)]
pub struct Baseline {
    /// Whether every test is owed from the start.
    pub owes_everything: bool,
    /// Whether what the ledger holds is dropped.
    pub forgets: bool,
}

pub struct Cut {
    pub milestone: Milestone,
    /// False if an earlier job, or a faster one, cut it.
    pub is_new: bool,
    /// The commit of each position up to the milestone's.
    pub line: Vec<String>,
    pub warnings: Vec<String>,
}

/// A milestone that is not in the store yet.
struct Draft {
    milestone: Milestone,
    warnings: Vec<String>,
    is_cut_short: bool,
}

impl MilestoneStore<'_> {
    /// Makes the project's head the baseline. What is owed stays so, with all that differs from where the ledger ended.
    pub fn start(project: &Project, baseline: Baseline, now: Timestamp) -> Result<Cut> {
        loop {
            let store = Store::open(&project.store.clone()?, Store::LONG_WAIT)?;
            let book = MilestoneStore {
                project,
                markers: store.markers()?,
                store,
            };
            let (commit, last) = (project.head.id.to_string(), book.markers.last());
            let (id, position) = last.map_or((0, 0), |last| (last.id + 1, last.position + 1));
            let mut milestone = Milestone {
                id,
                commit: commit.clone(),
                position,
                time: now,
                ..Milestone::default()
            };
            milestone.revision = book.store.state()?.1;
            let mut owes_everything = baseline.owes_everything;
            if let Some(last) = last.filter(|_| !baseline.forgets) {
                let last = book.store.milestone(last)?;
                if last.commit == commit && !owes_everything {
                    return Ok(Cut {
                        milestone: last,
                        is_new: false,
                        line: Vec::new(),
                        warnings: Vec::new(),
                    });
                }
                let base = project.repository.commit(&last.commit);
                owes_everything |= base.is_err();
                let news = (
                    base.unwrap_or(project.head.clone()),
                    vec![project.head.clone()],
                );
                let everything = Filter {
                    builds: true,
                    ..Filter::default()
                };
                let reckoning = book.reckon(&last, &book.line()?, news, &everything, now)?;
                (milestone.ledger, milestone.red) = (reckoning.ledger, reckoning.red);
                milestone.ledger.move_to(position);
            }
            if owes_everything {
                owe_everything(
                    &mut milestone.ledger,
                    &project.graph(&|| {})?,
                    position,
                    now,
                );
            }
            if book.store.add_milestone(&milestone, "", &[commit])? {
                return Ok(Cut {
                    milestone,
                    is_new: true,
                    line: Vec::new(),
                    warnings: Vec::new(),
                });
            }
        }
    }

    /// Cuts at the project's head. A job that gives the `key` of an earlier one gets that one's milestone.
    pub fn cut(&mut self, order: &Order, key: &str, is_dry: bool, now: Timestamp) -> Result<Cut> {
        let (commit, mut has_lost_race) = (self.project.head.id.to_string(), false);
        loop {
            let line = self.line()?;
            let known = self.store.milestone_of(key)?;
            let by_key = self.cuts().find(|marker| Some(marker.id) == known);
            if let Some(marker) =
                by_key.or_else(|| self.cuts().find(|marker| marker.commit == commit))
            {
                let milestone = self.store.milestone(marker)?;
                let is_past = by_key.is_some() || has_lost_race || marker.id != self.last().id;
                if is_past || self.still_stands(&milestone, &line, order, key, now)? {
                    if !is_dry && by_key.is_none() && !key.is_empty() {
                        self.store.put_key(key, marker.id)?;
                    }
                    return Ok(Cut {
                        milestone,
                        is_new: false,
                        line: line.commits,
                        warnings: Vec::new(),
                    });
                }
            }
            let last = self.store.milestone(self.last())?;
            let reckoning = self.reckon(&last, &line, self.news(&line)?, &order.filter, now)?;
            let (commits, mut warnings) = (reckoning.commits.clone(), reckoning.warnings.clone());
            let Draft {
                milestone,
                warnings: notes,
                is_cut_short,
            } = self.plan(&last, reckoning, order, now)?;
            if is_dry || self.store.add_milestone(&milestone, key, &commits)? {
                warnings.extend(notes);
                warnings.extend(
                    (is_cut_short && !is_dry)
                        .then(|| self.project.memory().note_cut_short(&commit))
                        .flatten(),
                );
                return Ok(Cut {
                    milestone,
                    is_new: true,
                    line: [line.commits, commits].concat(),
                    warnings,
                });
            }
            (self.markers, has_lost_race) = (self.store.markers()?, true);
        }
    }

    /// Whether a second cut at the last milestone's commit is a retry, and not a wish to catch up on what was deferred.
    fn still_stands(
        &self,
        last: &Milestone,
        line: &Line,
        order: &Order,
        key: &str,
        now: Timestamp,
    ) -> Result<bool> {
        let (evidence, mut owed) = (self.evidence(last, line)?, last.ledger.clone());
        owed.settle(|label| evidence.proof(label));
        let is_done = match &last.job.tests[..] {
            [] => {
                !last.job.builds.is_empty()
                    && last
                        .job
                        .builds
                        .iter()
                        .all(|label| owed.get(label).is_none())
            }
            tests => tests.iter().all(|task| owed.get(&task.label).is_none()),
        };
        // Nothing tells a retry of a red job from a new job, and a retry must not go green by having nothing to run.
        let planned: HashSet<&str> = last.planned().collect();
        let is_planned =
            |test: &str| label::patterns_over(test).any(|label| planned.contains(&*label));
        let has_failed = !evidence.broken.is_empty()
            || self
                .failing(&evidence, line)?
                .iter()
                .any(|it| is_planned(&it.label));
        let is_red = key.is_empty() && has_failed;
        Ok(last.rules == rules(order)
            && (!is_done || is_red)
            && overdue(last, &owed, order.patience, now) == 0)
    }

    fn plan(
        &self,
        last: &Milestone,
        reckoning: Reckoning,
        order: &Order,
        now: Timestamp,
    ) -> Result<Draft> {
        let Reckoning {
            ledger,
            commits,
            position,
            graph,
            red,
            paths,
            revision,
            ..
        } = reckoning;
        let recalled = self.project.memory().recall().wait();
        let outlook = PlanInputs::new(
            self.project,
            recalled,
            paths.into_iter().collect(),
            order.limits,
        );
        let plan = outlook.plan(ledger.picks(order.patience, now))?;
        let warnings = outlook
            .warning
            .iter()
            .cloned()
            .chain(plan.notes.iter().map(ToString::to_string))
            .collect();
        let is_cut_short = plan.is_cut_short;
        let is_test = |label: &str| ledger.get(label).is_some_and(|debt| debt.is_test);
        let deferred = plan.deferred.iter().filter(|pick| is_test(&pick.label));
        let wildcards = ledger
            .iter()
            .filter(|(label, _)| label::is_wildcard(label))
            .map(|(it, _)| label::package_of(it));
        let milestone = Milestone {
            id: last.id + 1,
            commit: self.project.head.id.to_string(),
            position,
            base: Some(last.commit.clone()),
            changelists: commits.len() as u32,
            time: now,
            revision,
            rules: rules(order),
            job: Job::new(&plan, is_test),
            scores: plan
                .tests
                .iter()
                .chain(deferred)
                .map(|pick| pick.score)
                .collect(),
            red,
            unsure: wildcards
                .filter_map(|package| Some((package.into(), graph.note(package)?.why)))
                .collect(),
            ledger,
        };
        Ok(Draft {
            milestone,
            warnings,
            is_cut_short,
        })
    }

    /// What a cut at the project's head would find.
    pub fn backlog(&self, order: &Order, now: Timestamp) -> Result<Backlog> {
        let (line, last) = (self.line()?, self.store.milestone(self.last())?);
        let reckoning = self.reckon(&last, &line, self.news(&line)?, &order.filter, now)?;
        let riskiest = reckoning.riskiest.clone();
        let Milestone {
            ledger,
            job,
            changelists,
            ..
        } = self.plan(&last, reckoning, order, now)?.milestone;
        let is_new = |label: &str| {
            ledger
                .get(label)
                .is_some_and(|debt| debt.position > last.position)
        };
        let new = job.tests.iter().filter(|task| is_new(&task.label));
        // Where only imported results settle debts, nothing ever reports on a build.
        let has_runners = self.store.has_shifts()?;
        Ok(Backlog {
            elapsed: now.duration_since(last.time),
            changelists: changelists as usize,
            owed: ledger
                .iter()
                .filter(|(label, debt)| debt.is_test || has_runners || is_new(label))
                .count(),
            overdue: overdue(&last, &ledger, order.patience, now),
            work: SignedDuration::from_millis(new.map(|task| i64::from(task.millis)).sum()),
            riskiest,
        })
    }
}

fn rules(order: &Order) -> String {
    format!(
        "{:016x}",
        xxhash_rust::xxh3::xxh3_64(format!("{order:?}").as_bytes())
    )
}

/// How many of the targets that a milestone deferred are still owed, and have run out of time.
fn overdue(last: &Milestone, owed: &Ledger, patience: Patience, now: Timestamp) -> usize {
    let deferred = last
        .job
        .deferred
        .iter()
        .map(|task| &task.label)
        .chain(&last.job.deferred_builds);
    deferred
        .filter_map(|label| owed.get(label))
        .filter(|debt| now.duration_since(debt.since) >= patience.time)
        .count()
}
