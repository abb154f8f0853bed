//! Replays a repository's own changelists under several settings at once.

mod advice;
mod lab;
mod lineup;
mod queue;
mod roster;
mod runner;
mod score;
mod setting;
mod watch;

use std::sync::{Arc, OnceLock};

pub use advice::{Advice, Choice};
use lab::SimulatedWorkers;
use queue::Queue;
use rayon::prelude::*;
use runner::{Round, Runner};
use score::Yardstick;
pub use score::{Findings, Score};
use serde::Serialize;
use setting::NEVER;
pub use setting::{Cadence, Family, Setting, name};

use super::past::{AffectedIndex, CommitRange, Faults, RecordedResults, Subject, Truth, all_tests};
use super::{Decisions, Distances};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::plan::milestone::{MaxWait, Pace, Position};
use crate::plan::{AffectedTarget, Limits};
use crate::project::Filter;
use crate::project::walk::Step;
use crate::risk::Changeset;

const USUAL_TARGET: f64 = 0.95;

pub struct Request {
    /// From the selection flags. Their recall is also the target of the advice.
    pub limits: Limits,
    /// With none of these, or no cadence, the usual ones are compared.
    pub others: Vec<Limits>,
    pub cadences: Vec<Cadence>,
    pub due: Pace,
    pub max_wait: MaxWait,
    pub workers: usize,
    pub most_waves: usize,
    /// The share of the changelists, at the start, that the advice does not go by.
    pub warmup: f64,
    /// Stands in for the stored results.
    pub faults: Option<Faults>,
}

#[derive(Serialize)]
pub struct Simulation {
    #[serde(flatten)]
    pub subject: Subject,
    pub results: usize,
    pub simulated: Option<Faults>,
    pub workers: usize,
    /// Of all the pairs of a changelist and a test that it affects.
    pub distances: Distances,
    pub settings: Vec<Score>,
    pub advice: Advice,
    pub warnings: Vec<String>,
}

/// A commit that tests can run at.
#[derive(Clone)]
struct Head {
    position: Position,
    commit: String,
    /// As git has it, in seconds since 1970.
    time: i64,
    graph: Arc<Graph>,
    /// The position from which the graph has been this one, and all its tests.
    graph_since: Position,
    tests: Arc<[NodeId]>,
}

/// A changelist, as it reaches each setting.
struct Arrival<'a> {
    /// For those that test each commit.
    round: &'a Round<'a>,
    previous: Option<&'a Head>,
    is_last: bool,
}

impl Request {
    fn target(&self) -> f64 {
        self.limits.recall.unwrap_or(USUAL_TARGET)
    }

    /// `decisions` takes the plans of the selection flags' own setting.
    pub fn simulate(
        &self,
        stretch: &CommitRange,
        decisions: Option<&mut Decisions>,
    ) -> Result<Simulation> {
        let (truth, own) = (self.truth(stretch)?, self.own());
        let runner = |setting: Setting| {
            let most_waves = if setting.limits.is_some() {
                self.most_waves
            } else {
                1
            };
            Runner::new(
                setting,
                truth.as_ref().map(|truth| {
                    SimulatedWorkers::new(truth, &stretch.times, self.workers, most_waves)
                }),
            )
        };
        let mut runners: Vec<Runner> = self
            .lineup(truth.as_ref(), stretch.end())
            .into_iter()
            .map(runner)
            .collect();
        let is_own =
            |setting: &Setting| setting.name() == own.name() && setting.cadence == own.cadence;
        if let Some((runner, decisions)) = runners
            .iter_mut()
            .find(|it| is_own(&it.setting))
            .zip(decisions)
        {
            runner.decisions = Some(decisions);
        }
        let (distances, mut warnings) = self.walk(stretch, &mut runners)?;
        warnings.extend(truth.as_ref().and_then(Truth::warning));
        if truth.is_none()
            && self
                .others
                .iter()
                .chain([&self.limits])
                .any(Limits::depend_on_history)
        {
            warnings
                .push("with no results at these commits, only a distance defers any test".into());
        }

        // A cutoff beyond the farthest test says nothing, unless it was asked for.
        let is_idle = |it: &Setting| {
            it.limits.and_then(|it| it.max_distance) >= Some(distances.farthest().max(1))
        };
        runners
            .retain(|it| !is_idle(&it.setting) || is_own(&it.setting) || !self.others.is_empty());
        let warmup = (self.warmup * f64::from(stretch.end())) as Position;
        let has_durations = truth
            .as_ref()
            .is_some_and(|truth| truth.readings.has_durations());
        let (everything, affected, is_simulated) =
            (&runners[0].costs, &runners[1].costs, self.faults.is_some());
        let yardstick = Yardstick {
            everything,
            affected,
            warmup,
            has_durations,
            is_simulated,
        };
        let settings: Vec<Score> = runners
            .iter()
            .map(|runner| yardstick.score(runner))
            .collect();
        Ok(Simulation {
            subject: stretch.subject(),
            results: truth.as_ref().map_or(0, |truth| truth.readings.results),
            simulated: self.faults,
            workers: self.workers,
            advice: Advice::new(self, truth.as_ref(), &settings, warmup, stretch.end()),
            distances,
            settings,
            warnings,
        })
    }

