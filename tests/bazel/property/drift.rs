//! The property test of `tapsel sync`: however a workspace drifts from its sync, no test is missed,
//! and none is named that Bazel does not have.
//!
//! The module `acme` has a macro that globs, that loads a generated file and one of the main
//! repository's, and that refers back to the main repository. The truth is Bazel's query.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use serde_json::Value;

use super::chance::{one_in, pick};
use super::trial::seeds;
use crate::sync::{LOAD, PUBLIC, RULES, module};
use crate::workspace::{Workspace, write};

const COMMITS_PER_SEED: usize = 5;
/// The files that are named as changed at each commit, one at a time.
const FILES_PER_COMMIT: usize = 4;
const LIBRARIES: [&str; 3] = ["lib0", "lib1", "lib2"];
const FILE_NAMES: [&str; 5] = ["a.spec", "b.spec", "c.spec", "a.txt", "b.txt"];

const REPOSITORY_RULE: &str = r#"
def _impl(ctx):
    ctx.file("BUILD")
    ctx.file("names.bzl", "NAMES = %r" % ctx.read(Label("@@//config:names.txt")).splitlines())

generate = repository_rule(_impl)
"#;
const MACRO: &str = r#"
def suite(name, data):
    native.filegroup(name = name + "_data", srcs = data, visibility = ["//visibility:public"])
    for file in native.glob(["PATTERN"], allow_empty = True):
        check_test(name = name + "_" + file, data = [file, name + "_data"])
    for extra in NAMES + FLAVOURS:
        check_test(name = name + "_" + extra, data = ["@@//lib0", Label("//:back"), EXTRA_INPUT])
"#;

/// The inputs of each target in Bazel's graph, and which targets are tests.
#[derive(Default)]
struct Truth {
    inputs: BTreeMap<String, BTreeSet<String>>,
    tests: BTreeSet<String>,
}

struct Drift<'d> {
    workspace: &'d Workspace,
    random: Rng,
    package_count: usize,
    /// The last version of the module, counted over all seeds so that Bazel sees each as new.
    version: u64,
    /// How many selections had no wildcard, and how many there were.
    exact: usize,
    total: usize,
}

#[test]
#[ignore = "needs Bazel"]
fn no_test_is_missed_after_a_sync() {
    let workspace = Workspace::empty();
    let mut drift = Drift {
        workspace: &workspace,
        random: Rng::new(),
        package_count: 0,
        version: 0,
        exact: 0,
        total: 0,
    };
    for seed in seeds() {
        eprintln!("seed {seed}");
        drift.random = Rng::with_seed(seed);
        drift.play();
    }
    eprintln!(
        "{} of {} selections had no wildcard",
        drift.exact, drift.total
    );
}

