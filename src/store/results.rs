//! Reads results back.

use std::cell::OnceCell;

use foldhash::HashSet;
use itertools::Itertools;
use jiff::Timestamp;

use super::batches::{self, COLUMNS, Labels};
use super::sql::{ROWS_A_STATEMENT, Row, Value};
use super::{Revision, Store};
use crate::error::Result;
use crate::results::{Outcome, Run, Sink, Status, Verdicts};

/// Which results are wanted. The default is all.
#[derive(Clone, Copy, Default)]
pub struct Query<'q> {
    /// Only those added after this revision.
    pub after: Revision,
    /// Only those of runs that began at or after this time.
    pub since: Option<Timestamp>,
    pub only_failures: bool,
    pub targets: Option<&'q [String]>,
    /// With these, runs are in order only within each few hundred commits.
    pub commits: Option<&'q [String]>,
}

impl Store {
    /// Gives run after run, by when they began, and a run's results by label. Returns the revision that they cover.
    /// `sink` must not use the store.
    pub fn results(&self, query: &Query, sink: &mut Sink) -> Result<Revision> {
        // Later writes are left out by their revision, so the queries agree with no transaction around them.
        let revision = self.state()?.1;
        let labels = OnceCell::new();
        match query.commits {
            None => self.results_at(query, &[], revision, &labels, sink)?,
            Some(commits) => {
                let mut chunks = commits.chunks(ROWS_A_STATEMENT);
                chunks.try_for_each(|commits| {
                    self.results_at(query, commits, revision, &labels, sink)
                })?;
            }
        }
        Ok(revision)
    }

    /// What the results of the runs that are `wanted` add up to. `each` sees those results too.
    pub fn verdicts(
        &self,
        query: &Query,
        wanted: impl Fn(&Run) -> bool,
        mut each: impl FnMut(&Run, &Outcome),
    ) -> Result<Verdicts> {
        let mut verdicts = Verdicts::default();
        self.results(query, &mut |run, outcome| {
            if wanted(run) {
                verdicts.add(run, outcome);
                each(run, outcome);
            }
            Ok(())
        })?;
        if query.targets.is_some() {
            let sql = "SELECT time, commit_id, invocation, configuration, edits, branch, base FROM tapsel_runs WHERE edits = ''";
            let runs = self
                .database
                .all(sql, &[], |row| Ok((run(row)?, row.time(0)?)))?;
            runs.iter()
                .filter(|(run, _)| wanted(run))
                .for_each(|(run, time)| verdicts.add_run(run, *time));
        }
        Ok(verdicts)
    }

    /// No commits means all.
    fn results_at(
        &self,
        query: &Query,
        commits: &[String],
        revision: Revision,
        labels: &OnceCell<Result<Labels>>,
        sink: &mut Sink,
    ) -> Result<()> {
        let mut conditions = "r.revision > $1 AND r.time >= $2".to_owned();
        let mut values: Vec<Value> = vec![
            query.after.into(),
            query.since.unwrap_or(Timestamp::MIN).into(),
        ];
        if !commits.is_empty() {
            conditions += &format!(
                " AND r.commit_id IN (${})",
                (3..3 + commits.len()).join(", $")
            );
            values.extend(commits.iter().map(|commit| Value::Text(commit)));
        }
        let sql = "SELECT id, commit_id, invocation, configuration, edits, branch, base FROM tapsel_runs r WHERE";
        let runs = self
            .database
            .all(&format!("{sql} {conditions}"), &values, |row| {
                Ok((row.integer(0)?, run(row)?))
            })?;
        if runs.is_empty() {
            return Ok(());
        }
        let labels = labels
            .get_or_init(|| self.labels().map(Labels::new))
            .as_ref()
            .map_err(Clone::clone)?;

        values.push(revision.into());
        conditions += &format!(" AND o.revision > $1 AND o.revision <= ${}", values.len());
        if query.only_failures {
            let failures = Status::ALL
                .iter()
                .filter(|(status, _)| status.is_failure())
                .map(|(status, _)| *status as i64);
            conditions += &format!(" AND o.status IN ({})", failures.format(", "));
        }
        if let Some(targets) = query.targets {
            let wanted: HashSet<&String> = targets.iter().collect();
            let ids = labels
                .names
                .iter()
                .positions(|label| wanted.contains(label))
                .map(|id| id as i64);
            conditions += &format!(" AND o.test IN ({})", ids.chain([-1]).format(", "));
        }
        // CROSS JOIN makes SQLite go through the runs first.
        let from = "tapsel_runs r CROSS JOIN tapsel_results o";
        let sql = format!(
            "SELECT {COLUMNS} FROM {from} WHERE o.run = r.id AND {conditions} ORDER BY r.time, r.id"
        );
        batches::relay(
            &runs.into_iter().collect(),
            labels,
            |each| self.database.each(&sql, &values, each),
            sink,
        )
    }

    /// By id.
    pub(super) fn labels(&self) -> Result<Vec<String>> {
        self.database
            .all("SELECT label FROM tapsel_tests ORDER BY id", &[], |row| {
                row.text(0).map(String::from)
            })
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
