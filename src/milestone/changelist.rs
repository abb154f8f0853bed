//! Finds what became of the tests that one changelist affects.
//!
//! A result speaks for the changelist only if no later changelist had affected the test by then. The ledgers of the
//! following milestones tell how long that was so: they hold the latest changelist that affects each target.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::lanes::settles;
use super::line::Line;
use super::store::MilestoneStore;
use crate::config::{Lane, Lanes};
use crate::error::{Error, Result};
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::{Milestone, Position};
use crate::results::Status;
use crate::store::Query;

/// How a test stands on the inputs that a changelist left. The order is that of the listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Failed,
    /// It was deferred, is outside the scope, or is incompatible.
    Skipped,
    /// It has not run on those inputs.
    Affected,
    Passed,
}

/// One test that the changelist affects.
pub struct TestState {
    pub label: LabelBuf,
    pub state: State,
    pub distance: u32,
    /// Its first result at or after the changelist. That may cover later changelists too.
    pub first_result: Option<FirstResult>,
}

#[derive(Clone)]
pub struct FirstResult {
    pub status: Status,
    pub commit: String,
    position: Position,
}

/// What became of one changelist.
pub struct ChangelistStatus {
    /// The milestone that holds it. Absent if none has been cut yet.
    pub milestone: Option<u32>,
    /// By state, and then by label.
    pub tests: Vec<TestState>,
}

/// What the milestones from a changelist's own onward say about the targets that it was the last to affect.
#[derive(Default)]
struct LaterMilestones {
    /// For each target, the last position known to have the same inputs as the changelist.
    same_inputs_until: HashMap<LabelBuf, Position>,
    /// The targets that have been deferred and not planned since, or are outside the scope.
    skipped: HashSet<LabelBuf>,
    /// The wildcards that a run saw through on those inputs, each with the lanes of such runs.
    completed: HashMap<LabelBuf, Vec<Option<Lane>>>,
}

impl MilestoneStore<'_> {
    /// Finds what became of the tests that the project's head affects.
    pub fn changelist_status(&self) -> Result<ChangelistStatus> {
        let distances = self.affected_by_head()?;
        let (line, position) = self.line_through_head()?;
        let later = self.later_milestones(position)?;
        let header = self.headers.iter().find(|it| it.position >= position);
        let lanes = self.store.milestone(header.unwrap_or(self.last()))?.lanes;
        let first_results = self.first_results(&line, position, &distances, &lanes)?;

        // A wildcard brings in tests that only their results name.
        let inside_wildcards = first_results
            .keys()
            .filter(|it| !distances.contains_key(*it));
        let mut tests = Vec::new();
        for label in distances.keys().chain(inside_wildcards) {
            let mut covering = label.with_wildcards();
            let Some((owed_as, distance)) = covering.find_map(|it| distances.get_key_value(&*it))
            else {
                continue;
            };
            let first_result = first_results.get(label);
            let end = later.same_inputs_until.get(owed_as).unwrap_or(&position);
            let state = match first_result.filter(|result| result.position <= *end) {
                Some(result) if result.status.is_pass() => State::Passed,
                Some(result) if result.status.is_failure() => State::Failed,
                Some(_) => State::Skipped,
                // The tests that the wildcard ran stand for it.
                None if later.is_completed(label, &lanes) => continue,
                None if later.skipped.contains(owed_as) => State::Skipped,
                None => State::Affected,
            };
            tests.push(TestState {
                label: label.clone(),
                state,
                distance: *distance,
                first_result: first_result.cloned(),
            });
        }
        tests.sort_by(|a, b| (a.state, &a.label).cmp(&(b.state, &b.label)));

        let milestone = match header {
            Some(header) if !header.is_baseline => Some(header.id),
            _ => None,
        };
        Ok(ChangelistStatus { milestone, tests })
    }

    /// The distance of each test and wildcard that the head affects, against its first parent.
    fn affected_by_head(&self) -> Result<BTreeMap<LabelBuf, u32>> {
        let head = &self.project.head;
        let parent = self.project.repository.commit(&format!("{}^", head.id))?;
        let mut distances = BTreeMap::new();
        self.project
            .walk(&parent, std::slice::from_ref(head), &mut |step| {
                for test in step.affected_tests() {
                    distances.insert(Label::new(&test.label).to_owned(), test.distance);
                }
                Ok(())
            })?;
        Ok(distances)
    }

    /// The line, lengthened to the head if no cut has reached that yet, and the head's position on it.
    fn line_through_head(&self) -> Result<(Line, Position)> {
        let head = self.project.head.id.to_string();
        let line = self.line()?;
        if let Some(position) = line.position(&head) {
            return Ok((line, position));
        }
        let last = self.store.milestone(self.last())?;
        let Ok(changelists) = self.new_changelists(&last, &line) else {
            let message =
                format!("{head:.10} is no changelist of the main line since the baseline");
            let hint = "name a first-parent commit, such as the merge that brought it in";
            return Err(Error::request(message).hint(hint));
        };
        let line = line.followed_by(&changelists.ids());
        let position = line.end() - 1;
        Ok((line, position))
    }

    /// The first result at or after `first` of each test that is affected, or lies inside an affected wildcard.
    fn first_results(
        &self,
        line: &Line,
        first: Position,
        affected: &BTreeMap<LabelBuf, u32>,
        lanes: &Lanes,
    ) -> Result<BTreeMap<LabelBuf, FirstResult>> {
        // Of two results at one commit, a pass comes first, since it says that the failure was a flake.
        let rank = |it: &FirstResult| (it.position, !it.status.is_pass(), it.status);
        let lanes = lanes.or_unnamed();
        let mut by_lane: BTreeMap<LabelBuf, Vec<Option<FirstResult>>> = BTreeMap::new();
        let query = Query {
            commits: Some(line.commits_from(first)),
            ..Query::default()
        };
        self.store.results(&query, &mut |run, outcome| {
            let label = Label::new(&outcome.target);
            if outcome.status.is_answer()
                && let Some(position) = line.position_of_run(run)
                && let Some(lane) = lanes.iter().position(|lane| settles(run, *lane))
                && label.with_wildcards().any(|it| affected.contains_key(&*it))
            {
                let result = FirstResult {
                    status: outcome.status,
                    commit: line.commit(position).into(),
                    position,
                };
                let entry = by_lane.entry(label.into());
                let known = &mut entry.or_insert_with(|| vec![None; lanes.len()])[lane];
                if known
                    .as_ref()
                    .is_none_or(|known| rank(&result) < rank(known))
                {
                    *known = Some(result);
                }
            }
            Ok(())
        })?;
        let mut results = BTreeMap::new();
        for (label, in_each_lane) in by_lane {
            if let Some(result) = over_all_lanes(in_each_lane) {
                results.insert(label, result);
            }
        }
        Ok(results)
    }

    /// Reads the milestones from that of the changelist at `position` on, for as long as they owe a target for it.
    fn later_milestones(&self, position: Position) -> Result<LaterMilestones> {
        let mut later = LaterMilestones::default();
        let mut position_by_id: BTreeMap<u32, Position> = BTreeMap::new();
        for header in self.headers.iter().filter(|it| it.position >= position) {
            if !later.add(&self.store.milestone(header)?, position) {
                break;
            }
            position_by_id.insert(header.id, header.position);
        }
        let Some(first_id) = position_by_id.keys().next() else {
            return Ok(later);
        };
        for run in self.store.shard_runs(*first_id..=self.last().id)? {
            let Some(run_position) = position_by_id.get(&run.milestone) else {
                continue;
            };
            for label in run.completed {
                let end = later.same_inputs_until.get(&label);
                if end.is_some_and(|end| run_position <= end) {
                    later
                        .completed
                        .entry(label)
                        .or_default()
                        .push(run.lane.clone());
                }
            }
        }
        Ok(later)
    }
}

