//! Adds results to the store, each of them once.
//!
//! A [`Recorder`] gives ids to new runs and tests, and inserts results in batches. It recognises what the store already
//! has, so importing a file again adds nothing.

use foldhash::HashMap;
use jiff::Timestamp;

use super::cut_rows::{CutRows, ResultKey};
use super::handle::{Revision, Store};
use super::runs::delete_run_if_empty;
use super::sql::{Database, ROWS_A_STATEMENT, Value};
use crate::error::Result;
use crate::results::csv::RawRow;
use crate::results::{Outcome, Run};

const RESULTS: &str = "tapsel_results (run, test, time, attempt, status, cached, seconds, distance, reached_by, relevance, revision)";
// These two bound the memory that a file of any size takes.
const MAX_PENDING: usize = 64 * ROWS_A_STATEMENT;
const MAX_CACHED_RUNS: usize = 10_000;

/// Where a result comes from, which decides how a repeat of it is recognised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Rows that say all about themselves. An equal row is a repeat.
    Rows,
    /// A whole invocation, whose commit was worked out on import and may come out differently next time. It is a
    /// repeat if a stored run with its id has the same commit or began at the same time.
    Invocation,
    /// As `Invocation`, but the user named the commit. That corrects a run that was stored with unknown edits.
    PlacedInvocation,
}

/// What one call of [`Store::record`] did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The results that were offered.
    pub read: u64,
    /// Those of them that were new.
    pub added: u64,
    /// The runs that were moved to the commit that the user named.
    pub moved: u64,
    /// The results of rows that had been cut short, and were replaced by those of the whole rows.
    pub mended: u64,
}

/// Takes the results of one transaction.
pub struct Recorder<'r> {
    database: &'r Database,
    /// The revision that this transaction makes.
    revision: Revision,
    test_ids: HashMap<String, i64>,
    /// The tests that have an id, but no row yet.
    new_tests: Vec<(i64, String)>,
    next_run_id: i64,
    /// The id of each run that was met lately, or none for one that is a repeat.
    run_ids: HashMap<Run, Option<i64>>,
    /// The runs whose rows need the new revision, with the time of each one's earliest new result.
    touched_runs: HashMap<i64, Timestamp>,
    current_run: Option<CurrentRun>,
    /// The rows of results that have not been inserted yet.
    pending: Vec<[Value<'static>; 11]>,
    cut_rows: CutRows,
    counts: Counts,
}

/// The run of the last result. The next most often has the same, and then needs no hashing.
struct CurrentRun {
    run: Run,
    id: Option<i64>,
    /// The store knows that the run began no later than this.
    since: Timestamp,
}

impl Store {
    /// Adds all that `fill` gives the recorder, or nothing if it fails.
    pub fn record(&self, fill: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<Counts> {
        let _span = tracing::info_span!("record results").entered();
        self.write(|| {
            let mut recorder = Recorder::new(self)?;
            fill(&mut recorder)?;
            recorder.flush()?;
            recorder.cut_rows.save(self)?;
            let counts = recorder.counts;
            if counts.added + counts.moved + counts.mended > 0 {
                let sql = "UPDATE tapsel_store SET revision = $1";
                self.database.execute(sql, &[recorder.revision.into()])?;
            }
            Ok(counts)
        })
    }
}

impl<'r> Recorder<'r> {
    fn new(store: &'r Store) -> Result<Self> {
        let database = &store.database;
        let sql = "SELECT max(id) FROM tapsel_runs";
        let last_run_id = database.one(sql, &[], |row| row.maybe_integer(0))?;
        Ok(Recorder {
            database,
            revision: store.revision()? + 1,
            test_ids: store.test_names()?.into_iter().zip(0..).collect(),
            new_tests: Vec::new(),
            next_run_id: last_run_id.map_or(0, |id| id + 1),
            run_ids: HashMap::default(),
            touched_runs: HashMap::default(),
            current_run: None,
            pending: Vec::new(),
            cut_rows: CutRows::load(store)?,
            counts: Counts::default(),
        })
    }

