//! What Bazel makes of `//...` in one configuration: the tests that it would run, what each of
//! them reads, and the targets that fail analysis. One `aquery` tells all three.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::actions::{ActionGraph, Inputs, SourceRoots};
use crate::workspace::Workspace;

#[derive(Default, Deserialize, Serialize)]
pub struct Analysis {
    /// The targets that `//...` stands for, with test suites expanded.
    pub listed: BTreeSet<String>,
    /// Those of them that are tests, pass analysis and are compatible with the platform.
    pub tests: BTreeMap<String, Inputs>,
    /// Those of them that fail analysis.
    pub broken: BTreeSet<String>,
    /// Those of them that are incompatible with the platform.
    pub skipped: BTreeSet<String>,
    /// Bazel's error messages.
    pub errors: Vec<String>,
}

impl Analysis {
    /// Analyzes the work tree with these flags.
    pub fn of(workspace: &Workspace, flags: &[String]) -> Self {
        let events = workspace.outside.path().join("events.json");
        fs::write(&events, "").unwrap();
        let events_flag = format!("--build_event_json_file={}", events.display());
        let mut arguments = vec![
            "aquery",
            "deps(//...)",
            "--keep_going",
            "--output=jsonproto",
            "--noinclude_commandline",
            "--experimental_convenience_symlinks=ignore",
            "--nogenerate_json_trace_profile",
            &events_flag,
        ];
        arguments.extend(flags.iter().map(String::as_str));
        let run = workspace.bazel(&arguments);

        let mut analysis = Self {
            errors: run.errors(),
            ..Self::default()
        };
        analysis.read_events(&fs::read_to_string(events).unwrap());
        if !run.stdout.is_empty() {
            let graph: ActionGraph = serde_json::from_str(&run.stdout).unwrap();
            analysis.tests = graph.test_inputs(&SourceRoots {
                workspace: &workspace.root.canonicalize().unwrap(),
                output_base: workspace.output_base(),
            });
            let listed = &analysis.listed;
            analysis.tests.retain(|label, _| listed.contains(label));
        }
        analysis
    }

    /// Fills in `listed`, `broken` and `skipped` from the build events.
    fn read_events(&mut self, events: &str) {
        for line in events.lines() {
            let event: Json = serde_json::from_str(line).unwrap();
            for kind in ["targetConfigured", "targetCompleted"] {
                let Some(label) = event["id"][kind]["label"].as_str() else {
                    continue;
                };
                self.listed.insert(label.into());
                let reason = &event["aborted"]["reason"];
                if reason == "ANALYSIS_FAILURE" || reason == "LOADING_FAILURE" {
                    self.broken.insert(label.into());
                } else if reason == "SKIPPED" {
                    self.skipped.insert(label.into());
                }
            }
        }
    }

    /// Returns the tests that Bazel would run here and could not take from a cache of `base`.
    pub fn rerun_since(&self, base: &Self) -> BTreeSet<String> {
        let mut rerun = BTreeSet::new();
        for (label, inputs) in &self.tests {
            let differs = match base.tests.get(label) {
                Some(before) => before.digest != inputs.digest,
                None => base.does_not_run(label),
            };
            if differs {
                rerun.insert(label.clone());
            }
        }
        rerun
    }

    /// Whether Bazel is known not to run a test. It may run one that `tests` lacks, since `aquery`
    /// prints no action at all after some errors in loading a package.
    fn does_not_run(&self, label: &str) -> bool {
        !self.listed.contains(label) || self.broken.contains(label) || self.skipped.contains(label)
    }
}
