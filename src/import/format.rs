//! Tells which format a file of results has.
//!
//! The content decides where it can, and the file's name otherwise. CSV has no mark of its own, so it is the default.

use std::io::{self, Read};
use std::path::Path;

use crate::error::Result;
use crate::results::bep::Encoding;
use crate::results::input::{self, cannot_read};

/// How much of a file is looked at.
const START_BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    /// One XML file, or a directory of them.
    Junit,
    /// Bazel's Build Event Protocol.
    Events(Encoding),
}

impl Format {
    pub(super) fn detect(path: &Path) -> Result<Format> {
        let start = read_start(path).map_err(|error| cannot_read(path, &error))?;
        if let Some(encoding) = Encoding::of(&start) {
            return Ok(Format::Events(encoding));
        }
        if path.is_dir() || start.trim_ascii_start().starts_with(b"<") {
            return Ok(Format::Junit);
        }
        let name = path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit('.').next();
        Ok(match extension {
            Some("xml") => Format::Junit,
            Some("json" | "jsonl" | "ndjson") => Format::Events(Encoding::Json),
            Some("bin" | "pb" | "binpb" | "bep") => Format::Events(Encoding::Binary),
            _ => Format::Csv,
        })
    }
}

/// Returns the first bytes of a regular file. It returns none of a pipe, which can be read only once.
fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.metadata()?.is_file() {
        input::open_text(path)?
            .take(START_BYTES)
            .read_to_end(&mut start)?;
    }
    Ok(start)
}
