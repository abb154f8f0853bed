//! Feeds the CSV parser one line at a time.
//!
//! The parser does not say on which line a row starts, bound a row's length, or tell a row that ends from one that the
//! end of the file cut off. Never letting it read ahead makes all three known.

use std::io::{self, BufRead, Read};

pub const MAX_ROW_BYTES: usize = 1 << 20;

/// How far the parser had to read to finish its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    InFile,
    /// It took the line break that is added after the file, so the last line has none of its own.
    AddedBreak,
    /// Even that did not end the row, so a quote is still open.
    PastEnd,
}

/// A reader that gives no more than a line at once, and one more line break after the end.
pub struct Lines<R> {
    text: R,
    /// The number of the line that will be read next.
    line: u64,
    last_byte: u8,
    /// How much of the current row has been read. The blank lines before a row are no part of it.
    row_bytes: usize,
    /// The number of the line on which the current row starts.
    pub row_line: u64,
    pub progress: Progress,
}

impl<R: BufRead> Lines<R> {
    /// `first_line` is the number that the first line of `text` has in its file, from 1.
    pub fn new(text: R, first_line: u64) -> Self {
        Self {
            text,
            line: first_line,
            last_byte: 0,
            row_bytes: 0,
            row_line: first_line,
            progress: Progress::InFile,
        }
    }

    /// Notes that the parser starts on a new row.
    pub fn start_row(&mut self) {
        self.row_bytes = 0;
    }

    /// Counts a piece that was handed to the parser. Only its last byte can be a line break.
    fn count(&mut self, piece: &[u8]) {
        let Some(&last) = piece.last() else {
            return;
        };
        let ends_line = matches!(last, b'\n' | b'\r');
        let is_only_a_break = ends_line && piece.len() == 1;
        // The two bytes of CRLF come as two pieces, but are one break.
        let completes_crlf = piece == b"\n" && self.last_byte == b'\r';
        if ends_line && !completes_crlf {
            self.line += 1;
        }
        self.last_byte = last;
        if self.row_bytes > 0 || !is_only_a_break {
            self.row_bytes += piece.len();
        }
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.progress != Progress::InFile {
            self.progress = Progress::PastEnd;
            return Ok(0);
        }
        if self.row_bytes == 0 {
            self.row_line = self.line;
        }
        let available = self.text.fill_buf()?;
        if available.is_empty() {
            self.progress = Progress::AddedBreak;
            return b"\n".as_slice().read(out);
        }
        let mut line = match memchr::memchr2(b'\n', b'\r', available) {
            Some(line_break) => &available[..=line_break],
            None => available,
        };
        let length = line.read(out)?;
        self.text.consume(length);
        self.count(&out[..length]);
        if self.row_bytes > MAX_ROW_BYTES {
            let kind = io::ErrorKind::FileTooLarge;
            return Err(io::Error::new(kind, "the row is longer than 1 MiB"));
        }
        Ok(length)
    }
}
