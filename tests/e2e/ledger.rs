//! Random histories, held against a plain model.
//!
//! The first test checks what is owed, through crashes and late, repeated and worthless results. The second checks what
//! is green, while filters, scopes, flags, branches, clocks and lanes vary, and the store is pruned.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use crate::fake_events::{Report, events};
use crate::milestone_steps::{labels, skew_last_cut, status};
use crate::repo::Repo;

const PACKAGES: usize = 6;
const MOST_WAITED: u64 = 2;

/// A chain of packages, so an edit to one affects its own test and all later ones.
struct World {
    repo: Repo,
    random: Rng,
    commits: Vec<String>,
    has_test: [bool; PACKAGES],
    /// For each test, the commits that affect it, and those where it has a result that counts.
    affected: BTreeMap<usize, BTreeSet<usize>>,
    answered: BTreeMap<usize, BTreeSet<usize>>,
    /// The commit and the tests of each plan so far.
    plans: Vec<(usize, Vec<usize>)>,
}

fn label(package: usize) -> String {
    format!("//p{package}:test")
}

impl World {
    fn write_package(&self, package: usize) {
        let deps = package
            .checked_sub(1)
            .map(|before| format!("'//p{before}:lib'"))
            .unwrap_or_default();
        let test = if self.has_test[package] {
            "cc_test(name = 'test', deps = ['lib'])"
        } else {
            ""
        };
        self.repo.write(
            &format!("p{package}/BUILD"),
            format!("cc_library(name = 'lib', srcs = ['a.h'], deps = [{deps}])\n{test}"),
        );
    }

    fn commit(&mut self, steps: &str, affected: std::ops::Range<usize>) {
        self.commits.push(
            self.repo
                .sh(&format!("{steps}\ncommit; git rev-parse HEAD"))
                .trim()
                .into(),
        );
        for package in affected.filter(|package| self.has_test[*package]) {
            self.affected
                .entry(package)
                .or_default()
                .insert(self.commits.len() - 1);
        }
    }

    fn change(&mut self) {
        let package = self.random.usize(..PACKAGES);
        if self.random.u8(..5) > 0 {
            return self.commit(&format!("edit p{package}/a.h"), package..PACKAGES);
        }
        self.has_test[package] ^= true;
        self.write_package(package);
        self.commit("", package..package + 1);
    }

    /// Some runner of some plan gets part of the way, perhaps long after the cut and not for the first time.
    fn report(&mut self) {
        let Some((commit, tests)) = self
            .plans
            .iter()
            .rev()
            .take(3)
            .nth(self.random.usize(..3))
            .cloned()
        else {
            return;
        };
        let mut results = Vec::new();
        for test in tests {
            let kinds = [
                "PASSED",
                "FAILED",
                "PASSED cached",
                "SKIPPED",
                "PASSED dirty",
                "INCOMPLETE",
            ];
            let kind = self.random.usize(..kinds.len() + 1);
            results.extend(
                kinds
                    .get(kind)
                    .map(|kind| format!("{} {kind}", label(test))),
            );
            self.answered
                .entry(test)
                .or_default()
                .extend((kind < 4).then_some(commit));
        }
        self.repo.record(&self.commits[commit], &results);
    }

