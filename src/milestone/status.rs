//! What is running, owed and red.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::MilestoneStore;
use super::evidence::{Failing, Line};
use crate::error::Result;
use crate::label;
use crate::plan::ledger::{Ledger, Position};
use crate::plan::milestone::{Milestone, ShardRun};
use crate::store::Marker;

/// How many milestones back the search for a green one goes, and that for runners which have not ended.
const MAX_SEARCHED: usize = 50;
const MAX_RUNNING: usize = 3;

pub struct Status {
    /// Without its ledger.
    pub last: Milestone,
    /// The commit of each position.
    pub line: Vec<String>,
    /// The latest run of each shard of the last milestone, and those of the ones before that have not ended.
    pub shifts: Vec<ShardRun>,
    pub owed: Ledger,
    pub red: Vec<Failing>,
    /// Other targets that failed to build.
    pub broken: BTreeSet<String>,
    pub green: Option<Marker>,
}

impl MilestoneStore<'_> {
    pub fn status(&self) -> Result<Status> {
        let (line, mut last) = (self.line()?, self.store.milestone(self.last())?);
        let evidence = self.evidence(&last, &line)?;
        let recent = self.store.shifts(
            self.cuts()
                .take(MAX_RUNNING)
                .last()
                .map_or(last.id, |marker| marker.id),
        )?;
        let latest = recent
            .into_iter()
            .rev()
            .unique_by(|shift| (shift.milestone, shift.shard.clone()));
        let shifts = latest.filter(|shift| shift.milestone == last.id || shift.exit.is_none());
        let shifts = shifts
            .sorted_by_key(|shift| (shift.milestone, shift.shard.len(), shift.shard.clone()))
            .collect();
        let (red, green) = (
            self.failing(&evidence, &line)?,
            self.newest_green(&last, &line)?,
        );
        let mut owed = std::mem::take(&mut last.ledger);
        owed.settle(|label| evidence.proof(label));
        Ok(Status {
            last,
            line: line.commits,
            shifts,
            owed,
            red,
            broken: evidence.broken,
            green,
        })
    }

    /// A milestone is green if nothing was red at its commit, no build failed, and each test that it owed has passed on
    /// the same inputs. A build that nobody has reported on does not count, since imported results cannot report on one.
    fn newest_green(&self, last: &Milestone, line: &Line) -> Result<Option<Marker>> {
        // A debt that a later milestone settled with a pass, with no changelist in between that affects it.
        let mut passed_later: HashMap<String, Position> = HashMap::default();
        for marker in self.cuts().take(MAX_SEARCHED) {
            let line = Line::new(line.commits[..=marker.position as usize].to_vec());
            let earlier = (marker.id != last.id)
                .then(|| self.store.milestone(marker))
                .transpose()?;
            let milestone = earlier.as_ref().unwrap_or(last);
            let (evidence, mut is_settled) = (self.evidence(milestone, &line)?, true);
            let failed: HashSet<Cow<str>> = evidence
                .suspects
                .iter()
                .flat_map(|test| label::patterns_over(test))
                .collect();
            for (label, debt) in milestone.ledger.iter().filter(|(_, debt)| debt.is_test) {
                if evidence
                    .proof(label)
                    .is_none_or(|position| position < debt.position)
                {
                    is_settled &= passed_later.get(label) == Some(&debt.position);
                } else if !failed.contains(label) {
                    passed_later.insert(label.into(), debt.position);
                }
            }
            if is_settled
                && evidence.broken.is_empty()
                && self.failing(&evidence, &line)?.is_empty()
            {
                return Ok(Some(marker.clone()));
            }
        }
        Ok(None)
    }
}
