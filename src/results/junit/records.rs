//! What Bazel itself recorded beside a report. A test's own XML may claim a pass although the test then crashed.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use prost::Message;

use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::Status;

/// Bazel writes at the very start and the very end of a log.
const EDGE_BYTES: usize = 4096;
const LARGEST_STATUS_BYTES: u64 = 64 << 20;

/// The part of `test.cache_status`, a `TestResultData` message, that is of use.
#[derive(Message)]
pub struct Record {
    #[prost(int32, tag = "3")]
    status: i32,
    /// Of each attempt.
    #[prost(int64, repeated, tag = "9")]
    pub milliseconds: Vec<i64>,
    #[prost(int64, optional, tag = "15")]
    pub start_millisecond: Option<i64>,
}

#[derive(Default)]
pub struct Log {
    pub label: Option<String>,
    pub timed_out: bool,
}

impl Record {
    /// Downloaded copies often lack it. One that is there must be read, since only it can tell of a crash.
    pub fn read(folder: &Path) -> Result<Option<Record>> {
        let path = folder.join("test.cache_status");
        let Some(file) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        if file.len() > LARGEST_STATUS_BYTES {
            let what = format!(
                "{} is larger than {} MiB",
                path.display(),
                LARGEST_STATUS_BYTES >> 20
            );
            return Err(Error::past_limit(what)
                .hint("import the build events instead, or remove it to trust the XML"));
        }
        let bytes = fs::read(&path).context(
            ErrorKind::Input,
            format_args!("cannot read {}", path.display()),
        )?;
        Ok(Record::decode(bytes.as_slice())
            .ok()
            .filter(|record| record.verdict() != Status::Unknown))
    }

    pub fn verdict(&self) -> Status {
        Status::from_number(self.status.into()).unwrap_or_default()
    }
}

impl Log {
    pub fn scan(&mut self, text: &[u8]) {
        let mut first_lines = text[..text.len().min(EDGE_BYTES)].lines().take(3);
        let label =
            first_lines.find_map(|line| line.strip_prefix(b"Executing tests from ")?.to_str().ok());
        self.label = self.label.take().or(label.map(String::from));
        self.timed_out |=
            text[text.len().saturating_sub(EDGE_BYTES)..].contains_str("-- Test timed out at ");
    }

    pub fn scan_file(&mut self, folder: &Path) {
        let path = folder.join("test.log");
        let Some(mut file) = path.is_file().then(|| File::open(path).ok()).flatten() else {
            return;
        };
        for place in [SeekFrom::Start(0), SeekFrom::End(-(EDGE_BYTES as i64))] {
            let mut edge = Vec::new();
            if file
                .seek(place)
                .and_then(|_| file.by_ref().take(EDGE_BYTES as u64).read_to_end(&mut edge))
                .is_ok()
            {
                self.scan(&edge);
            }
        }
    }
}
