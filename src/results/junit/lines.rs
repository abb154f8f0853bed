//! Feeds the XML parser one line at a time.
//!
//! That lets an error name its line, bounds what the parser holds in memory, and hashes the file on the way.

use std::io::{self, BufRead, Read};

use bstr::ByteVec;
use xxhash_rust::xxh3::Xxh3;

/// The parser holds a tag or a piece of text whole, and the text may be a test's log.
const MAX_EVENT_BYTES: u64 = 256 << 20;

/// A reader that gives valid UTF-8, and never more than a line at once.
pub struct Lines<R> {
    text: R,
    line: Vec<u8>,
    /// How many bytes of `line` the parser has taken.
    consumed: usize,
    /// How many bytes have been read for the tag or text that the parser is at.
    event_bytes: u64,
    lines_read: u64,
    hasher: Xxh3,
}

impl<R: BufRead> Lines<R> {
    pub fn new(text: R) -> Self {
        Self {
            text,
            line: Vec::new(),
            consumed: 0,
            event_bytes: 0,
            lines_read: 0,
            hasher: Xxh3::new(),
        }
    }

    /// Notes that the parser starts on a new tag or text, to which the limit applies afresh.
    pub fn start_event(&mut self) {
        self.event_bytes = 0;
    }

    /// The number of the line that is being parsed, from 1.
    pub fn line_number(&self) -> u64 {
        self.lines_read.max(1)
    }

    /// The hash of all that has been read.
    pub fn digest(&self) -> u64 {
        self.hasher.digest()
    }

    fn read_next_line(&mut self) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        self.consumed = 0;
        // One byte more than the limit shows that it was passed.
        let mut allowed = self
            .text
            .by_ref()
            .take(MAX_EVENT_BYTES + 1 - self.event_bytes);
        let length = allowed.read_until(b'\n', &mut line)?;
        if length > 0 {
            self.lines_read += 1;
        }
        self.event_bytes += length as u64;
        if self.event_bytes > MAX_EVENT_BYTES {
            let message = format!(
                "a line or a text is longer than {} MiB",
                MAX_EVENT_BYTES >> 20
            );
            return Err(io::Error::other(message));
        }
        self.hasher.update(&line);
        // Logs hold any bytes, and are not kept.
        self.line = line.into_string_lossy().into_bytes();
        Ok(())
    }
}

impl<R: BufRead> BufRead for Lines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.line.len() {
            self.read_next_line()?;
        }
        Ok(&self.line[self.consumed..])
    }

    fn consume(&mut self, length: usize) {
        self.consumed += length;
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}
