//! Remembers the imported rows that may have been cut short, so that the whole file can replace them.
//!
//! A CSV file that is cut inside its last cell still parses: `1234.5` becomes `12`. It cannot be refused, because many
//! whole files also end without a line break. So the store notes each such row that it adds. When a later row starts
//! with the same text and goes on, the two are one row, and the earlier result is wrong.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::handle::Store;
use super::sql::Value;
use crate::error::Result;
use crate::results::csv::RawRow;

const BLOB_NAME: &str = "unterminated-rows";
/// Only the latest rows are remembered, since every import reads them all.
const MAX_ROWS: usize = 10_000;

/// The primary key of a stored result. The fields' names are stored as JSON, so they must not change.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultKey {
    pub run: i64,
    pub test: i64,
    /// In microseconds since 1970.
    pub time: i64,
    pub attempt: i64,
    pub status: i64,
    pub cached: i64,
}

impl ResultKey {
    /// The values in the order of the key's columns.
    pub fn values(&self) -> [Value<'static>; 6] {
        [
            self.run,
            self.test,
            self.time,
            self.attempt,
            self.status,
            self.cached,
        ]
        .map(Value::from)
    }
}

/// A row that ended its file with no line break. The fields' names are stored as JSON, so they must not change.
///
/// Its text is kept only as hashes, because it may have columns that tapsel was not meant to keep.
#[derive(Serialize, Deserialize)]
struct UnterminatedRow {
    line: u64,
    leading_cells_hash: u64,
    last_cell_hash: u64,
    last_cell_length: usize,
    /// The result that the row added.
    result: ResultKey,
    /// The revision of the store at which it was added.
    revision: i64,
}

/// The unterminated rows that no later import has confirmed or replaced.
#[derive(Default)]
pub struct CutRows {
    by_leading_cells: HashMap<u64, Vec<UnterminatedRow>>,
    is_changed: bool,
}

impl CutRows {
    pub fn load(store: &Store) -> Result<CutRows> {
        let bytes = store.blob(BLOB_NAME)?.unwrap_or_default();
        // A blob that cannot be read must not stop imports.
        let rows: Vec<UnterminatedRow> = serde_json::from_slice(&bytes).unwrap_or_default();
        let mut loaded = CutRows::default();
        for row in rows {
            loaded.insert(row);
        }
        Ok(loaded)
    }

    /// Writes the rows back if they changed. The caller must be in a transaction.
    pub fn save(&self, store: &Store) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        let mut rows: Vec<&UnterminatedRow> = self.by_leading_cells.values().flatten().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.revision));
        rows.truncate(MAX_ROWS);
        let bytes = serde_json::to_vec(&rows).expect("numbers can be written as JSON");
        store.set_blob(BLOB_NAME, 0, &bytes)
    }

    /// Notes that an unterminated row added `result`.
    pub fn remember(&mut self, row: &RawRow, result: ResultKey, revision: i64) {
        self.is_changed = true;
        self.insert(UnterminatedRow {
            line: row.line,
            leading_cells_hash: xxh3_64(row.leading_cells),
            last_cell_hash: xxh3_64(row.last_cell),
            last_cell_length: row.last_cell.len(),
            result,
            revision,
        });
    }

    fn insert(&mut self, row: UnterminatedRow) {
        self.by_leading_cells
            .entry(row.leading_cells_hash)
            .or_default()
            .push(row);
    }

    /// Returns the results that came from cut forms of `row`, whose own result is `result`, and forgets their rows.
    pub fn take_cut_forms(&mut self, row: &RawRow, result: ResultKey) -> Vec<ResultKey> {
        let mut cut_results = Vec::new();
        if self.by_leading_cells.is_empty() {
            return cut_results;
        }
        let Some(candidates) = self.by_leading_cells.get_mut(&xxh3_64(row.leading_cells)) else {
            return cut_results;
        };
        for earlier in std::mem::take(candidates) {
            let start = row.last_cell.get(..earlier.last_cell_length);
            let starts_alike = start.is_some_and(|start| xxh3_64(start) == earlier.last_cell_hash);
            let goes_on = row.last_cell.len() > earlier.last_cell_length;
            // On another line, `//a:test_2` is another test than `//a:test`, and no longer form of it.
            let is_same_row = earlier.line == row.line || earlier.result == result;
            if starts_alike && goes_on && is_same_row {
                cut_results.push(earlier.result);
                self.is_changed = true;
            } else if starts_alike && !goes_on && !row.is_unterminated {
                // The same text with a line break after it shows that the row was whole.
                self.is_changed = true;
            } else {
                candidates.push(earlier);
            }
        }
        cut_results
    }
}
