//! The rows under a header, and problems that say where they are.

use std::io::{self, BufRead, Chain, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use csv::{ByteRecord, ErrorKind, Reader};

use super::cells;
use super::header::{self, Column, Header};
use super::lines::{Lines, Progress};
use crate::error::{Context, Error, Result};
use crate::results::input;

/// How much of a file is searched for its header, and for cells that settle how it writes dates and numbers.
const HEAD_BYTES: u64 = 256 << 10;
const LONGEST_EXCERPT: usize = 80;

type Text = Chain<Cursor<Rc<[u8]>>, Box<dyn BufRead>>;

/// A column in one file.
#[derive(Clone, Copy)]
pub struct Field {
    name: &'static str,
    place: Option<usize>,
}

pub struct Table<'p> {
    path: &'p Path,
    header: Header,
    /// The first lines, from the header on.
    head: Rc<[u8]>,
    /// Up to the last required column. Spreadsheets may leave out empty cells after that.
    fewest_cells: usize,
    rows: Reader<Lines<Text>>,
    row: ByteRecord,
}

impl<'p> Table<'p> {
    pub fn open<const N: usize>(
        path: &'p Path,
        columns: &[Column; N],
    ) -> Result<(Self, [Field; N])> {
        let mut text = input::open_text(path).context(
            crate::error::ErrorKind::Input,
            format_args!("cannot read {}", path.display()),
        )?;
        let mut head = Vec::new();
        if let Err(error) = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
            return Err(at_line(
                path,
                memchr::memchr_iter(b'\n', &head).count() as u64 + 1,
                unreadable(&error),
            ));
        }
        let header = Header::find(&head, columns).ok_or_else(|| {
            let cause = if head.trim_ascii().is_empty() {
                "the file is empty"
            } else {
                "there is no header"
            };
            at_line(path, 1, Error::input(cause).hint(header::expected(columns)))
        })?;