    /// Adds a result unless it is a repeat. An invocation's results must come in the order of their times.
    pub fn add(&mut self, source: Source, run: &Run, outcome: &Outcome) -> Result<()> {
        self.counts.read += 1;
        match self.key_of(source, run, outcome)? {
            Some(key) => self.queue(key, outcome),
            None => Ok(()),
        }
    }

    /// Adds the result of a CSV row, in place of any that an earlier import read from a cut form of that row.
    pub fn add_row(&mut self, run: &Run, outcome: &Outcome, row: &RawRow) -> Result<()> {
        self.counts.read += 1;
        let Some(key) = self.key_of(Source::Rows, run, outcome)? else {
            return Ok(());
        };
        let cut_results = self.cut_rows.take_cut_forms(row, key);
        if cut_results.is_empty() && !row.is_unterminated {
            return self.queue(key, outcome);
        }

        self.flush()?;
        for cut in &cut_results {
            let sql = "DELETE FROM tapsel_results
                WHERE run = $1 AND test = $2 AND time = $3 AND attempt = $4 AND status = $5 AND cached = $6";
            self.counts.mended += self.database.execute(sql, &cut.values())?;
        }
        // The row is inserted alone to see whether it is new. A result that another row gave must never be replaced.
        let added_before = self.counts.added;
        self.queue(key, outcome)?;
        self.flush()?;
        if row.is_unterminated && self.counts.added > added_before {
            self.cut_rows.remember(row, key, self.revision);
        }
        for cut in &cut_results {
            self.repair_run(cut.run)?;
        }
        Ok(())
    }

    /// Returns the key that a result has in the store, or nothing if its whole invocation is a repeat.
    fn key_of(
        &mut self,
        source: Source,
        run: &Run,
        outcome: &Outcome,
    ) -> Result<Option<ResultKey>> {
        let Some(run) = self.run_id(source, run, outcome.time)? else {
            return Ok(None);
        };
        Ok(Some(ResultKey {
            run,
            test: self.test_id(&outcome.target),
            time: outcome.time.as_microsecond(),
            attempt: outcome.attempt.into(),
            status: outcome.status as i64,
            cached: outcome.is_cached.into(),
        }))
    }

    /// Puts a result into the next batch, and inserts the batch if it is full.
    fn queue(&mut self, key: ResultKey, outcome: &Outcome) -> Result<()> {
        let [run, test, time, attempt, status, cached] = key.values();
        self.pending.push([
            run,
            test,
            time,
            attempt,
            status,
            cached,
            outcome.seconds.into(),
            outcome.distance.into(),
            outcome.reached_by.into(),
            outcome.relevance.into(),
            self.revision.into(),
        ]);
        if self.pending.len() >= MAX_PENDING {
            self.flush()?;
        }
        Ok(())
    }

    fn test_id(&mut self, name: &str) -> i64 {
        if let Some(id) = self.test_ids.get(name) {
            return *id;
        }
        let id = self.test_ids.len() as i64;
        self.test_ids.insert(name.into(), id);
        self.new_tests.push((id, name.into()));
        id
    }

    /// Returns the id of a run that has a result at `time`, or nothing if the run is a repeat.
    fn run_id(&mut self, source: Source, run: &Run, time: Timestamp) -> Result<Option<i64>> {
        if let Some(current) = &self.current_run
            && current.run == *run
            && current.since <= time
        {
            return Ok(current.id);
        }
        let id = match self.run_ids.get(run).copied() {
            Some(id) => {
                if let Some(id) = id {
                    self.touch_run(id, time);
                }
                id
            }
            None => {
                if self.run_ids.len() >= MAX_CACHED_RUNS {
                    self.run_ids.clear();
                }
                let id = self.find_or_insert_run(source, run, time)?;
                self.run_ids.insert(run.clone(), id);
                id
            }
        };
        self.current_run = Some(CurrentRun {
            run: run.clone(),
            id,
            since: time,
        });
        Ok(id)
    }

