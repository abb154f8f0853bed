//! Lists the directories in which reports are looked for.
//!
//! Links to directories are never followed, since they may lead anywhere.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::Result;
use crate::results::input::cannot_read;

/// The directories that tests leave beside their reports. They may hold XML of any kind.
const OUTPUT_DIRECTORIES: [&str; 3] = ["test.outputs", "test.outputs_manifest", "test_attempts"];

/// Returns a directory's entries in order, without the links that do not lead to a file.
pub fn entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |error| cannot_read(directory, &error);
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        if !path.is_symlink() || path.is_file() {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// Returns the XML files below a directory, except those that tests left as outputs.
pub fn find_xml(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(directory)? {
        let holds_outputs = OUTPUT_DIRECTORIES.iter().any(|name| path.ends_with(name));
        let extension = path.extension().unwrap_or_default();
        if path.is_dir() && !holds_outputs {
            files.extend(find_xml(&path)?);
        } else if path.is_file() && extension.eq_ignore_ascii_case("xml") {
            files.push(path);
        }
    }
    Ok(files)
}

/// Returns when a file was last written, if the system can tell.
pub fn modification_time(path: &Path) -> Option<Timestamp> {
    let time = fs::metadata(path).ok()?.modified().ok()?;
    time.try_into().ok()
}
