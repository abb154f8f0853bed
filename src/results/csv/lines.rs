//! Feeds the CSV parser a line at a time, to know where each row starts, how long it is and how it ended.

use std::io::{self, BufRead, Read};

pub const LONGEST_ROW: usize = 1 << 20;

/// How far the parser had to read to finish its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    InFile,
    /// It took the line break that is added after the file, so the last line has none of its own.
    AddedBreak,
    /// Even that did not end the row, so a quote is still open.
    PastEnd,
}

pub struct Lines<R> {
    text: R,
    line: u64,
    last_byte: u8,
    row_bytes: usize,
    /// Where the current row starts, from 1.
    pub row_line: u64,
    pub progress: Progress,
}

impl<R: BufRead> Lines<R> {
    pub fn new(text: R, line: u64) -> Self {
        Self {
            text,
            line,
            last_byte: 0,
            row_bytes: 0,
            row_line: line,
            progress: Progress::InFile,
        }
    }

    pub fn start_row(&mut self) {
        self.row_bytes = 0;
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
        let end = memchr::memchr2(b'\n', b'\r', available).map_or(available.len(), |at| at + 1);
        let length = (&available[..end]).read(out)?;
        let Some(&last) = out[..length].last() else {
            return Ok(0);
        };
        self.text.consume(length);

        let ends_line = matches!(last, b'\n' | b'\r');
        let is_blank = ends_line && length == 1;
        self.line += u64::from(ends_line && !(is_blank && [self.last_byte, last] == *b"\r\n"));
        self.last_byte = last;
        if self.row_bytes > 0 || !is_blank {
            self.row_bytes += length;
        }
        if self.row_bytes > LONGEST_ROW {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                "the row is longer than 1 MiB",
            ));
        }
        Ok(length)
    }
}
