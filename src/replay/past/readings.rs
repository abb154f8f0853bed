//! The stored results at the commits of a stretch.

use foldhash::HashMap;
use jiff::Timestamp;

use super::{AffectedIndex, CommitRange, Record, TestId};
use crate::error::Result;
use crate::plan::job::UNKNOWN_SECONDS;
use crate::plan::milestone::Position;
use crate::results::{MainLine, TransitionKind, Verdicts};
use crate::risk::{Observation, ObservedStatus};
use crate::store::{Query, Store};

#[derive(Default)]
pub struct RecordedResults {
    pub results: usize,
    /// By test, one for each commit that it has results at. They do not reach beyond it yet.
    pub(super) records: Vec<Vec<Record>>,
    pub(super) transitions: Vec<Shift>,
    /// Each test's mean, and the median of those.
    pub(super) seconds: Vec<Option<f32>>,
    pub(super) typical: Option<f32>,
    /// The results at the commit before the first changelist.
    pub(super) baseline: Vec<Observation>,
}

/// A test had its old outcome at `after`, and its new one at `at`.
pub(super) struct Shift {
    pub test: TestId,
    pub kind: TransitionKind,
    pub after: Position,
    pub at: Position,
}

impl RecordedResults {
    /// Only results of a clean work tree count. A store that does not exist has none.
    pub fn of(stretch: &CommitRange, census: &mut AffectedIndex) -> Result<Self> {
        let (mut readings, mut verdicts) = (Self::default(), Verdicts::default());
        let Some(store) = Store::open_existing(&stretch.project.store.clone()?, Store::LONG_WAIT)?
        else {
            return Ok(readings);
        };
        let positions: HashMap<&str, Position> =
            stretch.ids.iter().map(String::as_str).zip(0..).collect();
        store.results(
            &Query {
                commits: Some(&stretch.ids),
                ..Query::default()
            },
            &mut |run, outcome| {
                let Observation {
                    status, seconds, ..
                } = Observation::new("".into(), run, outcome);
                if let Some(&at) = positions
                    .get(&*run.commit)
                    .filter(|_| !run.is_dirty() && status != ObservedStatus::Unknown)
                {
                    verdicts.add(run, outcome);
                    readings.add(
                        census.enrol(&outcome.target),
                        Record::new(at..at + 1, status, seconds),
                    );
                }
                Ok(())
            },
        )?;

        let places = stretch
            .ids
            .iter()
            .cloned()
            .zip((0..).map(|position| (Timestamp::MIN, position)));
        for transition in verdicts
            .transitions(&MainLine {
                commits: places.collect(),
                ..MainLine::default()
            })
            .all
        {
            let (after, at) = (positions[transition.after], positions[transition.commit]);
            readings.transitions.push(Shift {
                test: census.enrol(transition.target),
                kind: transition.kind,
                after,
                at,
            });
        }
        let mut is_flaky = vec![false; readings.records.len()];
        verdicts
            .flakes()
            .iter()
            .for_each(|flake| is_flaky[census.enrol(flake.target)] = true);
        readings
            .records
            .iter_mut()
            .zip(is_flaky)
            .for_each(|(records, is_flaky)| merge(records, is_flaky));
        readings.baseline = readings.at_base(census);
        Ok(readings.with_means())
    }

    pub(super) fn add(&mut self, test: TestId, record: Record) {
        if self.records.len() <= test {
            self.records.resize_with(test + 1, Vec::new);
        }
        self.records[test].push(record);
        self.results += 1;
    }

    fn at_base(&self, census: &AffectedIndex) -> Vec<Observation> {
        let first = |(test, records): (TestId, &Vec<Record>)| {
            Some(
                records
                    .first()
                    .filter(|record| record.from == 0)?
                    .observation(census.label(test)),
            )
        };
        self.records.iter().enumerate().filter_map(first).collect()
    }

    pub(super) fn with_means(self) -> Self {
        let mean = |records: &Vec<Record>| {
            let known = || records.iter().filter_map(Record::seconds);
            Some(known().count())
                .filter(|count| *count > 0)
                .map(|count| known().sum::<f32>() / count as f32)
        };
        let seconds: Vec<Option<f32>> = self.records.iter().map(mean).collect();
        let mut known: Vec<f32> = seconds.iter().flatten().copied().collect();
        known.sort_unstable_by(f32::total_cmp);
        Self {
            typical: known.get(known.len() / 2).copied(),
            seconds,
            ..self
        }
    }

    pub fn has_durations(&self) -> bool {
        self.typical.is_some()
    }

    /// What a test takes when the run in question has no recorded time.
    pub fn usual_seconds(&self, test: TestId) -> f64 {
        self.seconds
            .get(test)
            .copied()
            .flatten()
            .or(self.typical)
            .map_or(UNKNOWN_SECONDS, f64::from)
    }
}

/// Leaves one record for each commit. A test that never flaked can disagree with itself only across configurations.
fn merge(records: &mut Vec<Record>, is_flaky: bool) {
    records.sort_by_key(|record| (record.from, std::cmp::Reverse(record.status)));
    records.dedup_by(|next, kept| {
        if next.from == kept.from
            && is_flaky
            && matches!(next.status, ObservedStatus::Passed | ObservedStatus::Flaky)
        {
            kept.status = kept.status.min(ObservedStatus::Flaky);
        }
        next.from == kept.from
    });
    records.shrink_to_fit();
}
