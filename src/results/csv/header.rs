//! Finds the header among a file's first lines, and with it the delimiter and the order of the columns.

use std::cmp::Reverse;

use csv::{ByteRecord, Reader, ReaderBuilder};
use itertools::Itertools;

use super::cells::fold;
use crate::error::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down a title and notes may push the header.
const MAX_LINES: usize = 100;

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    /// Folded. They count only if no column has the proper name.
    aliases: &'static [&'static str],
    pub is_required: bool,
}

pub struct Header {
    /// From 1.
    pub line: u64,
    /// In bytes from the start of the file.
    pub offset: usize,
    pub delimiter: u8,
    /// Folded.
    pub titles: Vec<String>,
}

impl Column {
    pub const fn required(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self {
            name,
            aliases,
            is_required: true,
        }
    }

    pub const fn optional(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self {
            name,
            aliases,
            is_required: false,
        }
    }

    fn places(&self, titles: &[String]) -> Vec<usize> {
        let name = fold(self.name);
        let proper: Vec<usize> = titles.iter().positions(|title| *title == name).collect();
        if proper.is_empty() {
            titles
                .iter()
                .positions(|it| self.aliases.contains(&it.as_str()))
                .collect()
        } else {
            proper
        }
    }
}

pub fn parser<R: std::io::Read>(text: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

pub fn titles(row: &ByteRecord) -> Vec<String> {
    row.iter()
        .map(|cell| fold(&String::from_utf8_lossy(cell)))
        .collect()
}

impl Header {
    /// The first line that names every required column, else the one that names most.
    pub fn find(head: &[u8], columns: &[Column]) -> Option<Header> {
        let required = || columns.iter().filter(|column| column.is_required);
        let mut delimiters = DELIMITERS.to_vec();
        let mut best: Option<(usize, Header)> = None;
        let mut offset = 0;
        for line in (1..).take(MAX_LINES) {
            let rest = &head[offset..];
            let (text, ending) =
                rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
            if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] = text {
                delimiters.insert(0, *delimiter);
            }
            let splits = delimiters.iter().filter_map(|&delimiter| {
                let titles = titles(&parser(text, delimiter).byte_records().next()?.ok()?);
                let found = required()
                    .filter(|column| !column.places(&titles).is_empty())
                    .count();
                Some((
                    found,
                    Header {
                        line,
                        offset,
                        delimiter,
                        titles,
                    },
                ))
            });
            best = best
                .into_iter()
                .chain(splits)
                .min_by_key(|(found, _)| Reverse(*found));
            if ending.is_empty()
                || best
                    .as_ref()
                    .is_some_and(|(found, _)| *found == required().count())
            {
                break;
            }
            offset += text.len() + if ending.starts_with(b"\r\n") { 2 } else { 1 };
        }
        best.filter(|(found, _)| *found >= 2)
            .map(|(_, header)| header)
    }

    /// Where a column is. Other columns are ignored, but a slip of the pen must not pass for one.
    pub fn place(&self, column: &Column, all: &[Column]) -> Result<Option<usize>> {
        let name = column.name;
        let is_slip =
            |title: &&String| name.len() > 4 && strsim::osa_distance(title, &fold(name)) == 1;
        match (
            column.places(&self.titles).as_slice(),
            self.titles.iter().find(is_slip),
        ) {
            ([place], _) => Ok(Some(*place)),
            ([first, second, ..], _) => Err(Error::input(format!(
                "columns {} and {} could both be `{name}`",
                first + 1,
                second + 1
            ))
            .hint(format!("name only one of them `{name}`"))),
            ([], Some(title)) => Err(Error::input(format!(
                "the header has `{title}` but no `{name}`"
            ))
            .hint(format!(
                "rename it to `{name}`, or to something else if it is another column"
            ))),
            ([], None) if column.is_required => {
                Err(Error::input(format!("the header has no column `{name}`")).hint(expected(all)))
            }
            ([], None) => Ok(None),
        }
    }
}

pub fn expected(columns: &[Column]) -> String {
    let names = columns
        .iter()
        .filter(|column| column.is_required)
        .map(|column| column.name)
        .join(",");
    format!("save it as CSV in UTF-8, with a first row that names the columns {names}")
}
