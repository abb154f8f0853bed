//! Finds the header among a file's first lines, and with it the delimiter and the order of the columns.
//!
//! A title or notes may stand above the header. So each line is split at each delimiter, and the split that names the
//! most required columns wins.

use csv::{ByteRecord, Reader, ReaderBuilder};
use itertools::Itertools;

use super::cells::normalize;
use super::columns::Column;
use crate::error::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down a title and notes may push the header.
const MAX_LINES: u64 = 100;
/// A line that names fewer required columns is not taken for a header at all.
const MIN_COLUMNS: usize = 2;
/// A shorter name is one letter off too many unrelated words for that to suggest a typo.
const MIN_TYPO_NAME_LENGTH: usize = 5;

/// A file's row of titles.
pub struct Header {
    /// The number of its line, from 1.
    pub line: u64,
    /// Where it starts, in bytes from the start of the file.
    pub offset: usize,
    pub delimiter: u8,
    /// Its cells, normalized.
    pub titles: Vec<String>,
}

/// Returns a CSV parser that treats the header as a row, and allows rows of any width.
pub fn parser<R: std::io::Read>(text: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// Returns a row's cells as normalized titles.
pub fn titles(row: &ByteRecord) -> Vec<String> {
    row.iter()
        .map(|cell| normalize(&String::from_utf8_lossy(cell)))
        .collect()
}

/// The hint for a file whose header is missing, or lacks a column.
pub fn header_hint(columns: &[Column]) -> String {
    let required = columns.iter().filter(|column| column.is_required);
    let names = required.map(|column| column.name).join(",");
    format!("save it as CSV in UTF-8, with a first row that names the columns {names}")
}

impl Header {
    /// Finds the first line of `head` that names every required column, or else the first that names the most.
    pub fn find(head: &[u8], columns: &[Column]) -> Option<Header> {
        let required: Vec<&Column> = columns.iter().filter(|column| column.is_required).collect();
        let mut delimiters = DELIMITERS.to_vec();
        let mut best = None;
        let mut best_count = MIN_COLUMNS - 1;
        let mut offset = 0;
        for line in 1..=MAX_LINES {
            let rest = &head[offset..];
            let line_length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let (text, after) = rest.split_at(line_length);
            // Excel lets a line such as `sep=;` name the delimiter.
            if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] = text {
                delimiters.insert(0, *delimiter);
            }
            for &delimiter in &delimiters {
                let Some(Ok(row)) = parser(text, delimiter).byte_records().next() else {
                    continue;
                };
                let titles = titles(&row);
                let named = required
                    .iter()
                    .filter(|it| !it.candidates(&titles).is_empty());
                let count = named.count();
                if count > best_count {
                    best_count = count;
                    best = Some(Header {
                        line,
                        offset,
                        delimiter,
                        titles,
                    });
                }
            }
            if after.is_empty() || best_count == required.len() {
                break;
            }
            let break_length = if after.starts_with(b"\r\n") { 2 } else { 1 };
            offset += line_length + break_length;
        }
        best
    }

    /// How many columns there are. A header may be padded with empty cells at its end, which are no columns.
    pub fn width(&self) -> usize {
        match self.titles.iter().rposition(|title| !title.is_empty()) {
            Some(last) => last + 1,
            None => 0,
        }
    }

    /// Returns the index of `column`, which is one of `all`, or nothing if it is optional and absent.
    pub fn index_of(&self, column: &Column, all: &[Column]) -> Result<Option<usize>> {
        let name = column.name;
        match column.candidates(&self.titles)[..] {
            [] => {}
            [index] => return Ok(Some(index)),
            [first, second, ..] => {
                let message = format!(
                    "columns {} and {} could both be `{name}`",
                    first + 1,
                    second + 1
                );
                return Err(Error::input(message).hint(format!("name only one of them `{name}`")));
            }
        }
        // Unknown columns are ignored, so a mistyped one would be lost in silence.
        if let Some(title) = self.typo_of(name) {
            let hint =
                format!("rename it to `{name}`, or to something else if it is another column");
            return Err(
                Error::input(format!("the header has `{title}` but no `{name}`")).hint(hint),
            );
        }
        if column.is_required {
            let message = format!("the header has no column `{name}`");
            return Err(Error::input(message).hint(header_hint(all)));
        }
        Ok(None)
    }

    /// Returns a title that is one letter off `name`.
    fn typo_of(&self, name: &str) -> Option<&String> {
        if name.len() < MIN_TYPO_NAME_LENGTH {
            return None;
        }
        let name = normalize(name);
        self.titles
            .iter()
            .find(|title| strsim::osa_distance(title, &name) == 1)
    }
}