    fn cut(&mut self) {
        self.change();
        let flags = format!(
            "--max-distance {} --max-wait-milestones {MOST_WAITED}",
            self.random.usize(1..8)
        );
        let plan = self
            .repo
            .run(&format!("milestone cut --format json {flags}"))
            .json();
        let [tests, deferred] = ["tests", "deferred"].map(|list| plan[list].as_array().unwrap());
        let text = |test: &serde_json::Value, field: &str| test[field].as_str().unwrap().to_owned();
        let listed = tests
            .iter()
            .chain(deferred)
            .map(|test| (text(test, "label"), text(test, "commit")))
            .sorted();
        let owed = self
            .affected
            .iter()
            .filter(|(test, _)| self.has_test[**test])
            .filter_map(|(test, commits)| {
                let (latest, answered) = (
                    commits.last()?,
                    self.answered.get(test).and_then(BTreeSet::last),
                );
                (answered < Some(latest)).then(|| (label(*test), self.commits[*latest].clone()))
            });
        assert_eq!(listed.collect_vec(), owed.collect_vec());
        assert!(
            deferred
                .iter()
                .all(|test| test["waited"].as_u64().unwrap() < MOST_WAITED)
        );
        let planned = (0..PACKAGES)
            .filter(|package| tests.iter().any(|test| test["label"] == label(*package)));
        self.plans.push((self.commits.len() - 1, planned.collect()));
    }
}

#[test]
fn every_affected_test_has_run_or_is_still_owed() {
    let seeds = std::env::var("TAPSEL_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let (repo, random) = (Repo::from("put MODULE.bazel ''"), Rng::with_seed(seed));
        let (affected, answered) = Default::default();
        let mut world = World {
            repo,
            random,
            commits: vec![],
            has_test: [true; PACKAGES],
            affected,
            answered,
            plans: vec![],
        };
        (0..PACKAGES).for_each(|package| world.write_package(package));
        world.commit("for package in p*; do files $package/a.h; done", 0..0);
        world.repo.run("milestone start HEAD").success();
        for _ in 0..40 {
            [World::change, World::cut, World::report, World::report][world.random.usize(..4)](
                &mut world,
            );
        }
        world.cut();
    }
}

/// A chain of packages whose tests can be broken, with users and runners that try every way to hide it.
struct HostileWorld {
    repo: Repo,
    random: Rng,
    /// For each commit, which packages' tests fail there.
    broken: BTreeMap<String, [bool; PACKAGES]>,
    /// The commits of the main branch.
    main: Vec<String>,
    /// The packages that the ledger's scope admits.
    scope: Vec<usize>,
    /// The commit and the tests of each plan so far.
    plans: Vec<(String, Vec<usize>)>,
    /// The lanes of the ledger. With none, there is one empty name.
    lanes: &'static [&'static str],
}

/// How a package's test goes in a lane. A third of the tests are for macOS alone, and a third run everywhere and break
/// only on Linux.
fn report_in(lane: &str, package: usize, if_broken: Report) -> Report {
    match (lane, package % 3) {
        ("linux", 1) => Report::Incompatible,
        ("macos", 2) => Report::Passed,
        _ => if_broken,
    }
}

