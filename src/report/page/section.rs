//! One section of a page: a title and a note, a table, what its columns mean, and perhaps a chart.

use super::columns::ColumnChart;
use super::curves::Curves;
use super::scatter::Scatter;
use super::table::{Row, Table};

/// A titled part of a page.
#[derive(Default)]
pub struct Section {
    pub title: String,
    /// The paragraph under the title, which may be empty.
    pub note: String,
    pub(super) table: Table,
    /// The title of each column that needs explaining, and its meaning.
    pub(super) meanings: Vec<(&'static str, String)>,
    /// The chart, and the sentence that says how to read it.
    pub(super) chart: Option<(Chart, String)>,
}

/// A drawing beside a table, which only HTML has.
pub enum Chart {
    /// A dot for each row of the section's table.
    Scatter(Scatter),
    Columns(ColumnChart),
    Curves(Curves),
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

    /// Adds the table. A title that starts with `>` is that of a column of numbers, and a column with
    /// no value is left out.
    pub fn table<const N: usize>(
        mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = impl Into<Row>>,
    ) -> Self {
        self.table = Table::new(&titles, rows.into_iter().map(Into::into).collect());
        self
    }

    /// Says what a column of the table means, unless it was left out.
    pub fn explain(mut self, title: &'static str, meaning: impl Into<String>) -> Self {
        let columns = &self.table.columns;
        if columns.iter().any(|column| column.title == title) {
            self.meanings.push((title, meaning.into()));
        }
        self
    }

    /// Adds a chart, if there was anything to draw.
    pub fn chart(mut self, chart: Option<Chart>, caption: impl Into<String>) -> Self {
        self.chart = chart.map(|chart| (chart, caption.into()));
        self
    }
}
