//! Chooses the old results that can be removed without changing what the ledger says.
//!
//! The ledger needs all results from the oldest debt of its recent milestones on, and the whole history of each test that
//! is or may be red. Of the rest on its line, each test's last result and last pass under each configuration stay. They
//! end the failures that came before them, and are where a search for a culprit starts.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::branch::Branch;
use super::line::Line;
use super::line_results::{LineResults, RunResults};
use super::status::MAX_SEARCHED_FOR_GREEN;
use super::store::MilestoneStore;
use crate::error::Result;
use crate::label::LabelBuf;
use crate::plan::milestone::{Milestone, Position};
use crate::store::{Pruning, Removal, Store};

/// The tests whose last result, and whose last pass, has been met on the way back along the line.
#[derive(Default)]
struct Met {
    answered: RoaringBitmap,
    passed: RoaringBitmap,
}

/// All results before a time, for a store that has no ledger.
pub fn prune_all(store: &Store, before: Timestamp) -> Result<Pruning> {
    let revision = store.revision()?;
    let runs = store.runs_before(before)?;
    let removals = runs.iter().map(Removal::whole).collect();
    Ok(Pruning {
        removals,
        before,
        revision,
    })
}

impl MilestoneStore<'_> {
    /// The results before a time that the ledger can do without.
    pub fn pruning(&self, before: Timestamp) -> Result<Pruning> {
        let line = self.line()?;
        let mut results = LineResults::new(&self.store, &line)?;
        let last = self.store.milestone(self.last())?;
        // A newer result may be of a changelist that this clone has not fetched, and that the next cut will add.
        let before = before.min(last.time);
        let (first_needed, maybe_red) = self.needs(&mut results, &last, &line)?;
        let maybe_red = results.read_tests(maybe_red.iter().map(|label| &**label))?;
        results.read_runs(&line, |position, _| position < first_needed)?;

        let mut removals = removals_on_line(&results, &line, first_needed, &maybe_red);
        let uncut = self.uncut_commits(&last);
        for stored in self.store.runs_before(before)? {
            let is_needed =
                line.position_of_run(&stored.run).is_some() || uncut.contains(&stored.run.commit);
            if !is_needed {
                removals.push(Removal::whole(&stored));
            }
        }
        Ok(Pruning {
            removals,
            before,
            revision: results.revision,
        })
    }

    /// The first position whose results can settle a debt of a recent milestone, and the tests that may be red at one.
    fn needs(
        &self,
        results: &mut LineResults,
        last: &Milestone,
        line: &Line,
    ) -> Result<(Position, HashSet<LabelBuf>)> {
        let mut first_needed = last.first_open_position();
        let mut maybe_red = self.evidence(results, last, &last.lanes, line)?.maybe_red;
        for header in self.cuts().take(MAX_SEARCHED_FOR_GREEN).skip(1) {
            let milestone = self.store.milestone(header)?;
            let line = line.up_to(header.position);
            first_needed = first_needed.min(milestone.first_open_position());
            maybe_red.extend(
                self.evidence(results, &milestone, &milestone.lanes, &line)?
                    .maybe_red,
            );
        }
        Ok((first_needed, maybe_red))
    }

    /// The commits of the ledger's branch that no cut has reached yet, as far as this clone knows.
    fn uncut_commits(&self, last: &Milestone) -> HashSet<String> {
        let repository = &self.project.repository;
        let mut commits = HashSet::default();
        let Ok(end) = repository.commit(&last.commit) else {
            return commits;
        };
        let tip = Branch::new(repository, last.branch.as_deref()).tip();
        for tip in tip.iter().chain([&self.project.head]) {
            let uncut = repository.changelists(end.id, tip.id).unwrap_or_default();
            commits.extend(uncut.iter().map(|commit| commit.id.to_string()));
        }
        commits
    }
}

/// What goes of each run before the position `first_needed`. The runs themselves stay, since they show which
/// configurations were in use.
fn removals_on_line(
    results: &LineResults,
    line: &Line,
    first_needed: Position,
    maybe_red: &RoaringBitmap,
) -> Vec<Removal> {
    let mut runs: Vec<(Position, &RunResults)> = results.runs_on(line).collect();
    runs.sort_by_key(|(position, _)| Reverse(*position));
    let mut removals = Vec::new();
    let mut met_by_configuration: HashMap<&str, Met> = HashMap::default();
    // The runs at one commit stand or fall together, since a pass and a failure there make a flake.
    for at_commit in runs.chunk_by(|(first, _), (second, _)| first == second) {
        for (position, run) in at_commit {
            let configuration = run.stored.run.configuration.as_str();
            let met = met_by_configuration.entry(configuration).or_default();
            let kept = (&run.answered - &met.answered)
                | (run.clean_passes() - &met.passed)
                | (&run.answered & maybe_red);
            if *position < first_needed && kept != run.answered {
                removals.push(Removal {
                    run: run.stored.id,
                    kept_tests: Some(kept),
                });
            }
        }
        for (_, run) in at_commit {
            let configuration = run.stored.run.configuration.as_str();
            let met = met_by_configuration.entry(configuration).or_default();
            met.answered |= &run.answered;
            met.passed |= run.clean_passes();
        }
    }
    removals
}