    /// Where a result holds depends on the changelists after it too, so this takes a walk of its own.
    fn truth(&self, stretch: &CommitRange) -> Result<Option<Truth>> {
        let mut census = AffectedIndex::default();
        let readings = if self.faults.is_some() {
            RecordedResults::default()
        } else {
            RecordedResults::of(stretch, &mut census)?
        };
        if self.faults.is_none() && readings.results == 0 {
            return Ok(None);
        }
        stretch.walk(|position, step| {
            census.add(position, step);
            Ok(())
        })?;
        Ok(Some(match self.faults {
            Some(faults) => faults.truth(census),
            None => Truth::recorded(census, readings),
        }))
    }

    /// Also returns the warnings.
    fn walk(
        &self,
        stretch: &CommitRange,
        runners: &mut [Runner],
    ) -> Result<(Distances, Vec<String>)> {
        let queue = |runner: &Runner| {
            Some(Queue::new(
                runner.setting.cadence.pace(self.due)?,
                self.max_wait,
                stretch.times[0],
            ))
        };
        let mut queues: Vec<Option<Queue>> = runners.iter().map(queue).collect();
        let (mut distances, mut last) = (Distances::default(), None);
        let are_planned = runners.iter().any(Runner::makes_plans);
        let walked = stretch.walk(|position, step| {
            let (head, time) = (
                &Head::new(position, step, last.as_ref()),
                stretch.times[position as usize],
            );
            let (author, paths) = (step.identity.clone(), step.analysis.change.paths.clone());
            let (change, picks) = (
                &Changeset {
                    time: time.as_second(),
                    author,
                    paths,
                },
                &picks(step, are_planned),
            );
            picks.iter().for_each(|pick| distances.add(pick.distance));
            let round = &Round {
                head,
                since: position - 1,
                time,
                change,
                picks,
                roster: OnceLock::new(),
            };
            let arrival = Arrival {
                round,
                previous: last.as_ref(),
                is_last: position == stretch.end(),
            };
            runners.par_iter_mut().zip(&mut queues).try_for_each(
                |(runner, queue)| match queue {
                    Some(queue) => queue.receive(&arrival, runner),
                    None => runner.run(round, |_| {}),
                },
            )?;
            last = Some(head.clone());
            Ok(())
        })?;
        Ok((distances, walked.warnings))
    }
}

/// Those that go to a planner are as `affected` gives them to it. Counting needs less.
fn picks(step: &Step, are_planned: bool) -> Vec<AffectedTarget<'_>> {
    if are_planned {
        step.analysis.count_files();
        return step.analysis.sorted_picks(&Filter::default()).0;
    }
    step.picks().collect()
}

impl Head {
    fn new(position: Position, step: &Step, previous: Option<&Head>) -> Self {
        let (graph, commit, time) = (
            step.analysis.graph.clone(),
            step.commit.id.to_string(),
            step.commit.time,
        );
        match previous.filter(|previous| Arc::ptr_eq(&previous.graph, &graph)) {
            Some(previous) => Self {
                position,
                commit,
                time,
                ..previous.clone()
            },
            None => Self {
                position,
                commit,
                time,
                graph_since: position,
                tests: all_tests(&graph).collect(),
                graph,
            },
        }
    }
}
