//! Reads what Bazel wrote beside a report: `test.cache_status` and `test.log`.
//!
//! These outrank the report, because a test's own XML may claim a pass although the test then crashed or timed out.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use jiff::Timestamp;
use prost::Message;

use crate::error::{Error, Result};
use crate::results::input::cannot_read;
use crate::results::outcome::Status;

pub const STATUS_FILE: &str = "test.cache_status";
pub const LOG_FILE: &str = "test.log";

/// How much is searched at each end of a log, which is where Bazel writes its own lines.
const LOG_EDGE_BYTES: usize = 4096;
const MAX_STATUS_BYTES: u64 = 64 << 20;

/// What became of looking for a test's `test.cache_status`.
pub enum StatusFile {
    /// Downloaded copies of the logs often lack it.
    Absent,
    /// The file is there, but gives no status. It may have told of a crash.
    Damaged,
    Valid(TestResultData),
}

/// The useful fields of the message in `test.cache_status`, under Bazel's name for it.
#[derive(Message)]
pub struct TestResultData {
    #[prost(int32, tag = "3")]
    status_number: i32,
    /// The duration of each attempt.
    #[prost(int64, repeated, tag = "9")]
    attempt_millis: Vec<i64>,
    #[prost(int64, optional, tag = "15")]
    start_millis: Option<i64>,
}

impl StatusFile {
    /// Reads the file in the directory of one shard of one run.
    pub fn read(directory: &Path) -> Result<StatusFile> {
        let path = directory.join(STATUS_FILE);
        if path.symlink_metadata().is_err() {
            return Ok(StatusFile::Absent);
        }
        let size = match path.metadata() {
            Ok(metadata) if metadata.is_file() => metadata.len(),
            _ => return Ok(StatusFile::Damaged),
        };
        if size > MAX_STATUS_BYTES {
            let what = format!(
                "{} is larger than {} MiB",
                path.display(),
                MAX_STATUS_BYTES >> 20
            );
            return Err(Error::past_limit(what)
                .hint("import the build events instead, or remove it to trust the XML"));
        }
        let bytes = fs::read(&path).map_err(|error| cannot_read(&path, &error))?;
        Ok(match TestResultData::decode(bytes.as_slice()) {
            Ok(data) if data.status() != Status::Unknown => StatusFile::Valid(data),
            _ => StatusFile::Damaged,
        })
    }

    pub fn exists(&self) -> bool {
        !matches!(self, StatusFile::Absent)
    }

    /// When the test started, if the file says.
    pub fn start(&self) -> Option<Timestamp> {
        let StatusFile::Valid(data) = self else {
            return None;
        };
        Timestamp::from_millisecond(data.start_millis?).ok()
    }
}

impl TestResultData {
    pub fn status(&self) -> Status {
        Status::from_number(self.status_number.into()).unwrap_or_default()
    }

    pub fn attempts(&self) -> u32 {
        self.attempt_millis.len() as u32
    }

    /// The duration of the last attempt.
    pub fn seconds(&self) -> Option<f64> {
        let millis = *self.attempt_millis.last()?;
        Some(millis.max(0) as f64 / 1e3)
    }
}

/// What Bazel's own lines in a test's log say.
#[derive(Default)]
pub struct LogFacts {
    /// The test's label as the log spells it.
    pub label: Option<String>,
    pub timed_out: bool,
}

impl LogFacts {
    /// Looks for Bazel's lines at both ends of a log, or of a piece of one.
    pub fn scan(&mut self, text: &[u8]) {
        let start = &text[..text.len().min(LOG_EDGE_BYTES)];
        for line in start.lines().take(3) {
            if self.label.is_none()
                && let Some(label) = line.strip_prefix(b"Executing tests from ")
                && let Ok(label) = label.to_str()
            {
                self.label = Some(label.to_owned());
            }
        }
        let end = &text[text.len().saturating_sub(LOG_EDGE_BYTES)..];
        self.timed_out |= end.contains_str("-- Test timed out at ");
    }

    /// Scans the `test.log` in `directory`, if there is one that can be read.
    pub fn scan_file(&mut self, directory: &Path) {
        let path = directory.join(LOG_FILE);
        // Opening a pipe could block.
        if !path.is_file() {
            return;
        }
        // In a short log the second seek fails, but then the first read has covered it all.
        for position in [SeekFrom::Start(0), SeekFrom::End(-(LOG_EDGE_BYTES as i64))] {
            if let Ok(edge) = read_edge(&path, position) {
                self.scan(&edge);
            }
        }
    }
}

fn read_edge(path: &Path, position: SeekFrom) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(position)?;
    let mut edge = Vec::new();
    file.take(LOG_EDGE_BYTES as u64).read_to_end(&mut edge)?;
    Ok(edge)
}