impl Drift<'_> {
    fn play(&mut self) {
        let workspace = self.workspace;
        self.start();
        workspace.tapsel(&["sync", "--force"]).exits(0);
        let mut before = Truth::of(workspace);
        for file in self.sources() {
            // Straight after a sync, nothing is selected in vain.
            let selected = self.check(&["--files", &file], &before, &before, &[&file]);
            assert_eq!(selected, before.affected(&before, &[&file]), "{file}");
        }
        for _ in 0..COMMITS_PER_SEED {
            self.edit();
            workspace.commit();
            // The sync is then of the head, and not of the base.
            if one_in(&mut self.random, 6) {
                workspace.tapsel(&["sync"]).exits(0);
            }
            let after = Truth::of(workspace);
            let changed = workspace.git(&["diff", "--name-only", "HEAD~1"]);
            let changed = Vec::from_iter(changed.lines());
            self.check(&["HEAD~1..HEAD"], &before, &after, &changed);
            self.check(&["HEAD..HEAD~1"], &after, &before, &changed);
            for _ in 0..FILES_PER_COMMIT {
                let file = self.any_source();
                self.check(&["--files", &file], &after, &after, &[&file]);
            }
            before = after;
        }
    }

    /// Commits a new workspace, in which each way back into the main repository is in use.
    fn start(&mut self) {
        let workspace = self.workspace;
        workspace.git(&["rm", "-rqf", "--ignore-unmatch", "."]);
        workspace.write(&[
            ("BUILD", ""),
            ("rules.bzl", RULES),
            ("config/BUILD", ""),
            ("config/names.txt", "first\n"),
            ("config/flavours.bzl", "FLAVOURS = ['plain']\n"),
        ]);
        for library in LIBRARIES {
            let build = format!("{PUBLIC}filegroup(name = '{library}', srcs = ['a.txt'])");
            write(&workspace.root.join(library).join("BUILD"), &build);
            write(&workspace.root.join(library).join("a.txt"), "");
        }
        self.write_module("");
        self.package_count = 4;
        for package in 0..self.package_count {
            self.write_package(package);
        }
        workspace.commit();
    }

    /// Moves to a new version of the module. Each refers back to the same targets, since nothing can
    /// know of a way back that no sync has seen.
    fn write_module(&mut self, extra_input: &str) {
        self.version += 1;
        let body = MACRO
            .replace(
                "PATTERN",
                pick(&mut self.random, &["*.spec", "*.txt", "a.*"]),
            )
            .replace("EXTRA_INPUT", extra_input);
        let defs = format!(
            "load('@acme_names//:names.bzl', 'NAMES')\nload('@@//config:flavours.bzl', 'FLAVOURS')\n{RULES}{body}"
        );
        let build = format!(
            "{PUBLIC}filegroup(name = 'back', srcs = [':inner'])\nfilegroup(name = 'inner', srcs = ['@@//lib1'])"
        );
        let module_file = "module(name = 'acme')\ngenerate = use_repo_rule('//:generate.bzl', 'generate')\ngenerate(name = 'acme_names')";
        let files = [
            ("MODULE.bazel", module_file),
            ("generate.bzl", REPOSITORY_RULE),
            ("defs.bzl", &defs),
            ("BUILD", &build),
        ];
        let [modules, legacy] = module(self.workspace, "acme", self.version, &files);
        let legacy =
            legacy + "load('@acme//:generate.bzl', 'generate')\ngenerate(name = 'acme_names')\n";
        self.workspace
            .write(&[("MODULE.bazel", &modules), ("WORKSPACE", &legacy)]);
    }

    /// Writes a package anew. Those with even numbers call the macro, and the others may use what
    /// it declares.
    fn write_package(&mut self, package: usize) {
        let mut inputs = vec![
            "//lib2".to_owned(),
            "@acme//:back".into(),
            "@acme//:inner".into(),
        ];
        inputs.extend(
            (0..package)
                .step_by(2)
                .map(|other| format!("//p{other}:s_data")),
        );
        let data = [pick(&mut self.random, &inputs), "own.dat".into()];
        let build = if package.is_multiple_of(2) {
            format!("load('@acme//:defs.bzl', 'suite')\nsuite(name = 's', data = {data:?})")
        } else {
            format!("{LOAD}check_test(name = 't', data = {data:?})")
        };
        let directory = self.workspace.root.join(format!("p{package}"));
        // Bazel tells less of a package whose file has the longer name.
        let name = if package % 4 < 2 {
            "BUILD.bazel"
        } else {
            "BUILD"
        };
        write(&directory.join(name), &build);
        write(&directory.join("own.dat"), "");
        for _ in 0..2 {
            write(&directory.join(pick(&mut self.random, &FILE_NAMES)), "");
        }
    }

    /// Makes one random edit to the work tree, which always alters some file.
    fn edit(&mut self) {
        let root = &self.workspace.root;
        let package = self.random.usize(..self.package_count);
        let word = format!("w{}", self.random.u32(..));
        match self.random.u32(..8) {
            0 => {
                let extra_input = pick(&mut self.random, &["", "Label('//:inner')"]);
                self.write_module(extra_input);
            }
            1 => write(&root.join("config/names.txt"), &word),
            2 => write(
                &root.join("config/flavours.bzl"),
                &format!("FLAVOURS = ['{word}']"),
            ),
            3 => {
                self.write_package(self.package_count);
                self.package_count += 1;
            }
            4 => self.write_package(package),
            5 | 6 => {
                let file = root.join(format!(
                    "p{package}/{}",
                    pick(&mut self.random, &FILE_NAMES)
                ));
                if fs::remove_file(&file).is_err() {
                    write(&file, "");
                }
            }
            _ => write(&root.join(self.any_source()), &word),
        }
        write(&root.join("NOTES"), &word);
    }

    /// The files of the libraries and of the packages with tests, other than BUILD files.
    fn sources(&self) -> Vec<String> {
        let files = self.workspace.git(&["ls-files", "lib*", "p*", ":!*BUILD*"]);
        files.lines().map(String::from).collect()
    }

    fn any_source(&mut self) -> String {
        let sources = self.sources();
        pick(&mut self.random, &sources)
    }

    /// Checks the selection for a change in which `files` differ, and returns it.
    fn check(
        &mut self,
        change: &[&str],
        base: &Truth,
        head: &Truth,
        files: &[&str],
    ) -> BTreeSet<String> {
        let run = self
            .workspace
            .tapsel(&[&["affected"], change].concat())
            .exits(0);
        let selected = BTreeSet::from_iter(run.stdout.lines().map(String::from));
        for test in head.affected(base, files) {
            let (package, _) = test.split_once(':').unwrap();
            let is_selected =
                selected.contains(&test) || selected.contains(&format!("{package}:all"));
            assert!(
                is_selected,
                "{change:?} with {files:?} misses {test}: {selected:?}"
            );
        }
        let is_wildcard = |label: &String| label.ends_with(":all");
        for label in &selected {
            assert!(
                is_wildcard(label) || head.tests.contains(label),
                "{change:?} makes up {label}"
            );
        }
        self.total += 1;
        self.exact += usize::from(!selected.iter().any(is_wildcard));
        selected
    }
}

impl Truth {
    fn of(workspace: &Workspace) -> Self {
        let query = [
            "query",
            "deps(//...)",
            "--noimplicit_deps",
            "--output=streamed_jsonproto",
        ];
        let mut truth = Self::default();
        for line in workspace.bazel(&query).exits(0).stdout.lines() {
            let rule = &serde_json::from_str::<Value>(line).unwrap()["rule"];
            let Some(label) = rule["name"].as_str() else {
                continue;
            };
            let inputs = serde_json::from_value(rule["ruleInput"].clone()).unwrap_or_default();
            truth.inputs.insert(label.into(), inputs);
            if rule["ruleClass"] == "check_test" {
                truth.tests.insert(label.into());
            }
        }
        truth
    }

    /// The tests that depend on one of the files, or on a rule whose inputs differ from the base's.
    fn affected(&self, base: &Truth, files: &[&str]) -> BTreeSet<String> {
        let labels = Vec::from_iter(
            files
                .iter()
                .map(|file| format!("//{}", file.replace('/', ":"))),
        );
        let mut tests = self.tests.clone();
        tests.retain(|test| self.is_affected(test, base, &labels));
        tests
    }

    fn is_affected(&self, label: &String, base: &Truth, files: &[String]) -> bool {
        let inputs = self.inputs.get(label);
        files.contains(label)
            || inputs != base.inputs.get(label)
            || inputs
                .into_iter()
                .flatten()
                .any(|input| self.is_affected(input, base, files))
    }
}
