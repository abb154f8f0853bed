//! Reads what the recorded results say about a milestone.
//!
//! A milestone never changes, so its ledger is settled anew each time that it is read. That is why results may come late,
//! or twice. Finding out whether a test is red takes its whole history, so that is done only for the few tests that
//! could be.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::builds::BuildHistory;
use super::line::Line;
use super::store::MilestoneStore;
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Milestone, Position};
use crate::results::Outcome;
use crate::store::Query;

/// What is known about a milestone's targets, from the results along a line.
#[derive(Default)]
pub struct Evidence {
    /// The position of each target's newest result.
    newest: HashMap<LabelBuf, Position>,
    /// The tests that may be red: those that were at the cut, and those with a failure that the cut did not judge.
    pub maybe_red: HashSet<LabelBuf>,
    /// The targets that are no tests and fail to build.
    pub broken: BTreeSet<LabelBuf>,
}

/// A test that fails at its newest result.
pub struct RedTest {
    pub label: LabelBuf,
    /// The commit of its last pass. Absent if it has never been seen to pass.
    pub last_pass: Option<String>,
    /// The commit and the time of the first failure since then.
    pub first_failure: String,
    pub since: Timestamp,
}

impl Evidence {
    /// The position of a target's newest result, whether it passed or not.
    pub fn newest_result(&self, label: &Label) -> Option<Position> {
        self.newest.get(label).copied()
    }

    fn note_result(&mut self, label: &Label, position: Position) {
        if let Some(newest) = self.newest.get_mut(label) {
            *newest = position.max(*newest);
        } else {
            self.newest.insert(label.into(), position);
        }
    }
}

impl MilestoneStore<'_> {
    /// Visits each result that can settle a target, at the positions from `first` on.
    pub(super) fn visit_results(
        &self,
        line: &Line,
        first: Position,
        mut visit: impl FnMut(Position, &Outcome),
    ) -> Result<()> {
        let query = Query {
            commits: Some(line.commits_from(first)),
            ..Query::default()
        };
        self.store.results(&query, &mut |run, outcome| {
            if outcome.status.is_answer()
                && let Some(position) = line.position_of_run(run)
            {
                visit(position, outcome);
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Gathers the evidence on a milestone, from all results up to the end of `line`.
    pub(super) fn evidence(&self, milestone: &Milestone, line: &Line) -> Result<Evidence> {
        let _span = tracing::info_span!("read results", milestone = milestone.id).entered();
        let ledger = &milestone.ledger;
        let first = ledger.earliest_position().unwrap_or(milestone.position);
        let mut evidence = Evidence::default();
        evidence.maybe_red.extend(milestone.red.iter().cloned());

        self.visit_results(line, first, |position, outcome| {
            let label = Label::new(&outcome.target);
            evidence.note_result(label, position);
            // A failure that settles a target must be judged, however long it has been in the store.
            if outcome.status.is_failure()
                && ledger
                    .covering(label)
                    .is_some_and(|it| it.position <= position)
            {
                evidence.maybe_red.insert(label.into());
            }
        })?;

        // The cut judged the failures that it saw. It did not see later commits, or results that came after it.
        let at_later_commits = Query {
            commits: Some(line.commits_from(milestone.position + 1)),
            only_failures: true,
            ..Query::default()
        };
        let recorded_later = Query {
            after: milestone.revision,
            only_failures: true,
            ..Query::default()
        };
        for query in [at_later_commits, recorded_later] {
            self.store.results(&query, &mut |run, outcome| {
                if line.position_of_run(run).is_some() {
                    evidence
                        .maybe_red
                        .insert(Label::new(&outcome.target).into());
                }
                Ok(())
            })?;
        }

        let builds = self.build_history(milestone, first..line.end())?;
        evidence.broken = builds.broken();
        for (label, position) in builds.into_completed() {
            evidence.note_result(&label, position);
        }
        Ok(evidence)
    }

    /// Follows a milestone's targets through the runs of all milestones at these positions.
    fn build_history<'m>(
        &self,
        milestone: &'m Milestone,
        positions: std::ops::Range<Position>,
    ) -> Result<BuildHistory<'m>> {
        let mut position_by_id: HashMap<u32, Position> = HashMap::default();
        for header in &self.headers {
            if positions.contains(&header.position) {
                position_by_id.insert(header.id, header.position);
            }
        }
        let first_id = position_by_id.keys().copied().min().unwrap_or(milestone.id);
        let mut history = BuildHistory::new(&milestone.ledger);
        for run in self.store.shard_runs(first_id)? {
            if let Some(position) = position_by_id.get(&run.milestone) {
                history.add(run, *position);
            }
        }
        Ok(history)
    }

    /// The tests that fail at the end of `line`, by label.
    pub(super) fn red_tests(&self, evidence: &Evidence, line: &Line) -> Result<Vec<RedTest>> {
        if evidence.maybe_red.is_empty() {
            return Ok(Vec::new());
        }
        let targets: Vec<String> = evidence.maybe_red.iter().map(LabelBuf::to_string).collect();
        let query = Query {
            targets: Some(&targets),
            ..Query::default()
        };
        let verdicts =
            self.store
                .verdicts(&query, |run| line.position_of_run(run).is_some(), |_, _| {})?;
        let mut red_tests = Vec::new();
        for red in verdicts.transitions(&line.to_main_line()).red {
            red_tests.push(RedTest {
                label: Label::new(red.target).into(),
                last_pass: red.last_pass.map(String::from),
                first_failure: red.first_failure.into(),
                since: red.since,
            });
        }
        Ok(red_tests)
    }
}
