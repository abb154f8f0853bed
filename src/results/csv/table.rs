//! Steps through the rows under a header, and hands out their cells.
//!
//! Blank rows and repeated headers are passed over. Every error says where it is: the file, the line, and for a cell
//! its column and its text.

use std::io::{self, BufRead, Chain, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use csv::{ByteRecord, Reader};

use super::cells;
use super::columns::Column;
use super::header::{self, Header, header_hint};
use super::lines::{Lines, Progress};
use crate::error::{Error, Result};
use crate::results::input::{self, cannot_read};

/// How much of a file is searched for its header, and for cells that settle how it writes dates and numbers.
const HEAD_BYTES: usize = 256 << 10;
const MAX_EXCERPT_CHARS: usize = 80;

/// A file from its header on: the part that was read ahead, and then the rest.
type Text = Chain<Cursor<Rc<[u8]>>, Box<dyn BufRead>>;

/// A column as one file has it.
#[derive(Clone, Copy)]
pub struct Field {
    name: &'static str,
    /// Absent if the file lacks the column.
    index: Option<usize>,
}

/// A row as it stands in its file. With it, the store can recognise the whole form of a row that was cut short.
pub struct RawRow<'r> {
    /// The number of the line on which it starts.
    pub line: u64,
    /// The cells before the last column, with nothing between them.
    pub leading_cells: &'r [u8],
    /// The cell of the last column. A row that is cut off any earlier is refused.
    pub last_cell: &'r [u8],
    /// Whether the file ends in this row with no line break, so that the last cell may have been cut.
    pub is_unterminated: bool,
}

/// An open file, at one of its rows.
pub struct Table<'p> {
    path: &'p Path,
    header: Header,
    /// The number of columns, without the header's padding.
    width: usize,
    /// The first lines, from the header on.
    head: Rc<[u8]>,
    /// How many cells reach to the last required column. Spreadsheets may leave out empty cells after that.
    min_cells: usize,
    rows: Reader<Lines<Text>>,
    row: ByteRecord,
}

impl<'p> Table<'p> {
    /// Opens a file and finds its header. Also returns the field of each of `columns`.
    pub fn open<const N: usize>(
        path: &'p Path,
        columns: &[Column; N],
    ) -> Result<(Self, [Field; N])> {
        let mut text = input::open_text(path).map_err(|error| cannot_read(path, &error))?;
        let head = read_head(path, &mut text)?;
        let Some(header) = Header::find(&head, columns) else {
            let cause = if head.trim_ascii().is_empty() {
                "the file is empty"
            } else {
                "there is no header"
            };
            return Err(at_line(
                path,
                1,
                Error::input(cause).hint(header_hint(columns)),
            ));
        };

        let mut fields = columns.map(|column| Field {
            name: column.name,
            index: None,
        });
        let mut min_cells = 0;
        for (field, column) in fields.iter_mut().zip(columns) {
            let index = header.index_of(column, columns);
            field.index = index.map_err(|error| at_line(path, header.line, error))?;
            if let Some(index) = field.index
                && column.is_required
            {
                min_cells = min_cells.max(index + 1);
            }
        }

        let head: Rc<[u8]> = head[header.offset..].into();
        let lines = Lines::new(Cursor::new(head.clone()).chain(text), header.line);
        let mut table = Self {
            path,
            rows: header::parser(lines, header.delimiter),
            width: header.width(),
            header,
            head,
            min_cells,
            row: ByteRecord::new(),
        };
        // The first row is the header itself.
        table.read_row()?;
        Ok((table, fields))
    }

    pub fn delimiter(&self) -> u8 {
        self.header.delimiter
    }

    /// Returns a column's cells in the first lines, without moving on.
    pub fn preview(&self, field: Field) -> Vec<String> {
        let mut head = &self.head[..];
        // Unless the head is the whole file, its last line may be cut.
        if self.header.offset + head.len() >= HEAD_BYTES {
            head = &head[..memchr::memrchr2(b'\n', b'\r', head).unwrap_or(0)];
        }
        let mut cells = Vec::new();
        for row in header::parser(head, self.delimiter())
            .into_byte_records()
            .flatten()
        {
            if let Some(index) = field.index
                && let Some(cell) = row.get(index)
                && let Ok(text) = str::from_utf8(cell)
            {
                cells.push(cells::strip(text).to_owned());
            }
        }
        cells
    }

    /// Moves to the next row with data, and returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            if !self.row.iter().all(is_blank) && !self.repeats_header() {
                self.check_width()?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next row of any kind, and returns false if there is none.
    fn read_row(&mut self) -> Result<bool> {
        self.rows.get_mut().start_row();
        let error = match self.rows.read_byte_record(&mut self.row) {
            Ok(true) if self.rows.get_ref().progress == Progress::PastEnd => {
                Error::input("a quote is never closed")
                    .hint("close it, or fetch the file again if it was cut short")
            }
            Ok(has_row) => return Ok(has_row),
            Err(error) => match error.kind() {
                csv::ErrorKind::Io(error) => read_error(error),
                _ => Error::input(error.to_string()),
            },
        };
        Err(self.at_row(error))
    }

