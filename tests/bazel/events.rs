//! What `bazel test //...` did, from its build events.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::workspace::Workspace;

/// Sandboxes only cost time here, and links would show up as changes.
pub const FLAGS: [&str; 4] = [
    "--keep_going",
    "--spawn_strategy=local",
    "--experimental_convenience_symlinks=ignore",
    "--build_tests_only",
];

#[derive(Default)]
pub struct Events {
    pub passed: BTreeSet<String>,
    /// Those of them that the cache had no result for.
    pub ran: BTreeSet<String>,
    /// The tests that failed to load, analyze or build.
    pub broken: BTreeSet<String>,
    pub is_green: bool,
    pub log: String,
}

impl Events {
    pub fn of_testing_all(workspace: &Workspace) -> Self {
        let file = workspace.outside.path().join("events.json");
        let flag = format!("--build_event_json_file={}", file.display());
        let run = workspace.bazel(&[&["test", "//...", &flag], &FLAGS[..]].concat());
        assert!(run.code <= 1, "{}", run.stderr);
        let mut events = Self {
            is_green: run.code == 0,
            log: run.stderr,
            ..Self::default()
        };
        for line in std::fs::read_to_string(file).unwrap().lines() {
            let event: Value = serde_json::from_str(line).unwrap();
            let label = |kind: &str| event["id"][kind]["label"].as_str().map(String::from);
            if event["testResult"]["status"] == "PASSED" {
                events.passed.extend(label("testResult"));
                events.ran.extend(
                    label("testResult").filter(|_| event["testResult"]["cachedLocally"] != true),
                );
            }
            events.broken.extend(label("targetConfigured"));
        }
        events.broken = &events.broken - &events.passed;
        events
    }
}
