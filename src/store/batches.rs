//! Turns rows into results on a thread of its own, while the caller's thread uses the ones before.

use std::sync::mpsc;

use foldhash::HashMap;
use itertools::Itertools;

use super::sql::{EachRow, Row, damaged};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::{Outcome, Run, Sink, Status};

pub const COLUMNS: &str =
    "o.run, o.test, o.time, o.attempt, o.status, o.cached, o.seconds, o.distance, o.reached_by";

/// A batch ends with the run in which it reaches this size.
const BATCH_RESULTS: usize = 8192;
const BATCHES_AHEAD: usize = 2;

/// Each test's label, and its place among them all, by id.
pub struct Labels {
    pub names: Vec<String>,
    ranks: Vec<u32>,
}

/// Each result with the ids of its run and its test, and with no target yet. A run's results stand together.
type Batch = Vec<(i64, usize, Outcome)>;

impl Labels {
    pub fn new(names: Vec<String>) -> Self {
        let mut ranks = vec![0; names.len()];
        (0..names.len())
            .sorted_by_key(|id| &names[*id])
            .zip(0..)
            .for_each(|(id, rank)| ranks[id] = rank);
        Self { names, ranks }
    }
}

/// `query` gives rows of [`COLUMNS`], run after run.
pub fn relay(
    runs: &HashMap<i64, Run>,
    labels: &Labels,
    query: impl FnOnce(&mut EachRow) -> Result<()> + Send,
    sink: &mut Sink,
) -> Result<()> {
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    let read = move || {
        let send = |batch: Batch| {
            sender
                .send(batch)
                .map_err(|_| Error::store("no more results are wanted"))
        };
        let mut batch = Batch::new();
        query(&mut |row| {
            let next = parse(row, labels)?;
            if batch.len() >= BATCH_RESULTS && batch.last().is_some_and(|(run, ..)| *run != next.0)
            {
                send(std::mem::replace(
                    &mut batch,
                    Vec::with_capacity(2 * BATCH_RESULTS),
                ))?;
            }
            batch.push(next);
            Ok(())
        })?;
        send(batch)
    };
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new()
            .spawn_scoped(scope, read)
            .context(ErrorKind::Store, "cannot start a thread")?;
        for batch in batches {
            for results in batch.chunk_by(|a, b| a.0 == b.0) {
                runs.get(&results[0].0)
                    .map_or(Ok(()), |run| deliver(run, results, labels, sink))?;
            }
        }
        reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn parse(row: &dyn Row, labels: &Labels) -> Result<(i64, usize, Outcome)> {
    let count = |column: usize| {
        row.maybe_integer(column)
            .map(|count| count.map(|count| count as u32))
    };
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
    let test = Some(row.integer(1)? as usize)
        .filter(|test| *test < labels.names.len())
        .ok_or_else(damaged)?;
    Ok((row.integer(0)?, test, outcome))
}

/// One run's results are sorted here, so that the order does not depend on ids or on the database.
fn deliver(
    run: &Run,
    results: &[(i64, usize, Outcome)],
    labels: &Labels,
    sink: &mut Sink,
) -> Result<()> {
    let rest = |index: u32| {
        let (.., it) = &results[index as usize];
        (it.time, it.attempt, it.status, it.is_cached)
    };
    let mut order: Vec<(u32, u32)> = results
        .iter()
        .map(|(_, test, _)| labels.ranks[*test])
        .zip(0..)
        .collect();
    order.sort_unstable_by_key(|(rank, _)| *rank);
    order
        .chunk_by_mut(|a, b| a.0 == b.0)
        .for_each(|repeats| repeats.sort_unstable_by_key(|(_, index)| rest(*index)));
    let mut target = String::new();
    for (_, test, outcome) in order.into_iter().map(|(_, index)| &results[index as usize]) {
        target.clone_from(&labels.names[*test]);
        let outcome = Outcome { target, ..*outcome };
        sink(run, &outcome)?;
        target = outcome.target;
    }
    Ok(())
}
