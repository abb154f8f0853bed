//! The table of a section.
//!
//! The first column names the row, and the second holds the row's answer. A narrow page keeps those
//! two in view, and a row's bar shows the second. A name may have several lines.

/// The text of a table cell that has no value.
pub const NO_VALUE: &str = "-";
/// The longest name that fits in two lines of a narrow first column.
const MAX_SHORT_NAME: usize = 32;
/// Hues this many degrees apart never repeat, and those of neighbours differ most.
const GOLDEN_ANGLE: f64 = 137.5;
/// The hue of the first colour, which is blue.
const FIRST_HUE: f64 = 215.0;

/// Rows of text under column titles.
#[derive(Default)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Column {
    pub title: String,
    pub is_number: bool,
}

/// One row of a table.
pub struct Row {
    pub(super) cells: Vec<String>,
    pub(super) badge: Option<Badge>,
    /// A few words that single the row out, or nothing.
    pub(super) remark: String,
    bar: Option<Bar>,
}

/// The number and the colour by which all tables and charts of a page show one setting.
#[derive(Clone, Copy)]
pub struct Badge {
    pub(super) number: usize,
    pub(super) hue: u32,
}

/// A bar from zero, with a whisker over its interval.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Table {
    /// Makes a table, without the columns in which every cell is [`NO_VALUE`]. A title that starts
    /// with `>` is that of a column of numbers.
    pub(super) fn new(titles: &[impl AsRef<str>], mut rows: Vec<Row>) -> Self {
        let mut columns = Vec::new();
        for title in titles.iter().map(AsRef::as_ref) {
            let index = columns.len();
            if rows.iter().all(|row| row.cells[index] == NO_VALUE) {
                for row in &mut rows {
                    row.cells.remove(index);
                }
            } else {
                columns.push(Column {
                    title: title.trim_start_matches('>').to_owned(),
                    is_number: title.starts_with('>'),
                });
            }
        }
        Self { columns, rows }
    }

    /// Whether the names of the rows need most of a narrow page, as labels and paths do.
    pub(super) fn has_long_names(&self) -> bool {
        let mut plain_rows = self.rows.iter().filter(|row| row.badge.is_none());
        plain_rows.any(|row| row.cells[0].len() > MAX_SHORT_NAME)
    }

    pub(super) fn has_bars(&self) -> bool {
        self.rows.iter().any(|row| row.bar.is_some())
    }

    pub(super) fn has_whiskers(&self) -> bool {
        let mut bars = self.rows.iter().filter_map(|row| row.bar);
        bars.any(|bar| bar.interval.is_some())
    }

    /// Returns a row's bar in percent of the longest bar or whisker.
    pub(super) fn scaled_bar(&self, row: &Row) -> Option<Bar> {
        let mut longest = f64::MIN_POSITIVE;
        for bar in self.rows.iter().filter_map(|row| row.bar) {
            longest = longest.max(bar.interval.map_or(bar.value, |[_, high]| high));
        }
        let scale = |value: f64| (10_000.0 * (value.max(0.0) / longest)).round() / 100.0;
        let bar = row.bar?;
        Some(Bar {
            value: scale(bar.value),
            interval: bar.interval.map(|ends| ends.map(scale)),
        })
    }
}

impl Column {
    /// Splits a cell such as `75% (3 of 4)` into its number and what follows in brackets.
    pub fn split<'c>(&self, cell: &'c str) -> (&'c str, &'c str) {
        match cell.find(" (") {
            Some(space) if self.is_number => (&cell[..space], &cell[space + 1..]),
            _ => (cell, ""),
        }
    }

    /// Returns the CSS class that aligns the column.
    pub fn css_class(&self) -> &'static str {
        if self.is_number { "number" } else { "text" }
    }
}

impl Row {
    /// Makes a row, which must have a cell for each column of its table.
    pub fn new(cells: impl Into<Vec<String>>) -> Self {
        Self {
            cells: cells.into(),
            badge: None,
            remark: String::new(),
            bar: None,
        }
    }

    pub fn badge(mut self, badge: Badge) -> Self {
        self.badge = Some(badge);
        self
    }

    pub fn remark(mut self, remark: String) -> Self {
        self.remark = remark;
        self
    }

    /// Adds a bar, if there is a value. It must be the number in the second column.
    pub fn bar(mut self, value: Option<f64>, interval: Option<[f64; 2]>) -> Self {
        self.bar = value.map(|value| Bar { value, interval });
        self
    }
}

impl<const N: usize> From<[String; N]> for Row {
    fn from(cells: [String; N]) -> Self {
        Self::new(cells)
    }
}

impl Badge {
    /// Makes a badge that shows `number`. Each index of a colour gives another hue.
    pub fn new(number: usize, colour_index: usize) -> Self {
        let hue = (FIRST_HUE + GOLDEN_ANGLE * colour_index as f64) as u32 % 360;
        Self { number, hue }
    }
}
