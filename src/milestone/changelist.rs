//! What became of the tests that one changelist affects.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::MilestoneStore;
use crate::error::{Error, Result};
use crate::label;
use crate::plan::ledger::Position;
use crate::results::{Outcome, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Failed,
    /// A selection flag deferred it, or it is incompatible.
    Skipped,
    /// It has not run on the inputs that this changelist left.
    Affected,
    Passed,
}

#[derive(Serialize)]
pub struct Fate {
    pub label: String,
    pub state: State,
    pub distance: u32,
    /// Its first result at or after the changelist, and where that was. It may cover later changes too.
    pub result: Option<&'static str>,
    pub result_commit: Option<String>,
}

pub struct Fates {
    /// Absent if none has been cut that holds the changelist.
    pub milestone: Option<u32>,
    /// The failed ones first.
    pub tests: Vec<Fate>,
}

/// What the milestones from a changelist's own onward say of the targets that it was the last to affect.
#[derive(Default)]
struct Spans {
    /// The last position known to have the same inputs.
    ends: HashMap<String, Position>,
    deferred: HashSet<String>,
    completed: HashSet<String>,
}

impl MilestoneStore<'_> {
    /// For the project's head.
    pub fn fates(&self) -> Result<Fates> {
        let (project, mut line) = (self.project, self.line()?);
        let (head, mut picks) = (project.head.id.to_string(), BTreeMap::new());
        let parent = project.repository.commit(&format!("{head}^"))?;
        project.walk(&parent, std::slice::from_ref(&project.head), &mut |step| {
            picks.extend(
                step.picks()
                    .map(|pick| (pick.label.into_owned(), pick.distance)),
            );
            Ok(())
        })?;
        if line.position(&head).is_none() {
            let (_, news) = self.news(&line).map_err(|_| {
                Error::request(format!(
                    "{head:.10} is no changelist of the main line since the baseline"
                ))
                .hint("name a first-parent commit, such as the merge that brought it in")
            })?;
            line = super::evidence::Line::new(
                line.commits
                    .into_iter()
                    .chain(news.iter().map(|it| it.id.to_string()))
                    .collect(),
            );
        }
        let position = line.position(&head).expect("it is on the line now");
        let spans = self.spans(position)?;

        // Of two results at one commit, a pass says that the failure was a flake.
        let mut first: BTreeMap<String, (Position, bool, Status)> = BTreeMap::new();
        self.visit(&line, position, |at, Outcome { target, status, .. }| {
            if label::patterns_over(target).any(|label| picks.contains_key(&*label)) {
                let result = (at, !status.is_pass(), *status);
                first
                    .entry(target.clone())
                    .and_modify(|first| *first = result.min(*first))
                    .or_insert(result);
            }
        })?;
        let fate = |label: &String| {
            let (pattern, distance) =
                label::patterns_over(label).find_map(|it| picks.get_key_value(&*it))?;
            let (end, result) = (
                spans.ends.get(pattern).copied().unwrap_or(position),
                first.get(label),
            );
            let state = match result.filter(|(at, ..)| *at <= end) {
                Some((.., status)) if status.is_pass() => State::Passed,
                Some((.., status)) if status.is_failure() => State::Failed,
                Some(_) => State::Skipped,
                // The tests that it ran stand for it.
                None if spans.completed.contains(label) => return None,
                None if spans.deferred.contains(pattern) => State::Skipped,
                None => State::Affected,
            };
            let result_commit = result.map(|(at, ..)| line.commits[*at as usize].clone());
            Some(Fate {
                label: label.clone(),
                state,
                distance: *distance,
                result: result.map(|it| it.2.name()),
                result_commit,
            })
        };
        let mut tests: Vec<Fate> = picks
            .keys()
            .chain(first.keys().filter(|it| !picks.contains_key(*it)))
            .filter_map(fate)
            .collect();
        tests.sort_by(|a, b| (a.state, &a.label).cmp(&(b.state, &b.label)));
        let milestone = self
            .markers
            .iter()
            .find(|marker| marker.position >= position)
            .filter(|it| !it.is_baseline);
        Ok(Fates {
            milestone: milestone.map(|marker| marker.id),
            tests,
        })
    }

    fn spans(&self, position: Position) -> Result<Spans> {
        let (mut spans, mut ids) = (Spans::default(), Vec::new());
        for marker in self
            .markers
            .iter()
            .filter(|marker| marker.position >= position)
        {
            let milestone = self.store.milestone(marker)?;
            let is_own = |label: &&str| {
                milestone
                    .ledger
                    .get(label)
                    .is_some_and(|debt| debt.position == position)
            };
            let own: Vec<&str> = milestone
                .ledger
                .iter()
                .map(|(label, _)| label)
                .filter(is_own)
                .collect();
            if own.is_empty() {
                break;
            }
            ids.push((marker.id, marker.position));
            spans
                .ends
                .extend(own.iter().map(|label| (label.to_string(), marker.position)));
            milestone
                .planned()
                .filter(is_own)
                .for_each(|label| drop(spans.deferred.take(label)));
            spans.deferred.extend(
                milestone
                    .job
                    .deferred
                    .iter()
                    .map(|task| &*task.label)
                    .filter(is_own)
                    .map(String::from),
            );
        }
        for shift in ids
            .first()
            .map_or(Ok(Vec::new()), |(first, _)| self.store.shifts(*first))?
        {
            let Some((_, at)) = ids.iter().find(|(id, _)| *id == shift.milestone) else {
                continue;
            };
            let own = shift
                .completed
                .into_iter()
                .filter(|label| spans.ends.get(label).is_some_and(|end| at <= end));
            spans.completed.extend(own);
        }
        Ok(spans)
    }
}
