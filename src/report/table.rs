//! Columns as wide as their cells.

use std::io::{Result, Write};

use super::{BOLD, printable};

/// A title that starts with `>` has its column aligned to the right. With no rows, nothing is written.
pub fn write<const N: usize>(
    out: &mut impl Write,
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    write_cells(
        out,
        &titles.map(String::from),
        &rows.map(Vec::from).collect::<Vec<_>>(),
    )
}

/// Each row has a cell for each title.
pub fn write_cells(out: &mut impl Write, titles: &[String], rows: &[Vec<String>]) -> Result<()> {
    let clean = |row: &Vec<String>| {
        row.iter()
            .map(|cell| printable(cell).replace('\n', " "))
            .collect()
    };
    let rows: Vec<Vec<String>> = rows.iter().map(clean).collect();
    let head: Vec<String> = titles
        .iter()
        .map(|title| title.trim_start_matches('>').to_owned())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .chain([&head])
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..titles.len()).map(width).collect();
    let line = |row: &[String]| {
        let cells = row
            .iter()
            .zip(&widths)
            .zip(titles)
            .map(|((cell, width), title)| {
                let padding = " ".repeat(width - cell.chars().count());
                if title.starts_with('>') {
                    padding + cell
                } else {
                    [cell, &*padding].concat()
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    if !rows.is_empty() {
        writeln!(out, "{BOLD}{}{BOLD:#}", line(&head))?;
    }
    rows.iter()
        .try_for_each(|row| writeln!(out, "{}", line(row)))
}
