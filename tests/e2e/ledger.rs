//! Random commits, cuts, crashes, and late, repeated and worthless results, held against a plain model.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use itertools::Itertools;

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
