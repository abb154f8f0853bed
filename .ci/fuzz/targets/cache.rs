//! Reads a file that the cache did not write under that name, which must be a miss.
//!
//! An archive is validated while its checksum is computed, so the validator meets every kind of damage.

#![no_main]

use tapsel::internals::Changelist;
use tapsel::internals::{Cache, Snapshot};
use tapsel_fuzz::{on_one_thread, saved, scratch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| on_one_thread(|| {
    let cache = Cache::new(Some(scratch().into()), 1);
    let paths = ["graph.tapsel", "log.tapsel"].map(|name| saved(name, input));
    assert!(Snapshot::read(&cache, "graph").is_none() && cache.read::<Vec<Changelist>>("log").is_none());
    assert!(input.is_empty() || paths.iter().all(|path| !path.exists()), "a damaged file was kept");
}));
