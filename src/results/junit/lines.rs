//! Feeds the XML parser a line at a time, to count the lines and hash them.

use std::io::{self, BufRead, Read};

use bstr::ByteVec;
use xxhash_rust::xxh3::Xxh3;

/// The parser holds a tag or a piece of text whole, and the text may be a test's log.
const LONGEST_PIECE: u64 = 256 << 20;

pub struct Lines<R> {
    text: R,
    line: Vec<u8>,
    used: usize,
    piece_bytes: u64,
    /// Of the line that is being parsed, from 1.
    pub number: u64,
    pub hasher: Xxh3,
}

impl<R: BufRead> Lines<R> {
    pub fn new(text: R) -> Self {
        Self {
            text,
            line: Vec::new(),
            used: 0,
            piece_bytes: 0,
            number: 0,
            hasher: Xxh3::new(),
        }
    }

    pub fn start_piece(&mut self) {
        self.piece_bytes = 0;
    }

    fn next_line(&mut self) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        self.used = 0;
        let length = self
            .text
            .by_ref()
            .take(LONGEST_PIECE + 1 - self.piece_bytes)
            .read_until(b'\n', &mut line)?;
        self.number += u64::from(length > 0);
        self.piece_bytes += length as u64;
        if self.piece_bytes > LONGEST_PIECE {
            return Err(io::Error::other(format!(
                "a line or a text is longer than {} MiB",
                LONGEST_PIECE >> 20
            )));
        }
        self.hasher.update(&line);
        // Logs hold any bytes, and are not kept.
        self.line = line.into_string_lossy().into_bytes();
        Ok(())
    }
}

impl<R: BufRead> BufRead for Lines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.line.len() {
            self.next_line()?;
        }
        Ok(&self.line[self.used..])
    }

    fn consume(&mut self, length: usize) {
        self.used += length;
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}
