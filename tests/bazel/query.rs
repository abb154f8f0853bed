//! Holds `tapsel query` against `bazel query`, on generated workspaces and expressions.
//!
//! Each `deps` is kept to the main repository, since Bazel gives every test tools from other ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use crate::property::chance::{one_in, pick};
use crate::property::trial::seeds;
use crate::tree::{self, File, Tree};
use crate::workspace::Workspace;

const PACKAGES: [&str; 5] = ["", "app", "app/ui", "apple", "base/io"];
const TARGETS_PER_SEED: usize = 30;
const QUERIES_PER_SEED: usize = 15;
const TAGS: [&str; 4] = ["slow", "manual", "db", "small"];
const RULES: &str = r#"
ATTRS = {"deps": attr.label_list(allow_files = True), "tool": attr.label(cfg = "exec", allow_files = True)}
library = rule(lambda ctx: [], attrs = ATTRS)
stamped = rule(
    lambda ctx: [],
    attrs = ATTRS | {"_stamp": attr.label(default = "//rules:stamp.txt", allow_files = True)},
    outputs = {"out": "%{name}.out"},
)
check_test = rule(lambda ctx: [], attrs = ATTRS, test = True)
"#;
const RULES_BUILD: &str = "exports_files(['stamp.txt'])
config_setting(name = 'fast', values = {'compilation_mode': 'opt'})
package_group(name = 'inner', packages = ['//...'])
package_group(name = 'friends', includes = [':inner'])";

/// A generated workspace.
struct World {
    random: Rng,
    files: Tree,
    /// The labels of all targets so far. A new one depends only on those.
    labels: Vec<String>,
    tests_and_suites: Vec<String>,
    /// The paths of the sources that are targets.
    paths: Vec<String>,
}

