//! Splits a stream of build events into events and invocations.
//!
//! An invocation runs from a `started` event to the one that is marked as the last. A stream that stops earlier is an
//! error, which names the line or the byte but never quotes the stream.

use std::io::{BufRead, Read};

use prost::Message;
use serde_json::error::Category;

use super::events::Event;
use super::invocation::Invocation;
use crate::error::{Error, ErrorKind, Result};

const MAX_EVENT_BYTES: usize = 256 << 20;
/// The longest encoding of a protocol buffer's varint.
const MAX_VARINT_BYTES: usize = 10;
/// How the first event of a binary stream starts: with the id of `started`.
const STARTED_ID: [u8; 4] = [0x0a, 0x02, 0x1a, 0x00];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One event a line.
    Json,
    /// Each event is a protocol buffer, after its length as a varint.
    Binary,
}

impl Encoding {
    /// Tells the encoding from the first bytes of a file. Returns nothing if they are no build events.
    pub fn of(start: &[u8]) -> Option<Encoding> {
        if let Some(length_end) = start.iter().position(|byte| ends_varint(*byte))
            && start[length_end + 1..].starts_with(&STARTED_ID)
        {
            return Some(Self::Binary);
        }
        if start.trim_ascii_start().starts_with(b"{") {
            return Some(Self::Json);
        }
        None
    }
}

fn ends_varint(byte: u8) -> bool {
    byte < 0x80
}

/// Reads a stream one invocation at a time.
pub struct Reader<R> {
    input: R,
    encoding: Encoding,
    /// What errors call the stream.
    name: String,
    /// How many lines of JSON, or bytes of a binary stream, have been read.
    position: usize,
    /// The line or the byte at which the latest event began.
    event_position: usize,
    buffer: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R, encoding: Encoding, name: impl ToString) -> Self {
        Self {
            input,
            encoding,
            name: name.to_string(),
            position: 0,
            event_position: 0,
            buffer: Vec::new(),
        }
    }

    /// Reads one invocation, and returns false if the stream has no more.
    ///
    /// After an error, `invocation` holds all that came before it.
    pub fn read(&mut self, invocation: &mut Invocation) -> Result<bool> {
        let is_first = self.position == 0;
        let mut has_started = false;
        while let Some(event) = self.next_event()? {
            let is_start = event.started.is_some();
            if !has_started && !is_start {
                return Err(self.malformed("this is not the start of a build event stream"));
            }
            if has_started && is_start {
                return Err(self.cut_short());
            }
            has_started = true;
            let is_last = event.last_message;
            invocation.add_event(event);
            if is_last {
                return Ok(true);
            }
        }
        // An empty stream has been cut short too.
        if has_started || is_first {
            return Err(self.cut_short());
        }
        Ok(false)
    }

    fn next_event(&mut self) -> Result<Option<Event>> {
        match self.encoding {
            Encoding::Json => self.next_json_event(),
            Encoding::Binary => self.next_binary_event(),
        }
    }

    fn next_json_event(&mut self) -> Result<Option<Event>> {
        self.buffer.clear();
        while self.buffer.trim_ascii().is_empty() {
            self.buffer.clear();
            self.event_position = self.position + 1;
            let mut allowed = self.input.by_ref().take(MAX_EVENT_BYTES as u64);
            match allowed.read_until(b'\n', &mut self.buffer) {
                Ok(0) => return Ok(None),
                Ok(MAX_EVENT_BYTES) => return Err(self.too_large()),
                Ok(_) => self.position += 1,
                Err(error) => return Err(self.malformed(&error.to_string())),
            }
        }
        let error = match serde_json::from_slice(&self.buffer) {
            Ok(event) => return Ok(Some(event)),
            Err(error) => error,
        };
        if error.classify() == Category::Eof && !self.buffer.ends_with(b"\n") {
            return Err(self.cut_short());
        }
        // The parser's own message may quote the line.
        let column = error.column();
        Err(self.malformed(&format!("this is not a build event, at column {column}")))
    }

    fn next_binary_event(&mut self) -> Result<Option<Event>> {
        self.event_position = self.position;
        let Some(length) = self.read_length()? else {
            return Ok(None);
        };
        self.buffer.clear();
        if !self.read_bytes(length)? {
            return Err(self.cut_short());
        }
        match Event::decode(self.buffer.as_slice()) {
            Ok(event) => Ok(Some(event)),
            Err(_) => Err(self.malformed("this is not a build event")),
        }
    }

    /// Reads the length before a binary event. Returns nothing at the end of the stream.
    fn read_length(&mut self) -> Result<Option<usize>> {
        self.buffer.clear();
        for index in 0..MAX_VARINT_BYTES {
            if !self.read_bytes(1)? {
                return if index == 0 {
                    Ok(None)
                } else {
                    Err(self.cut_short())
                };
            }
            if ends_varint(self.buffer[index]) {
                break;
            }
        }
        match prost::decode_length_delimiter(self.buffer.as_slice()) {
            Ok(length) if length < MAX_EVENT_BYTES => Ok(Some(length)),
            _ => Err(self.too_large()),
        }
    }

    /// Appends up to `count` bytes to the buffer, and returns whether there were that many.
    fn read_bytes(&mut self, count: usize) -> Result<bool> {
        let mut wanted = self.input.by_ref().take(count as u64);
        match wanted.read_to_end(&mut self.buffer) {
            Ok(length) => {
                self.position += length;
                Ok(length == count)
            }
            Err(error) => Err(self.malformed(&error.to_string())),
        }
    }

    /// The error for the latest event, with its place in the stream.
    fn malformed(&self, cause: &str) -> Error {
        let unit = match self.encoding {
            Encoding::Json => "line",
            Encoding::Binary => "byte",
        };
        Error::input(format!(
            "{}, {unit} {}: {cause}",
            self.name, self.event_position
        ))
        .hint("give a file as --build_event_json_file or --build_event_binary_file wrote it")
    }

    fn cut_short(&self) -> Error {
        self.malformed("the stream ends before its last event")
            .hint("wait until Bazel has finished, and check that the file was copied whole")
    }

    fn too_large(&self) -> Error {
        let what = format!("an event is larger than {} MiB", MAX_EVENT_BYTES >> 20);
        Error {
            kind: ErrorKind::Limit,
            ..self.malformed(&Error::past_limit(what).message)
        }
    }
}
