//! Reads build events, as JSON or in binary.

#![no_main]

use tapsel::internals::Run;
use tapsel::internals::bep::{Encoding, Invocation, Reader};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut reader = Reader::new(input, Encoding::of(input).unwrap_or(Encoding::Binary), "events");
    let (mut results, mut has_more) = (Vec::new(), true);
    while has_more {
        // What came before an error counts too, as when Bazel is killed.
        let mut invocation = Invocation::default();
        has_more = reader.read(&mut invocation).unwrap_or(false);
        let run = Run {
            commit: invocation.metadata.commit().unwrap_or_default().into(),
            branch: invocation.metadata.branch().unwrap_or_default().into(),
            invocation: invocation.id.clone(),
            edits: if invocation.metadata.is_dirty() == Some(true) { Run::UNKNOWN_EDITS.into() } else { String::new() },
            ..Run::default()
        };
        for (configuration, outcome) in invocation.outcomes(|_| true) {
            results.push((Run { configuration: configuration.into(), ..run.clone() }, outcome));
        }
    }
    tapsel_fuzz::assert_export_keeps(&results);
});
