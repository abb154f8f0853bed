//! Reads results back.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::sql::{Row, Value, damaged};
use super::{Revision, Store};
use crate::problem::Result;
use crate::results::{Outcome, Run, Sink, Status};

/// Which results are wanted. The default is all.
#[derive(Clone, Copy, Default)]
pub struct Query<'q> {
    /// Only those added after this revision.
    pub after: Revision,
    /// Only those of runs that began at or after this time.
    pub since: Option<Timestamp>,
    pub target: Option<&'q str>,
    pub commit: Option<&'q str>,
}

impl Store {
    /// Gives run after run, by when they began, and a run's results by label. Returns the revision that they cover.
    /// `sink` must not use the store.
    pub fn results(&self, query: &Query, sink: &mut Sink) -> Result<Revision> {
        // Later writes are left out by their revision, so the queries agree with no transaction around them.
        let revision = self.state()?.1;
        let mut conditions = "r.revision > $1 AND r.time >= $2".to_owned();
        let mut values: Vec<Value> = vec![query.after.into(), query.since.unwrap_or(Timestamp::MIN).into()];
        if let Some(commit) = query.commit {
            conditions += " AND r.commit_id = $3";
            values.push(commit.into());
        }
        let sql = "SELECT id, commit_id, invocation, configuration, edits, branch, base FROM tapsel_runs r WHERE";
        let runs =
            self.database.all(&format!("{sql} {conditions}"), &values, |row| Ok((row.integer(0)?, run(row)?)))?;
        if runs.is_empty() {
            return Ok(revision);
        }
        let (runs, labels) = (runs.into_iter().collect::<HashMap<i64, Run>>(), self.labels()?);

        values.push(revision.into());
        conditions += &format!(" AND o.revision > $1 AND o.revision <= ${}", values.len());
        if let Some(target) = query.target {
            values.push(labels.iter().position(|label| label == target).map_or(-1, |id| id as i64).into());
            conditions += &format!(" AND o.test = ${}", values.len());
        }
        // CROSS JOIN makes SQLite go through the runs first.
        let sql = format!(
            "SELECT o.run, o.test, o.time, o.attempt, o.status, o.cached, o.seconds, o.distance, o.reached_by
            FROM tapsel_runs r CROSS JOIN tapsel_results o WHERE o.run = r.id AND {conditions} ORDER BY r.time, r.id"
        );
        let mut batch = Batch::new(&runs, &labels);
        self.database.each(&sql, &values, |row| {
            let run = row.integer(0)?;
            if run != batch.run {
                batch.send(sink)?;
                batch.run = run;
            }
            batch.push(row)
        })?;
        batch.send(sink).map(|()| revision)
    }

    /// By id.
    pub(super) fn labels(&self) -> Result<Vec<String>> {
        self.database.all("SELECT label FROM tapsel_tests ORDER BY id", &[], |row| row.text(0).map(String::from))
    }
}

/// One run's results, which are sorted here so that the order does not depend on ids or on the database.
struct Batch<'b> {
    runs: &'b HashMap<i64, Run>,
    labels: &'b [String],
    /// Each label's place among them all.
    ranks: Vec<usize>,
    run: i64,
    /// Each with its test's id, and no target yet.
    outcomes: Vec<(usize, Outcome)>,
}

impl<'b> Batch<'b> {
    fn new(runs: &'b HashMap<i64, Run>, labels: &'b [String]) -> Self {
        let mut ranks = vec![0; labels.len()];
        (0..labels.len()).sorted_by_key(|id| &labels[*id]).enumerate().for_each(|(rank, id)| ranks[id] = rank);
        Self { runs, labels, ranks, run: -1, outcomes: Vec::new() }
    }

    fn push(&mut self, row: &dyn Row) -> Result<()> {
        let count = |column: usize| row.maybe_integer(column).map(|count| count.map(|count| count as u32));
        let outcome = Outcome {
            target: String::new(),
            time: row.time(2)?,
            attempt: count(3)?.unwrap_or_default(),
            status: Status::from_number(row.integer(4)?).ok_or_else(damaged)?,
            is_cached: row.integer(5)? != 0,
            seconds: row.maybe_real(6)?,
            distance: count(7)?,
            reached_by: count(8)?,
        };
        let test = Some(row.integer(1)? as usize).filter(|test| *test < self.labels.len()).ok_or_else(damaged)?;
        self.outcomes.push((test, outcome));
        Ok(())
    }

    fn send(&mut self, sink: &mut Sink) -> Result<()> {
        self.outcomes.sort_by_key(|(test, it)| (self.ranks[*test], it.time, it.attempt, it.status, it.is_cached));
        let (run, mut target) = (self.runs.get(&self.run), String::new());
        for (test, outcome) in self.outcomes.drain(..) {
            target.clone_from(&self.labels[test]);
            let outcome = Outcome { target, ..outcome };
            run.map_or(Ok(()), |run| sink(run, &outcome))?;
            target = outcome.target;
        }
        Ok(())
    }
}

fn run(row: &dyn Row) -> Result<Run> {
    let text = |column: usize| row.text(column).map(String::from);
    Ok(Run {
        commit: text(1)?,
        invocation: text(2)?,
        configuration: text(3)?,
        edits: text(4)?,
        branch: text(5)?,
        base: text(6)?,
    })
}