    fn find_or_insert_run(
        &mut self,
        source: Source,
        run: &Run,
        time: Timestamp,
    ) -> Result<Option<i64>> {
        let fields = run.fields().map(Value::Text);
        if source == Source::Rows {
            let sql = "SELECT id FROM tapsel_runs
                WHERE commit_id = $1 AND invocation = $2 AND configuration = $3 AND edits = $4 AND branch = $5 AND base = $6";
            if let Some(id) = self.database.all(sql, &fields, |row| row.integer(0))?.pop() {
                self.touch_run(id, time);
                return Ok(Some(id));
            }
        } else if self.match_stored_invocation(source, run, time)? {
            return Ok(None);
        }
        let id = self.next_run_id;
        self.next_run_id += 1;
        let mut values = vec![id.into()];
        values.extend(fields);
        values.extend([Value::from(time), self.revision.into()]);
        let sql = "INSERT INTO tapsel_runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        self.database.execute(sql, &values)?;
        Ok(Some(id))
    }

    /// Returns whether the store has the invocation of `run`, and moves it if the user has now named its commit.
    fn match_stored_invocation(
        &mut self,
        source: Source,
        run: &Run,
        time: Timestamp,
    ) -> Result<bool> {
        let commit = Value::Text(&run.commit);
        let sql = "SELECT id, edits FROM tapsel_runs
            WHERE invocation = $2 AND configuration = $3 AND (commit_id = $1 OR time = $4)";
        let values = [
            commit,
            Value::Text(&run.invocation),
            Value::Text(&run.configuration),
            time.into(),
        ];
        let mut stored = self.database.all(sql, &values, |row| {
            Ok((row.integer(0)?, row.text(1)? == Run::UNKNOWN_EDITS))
        })?;
        let Some((id, has_unknown_edits)) = stored.pop() else {
            return Ok(false);
        };
        if has_unknown_edits && source == Source::PlacedInvocation && !run.is_dirty() {
            let sql = "UPDATE tapsel_runs SET commit_id = $1, edits = '', branch = $2, revision = $3 WHERE id = $4";
            let values = [
                commit,
                Value::Text(&run.branch),
                self.revision.into(),
                id.into(),
            ];
            self.counts.moved += self.database.execute(sql, &values)?;
        }
        Ok(true)
    }

    /// Notes that a stored run may get a result at `time`, so that the next flush updates its row.
    fn touch_run(&mut self, id: i64, time: Timestamp) {
        let earliest = self.touched_runs.entry(id).or_insert(time);
        *earliest = time.min(*earliest);
    }

    /// Brings a run up to date that has lost a result: deletes it if it has no other, and else corrects its time.
    fn repair_run(&mut self, id: i64) -> Result<()> {
        delete_run_if_empty(self.database, id)?;
        let sql = "UPDATE tapsel_runs SET time = (SELECT min(time) FROM tapsel_results WHERE run = $1) WHERE id = $1";
        self.database.execute(sql, &[id.into()])?;
        self.run_ids.clear();
        self.current_run = None;
        Ok(())
    }

    /// Writes the new tests, the pending results and the touched runs.
    fn flush(&mut self) -> Result<()> {
        let mut tests = Vec::new();
        for (id, name) in &self.new_tests {
            tests.push([Value::from(*id), Value::Text(name)]);
        }
        self.database.insert("tapsel_tests (id, label)", &tests)?;
        self.new_tests.clear();

        self.counts.added += self.database.insert(RESULTS, &self.pending)?;
        self.pending.clear();

        let sql = "UPDATE tapsel_runs SET revision = $1, time = CASE WHEN time < $2 THEN time ELSE $2 END WHERE id = $3";
        for (id, time) in self.touched_runs.drain() {
            self.database
                .execute(sql, &[self.revision.into(), time.into(), id.into()])?;
        }
        Ok(())
    }
}
