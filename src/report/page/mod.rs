//! A report that is put together once, and written as a terminal summary or as one self-contained page.

mod axis;
mod bars;
mod plot;

use std::io::{Result, Write};

use askama::Template;
pub use axis::Axis;
pub use bars::Bars;
pub use plot::{Plot, Point};

use super::{BOLD, DIM, WARNING, count, printable, short, table};
use crate::replay::past::Subject;

const TERMINAL_COLUMNS: usize = 110;

/// The template escapes every text.
#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page {
    pub command: &'static str,
    pub title: String,
    pub lead: String,
    /// What a reader must know before believing any figure.
    pub caveat: Option<String>,
    pub tiles: Vec<Tile>,
    pub sections: Vec<Section>,
    /// A terminal has had these on stderr.
    pub warnings: Vec<String>,
}

pub struct Tile {
    pub value: String,
    pub caption: String,
}

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub note: String,
    pub plot: Option<Plot>,
    pub bars: Option<Bars>,
    /// On a page, it is folded away under a chart.
    pub table: Option<Table>,
    /// The last word in a terminal and the first on a page, with lines to copy.
    pub is_verdict: bool,
    pub lines: Vec<String>,
}

pub struct Table {
    /// One that starts with `>` has its column aligned to the right.
    titles: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

impl Page {
    pub fn about(command: &'static str, title: &str, subject: &Subject) -> Self {
        let Subject {
            repository,
            base,
            head,
            from,
            to,
            changelists,
        } = subject;
        let ([from, to], size) = (
            [from, to].map(|it| it.strftime("%F")),
            count(*changelists as usize, "changelist"),
        );
        let lead = format!(
            "{size}, {}..{}, from {from} to {to}.",
            short(base),
            short(head)
        );
        Self {
            command,
            title: format!("{title} {repository}"),
            lead,
            ..Self::default()
        }
    }

    pub fn tile(&mut self, value: String, caption: impl Into<String>) {
        self.tiles.push(Tile {
            value,
            caption: caption.into(),
        });
    }

    pub fn html(&self, out: &mut impl Write) -> Result<()> {
        self.write_into(out)
    }

    /// The tables and the verdict.
    pub fn text(&self, out: &mut impl Write) -> Result<()> {
        writeln!(out, "{}", wrapped(&self.lead))?;
        self.caveat
            .iter()
            .try_for_each(|caveat| writeln!(out, "{WARNING}{}{WARNING:#}", wrapped(caveat)))?;
        for Section {
            title,
            note,
            table,
            is_verdict,
            lines,
            ..
        } in &self.sections
        {
            if let Some(Table { titles, rows }) =
                table.as_ref().filter(|table| !table.rows.is_empty())
            {
                writeln!(
                    out,
                    "\n{BOLD}{title}{BOLD:#}\n{DIM}{}{DIM:#}\n",
                    wrapped(note)
                )?;
                let titles: Vec<String> = titles
                    .iter()
                    .map(|it| it.to_uppercase().replace("APFDC", "APFDc"))
                    .collect();
                table::write_cells(out, &titles, rows)?;
            } else if *is_verdict {
                writeln!(
                    out,
                    "\n{BOLD}{title}{BOLD:#}\n{}{}",
                    wrapped(note),
                    if lines.is_empty() { "" } else { "\n" }
                )?;
                lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
            }
        }
        Ok(())
    }
}

impl Section {
    pub fn new(title: impl Into<String>, note: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            note: note.into(),
            ..Self::default()
        }
    }

    pub fn plot(self, plot: Plot) -> Self {
        Self {
            plot: Some(plot),
            ..self
        }
    }

    pub fn bars(self, bars: Bars) -> Self {
        Self {
            bars: Some(bars),
            ..self
        }
    }

    /// A column in which no row has a value is left out.
    pub fn table<const N: usize>(
        self,
        titles: [&'static str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<[String; N]> = rows.collect();
        let used: Vec<usize> = (0..N)
            .filter(|column| rows.iter().any(|row| row[*column] != "-"))
            .collect();
        let rows = rows
            .iter()
            .map(|row| used.iter().map(|column| row[*column].clone()).collect())
            .collect();
        Self {
            table: Some(Table {
                titles: used.iter().map(|column| titles[*column]).collect(),
                rows,
            }),
            ..self
        }
    }

    fn has_chart(&self) -> bool {
        self.plot.is_some() || self.bars.is_some()
    }
}

impl Table {
    fn class(&self, column: &usize) -> &'static str {
        if self.titles[*column].starts_with('>') {
            "number"
        } else {
            "text"
        }
    }
}

fn wrapped(text: &str) -> String {
    textwrap::fill(&printable(text), TERMINAL_COLUMNS)
}
