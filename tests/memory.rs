//! What a program keeps after it has called the library. It counts every allocation, so it has a process to itself.

use std::alloc::System;
use std::fs;
use std::process::Command;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tapsel::Selector;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MEGABYTE: isize = 1 << 20;

fn bytes_in_use() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

#[test]
fn selecting_again_and_again_keeps_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Command::new("git")
            .args(["init", "-q"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("MODULE.bazel", "");
    write("a.h", "");
    write(
        "BUILD",
        "load(':defs.bzl', 'TEXT', 'unknown')\nunknown(name = 'a', srcs = ['a.h'], text = TEXT)",
    );
    let select = |round: u32| {
        let loads = "load('@far//:defs.bzl', 'far')\nunknown = far";
        write(
            "defs.bzl",
            &format!("{loads}\nTEXT = '{round}' * {MEGABYTE}"),
        );
        assert_eq!(
            Selector::new(&folder)
                .files(["a.h"])
                .select()
                .unwrap()
                .tests[0]
                .label,
            "//:all"
        );
        bytes_in_use()
    };
    let in_use: Vec<isize> = (0..6).map(select).collect();
    assert!(in_use[5] - in_use[0] < MEGABYTE, "{in_use:?}");
}
