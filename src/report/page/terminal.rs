//! Writes a page as text: its sentences and tables, and none of its charts.

use std::io::{Result, Write};

use itertools::Itertools;
use textwrap::{Options, WordSplitter};

use super::document::{Choice, Page};
use super::section::Section;
use super::table::Table;
use crate::report::table;
use crate::report::text::{BOLD, DIM, WARNING, printable};

/// The width to which paragraphs are wrapped.
const TERMINAL_COLUMNS: usize = 100;

impl Page {
    /// Writes the answer and the main sections, and names the details.
    pub fn text(&self, out: &mut impl Write) -> Result<()> {
        self.write_main_part(out)?;
        if self.details.is_empty() {
            return Ok(());
        }
        let hint = "`--details` adds more tables, and `--html FILE` writes a page with charts.";
        writeln!(out, "\n{DIM}{hint}{DIM:#}")
    }

    /// Writes the answer and every section.
    pub fn text_with_details(&self, out: &mut impl Write) -> Result<()> {
        self.write_main_part(out)?;
        for section in &self.details {
            write_section(out, section)?;
        }
        Ok(())
    }

    fn write_main_part(&self, out: &mut impl Write) -> Result<()> {
        if let Some(answer) = &self.answer {
            writeln!(out, "{BOLD}{}{BOLD:#}\n", wrap(answer, ""))?;
        }
        writeln!(out, "{}", wrap(&self.lead, ""))?;
        if let Some(caveat) = &self.caveat {
            writeln!(out, "{WARNING}{}{WARNING:#}", wrap(caveat, ""))?;
        }
        for section in &self.sections {
            write_section(out, section)?;
        }
        for choice in &self.choices {
            write_choice(out, choice)?;
        }
        Ok(())
    }
}

/// Writes a section's title, its note, its table and what its columns mean.
fn write_section(out: &mut impl Write, section: &Section) -> Result<()> {
    if section.table.rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{BOLD}{}{BOLD:#}", section.title)?;
    if !section.note.is_empty() {
        writeln!(out, "{DIM}{}{DIM:#}", wrap(&section.note, ""))?;
    }
    writeln!(out)?;
    write_table(out, &section.table)?;
    if !section.meanings.is_empty() {
        writeln!(out)?;
    }
    for (title, meaning) in &section.meanings {
        let line = wrap(&format!("{title}: {meaning}"), "  ");
        writeln!(out, "{DIM}{line}{DIM:#}")?;
    }
    Ok(())
}

/// Writes a table, with the rows' remarks in a last column.
fn write_table(out: &mut impl Write, table: &Table) -> Result<()> {
    let mut titles = Vec::new();
    let mut rows = vec![Vec::new(); table.rows.len()];
    for (index, column) in table.columns.iter().enumerate() {
        let mark = if column.is_number { ">" } else { "" };
        // The small c is part of the metric's name.
        let title = column.title.to_uppercase().replace("APFDC", "APFDc");
        titles.push(format!("{mark}{title}"));

        // What follows a number in brackets gets one width, so that the numbers line up.
        let cells = table.rows.iter().map(|row| column.split(&row.cells[index]));
        let cells = cells.collect_vec();
        let width = cells.iter().map(|(_, aside)| aside.len()).max();
        for (row, (value, aside)) in rows.iter_mut().zip(cells) {
            row.push(match width {
                Some(width @ 1..) => format!("{value} {aside:width$}"),
                _ => value.to_owned(),
            });
        }
    }
    titles.push(String::new());
    let mut lines = Vec::new();
    for (mut cells, row) in rows.into_iter().zip(&table.rows) {
        let mut name_lines = row.cells[0].lines();
        cells[0] = name_lines.next().unwrap_or_default().to_owned();
        cells.push(row.remark.clone());
        lines.push(cells);
        for name_line in name_lines {
            let mut cells = vec![String::new(); titles.len()];
            cells[0] = format!("  {name_line}");
            lines.push(cells);
        }
    }
    table::write_cells(out, &titles, &lines)
}

/// Writes an aim, how to reach it, and the lines to copy.
fn write_choice(out: &mut impl Write, choice: &Choice) -> Result<()> {
    writeln!(out, "\n{BOLD}{}{BOLD:#}", choice.aim)?;
    writeln!(out, "{}", wrap(&choice.explanation, ""))?;
    for line in &choice.lines {
        writeln!(out, "    {line}")?;
    }
    Ok(())
}

/// Wraps a paragraph, with no control characters. Labels and flags stay whole.
fn wrap(text: &str, later_indent: &str) -> String {
    let options = Options::new(TERMINAL_COLUMNS)
        .subsequent_indent(later_indent)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&printable(text), options)
}
