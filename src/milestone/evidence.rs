//! What the recorded results say about a milestone's debts.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::Timestamp;

use super::MilestoneStore;
use crate::error::Result;
use crate::label;
use crate::plan::ledger::Position;
use crate::plan::milestone::{Milestone, ShardRun};
use crate::results::{MainLine, Outcome, Run};
use crate::store::Query;

/// The main line as the ledger knows it.
pub struct Line {
    /// By position.
    pub commits: Vec<String>,
    positions: HashMap<String, Position>,
}

#[derive(Default)]
pub struct Evidence {
    /// The position of each target's newest result.
    newest: HashMap<String, Position>,
    /// The tests that were red at the cut, or have failed since.
    pub suspects: HashSet<String>,
    /// The other targets that failed to build when they were last tried.
    pub broken: BTreeSet<String>,
}

/// A test that fails at its newest result.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Failing {
    pub label: String,
    pub last_pass: Option<String>,
    pub first_failure: String,
    pub since: Timestamp,
}

impl Line {
    pub fn new(commits: Vec<String>) -> Self {
        Self {
            positions: commits.iter().cloned().zip(0..).collect(),
            commits,
        }
    }

    fn holds(&self, run: &Run) -> bool {
        !run.is_dirty() && !run.is_partial() && self.positions.contains_key(&run.commit)
    }

    pub fn position(&self, commit: &str) -> Option<Position> {
        self.positions.get(commit).copied()
    }
}

impl Evidence {
    pub fn proof(&self, label: &str) -> Option<Position> {
        self.newest.get(label).copied()
    }

    fn note(&mut self, label: &str, position: Position) {
        match self.newest.get_mut(label) {
            Some(newest) => *newest = position.max(*newest),
            None => drop(self.newest.insert(label.into(), position)),
        }
    }
}

impl MilestoneStore<'_> {
    pub(super) fn line(&self) -> Result<Line> {
        self.store.changelists(self.last().position).map(Line::new)
    }

    /// Visits each result that can settle a debt, at the positions from `first` on.
    pub(super) fn visit(
        &self,
        line: &Line,
        first: Position,
        mut each: impl FnMut(Position, &Outcome),
    ) -> Result<()> {
        let query = Query {
            commits: line.commits.get(first as usize..).or(Some(&[])),
            ..Query::default()
        };
        let visited = self.store.results(&query, &mut |run, outcome| {
            let is_answer = line.holds(run) && outcome.status.is_answer();
            line.position(&run.commit)
                .filter(|_| is_answer)
                .into_iter()
                .for_each(|position| each(position, outcome));
            Ok(())
        });
        visited.map(drop)
    }

    /// From all results up to the end of `line`.
    pub(super) fn evidence(&self, milestone: &Milestone, line: &Line) -> Result<Evidence> {
        let mut evidence = Evidence {
            suspects: milestone.red.iter().cloned().collect(),
            ..Evidence::default()
        };
        let first = milestone.ledger.earliest().unwrap_or(milestone.position);
        let is_owed = |label: &str| {
            label::patterns_over(label).any(|label| milestone.ledger.get(&label).is_some())
        };
        self.visit(line, first, |position, outcome| {
            evidence.note(&outcome.target, position)
        })?;
        // The cut judged the failures that it saw. It did not see later commits, or results that came late for any.
        let beyond = line
            .commits
            .get(milestone.position as usize + 1..)
            .or(Some(&[]));
        for (after, commits) in [(0, beyond), (milestone.revision, None)] {
            self.store.results(
                &Query {
                    after,
                    commits,
                    only_failures: true,
                    ..Query::default()
                },
                &mut |run, outcome| {
                    evidence
                        .suspects
                        .extend(line.holds(run).then(|| outcome.target.clone()));
                    Ok(())
                },
            )?;
        }
        let is_on_line =
            |position: &Position| (first..line.commits.len() as Position).contains(position);
        let positions: HashMap<u32, Position> = self
            .markers
            .iter()
            .map(|it| (it.id, it.position))
            .filter(|(_, it)| is_on_line(it))
            .collect();
        let shifts = self
            .store
            .shifts(positions.keys().copied().min().unwrap_or(milestone.id))?;
        let shifts = shifts
            .into_iter()
            .filter_map(|shift| Some((*positions.get(&shift.milestone)?, shift)));
        for (
            position,
            ShardRun {
                completed, broken, ..
            },
        ) in shifts.sorted_by_key(|(position, _)| *position)
        {
            completed
                .iter()
                .for_each(|label| evidence.note(label, position));
            evidence.broken.retain(|label| {
                !label::patterns_over(label).any(|it| completed.iter().any(|done| *done == it))
            });
            evidence
                .broken
                .extend(broken.into_iter().filter(|label| is_owed(label)));
        }
        Ok(evidence)
    }

    /// The suspects that fail at the end of `line`.
    pub(super) fn failing(&self, evidence: &Evidence, line: &Line) -> Result<Vec<Failing>> {
        let targets = Vec::from_iter(evidence.suspects.iter().cloned());
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let query = Query {
            targets: Some(&targets),
            ..Query::default()
        };
        let verdicts = self
            .store
            .verdicts(&query, |run| line.holds(run), |_, _| {})?;
        let places = line
            .positions
            .iter()
            .map(|(commit, position)| (commit.clone(), (Timestamp::MIN, *position as usize)));
        let red = verdicts
            .transitions(&MainLine {
                commits: places.collect(),
                ..MainLine::default()
            })
            .red;
        let failing = red.into_iter().map(|red| Failing {
            label: red.target.into(),
            last_pass: red.last_pass.map(String::from),
            first_failure: red.first_failure.into(),
            since: red.since,
        });
        Ok(failing.collect())
    }
}
