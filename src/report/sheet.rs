//! CSV for spreadsheets, made of the same values as the JSON.

use std::io::{Result, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::results::csv::{into_io, spreadsheet_safe};

type Cells = IndexMap<String, String>;

/// A line for each row, and a column for each value that any of them has.
pub fn wide(out: &mut impl Write, rows: &[impl Serialize]) -> Result<()> {
    let rows: Vec<Cells> = rows
        .iter()
        .map(|row| serde_json::to_value(row).map(|it| cells(&it)))
        .try_collect()?;
    let (paths, mut writer) = (
        rows.iter().flat_map(Cells::keys).unique().collect_vec(),
        csv::Writer::from_writer(out),
    );
    // What one row lacks, another may have in several columns.
    let is_split = |path: &String| {
        paths
            .iter()
            .any(|other| other.starts_with(&format!("{path}.")))
    };
    let columns = paths
        .iter()
        .copied()
        .filter(|path| !is_split(path))
        .collect_vec();
    writer.write_record(&columns).map_err(into_io)?;
    for row in &rows {
        writer
            .write_record(
                columns
                    .iter()
                    .map(|it| row.get(*it).map_or("", String::as_str)),
            )
            .map_err(into_io)?;
    }
    writer.flush()
}

/// For a document of several tables: a line for each value. A row is named by its first.
pub fn long(out: &mut impl Write, document: &impl Serialize) -> Result<()> {
    let (document, mut writer) = (
        serde_json::to_value(document)?,
        csv::Writer::from_writer(out),
    );
    writer
        .write_record(["table", "row", "measure", "value"])
        .map_err(into_io)?;
    for (name, part) in document.as_object().into_iter().flatten() {
        for row in part
            .as_array()
            .map_or(std::slice::from_ref(part), Vec::as_slice)
        {
            let mut cells = cells(row).into_iter();
            let key = (part.is_array() && row.is_object())
                .then(|| cells.next())
                .flatten()
                .unwrap_or_default()
                .1;
            for (measure, value) in cells {
                let [table, measure] = if row.is_object() {
                    [name, &*measure]
                } else {
                    ["summary", name]
                };
                writer
                    .write_record([table, &key, measure, &value])
                    .map_err(into_io)?;
            }
        }
    }
    writer.flush()
}

/// By the path to each, as in `breakages.caught`.
fn cells(value: &Value) -> Cells {
    let under = |(name, inner): (String, &Value)| {
        let longer = move |path: String| {
            if path.is_empty() {
                name.clone()
            } else {
                format!("{name}.{path}")
            }
        };
        cells(inner)
            .into_iter()
            .map(move |(path, cell)| (longer(path), cell))
    };
    match value {
        Value::Null => [Default::default()].into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, inner)| (name.clone(), inner))
            .flat_map(under)
            .collect(),
        // The only lists within a row are intervals.
        Value::Array(ends) => ["low", "high"]
            .map(String::from)
            .into_iter()
            .zip(ends)
            .flat_map(under)
            .collect(),
        Value::String(text) => [(String::new(), spreadsheet_safe(text).into())].into(),
        Value::Bool(_) | Value::Number(_) => [(String::new(), value.to_string())].into(),
    }
}
