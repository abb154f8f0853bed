//! What the fuzz targets share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once};

use bstr::ByteSlice;
use tapsel::internals::{Outcome, Run, csv};
use tapsel::internals::starlark::budget::STACK_BYTES;

/// Runs `work` on this thread alone, so that coverage repeats, and on as deep a stack as tapsel's own threads have.
pub fn on_one_thread(work: impl FnOnce()) {
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    stacker::grow(STACK_BYTES, work);
}

/// A folder that lasts as long as the process.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::TempDir::with_prefix("tapsel-fuzz").unwrap().keep());
    &FOLDER
}

pub fn saved(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// The files in an input, each of which follows a line `==> path`. No path leads out of its folder.
pub fn files(input: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    let files = input.split_str("\n==> ").skip(1).filter_map(|file| file.split_once_str("\n"));
    let named = files.filter_map(|(path, content)| Some((path.to_str().ok()?, content)));
    named.filter(|(path, _)| !path.contains('\0') && path.split('/').all(|name| !["", ".", ".."].contains(&name)))
}

/// Whatever a reader accepts must come back the same from an export.
pub fn assert_export_keeps(results: &[(Run, Outcome)]) {
    if results.is_empty() {
        return;
    }
    let mut text = Vec::new();
    let mut writer = csv::Writer::new(&mut text).unwrap();
    results.iter().for_each(|(run, outcome)| writer.write(run, outcome).unwrap());
    writer.finish().unwrap();
    let mut again = Vec::new();
    let mut keep = |run: &Run, outcome: &Outcome| Ok(again.push((run.clone(), outcome.clone())));
    csv::read_results(&saved("export.csv", &text), &csv::Options::default(), &mut keep).unwrap();
    assert_eq!(again, results);
}
