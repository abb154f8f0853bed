//! Reads results back from the store.
//!
//! Reading takes several queries, and holds no lock between them. They still agree, since each leaves
//! out the results that were added after the revision at which the reading began.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::Timestamp;

use super::batches::{self, TestNames};
use super::handle::{Revision, Store};
use super::schema;
use super::sql::{ROWS_A_STATEMENT, Row, Value};
use crate::error::Result;
use crate::results::{Outcome, Run, Sink, Status, Verdicts};

/// The columns of `tapsel_runs` that [`read_run`] reads. One other column must come before them.
pub(super) const RUN_COLUMNS: &str = "commit_id, invocation, configuration, edits, branch, base";

/// Which results are wanted. The default is all.
#[derive(Clone, Copy, Default)]
pub struct Query<'q> {
    /// Only those added after this revision.
    pub after: Revision,
    /// Only those of runs that began at or after this time.
    pub since: Option<Timestamp>,
    /// Only those with one of these statuses.
    pub statuses: Option<&'q [Status]>,
    /// Only those of these tests.
    pub targets: Option<&'q [String]>,
    /// Only those at these commits. Runs are then in order only within each few hundred commits.
    pub commits: Option<&'q [String]>,
}

impl Store {
    /// Gives the wanted results to `sink`, and returns the revision that they cover.
    ///
    /// Runs come in the order in which they began, and a run's results by the name of the test.
    /// `sink` must not use the store.
    pub fn results(&self, query: &Query, sink: &mut Sink) -> Result<Revision> {
        let _span = tracing::info_span!("read results").entered();
        let mut reader = ResultReader {
            store: self,
            query,
            revision: self.revision()?,
            tests: None,
        };
        match query.commits {
            None => reader.read(None, sink)?,
            Some(commits) => {
                for chunk in commits.chunks(ROWS_A_STATEMENT) {
                    reader.read(Some(chunk), sink)?;
                }
            }
        }
        Ok(reader.revision)
    }

    /// Adds up the results of the runs that `is_wanted` accepts. `each` sees those results too.
    pub fn verdicts(
        &self,
        query: &Query,
        is_wanted: impl Fn(&Run) -> bool,
        mut each: impl FnMut(&Run, &Outcome),
    ) -> Result<Verdicts> {
        let mut verdicts = Verdicts::default();
        self.results(query, &mut |run, outcome| {
            if is_wanted(run) {
                verdicts.add(run, outcome);
                each(run, outcome);
            }
            Ok(())
        })?;
        // Runs of other tests still show which configurations are in use.
        if query.targets.is_some() {
            let sql = format!("SELECT time, {RUN_COLUMNS} FROM tapsel_runs WHERE edits = ''");
            self.database.each(&sql, &[], |row| {
                let run = read_run(row)?;
                if is_wanted(&run) {
                    verdicts.add_run(&run, row.time(0)?);
                }
                Ok(())
            })?;
        }
        Ok(verdicts)
    }

    /// The name of each test that the store knows, at the index of its id.
    pub fn test_names(&self) -> Result<Vec<String>> {
        let sql = "SELECT label FROM tapsel_tests ORDER BY id";
        self.database
            .all(sql, &[], |row| Ok(row.text(0)?.to_owned()))
    }
}

/// The state of one call of [`Store::results`].
struct ResultReader<'r> {
    store: &'r Store,
    query: &'r Query<'r>,
    /// The revision at which the reading began.
    revision: Revision,
    /// Read when the first run is found, since a reader that is up to date finds none.
    tests: Option<TestNames>,
}

impl ResultReader<'_> {
    /// Gives the wanted results at some commits, or at all, to `sink`.
    fn read(&mut self, commits: Option<&[String]>, sink: &mut Sink) -> Result<()> {
        let database = &self.store.database;
        let since = self.query.since.unwrap_or(Timestamp::MIN);
        let mut values: Vec<Value> = vec![self.query.after.into(), since.into()];
        let mut run_conditions = "r.revision > $1 AND r.time >= $2".to_owned();
        if let Some(commits) = commits {
            let mut placeholders = Vec::new();
            for commit in commits {
                values.push(Value::Text(commit));
                placeholders.push(format!("${}", values.len()));
            }
            run_conditions += &format!(" AND r.commit_id IN ({})", placeholders.join(", "));
        }

        let sql = format!("SELECT id, {RUN_COLUMNS} FROM tapsel_runs r WHERE {run_conditions}");
        let mut runs = HashMap::default();
        database.each(&sql, &values, |row| {
            runs.insert(row.integer(0)?, read_run(row)?);
            Ok(())
        })?;
        if runs.is_empty() {
            return Ok(());
        }
        let tests = match &self.tests {
            Some(tests) => tests,
            None => self.tests.insert(TestNames::new(self.store.test_names()?)),
        };

        values.push(self.revision.into());
        let mut result_conditions = format!("o.revision > $1 AND o.revision <= ${}", values.len());
        if let Some(statuses) = self.query.statuses {
            let numbers = statuses.iter().map(|status| *status as i64).join(", ");
            result_conditions += &format!(" AND o.status IN ({numbers})");
        }
        if let Some(targets) = self.query.targets {
            result_conditions += &format!(" AND o.test IN ({})", test_ids(targets, tests));
        }
        let columns = batches::columns(schema::format(database)?);
        // CROSS JOIN makes SQLite go through the runs first, which it has in this order.
        let sql = format!(
            "SELECT {columns} FROM tapsel_runs r CROSS JOIN tapsel_results o
            WHERE o.run = r.id AND {run_conditions} AND {result_conditions}
            ORDER BY r.time, r.id"
        );
        batches::stream_results(
            &runs,
            tests,
            |each| database.each(&sql, &values, each),
            sink,
        )
    }
}

/// The ids of those of the tests that the store knows, as an SQL list.
fn test_ids(wanted: &[String], tests: &TestNames) -> String {
    let wanted: HashSet<&String> = wanted.iter().collect();
    // PostgreSQL does not allow an empty list, so it starts with an id that no test has.
    let mut ids = vec![-1];
    for (id, name) in tests.names.iter().enumerate() {
        if wanted.contains(name) {
            ids.push(id as i64);
        }
    }
    ids.iter().join(", ")
}

/// Reads [`RUN_COLUMNS`], which start at the row's second column.
pub(super) fn read_run(row: &dyn Row) -> Result<Run> {
    Ok(Run {
        commit: row.text(1)?.into(),
        invocation: row.text(2)?.into(),
        configuration: row.text(3)?.into(),
        edits: row.text(4)?.into(),
        branch: row.text(5)?.into(),
        base: row.text(6)?.into(),
    })
}