#[test]
#[ignore = "needs Bazel"]
fn answers_are_bazels() {
    let workspace = Workspace::empty();
    let mut files = Tree::new();
    let mut faults = Vec::new();
    let mut sizes = Vec::new();
    for seed in seeds() {
        let mut world = World::random(seed);
        tree::replace(&workspace.root, &files, &world.files);
        files = world.files.clone();
        // Every other workspace is a patch on the one before it.
        if seed % 2 == 1 {
            workspace.commit();
        }
        for _ in 0..QUERIES_PER_SEED {
            let query = world.expression(3, 0);
            let output = pick(
                &mut world.random,
                &["label_kind", "label_kind", "label", "package"],
            );
            let arguments = ["query", &query, "--output", output];
            let [ours, bazels] = [workspace.tapsel(&arguments), workspace.bazel(&arguments)]
                .map(|run| BTreeSet::from_iter(run.exits(0).stdout.lines().map(String::from)));
            sizes.push(bazels.len());
            if ours != bazels {
                println!("seed {seed} has these files:\n{}", world.build_files());
                let missing = &bazels - &ours;
                let extra = &ours - &bazels;
                faults.push(format!(
                    "seed {seed}: {query} lacks {missing:?} and adds {extra:?}"
                ));
            }
        }
        check_some_path(&workspace, &mut world);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let filled = sizes.iter().filter(|size| **size > 0).count();
    println!("{filled} of {} answers have a target", sizes.len());
    assert!(2 * filled > sizes.len(), "empty answers prove little");
}

/// Bazel may choose another path, so ours must exist when its does, and be made of its edges.
fn check_some_path(workspace: &Workspace, world: &mut World) {
    let from = pick(&mut world.random, &world.tests_and_suites);
    let to = format!(
        "kind('source file', //{}:*)",
        pick(&mut world.random, &PACKAGES)
    );
    let query = format!("somepath({from}, {to})");
    let ours = workspace.tapsel(&["query", &query]).exits(0).stdout;
    let path = ours.lines().collect_vec();
    let Some(last) = path.last() else {
        return assert_eq!(workspace.bazel(&["query", &query]).exits(0).stdout, "");
    };
    let mut strays = vec![format!("({} - {from}) + ({last} - {to})", path[0])];
    for (user, dependency) in path.iter().tuple_windows() {
        strays.push(format!("({dependency} - deps({user}, 1))"));
    }
    let strays = workspace.bazel(&["query", &strays.join(" + ")]).exits(0);
    assert_eq!(strays.stdout, "", "{query} gives {path:?}");
}

#[test]
#[ignore = "needs Bazel"]
fn everyday_queries_agree() {
    let package = r#"load("//rules:rules.bzl", "check_test")
check_test(name = "test", srcs = ["input.txt"], deps = ["//lib"])
genrule(name = "push", srcs = ["input.txt"], outs = ["push.sh"], cmd = "touch $@", tags = ["manual"])"#;
    let library =
        r#"filegroup(name = "lib", srcs = ["lib.txt"], visibility = ["//visibility:public"])"#;
    let workspace = Workspace::with(&[
        ("a/BUILD", package),
        ("a/input.txt", ""),
        ("b/BUILD", package),
        ("b/input.txt", ""),
        ("lib/BUILD", library),
        ("lib/lib.txt", ""),
    ]);
    for query in [
        "rdeps(//..., //lib:lib.txt)",
        "kind(genrule, //...) union tests(//a/...)",
        "rdeps(//..., //a:input.txt, 1) except //a:push",
        "attr(tags, manual, //...)",
        "allpaths(//a:test, //lib:lib.txt)",
        "filter('test$', siblings(//b:push))",
    ] {
        let ours = workspace.tapsel(&["query", query]).exits(0);
        let bazels = workspace.bazel(&["query", query]).exits(0);
        assert_eq!(ours.sorted_lines(), bazels.sorted_lines(), "{query}");
        assert_ne!(ours.stdout, "", "{query}");
    }
}

impl World {
    fn random(seed: u64) -> Self {
        let mut world = Self {
            random: Rng::with_seed(seed),
            files: Tree::new(),
            labels: Vec::new(),
            tests_and_suites: Vec::new(),
            paths: Vec::new(),
        };
        for path in ["MODULE.bazel", "WORKSPACE", "rules/stamp.txt"] {
            world.append(path, "");
        }
        world.append("rules/defs.bzl", RULES);
        world.append("rules/BUILD", RULES_BUILD);
        for package in PACKAGES {
            world.add_package(package);
        }
        for index in 0..TARGETS_PER_SEED {
            // Every package gets a rule.
            let package = PACKAGES.get(index).copied();
            let package = package.unwrap_or_else(|| pick(&mut world.random, &PACKAGES));
            world.add_target(package, index);
        }
        world
    }

    fn build_files(&self) -> String {
        let mut all = String::new();
        for (path, file) in &self.files {
            if let (true, File::Text(text)) = (path.ends_with("BUILD"), file) {
                all += &format!("# {path}\n{text}");
            }
        }
        all
    }

    fn append(&mut self, path: &str, line: &str) {
        let path = path.trim_start_matches('/').to_owned();
        if let File::Text(text) = self.files.entry(path).or_insert(File::Text(String::new())) {
            *text += &format!("{line}\n");
        }
    }

    fn add_package(&mut self, package: &str) {
        let visibility = pick(
            &mut self.random,
            &["//visibility:public", "//rules:friends"],
        );
        self.append(
            &format!("{package}/BUILD"),
            &format!(
                "load('//rules:defs.bzl', 'check_test', 'library', 'stamped')\n\
                 package(default_visibility = ['{visibility}'])\n\
                 exports_files(['shared.txt'])\n\
                 filegroup(name = 'data', srcs = glob(['data/*.txt']))"
            ),
        );
        for name in [
            "shared.txt",
            "own.txt",
            "unused.txt",
            "data/x.txt",
            "data/y.txt",
        ] {
            self.append(&format!("{package}/{name}"), "");
        }
        self.labels
            .extend(["shared.txt", "data"].map(|name| format!("//{package}:{name}")));
        for name in ["shared.txt", "data/x.txt"] {
            self.paths
                .push(format!("{package}/{name}").trim_start_matches('/').into());
        }
    }

    fn add_target(&mut self, package: &str, index: usize) {
        let random = &mut self.random;
        let name = format!("t{index}");
        let label = format!("//{package}:{name}");
        let count = random.usize(..5);
        // Recent targets are favoured, so that paths get long.
        let recent = &self.labels[self.labels.len().saturating_sub(random.usize(6..30))..];
        let mut inputs = random.choose_multiple(recent.iter().cloned(), count);
        let last = inputs.pop().unwrap_or("own.txt".into());
        let mut deps = format!("{inputs:?}");
        if one_in(random, 3) {
            deps +=
                &format!(" + select({{'//rules:fast': ['{last}'], '//conditions:default': []}})");
        }
        let tag_count = random.usize(..3);
        let mut tags = random.choose_multiple(TAGS, tag_count);
        random.shuffle(&mut tags);

        let is_last = index + 1 == TARGETS_PER_SEED;
        let (rule, attributes) = match if is_last { 9 } else { random.u8(..10) } {
            0 => ("library", format!("deps = {deps}, tool = '{last}'")),
            1 => ("filegroup", format!("srcs = {deps}")),
            2 => ("alias", format!("actual = '{last}'")),
            3 => (
                "genrule",
                format!("srcs = {deps}, outs = ['{name}.out'], cmd = ''"),
            ),
            4 => ("stamped", format!("deps = {deps}")),
            5 | 6 => {
                let count = random.usize(..4);
                let tests = random.choose_multiple(&self.tests_and_suites, count);
                if one_in(random, 3) {
                    tags = vec![pick(random, &["-slow", "+db", "-large"])];
                }
                ("test_suite", format!("tests = {tests:?}"))
            }
            _ => {
                let size = pick(random, &["None", "'small'", "'large'"]);
                ("check_test", format!("deps = {deps}, size = {size}"))
            }
        };
        let visibility = pick(
            random,
            &["None", "None", "['//rules:inner']", "['//app:__pkg__']"],
        );
        self.append(
            &format!("{package}/BUILD"),
            &format!(
                "{rule}(name = '{name}', {attributes}, tags = {tags:?}, visibility = {visibility})"
            ),
        );
        if matches!(rule, "genrule" | "stamped") {
            self.labels.push(format!("{label}.out"));
        }
        if matches!(rule, "check_test" | "test_suite") {
            self.tests_and_suites.push(label.clone());
        }
        // A suite with no list holds the later tests of its package too, which would make a cycle.
        if rule != "test_suite" {
            self.labels.push(label);
        }
    }

    /// An expression that nests at most `depth` deep, inside this many `let`s.
    fn expression(&mut self, depth: u32, variables: usize) -> String {
        if depth == 0 || one_in(&mut self.random, 6) {
            return self.operand(variables);
        }
        let x = self.expression(depth - 1, variables);
        let y = self.expression(depth - 1, variables);
        let random = &mut self.random;
        let limit = pick(random, &["", "", ", 0", ", 1", ", 2"]);
        match random.u8(..15) {
            0 | 1 => format!("filter('^//', deps({x}{limit}))"),
            2 => format!("rdeps({x}, {y}{limit})"),
            3 => format!("rdeps(//..., {x}{limit})"),
            4 => format!("allpaths({x}, {y})"),
            5 => {
                let kind = pick(
                    random,
                    &["rule", "_test", "'^gen'", "'source file'", "group"],
                );
                format!("kind({kind}, {x})")
            }
            6 => format!(
                "filter({}, {x})",
                pick(random, &["app", "'t1.$'", "'[.]txt|out'"])
            ),
            7 => {
                let tags = [
                    "tags, manual",
                    r"tags, '\[\]'",
                    r"tags, '\[db, s'",
                    r"tags, 'slow\]'",
                ];
                let others = ["size, medium", "size, 'small|large'", "name, '^t.$'"];
                format!(
                    "attr({}, {x})",
                    pick(random, &[&tags[..], &others].concat())
                )
            }
            8 => format!("tests({x})"),
            9 => format!("siblings({x})"),
            10 => format!("same_pkg_direct_rdeps({x})"),
            11 => {
                let body = self.expression(depth - 1, variables + 1);
                format!("(let v{variables} = {x} in {body})")
            }
            // With no brackets, the chain takes in the operators of its operands.
            _ => {
                let operator = pick(random, &["+", "union", "-", "except", "^", "intersect"]);
                format!("{x} {operator} {y}")
            }
        }
    }

    fn operand(&mut self, variables: usize) -> String {
        let random = &mut self.random;
        let package = pick(random, &PACKAGES);
        let label = pick(random, &self.labels);
        match random.u8(..10) {
            0..=2 if variables > 0 => format!("$v{}", random.usize(..variables)),
            0 | 1 => pick(random, &["//...", "//...:*", "//app/...", "base/...:all"]).into(),
            2 | 3 => format!("//{package}:{}", pick(random, &["all", "*", "all-targets"])),
            4 => pick(random, &self.paths),
            5 => format!("set({label} '{}')", pick(random, &self.labels)),
            6 | 7 => pick(random, &self.tests_and_suites),
            _ => label,
        }
    }
}
