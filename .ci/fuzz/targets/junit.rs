//! Reads one JUnit report, or a folder of test logs if the input holds files.

#![no_main]

use std::fs;

use tapsel::internals::{Run, junit};
use tapsel_fuzz::{assert_export_keeps, files, saved, scratch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let logs = scratch().join("bazel-testlogs");
    fs::remove_dir_all(&logs).ok();
    for (path, content) in files(input) {
        let path = logs.join(path);
        // A path may be too long, or lead through a file.
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).ok();
    }
    let (path, mut results) = (if logs.exists() { logs } else { saved("report.xml", input) }, Vec::new());
    let mut options = junit::Options::default();
    if input.len().is_multiple_of(4) {
        options.target = Some("//a:t".into());
    }
    junit::read(&path, &Run::default(), &options, &mut |run, outcome| Ok(results.push((run.clone(), outcome.clone()))))
        .ok();
    assert_export_keeps(&results);
});
