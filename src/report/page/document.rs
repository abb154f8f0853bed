//! The page as a whole, and its two forms of output.
//!
//! HTML shows everything. Text shows the tables and the conclusions, and leaves out the charts and
//! the headline figures.

use std::io::{Result, Write};

use askama::Template;

use super::section::{Section, Table};
use crate::replay::history::RangeSummary;
use crate::report::table;
use crate::report::text::{BOLD, DIM, WARNING, count, printable, short};

/// The width to which paragraphs are wrapped in a terminal.
const TERMINAL_COLUMNS: usize = 110;

/// A whole report. Every string in it is plain text, which the template escapes.
#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page {
    /// The subcommand that made the report.
    pub command: &'static str,
    pub title: String,
    /// The opening paragraph, which says what the report covers.
    pub lead: String,
    /// What a reader must know before believing any figure.
    pub caveat: Option<String>,
    pub headlines: Vec<Headline>,
    pub sections: Vec<Section>,
    /// The warnings at the foot of the HTML. A terminal gets them on stderr.
    pub warnings: Vec<String>,
}

/// A figure that is shown large at the top of the page.
pub struct Headline {
    pub value: String,
    pub caption: String,
}

impl Page {
    /// Starts a report on a range of commits. The repository's name is appended to the title.
    pub fn for_range(command: &'static str, title: &str, range: &RangeSummary) -> Self {
        let lead = format!(
            "{}, {}..{}, from {} to {}.",
            count(range.changelists as usize, "changelist"),
            short(&range.base),
            short(&range.head),
            range.from.strftime("%F"),
            range.to.strftime("%F"),
        );
        Self {
            command,
            title: format!("{title} {}", range.repository),
            lead,
            ..Self::default()
        }
    }

    /// Adds a figure to the top of the page.
    pub fn add_headline(&mut self, value: String, caption: impl Into<String>) {
        self.headlines.push(Headline {
            value,
            caption: caption.into(),
        });
    }

    /// Adds a section, if there was anything to make one of.
    pub fn add_optional_section(&mut self, section: Option<Section>) {
        if let Some(section) = section {
            self.sections.push(section);
        }
    }

    /// Writes the report as one self-contained HTML file.
    pub fn html(&self, out: &mut impl Write) -> Result<()> {
        self.write_into(out)
    }

    /// Writes the lead, the tables and the conclusions for a terminal.
    pub fn text(&self, out: &mut impl Write) -> Result<()> {
        writeln!(out, "{}", wrap(&self.lead))?;
        if let Some(caveat) = &self.caveat {
            writeln!(out, "{WARNING}{}{WARNING:#}", wrap(caveat))?;
        }
        for section in &self.sections {
            if let Some(table) = &section.table
                && !table.rows.is_empty()
            {
                write_table(out, section, table)?;
            } else if section.is_conclusion {
                write_conclusion(out, section)?;
            }
        }
        Ok(())
    }
}

/// Writes a section's title, its note and its table as text.
fn write_table(out: &mut impl Write, section: &Section, table: &Table) -> Result<()> {
    writeln!(out, "\n{BOLD}{}{BOLD:#}", section.title)?;
    writeln!(out, "{DIM}{}{DIM:#}\n", wrap(&section.note))?;
    let mut titles = Vec::new();
    for title in &table.titles {
        // The small c is part of the metric's name.
        titles.push(title.to_uppercase().replace("APFDC", "APFDc"));
    }
    table::write_cells(out, &titles, &table.rows)
}

/// Writes a section's title, its note and its snippet as text.
fn write_conclusion(out: &mut impl Write, section: &Section) -> Result<()> {
    writeln!(out, "\n{BOLD}{}{BOLD:#}", section.title)?;
    writeln!(out, "{}", wrap(&section.note))?;
    if !section.snippet.is_empty() {
        writeln!(out, "\n{}", section.snippet.join("\n"))?;
    }
    Ok(())
}

/// Wraps a paragraph for a terminal, with no control characters.
fn wrap(text: &str) -> String {
    textwrap::fill(&printable(text), TERMINAL_COLUMNS)
}
