//! Adds results, each of them once.

use foldhash::HashMap;
use jiff::Timestamp;

use super::sql::{Database, ROWS_A_STATEMENT, Value};
use super::{Revision, Store};
use crate::error::Result;
use crate::results::{Outcome, Run};

const RESULTS: &str = "tapsel_results (run, test, time, attempt, status, cached, seconds, distance, reached_by, revision)";
/// These two bound the memory that a file of any size takes.
const MAX_PENDING: usize = 64 * ROWS_A_STATEMENT;
const MAX_OPEN_RUNS: usize = 10_000;

/// How a result that is already stored can be told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Rows that say all about themselves. An equal row is a repeat.
    Rows,
    /// A whole invocation, whose commit was worked out on import and may come out differently next time. It is a
    /// repeat if one of its name has the same commit or began at the same time.
    Invocation,
    /// As `Invocation`, but the user named the commit, which corrects a run that was stored as doubtful.
    PlacedInvocation,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub read: u64,
    pub added: u64,
    /// Runs that were moved to the commit that the user named.
    pub moved: u64,
}

pub struct Recorder<'r> {
    database: &'r Database,
    revision: Revision,
    tests: HashMap<String, i64>,
    new_tests: Vec<(i64, String)>,
    next_run: i64,
    /// The id of each run met lately, or none for a repeat.
    runs: HashMap<Run, Option<i64>>,
    /// The runs whose rows are behind, and their earliest new results.
    touched: HashMap<i64, Timestamp>,
    /// The run of the last result, and its first result's time.
    current: Option<(Run, Option<i64>, Timestamp)>,
    pending: Vec<[Value<'static>; 10]>,
    counts: Counts,
}

impl Store {
    /// Adds all that `fill` gives the recorder, or nothing if it fails.
    pub fn record(&self, fill: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<Counts> {
        self.write(|| {
            let database = &self.database;
            let last_run = database.one("SELECT max(id) FROM tapsel_runs", &[], |row| {
                row.maybe_integer(0)
            })?;
            let mut recorder = Recorder {
                database,
                revision: self.state()?.1 + 1,
                tests: self.labels()?.into_iter().zip(0..).collect(),
                new_tests: Vec::new(),
                next_run: last_run.map_or(0, |id| id + 1),
                runs: HashMap::default(),
                touched: HashMap::default(),
                current: None,
                pending: Vec::new(),
                counts: Counts::default(),
            };
            fill(&mut recorder)?;
            recorder.flush()?;
            if recorder.counts.added + recorder.counts.moved > 0 {
                database.execute(
                    "UPDATE tapsel_store SET revision = $1",
                    &[recorder.revision.into()],
                )?;
            }
            Ok(recorder.counts)
        })
    }
}

impl Recorder<'_> {
    /// An invocation's results must come in the order of their times.
    pub fn add(&mut self, source: Source, run: &Run, outcome: &Outcome) -> Result<()> {
        self.counts.read += 1;
        let Outcome {
            time,
            attempt,
            status,
            is_cached,
            seconds,
            distance,
            reached_by,
            ..
        } = *outcome;
        let Some(run) = self.run_id(source, run, time)? else {
            return Ok(());
        };
        let test = self.test_id(&outcome.target);
        self.pending.push([
            run.into(),
            test.into(),
            time.into(),
            attempt.into(),
            (status as i64).into(),
            i64::from(is_cached).into(),
            seconds.into(),
            distance.into(),
            reached_by.into(),
            self.revision.into(),
        ]);
        if self.pending.len() >= MAX_PENDING {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn test_id(&mut self, label: &str) -> i64 {
        self.tests.get(label).copied().unwrap_or_else(|| {
            let id = self.tests.len() as i64;
            self.tests.insert(label.into(), id);
            self.new_tests.push((id, label.into()));
            id
        })
    }

    fn run_id(&mut self, source: Source, run: &Run, time: Timestamp) -> Result<Option<i64>> {
        let id = match &self.current {
            Some((current, id, since)) if current == run && *since <= time => return Ok(*id),
            _ if let Some(id) = self.runs.get(run) => {
                id.iter().for_each(|id| touch(&mut self.touched, *id, time));
                *id
            }
            _ => {
                if self.runs.len() >= MAX_OPEN_RUNS {
                    self.runs.clear();
                }
                let id = self.open_run(source, run, time)?;
                *self.runs.entry(run.clone()).or_insert(id)
            }
        };
        self.current = Some((run.clone(), id, time));
        Ok(id)
    }

    fn open_run(&mut self, source: Source, run: &Run, time: Timestamp) -> Result<Option<i64>> {
        let fields = run.fields().map(Value::Text);
        if source == Source::Rows {
            let sql = "SELECT id FROM tapsel_runs
                WHERE commit_id = $1 AND invocation = $2 AND configuration = $3 AND edits = $4 AND branch = $5 AND base = $6";
            if let Some(id) = self.database.all(sql, &fields, |row| row.integer(0))?.pop() {
                touch(&mut self.touched, id, time);
                return Ok(Some(id));
            }
        } else {
            let sql = "SELECT id, edits FROM tapsel_runs
                WHERE invocation = $2 AND configuration = $3 AND (commit_id = $1 OR time = $4)";
            let values = [fields[0], fields[1], fields[2], time.into()];
            let known = self.database.all(sql, &values, |row| {
                Ok((row.integer(0)?, row.text(1)? == Run::UNKNOWN_EDITS))
            });
            if let Some((id, is_doubtful)) = known?.pop() {
                if is_doubtful && source == Source::PlacedInvocation && !run.is_dirty() {
                    let sql = "UPDATE tapsel_runs SET commit_id = $1, edits = '', branch = $2, revision = $3 WHERE id = $4";
                    let values = [fields[0], fields[4], self.revision.into(), id.into()];
                    self.counts.moved += self.database.execute(sql, &values)?;
                }
                return Ok(None);
            }
        }
        let id = self.next_run;
        self.next_run += 1;
        let values = [
            &[id.into()],
            &fields[..],
            &[time.into(), self.revision.into()],
        ]
        .concat();
        self.database.execute(
            "INSERT INTO tapsel_runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &values,
        )?;
        Ok(Some(id))
    }

    fn flush(&mut self) -> Result<()> {
        let tests: Vec<_> = self
            .new_tests
            .iter()
            .map(|(id, label)| [(*id).into(), Value::Text(label)])
            .collect();
        self.database.insert("tapsel_tests (id, label)", &tests)?;
        self.new_tests.clear();
        self.counts.added += self.database.insert(RESULTS, &self.pending)?;
        self.pending.clear();
        let sql = "UPDATE tapsel_runs SET revision = $1, time = CASE WHEN time < $2 THEN time ELSE $2 END WHERE id = $3";
        for (id, time) in self.touched.drain() {
            self.database
                .execute(sql, &[self.revision.into(), time.into(), id.into()])?;
        }
        Ok(())
    }
}

fn touch(touched: &mut HashMap<i64, Timestamp>, run: i64, time: Timestamp) {
    touched
        .entry(run)
        .and_modify(|earliest| *earliest = time.min(*earliest))
        .or_insert(time);
}
