//! Reads what the recorded results say about a milestone.
//!
//! A milestone never changes, so its ledger is settled anew each time that it is read. That is why results may come late,
//! or twice. Finding out whether a test is red takes its whole history, so this file only finds the few tests that could
//! be, and `red` judges those.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use roaring::RoaringBitmap;

use super::builds::BuildHistory;
use super::lanes::{counts_failures, settles};
use super::line::Line;
use super::line_results::{LineResults, RunResults};
use super::store::MilestoneStore;
use crate::config::{Lane, Lanes};
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Milestone, Position};

/// What is known about a milestone's targets, from the results along a line.
pub struct Evidence {
    pub lanes: Lanes,
    /// For each of [`Lanes::or_unnamed`], the position of each target's newest result.
    newest: Vec<HashMap<LabelBuf, Position>>,
    /// The tests that may be red: those that were at the cut, and those with a failure that the cut did not judge.
    pub maybe_red: HashSet<LabelBuf>,
    /// The targets that are no tests and fail to build, in any lane.
    pub broken: BTreeSet<LabelBuf>,
}

impl Evidence {
    /// The newest position at or after which every lane has a result of a target, whether it passed or not.
    pub fn newest_result(&self, label: &Label) -> Option<Position> {
        let in_each_lane = self.newest.iter().map(|newest| newest.get(label).copied());
        in_each_lane.min().flatten()
    }

    /// The lanes that have no result of a target at or after a position.
    pub fn lanes_without_result(&self, label: &Label, position: Position) -> Vec<&Lane> {
        let mut lanes = Vec::new();
        for (lane, newest) in self.lanes.iter().zip(&self.newest) {
            if newest.get(label).is_none_or(|newest| *newest < position) {
                lanes.push(lane);
            }
        }
        lanes
    }
}

impl MilestoneStore<'_> {
    /// Gathers the evidence on a milestone, from all results up to the end of `line`.
    ///
    /// `lanes` are the milestone's own, unless the evidence is for the cut that follows it.
    pub(super) fn evidence(
        &self,
        results: &mut LineResults,
        milestone: &Milestone,
        lanes: &Lanes,
        line: &Line,
    ) -> Result<Evidence> {
        let _span = tracing::info_span!("weigh results", milestone = milestone.id).entered();
        let first = milestone.first_open_position();
        results.read_runs(line, |position, run| {
            position >= first || run.revision > milestone.revision
        })?;
        let mut evidence = Evidence {
            lanes: lanes.clone(),
            newest: Vec::new(),
            maybe_red: maybe_red(results, milestone, lanes, line),
            broken: BTreeSet::new(),
        };
        for lane in lanes.or_unnamed() {
            let mut newest = newest_results(results, line, first, lane);
            let builds = self.build_history(results, milestone, first..line.end(), lane)?;
            evidence.broken.extend(builds.broken());
            for (label, position) in builds.into_completed() {
                let known = newest.entry(label).or_insert(position);
                *known = position.max(*known);
            }
            evidence.newest.push(newest);
        }
        Ok(evidence)
    }

    /// Follows a milestone's targets through one lane's runs of all milestones at these positions.
    fn build_history<'m>(
        &self,
        results: &mut LineResults,
        milestone: &'m Milestone,
        positions: Range<Position>,
        lane: Option<&Lane>,
    ) -> Result<BuildHistory<'m>> {
        let mut position_by_id: HashMap<u32, Position> = HashMap::default();
        for header in &self.headers {
            if positions.contains(&header.position) {
                position_by_id.insert(header.id, header.position);
            }
        }
        let first_id = position_by_id.keys().copied().min().unwrap_or(milestone.id);
        let mut history = BuildHistory::new(&milestone.ledger);
        for run in results.shard_runs(first_id)? {
            let Some(position) = position_by_id.get(&run.milestone) else {
                continue;
            };
            if lane.is_none() || run.lane.as_ref() == lane {
                history.add(run, *position);
            } else if run.lane.is_none() {
                // What failed to build before there were lanes is broken until each of them has built it.
                history.add_failures(run, *position);
            }
        }
        Ok(history)
    }
}

/// The position of each test's newest result in a lane, among those from `first` on.
fn newest_results(
    results: &LineResults,
    line: &Line,
    first: Position,
    lane: Option<&Lane>,
) -> HashMap<LabelBuf, Position> {
    let mut runs: Vec<(Position, &RunResults)> = results.runs_on(line).collect();
    runs.retain(|(position, run)| *position >= first && settles(&run.stored.run, lane));
    runs.sort_by_key(|(position, _)| Reverse(*position));
    let mut newest = HashMap::default();
    let mut seen = RoaringBitmap::new();
    for (position, run) in runs {
        for test in &run.answered - &seen {
            newest.insert(results.label(test).into(), position);
        }
        seen |= &run.answered;
    }
    newest
}

/// The tests that were red at the cut, and those with a failure that may have made them so since.
fn maybe_red(
    results: &LineResults,
    milestone: &Milestone,
    lanes: &Lanes,
    line: &Line,
) -> HashSet<LabelBuf> {
    let mut tests: HashSet<LabelBuf> = milestone.red.iter().cloned().collect();
    for (position, run) in results.runs_on(line) {
        if !counts_failures(&run.stored.run, lanes) {
            continue;
        }
        for failure in run.failures() {
            let label = results.label(failure.test);
            // The cut judged the failures that it saw. It did not see later commits, or results that came after it.
            let is_new = position > milestone.position || failure.revision > milestone.revision;
            // A failure that settles a target must be judged, however long it has been in the store.
            let pending = milestone.ledger.covering(label);
            if is_new || pending.is_some_and(|it| it.position <= position) {
                tests.insert(label.into());
            }
        }
    }
    tests
}