        let mut fields = columns.map(|column| Field {
            name: column.name,
            place: None,
        });
        let mut fewest_cells = 0;
        for (field, column) in fields.iter_mut().zip(columns) {
            field.place = header
                .place(column, columns)
                .map_err(|problem| at_line(path, header.line, problem))?;
            if let Some(place) = field.place.filter(|_| column.is_required) {
                fewest_cells = fewest_cells.max(place + 1);
            }
        }
        let head: Rc<[u8]> = head[header.offset..].into();
        let rows = header::parser(
            Lines::new(Cursor::new(head.clone()).chain(text), header.line),
            header.delimiter,
        );
        let mut table = Self {
            path,
            header,
            head,
            fewest_cells,
            rows,
            row: ByteRecord::new(),
        };
        table.read_row()?;
        Ok((table, fields))
    }

    pub fn delimiter(&self) -> u8 {
        self.header.delimiter
    }

    /// A column's cells in the first lines.
    pub fn preview(&self, field: Field) -> impl Iterator<Item = String> {
        let whole_lines = &self.head[..memchr::memrchr2(b'\n', b'\r', &self.head).unwrap_or(0)];
        let is_all = (self.header.offset + self.head.len()) < HEAD_BYTES as usize;
        let rows = header::parser(
            if is_all { &self.head } else { whole_lines },
            self.delimiter(),
        )
        .into_byte_records();
        rows.flatten().filter_map(move |row| {
            Some(cells::unwrap(str::from_utf8(row.get(field.place?)?).ok()?).into())
        })
    }

    /// Moves to the next row with data, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            if !self.row.iter().all(is_blank) && !self.repeats_header() {
                return self.check_width().map(|()| true);
            }
        }
        Ok(false)
    }

    fn read_row(&mut self) -> Result<bool> {
        self.rows.get_mut().start_row();
        match self.rows.read_byte_record(&mut self.row) {
            Ok(true) if self.rows.get_ref().progress == Progress::PastEnd => Err(self.here(
                Error::input("a quote is never closed")
                    .hint("close it, or fetch the file again if it was cut short"),
            )),
            Ok(has_row) => Ok(has_row),
            Err(error) => Err(self.here(match error.kind() {
                ErrorKind::Io(error) => unreadable(error),
                _ => Error::input(error.to_string()),
            })),
        }
    }

    /// As where files were joined. Every row of data has a digit, in its time.
    fn repeats_header(&self) -> bool {
        !self.row.as_slice().iter().any(u8::is_ascii_digit)
            && header::titles(&self.row) == self.header.titles
    }

    fn check_width(&self) -> Result<()> {
        let (found, wanted) = (self.row.len(), self.header.titles.len());
        // A header may be padded with empty cells, which are no columns.
        let named = self
            .header
            .titles
            .iter()
            .rposition(|title| !title.is_empty())
            .map_or(0, |last| last + 1);
        let is_unfinished = self.rows.get_ref().progress == Progress::AddedBreak;
        let (wanted, hint) = if found > named && !self.row.iter().skip(named).all(is_blank) {
            (
                named,
                format!(
                    "put quotes around a cell that holds `{}`",
                    char::from(self.delimiter()).escape_default()
                ),
            )
        } else if found < self.fewest_cells || is_unfinished && found < named {
            (
                wanted,
                "fill in the row, or fetch the file again if it was cut short".into(),
            )
        } else {
            return Ok(());
        };
        let row = excerpt(&bstr::join([self.delimiter()], &self.row));
        let plural = if found == 1 { "" } else { "s" };
        Err(self.here(
            Error::input(format!(
                "`{row}` has {found} cell{plural}, but the header has {wanted}"
            ))
            .hint(hint),
        ))
    }

    /// Parses the current row's cell, which is empty if the file lacks the column.
    pub fn read<'t, T>(
        &'t self,
        field: Field,
        parse: impl FnOnce(&'t str) -> Result<T>,
    ) -> Result<T> {
        let Some(cell) = field.place.and_then(|place| self.row.get(place)) else {
            return parse("").map_err(|problem| self.in_cell(field, b"", problem));
        };
        str::from_utf8(cell)
            .map_err(|_| Error::input("is not UTF-8").hint("save the file as \"CSV UTF-8\""))
            .and_then(|text| parse(cells::unwrap(text)))
            .map_err(|problem| self.in_cell(field, cell, problem))
    }

    #[cold]
    fn in_cell(&self, field: Field, cell: &[u8], problem: Error) -> Error {
        let value = if is_blank(cell) {
            "the cell".into()
        } else {
            format!("`{}`", excerpt(cell.trim_ascii()))
        };
        self.here(Error {
            message: format!("column `{}`: {value} {}", field.name, problem.message),
            ..problem
        })
    }

    fn here(&self, problem: Error) -> Error {
        at_line(self.path, self.rows.get_ref().row_line, problem)
    }
}

fn at_line(path: &Path, line: u64, problem: Error) -> Error {
    Error {
        message: format!("{}:{line}: {}", path.display(), problem.message),
        ..problem
    }
}

fn unreadable(error: &io::Error) -> Error {
    Error::input(error.to_string()).hint(match error.kind() {
        io::ErrorKind::FileTooLarge => "look for a quote that is never closed",
        _ => "the file is damaged or was cut short; fetch it again",
    })
}

fn is_blank(cell: &[u8]) -> bool {
    // Old Windows tools end a file with Ctrl-Z.
    cell.iter()
        .all(|byte| byte.is_ascii_whitespace() || *byte == 0x1a)
}

/// Short, on one line, and harmless to a terminal.
fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let shown = text.chars().take(LONGEST_EXCERPT);
    let shown = shown.map(|it| {
        if it.is_control() {
            it.escape_default().to_string()
        } else {
            it.to_string()
        }
    });
    shown
        .chain(text.chars().nth(LONGEST_EXCERPT).map(|_| "…".into()))
        .collect()
}