/// What the first results of all lanes say together: the first failure, or once every lane has one, the last of them.
fn over_all_lanes(in_each_lane: Vec<Option<FirstResult>>) -> Option<FirstResult> {
    let failures = in_each_lane
        .iter()
        .flatten()
        .filter(|it| it.status.is_failure());
    if let Some(failure) = failures.min_by_key(|it| it.position) {
        return Some(failure.clone());
    }
    let results: Vec<FirstResult> = in_each_lane.into_iter().collect::<Option<_>>()?;
    let mut last = results.iter().max_by_key(|it| it.position)?.clone();
    // A lane that skips the test leaves the verdict to the others.
    if let Some(pass) = results.iter().find(|it| it.status.is_pass()) {
        last.status = pass.status;
    }
    Some(last)
}

impl LaterMilestones {
    /// Whether every lane has seen a wildcard through.
    fn is_completed(&self, wildcard: &Label, lanes: &Lanes) -> bool {
        let Some(by) = self.completed.get(wildcard) else {
            return false;
        };
        lanes
            .iter()
            .all(|lane| by.iter().flatten().any(|other| other == lane))
    }

    /// Adds the next milestone. Returns whether it owes any target for the changelist at `position`.
    fn add(&mut self, milestone: &Milestone, position: Position) -> bool {
        let left_out = milestone.left_out.iter().map(|(label, _)| label.clone());
        self.skipped.extend(left_out);

        let mut owed: HashSet<&Label> = HashSet::default();
        for (label, pending) in milestone.ledger.iter() {
            if pending.position == position {
                owed.insert(label);
                self.same_inputs_until
                    .insert(label.into(), milestone.position);
            }
        }
        for label in milestone.planned().filter(|label| owed.contains(label)) {
            self.skipped.remove(label);
        }
        let filtered = milestone.filtered.iter().map(|label| &**label);
        for label in milestone.deferred().chain(filtered) {
            if owed.contains(label) {
                self.skipped.insert(label.into());
            }
        }
        !owed.is_empty()
    }
}
