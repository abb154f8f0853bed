//! Reads and removes results run by run, with tests as numbers.
//!
//! The ledger looks at the same few runs many times, and keeps their tests in bitmaps. So it has no
//! use for the names and the order that [`Store::results`] takes the time to give.

use itertools::Itertools;
use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::handle::{Revision, Store};
use super::results::{RUN_COLUMNS, read_run};
use super::sql::{Database, ROWS_A_STATEMENT, Row, Value, damaged};
use crate::error::Result;
use crate::results::{Run, Status};

/// A run, and what the store knows of it.
pub struct StoredRun {
    pub id: i64,
    pub run: Run,
    /// The time of its first result.
    pub time: Timestamp,
    /// None of its results was added after this revision.
    pub revision: Revision,
}

/// A result, with its run and its test as ids.
#[derive(Clone, Copy)]
pub struct BareResult {
    pub run: i64,
    /// Its index in [`Store::test_names`].
    pub test: u32,
    pub time: Timestamp,
    pub status: Status,
    pub is_cached: bool,
    /// The revision that added it.
    pub revision: Revision,
}

/// A run whose old results are to be removed.
pub struct Removal {
    pub run: i64,
    /// The tests whose results stay. If there is a list, even an empty one, the run itself stays.
    pub kept_tests: Option<RoaringBitmap>,
}

/// Which results of some runs are to be removed.
pub struct Pruning {
    pub removals: Vec<Removal>,
    /// Results from this time on stay.
    pub before: Timestamp,
    /// So do those that were added after this revision, which the choice of runs did not see.
    pub revision: Revision,
}

impl Store {
    /// Lists the runs at these commits, in the order in which they began.
    pub fn runs_at(&self, commits: &[String]) -> Result<Vec<StoredRun>> {
        let mut runs = Vec::new();
        for chunk in commits.chunks(ROWS_A_STATEMENT) {
            let values = chunk.iter().map(|it| Value::Text(it)).collect_vec();
            let placeholders = (1..=chunk.len()).map(|it| format!("${it}")).join(", ");
            runs.extend(self.runs_where(&format!("commit_id IN ({placeholders})"), &values)?);
        }
        runs.sort_by_key(|run| (run.time, run.id));
        runs.dedup_by_key(|run| run.id);
        Ok(runs)
    }

    /// Lists the runs that began before a time, in no order.
    pub fn runs_before(&self, time: Timestamp) -> Result<Vec<StoredRun>> {
        self.runs_where("time < $1", &[time.into()])
    }

    fn runs_where(&self, condition: &str, values: &[Value]) -> Result<Vec<StoredRun>> {
        let sql =
            format!("SELECT id, {RUN_COLUMNS}, time, revision FROM tapsel_runs WHERE {condition}");
        self.database.all(&sql, values, |row| {
            Ok(StoredRun {
                id: row.integer(0)?,
                run: read_run(row)?,
                time: row.time(7)?,
                revision: row.integer(8)?,
            })
        })
    }

    /// Visits the results of some runs, as of a revision: those of `tests`, or else of all.
    pub fn bare_results(
        &self,
        runs: &[i64],
        tests: Option<&RoaringBitmap>,
        revision: Revision,
        mut visit: impl FnMut(BareResult),
    ) -> Result<()> {
        let of_tests = match tests {
            Some(tests) if tests.is_empty() => return Ok(()),
            Some(tests) => format!("AND test IN ({})", tests.iter().join(", ")),
            None => String::new(),
        };
        for chunk in runs.chunks(ROWS_A_STATEMENT) {
            let _span = tracing::info_span!("read results", runs = chunk.len()).entered();
            let sql = format!(
                "SELECT run, test, time, status, cached, revision FROM tapsel_results
                WHERE run IN ({}) AND revision <= $1 {of_tests}",
                chunk.iter().join(", ")
            );
            self.database.each(&sql, &[revision.into()], |row| {
                visit(read_bare_result(row)?);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// How many results [`Store::prune`] would remove.
    pub fn count_pruned(&self, pruning: &Pruning) -> Result<u64> {
        let values = [pruning.before.into(), pruning.revision.into()];
        let mut total = 0;
        for removal in &pruning.removals {
            let sql = format!("SELECT count(*) {}", removal.rows());
            total += self.database.one(&sql, &values, |row| row.integer(0))? as u64;
        }
        Ok(total)
    }

    /// Removes results, and returns how many.
    ///
    /// It takes many short transactions, so that the jobs which record results meanwhile do not
    /// give up waiting. Each removal is safe without the others.
    pub fn prune(&self, pruning: &Pruning, on_run: &dyn Fn()) -> Result<u64> {
        const RUNS_A_TRANSACTION: usize = 16;
        let _span = tracing::info_span!("remove results").entered();
        let values = [pruning.before.into(), pruning.revision.into()];
        let mut total = 0;
        for chunk in pruning.removals.chunks(RUNS_A_TRANSACTION) {
            self.write(|| {
                for removal in chunk {
                    on_run();
                    let sql = format!("DELETE {}", removal.rows());
                    total += self.database.execute(&sql, &values)?;
                    if removal.kept_tests.is_none() {
                        delete_run_if_empty(&self.database, removal.run)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(total)
    }
}

/// Deletes a run that has no results. The caller must be in a transaction.
pub(super) fn delete_run_if_empty(database: &Database, id: i64) -> Result<()> {
    let sql = "DELETE FROM tapsel_runs
        WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM tapsel_results WHERE run = $1)";
    database.execute(sql, &[id.into()])?;
    Ok(())
}

impl Removal {
    /// Removes all old results of a run, and the run with the last of them.
    pub fn whole(stored: &StoredRun) -> Self {
        Self {
            run: stored.id,
            kept_tests: None,
        }
    }

    /// The `FROM` and `WHERE` of the results to remove. `$1` is the time, and `$2` the revision.
    fn rows(&self) -> String {
        let run = self.run;
        let mut sql =
            format!("FROM tapsel_results WHERE run = {run} AND time < $1 AND revision <= $2");
        if let Some(kept) = &self.kept_tests
            && !kept.is_empty()
        {
            sql += &format!(" AND test NOT IN ({})", kept.iter().join(", "));
        }
        sql
    }
}

fn read_bare_result(row: &dyn Row) -> Result<BareResult> {
    Ok(BareResult {
        run: row.integer(0)?,
        test: row.integer(1)? as u32,
        time: row.time(2)?,
        status: Status::from_number(row.integer(3)?).ok_or_else(damaged)?,
        is_cached: row.integer(4)? != 0,
        revision: row.integer(5)?,
    })
}
