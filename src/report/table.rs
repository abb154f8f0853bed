//! Writes tables for the terminal, with each column as wide as its widest cell.
//!
//! A title that starts with `>` has its column aligned to the right. A table with no rows is not
//! written at all.

use std::io::{Result, Write};

use super::text::{BOLD, printable};

/// How one column is laid out.
struct Column<'c> {
    title: &'c str,
    /// The number of characters in its widest cell or its title.
    width: usize,
    is_right_aligned: bool,
}

/// Writes a table whose number of columns is fixed.
pub fn write<const N: usize>(
    out: &mut impl Write,
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    let rows: Vec<Vec<String>> = rows.map(Vec::from).collect();
    write_cells(out, &titles.map(String::from), &rows)
}

/// Writes a table in which each column after the first `required` ones shows only if it has text.
pub fn write_used_columns<const N: usize>(
    out: &mut impl Write,
    titles: [&str; N],
    required: usize,
    rows: Vec<[String; N]>,
) -> Result<()> {
    let is_shown =
        |column: &usize| *column < required || rows.iter().any(|row| !row[*column].is_empty());
    let shown: Vec<usize> = (0..N).filter(is_shown).collect();
    let pick =
        |cells: &[String; N]| Vec::from_iter(shown.iter().map(|column| cells[*column].clone()));
    let rows: Vec<Vec<String>> = rows.iter().map(pick).collect();
    write_cells(out, &pick(&titles.map(String::from)), &rows)
}

/// Writes a table with any number of columns. Each row must have a cell for each title.
pub fn write_cells(out: &mut impl Write, titles: &[String], rows: &[Vec<String>]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let rows: Vec<Vec<String>> = rows.iter().map(|row| single_line_cells(row)).collect();
    let mut columns = Vec::new();
    for (index, marked_title) in titles.iter().enumerate() {
        let title = marked_title.trim_start_matches('>');
        let cell_widths = rows.iter().map(|row| row[index].chars().count());
        columns.push(Column {
            title,
            width: cell_widths.fold(title.chars().count(), usize::max),
            is_right_aligned: marked_title.starts_with('>'),
        });
    }
    let header = line(&columns, columns.iter().map(|column| column.title));
    writeln!(out, "{BOLD}{header}{BOLD:#}")?;
    for row in &rows {
        writeln!(out, "{}", line(&columns, row.iter().map(String::as_str)))?;
    }
    Ok(())
}

/// Makes each cell printable, and puts it on one line.
fn single_line_cells(row: &[String]) -> Vec<String> {
    row.iter()
        .map(|cell| printable(cell).replace('\n', " "))
        .collect()
}

/// Pads the cells of one row to their columns, and joins them.
fn line<'c>(columns: &[Column], cells: impl Iterator<Item = &'c str>) -> String {
    let mut padded = Vec::new();
    for (column, cell) in columns.iter().zip(cells) {
        // The width in `format!` is limited to 65,535, which a cell can pass.
        let padding = " ".repeat(column.width - cell.chars().count());
        if column.is_right_aligned {
            padded.push(format!("{padding}{cell}"));
        } else {
            padded.push(format!("{cell}{padding}"));
        }
    }
    padded.join("  ").trim_end().to_owned()
}
