//! What Bazel makes of `//...` in one configuration: the tests that it would run, what each of
//! them reads, and the targets that fail analysis. One `aquery` tells all three.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::actions::{ActionGraph, Inputs, SourceRoots};
use crate::workspace::Workspace;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Analysis {
    /// Some actions' keys hold this path, so only analyses that share it can be compared.
    pub output_base: PathBuf,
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
        // On its way to stdout, Bazel drops bytes of the graph that look like a terminal's codes.
        let graph_file = workspace.outside.path().join("actions.pb");
        fs::write(&graph_file, "").unwrap();
        let graph_flag = format!("--output_file={}", graph_file.display());
        let mut arguments = vec![
            "aquery",
            "deps(//...)",
            "--keep_going",
            "--output=proto",
            "--noshow_progress",
            "--noinclude_commandline",
            "--experimental_convenience_symlinks=ignore",
            "--nogenerate_json_trace_profile",
            &events_flag,
            &graph_flag,
        ];
        arguments.extend(flags.iter().map(String::as_str));
        let output = workspace.bazel_output(&arguments);
        let graph = match ActionGraph::decode(fs::read(&graph_file).unwrap().as_slice()) {
            Ok(graph) => graph,
            // After some errors in loading a package, Bazel never writes the end of the graph.
            Err(_) if !output.status.success() => ActionGraph::default(),
            Err(error) => panic!("{error}"),
        };

        let mut analysis = Self {
            output_base: workspace.output_base().into(),
            errors: errors_in(&String::from_utf8_lossy(&output.stderr)),
            ..Self::default()
        };
        analysis.read_events(&fs::read_to_string(events).unwrap());
        analysis.tests = graph.test_inputs(&SourceRoots {
            workspace: &workspace.root.canonicalize().unwrap(),
            output_base: workspace.output_base(),
        });
        analysis
            .tests
            .retain(|label, _| analysis.listed.contains(label));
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

/// Returns the error messages among all that Bazel said.
fn errors_in(stderr: &str) -> Vec<String> {
    let plain = anstream::adapter::strip_str(stderr).to_string();
    let is_error = |line: &&str| {
        ["ERROR", "Error", "FATAL"]
            .iter()
            .any(|word| line.contains(word))
    };
    plain.lines().filter(is_error).map(String::from).collect()
}

/// Whether a selection holds a label, or the wildcard of its package.
pub fn covers(selected: &BTreeSet<&str>, label: &str) -> bool {
    let (package, _) = label.split_once(':').unwrap();
    selected.contains(label) || selected.contains(format!("{package}:all").as_str())
}
