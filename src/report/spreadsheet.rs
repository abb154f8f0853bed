//! Writes a report as CSV, from the same values as its JSON.
//!
//! Nested fields are flattened, and named by their path, as in `breakages.caught`. A report that is
//! one table gets the wide form, and a report of several tables gets the long form.

use std::io::{Result, Write};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::results::csv::{into_io, spreadsheet_safe};

/// The text of each value in a row, by its path. A row that is a single value has the empty path.
type Cells = IndexMap<String, String>;

/// Writes a line for each row, with a column for each value that any row has.
pub fn write_wide(out: &mut impl Write, rows: &[impl Serialize]) -> Result<()> {
    let mut flat_rows = Vec::new();
    for row in rows {
        flat_rows.push(flatten(&serde_json::to_value(row)?));
    }
    let columns = wide_columns(&flat_rows);

    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(&columns).map_err(into_io)?;
    for row in &flat_rows {
        let record = columns
            .iter()
            .map(|column| row.get(*column).map_or("", String::as_str));
        writer.write_record(record).map_err(into_io)?;
    }
    writer.flush()
}

/// Lists the paths in the rows, in order of first appearance.
///
/// A field can be null in one row and have fields of its own in another. Only those get columns.
fn wide_columns(rows: &[Cells]) -> Vec<&String> {
    let paths: IndexSet<&String> = rows.iter().flat_map(Cells::keys).collect();
    let mut columns = Vec::new();
    for &path in &paths {
        let prefix = format!("{path}.");
        if !paths.iter().any(|other| other.starts_with(&prefix)) {
            columns.push(path);
        }
    }
    columns
}

/// Writes a line for each value in a document, as `table,row,measure,value`.
///
/// A field that is a list of objects is a table, whose rows are named by their first value. A field
/// that is one object is a table with one unnamed row. Plain values go in the table `summary`.
pub fn write_long(out: &mut impl Write, document: &impl Serialize) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut write_line = |line: [&str; 4]| writer.write_record(line).map_err(into_io);
    write_line(["table", "row", "measure", "value"])?;
    let Value::Object(fields) = serde_json::to_value(document)? else {
        return writer.flush();
    };
    for (name, field) in &fields {
        let rows = match field {
            Value::Array(rows) => rows.as_slice(),
            single => std::slice::from_ref(single),
        };
        for row in rows {
            let mut cells = flatten(row);
            if !row.is_object() {
                for value in cells.values() {
                    write_line(["summary", "", name, value])?;
                }
                continue;
            }
            let mut row_name = String::new();
            if field.is_array()
                && let Some((_, first_value)) = cells.shift_remove_index(0)
            {
                row_name = first_value;
            }
            for (measure, value) in &cells {
                write_line([name, &row_name, measure, value])?;
            }
        }
    }
    writer.flush()
}

/// Flattens a value into cells.
fn flatten(value: &Value) -> Cells {
    let mut cells = Cells::new();
    add_cells(&mut cells, String::new(), value);
    cells
}

/// Adds a cell for the value at `path`, or for each value nested in it.
fn add_cells(cells: &mut Cells, path: String, value: &Value) {
    let text = match value {
        Value::Null => String::new(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => spreadsheet_safe(text).into(),
        Value::Object(fields) => {
            for (name, field) in fields {
                add_cells(cells, child_path(&path, name), field);
            }
            return;
        }
        Value::Array(names) if names.iter().all(Value::is_string) => {
            let joined = names.iter().filter_map(Value::as_str).join(" ");
            spreadsheet_safe(&joined).into()
        }
        // The only other lists within a row are intervals.
        Value::Array(ends) => {
            for (name, end) in ["low", "high"].into_iter().zip(ends) {
                add_cells(cells, child_path(&path, name), end);
            }
            return;
        }
    };
    cells.insert(path, text);
}

/// Returns the path of a field within the value at `parent`.
fn child_path(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}
