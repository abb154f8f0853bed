//! The file of binary build events of one `bazel test`.
//!
//! The results in it are read by `results::bep`. This file reads what Bazel says of its own command
//! line, which is the only way to learn what a wrapper script added.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use prost::Message;

use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::bep::{Encoding, Invocation, Reader};
use crate::results::input;

/// How far into the file the command line and its errors are looked for. They come first.
const MAX_START_BYTES: u64 = 16 << 20;
/// From Bazel's error for a target pattern beside a pattern file.
const PATTERN_FILE_REFUSAL: &str = "and --target_pattern_file cannot both be specified";

#[derive(Message)]
struct Event {
    #[prost(message, tag = "13")]
    options_parsed: Option<OptionsParsed>,
}

#[derive(Message)]
struct OptionsParsed {
    /// Every flag from any source, in order, those that a later one overrides too.
    #[prost(string, repeated, tag = "3")]
    command_line: Vec<String>,
}

/// A file that Bazel is about to write its events to, or has written them to.
pub(super) struct EventFile {
    pub path: PathBuf,
    /// When the file was last written before Bazel started. Bazel may stop before it writes any
    /// event, and an earlier run's events must not pass for this one's.
    modified_before: Option<SystemTime>,
}

impl EventFile {
    /// Takes note of the file as it is before Bazel starts.
    pub fn before_run(path: PathBuf) -> EventFile {
        EventFile {
            modified_before: modified(&path),
            path,
        }
    }

    fn is_written(&self) -> bool {
        // Opening a named pipe would wait for ever.
        self.path.is_file() && modified(&self.path) != self.modified_before
    }

    /// Reads the results. After an error, `invocation` holds all that came before it.
    pub fn read_results(&self, invocation: &mut Invocation) -> Result<()> {
        if !self.is_written() {
            return Err(Error::bazel("Bazel wrote no events"));
        }
        let file = input::open(&self.path).context(ErrorKind::Io, "cannot open Bazel's events")?;
        Reader::new(file, Encoding::Binary, "Bazel's events").read(invocation)?;
        Ok(())
    }

    /// The flags that Bazel says it got, or `None` if it does not say.
    pub fn reported_flags(&self) -> Option<Vec<String>> {
        let start = self.read_start()?;
        let mut rest = start.as_slice();
        loop {
            let event = Event::decode_length_delimited(&mut rest).ok()?;
            if let Some(options) = event.options_parsed {
                return Some(options.command_line);
            }
        }
    }

    /// Whether Bazel refused `--target_pattern_file`, since it also got a target pattern.
    pub fn has_refused_pattern_file(&self) -> bool {
        let start = self.read_start().unwrap_or_default();
        memchr::memmem::find(&start, PATTERN_FILE_REFUSAL.as_bytes()).is_some()
    }

    /// Copies the events to the file in which the user asked for them.
    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        let doing = format!("cannot write {}", destination.display());
        if let Some(directory) = destination.parent() {
            fs::create_dir_all(directory).context(ErrorKind::Io, &doing)?;
        }
        fs::copy(&self.path, destination).context(ErrorKind::Io, doing)?;
        Ok(())
    }

    fn read_start(&self) -> Option<Vec<u8>> {
        if !self.is_written() {
            return None;
        }
        let mut start = Vec::new();
        let file = File::open(&self.path).ok()?;
        file.take(MAX_START_BYTES).read_to_end(&mut start).ok()?;
        Some(start)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
