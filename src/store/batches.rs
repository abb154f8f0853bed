//! Turns the rows of a query into results, on two threads.
//!
//! One thread reads and decodes rows into batches, while the caller's thread hands out the results of
//! the batches before. Only a few batches exist at once, so a store of any size takes little memory.

use std::sync::mpsc::{self, SyncSender};

use foldhash::HashMap;

use super::sql::{EachRow, Row, damaged};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::{Outcome, Run, Sink, Status};

/// The columns that a query must select, from `tapsel_results` under the name `o`, in a store of
/// this format.
pub fn columns(format: i64) -> String {
    // A store of format 1 is read as it is, and has no relevance.
    let relevance = if format >= 2 {
        "o.relevance"
    } else {
        "CAST(NULL AS BIGINT)"
    };
    format!(
        "o.run, o.test, o.time, o.attempt, o.status, o.cached, o.seconds, o.distance, \
         o.reached_by, {relevance}"
    )
}

/// A batch ends with the run in which it reaches this many results.
const BATCH_SIZE: usize = 8192;
/// How many batches the reading thread may be ahead by.
const MAX_BATCHES_AHEAD: usize = 2;

/// The names of all tests in the store. A test's id is its index in both lists.
pub struct TestNames {
    /// Each is a label, or whatever an imported file called the test.
    pub names: Vec<String>,
    /// Each name's place in alphabetical order, so that sorting results compares no strings.
    ranks: Vec<u32>,
}

impl TestNames {
    pub fn new(names: Vec<String>) -> Self {
        let mut ids_by_name: Vec<usize> = (0..names.len()).collect();
        ids_by_name.sort_by_key(|id| &names[*id]);
        let mut ranks = vec![0; names.len()];
        for (rank, id) in ids_by_name.into_iter().enumerate() {
            ranks[id] = rank as u32;
        }
        Self { names, ranks }
    }
}

/// One decoded row.
struct StoredResult {
    run_id: i64,
    test_id: usize,
    /// Its `target` is empty until the result is handed out, which saves an allocation for each.
    outcome: Outcome,
}

/// The results of some whole runs, run after run.
type Batch = Vec<StoredResult>;

/// Runs `query` on another thread, and gives its results to `sink` on this one.
///
/// `query` must give rows of [`columns`], run after run. Those of a run that is not in `runs`, which
/// has them by id, are left out.
pub fn stream_results(
    runs: &HashMap<i64, Run>,
    tests: &TestNames,
    query: impl FnOnce(&mut EachRow) -> Result<()> + Send,
    sink: &mut Sink,
) -> Result<()> {
    let (sender, batches) = mpsc::sync_channel(MAX_BATCHES_AHEAD);
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new()
            .spawn_scoped(scope, move || read_batches(query, tests, sender))
            .context(ErrorKind::Io, "cannot start a thread")?;
        // An early return drops `batches`, which makes the reader stop at its next batch.
        for batch in batches {
            for results in batch.chunk_by(|a, b| a.run_id == b.run_id) {
                if let Some(run) = runs.get(&results[0].run_id) {
                    deliver_run(run, results, tests, sink)?;
                }
            }
        }
        match reader.join() {
            Ok(result) => result,
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}

/// Decodes the rows of `query`, and sends them in batches that never split a run.
fn read_batches(
    query: impl FnOnce(&mut EachRow) -> Result<()>,
    tests: &TestNames,
    sender: SyncSender<Batch>,
) -> Result<()> {
    let send = |batch: Batch| {
        sender
            .send(batch)
            .map_err(|_| Error::store("no more results are wanted"))
    };
    let mut batch = Batch::new();
    query(&mut |row| {
        let result = decode(row, tests)?;
        let starts_run = batch
            .last()
            .is_some_and(|last| last.run_id != result.run_id);
        if starts_run && batch.len() >= BATCH_SIZE {
            let next_batch = Batch::with_capacity(2 * BATCH_SIZE);
            send(std::mem::replace(&mut batch, next_batch))?;
        }
        batch.push(result);
        Ok(())
    })?;
    send(batch)
}

/// Reads a row of [`columns`].
fn decode(row: &dyn Row, tests: &TestNames) -> Result<StoredResult> {
    let test_id = row.integer(1)? as usize;
    if test_id >= tests.names.len() {
        return Err(damaged());
    }
    let outcome = Outcome {
        target: String::new(),
        time: row.time(2)?,
        attempt: maybe_count(row, 3)?.unwrap_or_default(),
        status: Status::from_number(row.integer(4)?).ok_or_else(damaged)?,
        is_cached: row.integer(5)? != 0,
        seconds: row.maybe_real(6)?,
        distance: maybe_count(row, 7)?,
        reached_by: maybe_count(row, 8)?,
        relevance: maybe_count(row, 9)?,
    };
    Ok(StoredResult {
        run_id: row.integer(0)?,
        test_id,
        outcome,
    })
}

fn maybe_count(row: &dyn Row, column: usize) -> Result<Option<u32>> {
    Ok(row.maybe_integer(column)?.map(|count| count as u32))
}

/// Gives one run's results to `sink`, by the name of the test and then by time.
///
/// They are sorted here, so that the order depends neither on ids nor on the database's collation.
fn deliver_run(
    run: &Run,
    results: &[StoredResult],
    tests: &TestNames,
    sink: &mut Sink,
) -> Result<()> {
    /// A result's place in the order. Sorting these small pairs is faster than sorting results.
    struct Place {
        name_rank: u32,
        index: u32,
    }

    let mut order = Vec::with_capacity(results.len());
    for (index, result) in results.iter().enumerate() {
        order.push(Place {
            name_rank: tests.ranks[result.test_id],
            index: index as u32,
        });
    }
    order.sort_unstable_by_key(|place| place.name_rank);
    for same_test in order.chunk_by_mut(|a, b| a.name_rank == b.name_rank) {
        same_test.sort_unstable_by_key(|place| {
            let outcome = &results[place.index as usize].outcome;
            (
                outcome.time,
                outcome.attempt,
                outcome.status,
                outcome.is_cached,
            )
        });
    }

    // One string is lent to each outcome in turn.
    let mut target = String::new();
    for place in order {
        let result = &results[place.index as usize];
        target.clone_from(&tests.names[result.test_id]);
        let outcome = Outcome {
            target,
            ..result.outcome
        };
        sink(run, &outcome)?;
        target = outcome.target;
    }
    Ok(())
}
