//! One section of a page: a title and a note, with a table, a chart or a conclusion.

use super::bar_chart::BarChart;
use super::plot::Plot;

/// The text of a table cell that has no value.
pub const NO_VALUE: &str = "-";

/// A titled part of a page.
#[derive(Default)]
pub struct Section {
    pub title: String,
    /// The paragraph under the title. In HTML, text between backticks is set as code.
    pub note: String,
    pub plot: Option<Plot>,
    pub bars: Option<BarChart>,
    /// In HTML, the table is folded away if there is also a chart.
    pub table: Option<Table>,
    /// Whether it states a conclusion. A terminal shows it without a table, and HTML shows it
    /// first.
    pub is_conclusion: bool,
    /// Lines for the reader to copy, such as settings.
    pub snippet: Vec<String>,
}

/// Rows of text under column titles.
pub struct Table {
    /// A title that starts with `>` has its column aligned to the right.
    pub(super) titles: Vec<&'static str>,
    pub(super) rows: Vec<Vec<String>>,
}

impl Section {
    /// Makes a section with only a title and a note.
    pub fn new(title: impl Into<String>, note: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            note: note.into(),
            ..Self::default()
        }
    }

    /// Makes a section whose note is a conclusion.
    pub fn conclusion(title: impl Into<String>, note: impl Into<String>) -> Self {
        Self {
            is_conclusion: true,
            ..Self::new(title, note)
        }
    }

    /// Adds a chart on two axes.
    pub fn plot(mut self, plot: Plot) -> Self {
        self.plot = Some(plot);
        self
    }

    /// Adds a bar chart.
    pub fn bars(mut self, bars: BarChart) -> Self {
        self.bars = Some(bars);
        self
    }

    /// Adds a table, without the columns in which every cell is [`NO_VALUE`].
    pub fn table<const N: usize>(
        mut self,
        titles: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<[String; N]> = rows.into_iter().collect();
        let mut table = Table {
            titles: Vec::new(),
            rows: vec![Vec::new(); rows.len()],
        };
        for (column, title) in titles.into_iter().enumerate() {
            if rows.iter().all(|row| row[column] == NO_VALUE) {
                continue;
            }
            table.titles.push(title);
            for (kept, row) in table.rows.iter_mut().zip(&rows) {
                kept.push(row[column].clone());
            }
        }
        self.table = Some(table);
        self
    }

    /// Whether the section has a chart of either kind.
    pub(super) fn has_chart(&self) -> bool {
        self.plot.is_some() || self.bars.is_some()
    }
}

impl Table {
    /// Returns the CSS class that aligns a column. The template passes its index by reference.
    pub(super) fn css_class(&self, column: &usize) -> &'static str {
        if self.titles[*column].starts_with('>') {
            "number"
        } else {
            "text"
        }
    }
}
