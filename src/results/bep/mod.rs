//! Results from the Build Event Protocol. No message quotes a stream, since it holds secrets.

mod events;
mod invocation;
mod options;

use std::io::{BufRead, Read};

use events::Event;
pub use invocation::Invocation;
pub use options::RunFilters;
use prost::Message;
use serde_json::error::Category;

use crate::error::{Error, Result};

const MAX_EVENT_BYTES: usize = 256 << 20;
/// Within the first event: an id that is that of `started`.
const FIRST_ID: [u8; 4] = [0x0a, 0x02, 0x1a, 0x00];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One event a line.
    Json,
    /// Each event after its length.
    Binary,
}

pub struct Reader<R> {
    input: R,
    encoding: Encoding,
    name: String,
    /// How many lines or bytes have been read, and where the last event began.
    position: usize,
    place: usize,
    buffer: Vec<u8>,
}

impl Encoding {
    /// From the first bytes of a file.
    pub fn of(start: &[u8]) -> Option<Encoding> {
        let after_length = start
            .iter()
            .position(|byte| *byte < 0x80)
            .map(|last| &start[last + 1..]);
        let is_binary = after_length.is_some_and(|event| event.starts_with(&FIRST_ID));
        is_binary.then_some(Self::Binary).or(start
            .trim_ascii_start()
            .starts_with(b"{")
            .then_some(Self::Json))
    }
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R, encoding: Encoding, name: impl ToString) -> Self {
        Self {
            input,
            encoding,
            name: name.to_string(),
            position: 0,
            place: 0,
            buffer: Vec::new(),
        }
    }

    /// Reads one invocation, and returns false if the stream has no more. After an error, `invocation` holds all that
    /// came before it.
    pub fn read(&mut self, invocation: &mut Invocation) -> Result<bool> {
        let (is_first, mut has_begun) = (self.position == 0, false);
        while let Some(event) = self.next_event()? {
            match (has_begun, event.started.is_some()) {
                (false, false) => {
                    return Err(self.fault("this is not the start of a build event stream"));
                }
                (true, true) => return Err(self.cut_short()),
                _ => has_begun = true,
            }
            let is_last = event.last_message;
            invocation.take(event);
            if is_last {
                return Ok(true);
            }
        }
        if has_begun || is_first {
            Err(self.cut_short())
        } else {
            Ok(false)
        }
    }

    fn next_event(&mut self) -> Result<Option<Event>> {
        match self.encoding {
            Encoding::Json => self.next_line(),
            Encoding::Binary => self.next_message(),
        }
    }

    fn next_line(&mut self) -> Result<Option<Event>> {
        self.buffer.clear();
        while self.buffer.trim_ascii().is_empty() {
            self.buffer.clear();
            self.place = self.position + 1;
            let read = self
                .input
                .by_ref()
                .take(MAX_EVENT_BYTES as u64)
                .read_until(b'\n', &mut self.buffer);
            match read.map_err(|error| self.fault(&error.to_string()))? {
                0 => return Ok(None),
                MAX_EVENT_BYTES => return Err(self.too_large()),
                _ => self.position += 1,
            }
        }
        serde_json::from_slice(&self.buffer)
            .map(Some)
            .map_err(|error| match error.classify() {
                Category::Eof if !self.buffer.ends_with(b"\n") => self.cut_short(),
                _ => self.fault(&format!(
                    "this is not a build event, at column {}",
                    error.column()
                )),
            })
    }

    fn next_message(&mut self) -> Result<Option<Event>> {
        self.place = self.position;
        self.buffer.clear();
        while self.buffer.last().is_none_or(|byte| *byte >= 0x80) && self.buffer.len() < 10 {
            if !self.read_bytes(1)? {
                return if self.buffer.is_empty() {
                    Ok(None)
                } else {
                    Err(self.cut_short())
                };
            }
        }
        let length = prost::decode_length_delimiter(&self.buffer[..])
            .ok()
            .filter(|length| *length < MAX_EVENT_BYTES);
        let length = length.ok_or_else(|| self.too_large())?;
        self.buffer.clear();
        if !self.read_bytes(length)? {
            return Err(self.cut_short());
        }
        Event::decode(&self.buffer[..])
            .map(Some)
            .map_err(|_| self.fault("this is not a build event"))
    }

    /// Returns whether there were that many.
    fn read_bytes(&mut self, count: usize) -> Result<bool> {
        let read = self
            .input
            .by_ref()
            .take(count as u64)
            .read_to_end(&mut self.buffer);
        let read = read.map_err(|error| self.fault(&error.to_string()))?;
        self.position += read;
        Ok(read == count)
    }

    fn fault(&self, what: &str) -> Error {
        let unit = if self.encoding == Encoding::Json {
            "line"
        } else {
            "byte"
        };
        Error::input(format!("{}, {unit} {}: {what}", self.name, self.place))
            .hint("give a file as --build_event_json_file or --build_event_binary_file wrote it")
    }

    fn cut_short(&self) -> Error {
        self.fault("the stream ends before its last event")
            .hint("wait until Bazel has finished, and check that the file was copied whole")
    }

    fn too_large(&self) -> Error {
        self.fault(
            &Error::past_limit(format!(
                "an event is larger than {} MiB",
                MAX_EVENT_BYTES >> 20
            ))
            .message,
        )
    }
}