impl HostileWorld {
    fn new(seed: u64, lanes: &'static [&'static str]) -> Self {
        let repo = Repo::from("put MODULE.bazel ''");
        if lanes != [""] {
            repo.write("tapsel.toml", format!("[milestone]\nlanes = {lanes:?}"));
        }
        for package in 0..PACKAGES {
            let deps = match package {
                0 => String::new(),
                _ => format!("'//p{}:lib'", package - 1),
            };
            let tag = ["even", "odd"][package % 2];
            let rules = format!(
                "cc_library(name = 'lib', srcs = ['a.h'], deps = [{deps}])\ncc_test(name = 'test', deps = ['lib'], tags = ['{tag}'])"
            );
            repo.write(&format!("p{package}/BUILD"), rules);
        }
        repo.sh("for package in p*; do files $package/a.h; done; commit");
        repo.run("milestone start HEAD").success();
        let first = repo.id("HEAD");
        Self {
            repo,
            random: Rng::with_seed(seed),
            broken: BTreeMap::from([(first.clone(), [false; PACKAGES])]),
            main: vec![first],
            scope: (0..PACKAGES).collect(),
            plans: Vec::new(),
            lanes,
        }
    }

    fn tip(&self) -> String {
        self.main.last().unwrap().clone()
    }

    /// Commits, on what is checked out, an edit to each of these packages. Afterwards just `broken` fail.
    fn commit(&mut self, edited: &[usize], broken: [bool; PACKAGES]) -> String {
        let mark = self.broken.len();
        let edits = edited.iter().map(|it| format!("add p{it}/a.h {mark}\n"));
        let steps = format!("{}commit; git rev-parse HEAD", edits.format(""));
        let commit = self.repo.sh(&steps).trim().to_owned();
        self.broken.insert(commit.clone(), broken);
        commit
    }

    /// A commit on main that breaks or mends one test.
    fn change(&mut self) {
        let mut broken = self.broken[&self.tip()];
        let package = match broken.iter().position(|is_broken| *is_broken) {
            Some(package) if self.random.bool() => package,
            _ => self.random.usize(..PACKAGES),
        };
        broken[package] = !broken[package] && self.random.bool();
        let commit = self.commit(&[package], broken);
        self.main.push(commit);
    }

    /// A value of `--only` or `--tags`, and the packages that it admits.
    fn filter(&mut self) -> (String, Vec<usize>) {
        let one = self.random.usize(..PACKAGES);
        let all = 0..PACKAGES;
        match self.random.u8(..3) {
            0 => (format!("--only //p{one}/..."), vec![one]),
            1 => (
                format!("--only -//p{one}/..."),
                all.filter(|it| *it != one).collect(),
            ),
            _ => ("--tags=-odd".into(), all.step_by(2).collect()),
        }
    }

    /// Cuts at what is checked out. Returns false if the cut is refused.
    fn cut_with(&mut self, options: &str) -> bool {
        let outcome = self
            .repo
            .run(&format!("milestone cut --format json {options}"));
        if outcome.stderr.contains("the milestones follow main") {
            return false;
        }
        let plan = outcome.json();
        let planned = labels(&plan["tests"]);
        let tests = (0..PACKAGES).filter(|it| planned.contains(&label(*it).as_str()));
        self.plans
            .push((plan["head"].as_str().unwrap().into(), tests.collect()));
        true
    }

    fn cut(&mut self) {
        let options = match self.random.u8(..4) {
            0 => self.filter().0,
            1 => format!("--max-distance {}", self.random.usize(1..6)),
            _ => String::new(),
        };
        assert!(self.cut_with(&options));
        if self.random.bool() {
            let skew = self.skew();
            skew_last_cut(&self.repo, skew);
        }
    }

    /// How wrong some machine's clock is.
    fn skew(&mut self) -> SignedDuration {
        SignedDuration::from_hours(self.random.i64(-72..72))
    }

    /// Imports one invocation. Under any option, even a broken test passes.
    fn invoke(&mut self, lane: &str, commit: &str, tests: &[usize], options: &[&str]) {
        let failure = [Report::Failed, Report::FailsAnalysis][self.random.usize(..2)];
        let names: Vec<String> = tests.iter().map(|it| label(*it)).collect();
        let mut targets = Vec::new();
        for (package, name) in tests.iter().zip(&names) {
            let fails = self.broken[commit][*package] && options.is_empty();
            let report = if fails { failure } else { Report::Passed };
            targets.push((name.as_str(), report_in(lane, *package, report)));
        }
        let start = Timestamp::now() + self.skew();
        self.repo
            .write("../events", events(options, start, &targets));
        let mut import = format!("results import ../events --commit {commit}");
        if !lane.is_empty() {
            import += &format!(" --lane {lane}");
        }
        self.repo.run(&import).success();
    }

    fn any_lane(&mut self) -> &'static str {
        self.lanes[self.random.usize(..self.lanes.len())]
    }

    /// Every test passes at the tip, outside the lanes or in one that the ledger does not have.
    fn stray_run(&mut self) {
        if self.lanes != [""] {
            let lane = ["", "windows"][self.random.usize(..2)];
            self.invoke(
                lane,
                &self.tip(),
                &Vec::from_iter(0..PACKAGES),
                &["--define=os=other"],
            );
        }
    }

    /// Removes all results that may go, which must not show.
    fn prune(&self) {
        let before = status(&self.repo);
        self.repo.run("results prune --before 0s").success();
        assert_eq!(status(&self.repo), before);
    }

    /// A runner finishes most of a recent plan. Someone may then try it again under flags that hide the failures.
    fn run(&mut self) {
        let age = self.random.usize(..4).saturating_sub(2);
        let Some((commit, mut tests)) = self.plans.iter().rev().nth(age).cloned() else {
            return;
        };
        tests.retain(|_| self.random.u8(..8) > 0);
        let lane = self.any_lane();
        self.invoke(lane, &commit, &tests, &[]);
        if self.random.bool() {
            self.invoke(lane, &commit, &tests, &["--define=os=mac"]);
        }
    }

    fn partial_run(&mut self) {
        let option = ["--test_filter=other", "--test_arg=--list"][self.random.usize(..2)];
        let lane = self.any_lane();
        self.invoke(lane, &self.tip(), &Vec::from_iter(0..PACKAGES), &[option]);
    }

    /// Someone mends every test on a branch that is never merged, and cuts and runs there.
    fn side_branch(&mut self) {
        let checkout = ["-B topic", "--detach"][self.random.usize(..2)];
        self.repo.sh(&format!("git checkout -q {checkout}"));
        let broken = self.broken[&self.tip()];
        let edited = (0..PACKAGES).filter(|it| broken[*it] || *it == PACKAGES - 1);
        self.commit(&edited.collect_vec(), [false; PACKAGES]);
        if self.cut_with("") {
            self.run();
        }
        self.repo.sh("git checkout -q main");
        self.change();
    }

    fn rescope(&mut self) {
        let mut options = "--unscoped".to_owned();
        self.scope = (0..PACKAGES).collect();
        if self.random.bool() {
            (options, self.scope) = self.filter();
        }
        self.repo
            .run(&format!("milestone start HEAD {options}"))
            .success();
    }

    /// The green commit, which must be one of main at which no test in scope fails.
    fn checked_green(&self) -> Option<String> {
        let status = self.repo.run("milestone status --format json").json();
        let green = status["green"].as_str()?.to_owned();
        let broken = self.broken[&green];
        assert!(
            self.main.contains(&green),
            "a side branch is green: {status}"
        );
        assert!(
            self.scope.iter().all(|it| !broken[*it]),
            "{broken:?} is green: {status}"
        );
        Some(green)
    }

    /// Makes a plain cut and runs all of it. The tip must then be green, unless a test in scope fails.
    fn catch_up(&mut self) {
        self.change();
        assert!(self.cut_with(""));
        let (commit, tests) = self.plans.last().unwrap().clone();
        for lane in self.lanes {
            self.checked_green();
            self.invoke(lane, &commit, &tests, &[]);
        }
        let broken = self.broken[&commit];
        let is_sound = self.scope.iter().all(|it| !broken[*it]);
        assert_eq!(self.checked_green() == Some(commit), is_sound, "{broken:?}");
    }
}

#[test]
fn no_commit_with_a_failing_test_is_ever_green() {
    play(&[""]);
}

#[test]
fn no_commit_with_a_test_that_fails_in_any_lane_is_ever_green() {
    play(&["linux", "macos"]);
}

fn play(lanes: &'static [&'static str]) {
    let seeds = std::env::var("TAPSEL_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = HostileWorld::new(seed, lanes);
        for step in 0..40 {
            let action = world.random.u8(..19);
            println!("seed {seed}, step {step}: action {action}");
            match action {
                0..=2 => world.change(),
                3..=6 => world.cut(),
                7..=10 => world.run(),
                11 | 12 => world.partial_run(),
                13 => world.side_branch(),
                14 => world.rescope(),
                15 => world.stray_run(),
                16 | 17 => world.prune(),
                _ => world.catch_up(),
            }
            world.checked_green();
        }
        world.catch_up();
    }
}