    /// Whether the row is the header again, as where files were joined.
    fn repeats_header(&self) -> bool {
        // Every row of data has a digit, in its time. That spares most rows the comparison.
        let has_digit = self.row.as_slice().iter().any(u8::is_ascii_digit);
        !has_digit && header::titles(&self.row) == self.header.titles
    }

    /// Whether the file ends in this row, with no line break.
    fn is_unterminated(&self) -> bool {
        self.rows.get_ref().progress == Progress::AddedBreak
    }

    /// Refuses a row with data beyond the last column, or with too few cells.
    fn check_width(&self) -> Result<()> {
        let cells = self.row.len();
        if cells > self.width && !self.row.iter().skip(self.width).all(is_blank) {
            let delimiter = char::from(self.delimiter()).escape_default();
            let hint = format!("put quotes around a cell that holds `{delimiter}`");
            return Err(self.width_error(self.width).hint(hint));
        }
        // Optional cells may be left out, but at the very end of a file their absence looks like a cut.
        if cells < self.min_cells || (self.is_unterminated() && cells < self.width) {
            let hint = "fill in the row, or fetch the file again if it was cut short";
            return Err(self.width_error(self.header.titles.len()).hint(hint));
        }
        Ok(())
    }

    fn width_error(&self, expected: usize) -> Error {
        let row = excerpt(&bstr::join([self.delimiter()], &self.row));
        let cells = self.row.len();
        let plural = if cells == 1 { "" } else { "s" };
        let message = format!("`{row}` has {cells} cell{plural}, but the header has {expected}");
        self.at_row(Error::input(message))
    }

    pub fn raw_row(&self) -> RawRow<'_> {
        let bytes = self.row.as_slice();
        let last = self
            .row
            .range(self.width - 1)
            .unwrap_or(bytes.len()..bytes.len());
        RawRow {
            line: self.rows.get_ref().row_line,
            leading_cells: &bytes[..last.start],
            last_cell: &bytes[last],
            is_unterminated: self.is_unterminated(),
        }
    }

    /// Parses a cell of the current row. The cell is empty if the file or the row lacks the column.
    pub fn read<'t, T>(
        &'t self,
        field: Field,
        parse: impl FnOnce(&'t str) -> Result<T>,
    ) -> Result<T> {
        let Some(cell) = field.index.and_then(|index| self.row.get(index)) else {
            return parse("").map_err(|error| self.at_cell(field, b"", error));
        };
        let parsed = match str::from_utf8(cell) {
            Ok(text) => parse(cells::strip(text)),
            Err(_) => Err(Error::input("is not UTF-8").hint("save the file as \"CSV UTF-8\"")),
        };
        parsed.map_err(|error| self.at_cell(field, cell, error))
    }

    /// As [`Table::read`], but refuses an empty cell.
    pub fn read_required<'t, T>(
        &'t self,
        field: Field,
        parse: impl FnOnce(&'t str) -> Result<T>,
    ) -> Result<T> {
        self.read(field, |cell| {
            if cell.is_empty() {
                let hint = "every row needs one; fill it in, or delete the row";
                return Err(Error::input("is empty").hint(hint));
            }
            parse(cell)
        })
    }

    /// Completes the error of a cell's parser, whose message lacks its subject.
    #[cold]
    fn at_cell(&self, field: Field, cell: &[u8], mut error: Error) -> Error {
        let subject = if is_blank(cell) {
            "the cell".into()
        } else {
            format!("`{}`", excerpt(cell.trim_ascii()))
        };
        error.message = format!("column `{}`: {subject} {}", field.name, error.message);
        self.at_row(error)
    }

    fn at_row(&self, error: Error) -> Error {
        at_line(self.path, self.rows.get_ref().row_line, error)
    }
}

fn read_head(path: &Path, text: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    if let Err(error) = text.take(HEAD_BYTES as u64).read_to_end(&mut head) {
        let whole_lines = memchr::memchr_iter(b'\n', &head).count() as u64;
        return Err(at_line(path, whole_lines + 1, read_error(&error)));
    }
    Ok(head)
}

fn at_line(path: &Path, line: u64, error: Error) -> Error {
    error.during(format_args!("{}:{line}", path.display()))
}

/// The error for a read that failed in the middle of a file.
fn read_error(error: &io::Error) -> Error {
    let hint = match error.kind() {
        // `Lines` gives this for a row that is too long.
        io::ErrorKind::FileTooLarge => "look for a quote that is never closed",
        _ => "the file is damaged or was cut short; fetch it again",
    };
    Error::input(error.to_string()).hint(hint)
}

fn is_blank(cell: &[u8]) -> bool {
    // Old Windows tools end a file with Ctrl-Z.
    const CTRL_Z: u8 = 0x1a;
    cell.iter()
        .all(|byte| byte.is_ascii_whitespace() || *byte == CTRL_Z)
}

/// Returns the start of some text for a message: short, on one line, and harmless to a terminal.
fn excerpt(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for (index, character) in String::from_utf8_lossy(bytes).chars().enumerate() {
        if index == MAX_EXCERPT_CHARS {
            shown.push('…');
            break;
        }
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
