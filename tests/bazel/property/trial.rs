//! Plays the seeds, all in one workspace so that one Bazel server stays warm, and compares
//! tapsel's selections with Bazel's analyses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

use super::answers::kept_or;
use super::edits::{edit, flip_line};
use super::flags::{Invocation, Told};
use super::target::Kind;
use super::world::World;
use crate::analysis::{Analysis, covers};
use crate::tree::{self, Tree};
use crate::workspace::{Workspace, write};

/// The seeds that run unless `TAPSEL_SEEDS` names others, as `7` or `1-300`.
const DEFAULT_SEEDS: RangeInclusive<u64> = 1..=8;
/// The commits of a seed. Each costs one call of Bazel, and is checked forwards and backwards.
const COMMITS_PER_SEED: usize = 2;
/// The sources that a seed edits one at a time. The action graph tells who reads them.
const SOURCES_PER_SEED: usize = 5;

/// Counts of test runs, summed over changes.
#[derive(Default)]
struct Counts {
    changes: usize,
    needed: usize,
    selected: usize,
    possible: usize,
}

/// A change, and what Bazel says of it.
struct Change<'a> {
    /// The revisions as tapsel and `git diff` take them.
    revisions: &'a str,
    head: &'a Analysis,
    rerun: BTreeSet<String>,
    newly_broken: BTreeSet<String>,
}

struct Trial {
    workspace: Workspace,
    seed: u64,
    /// The files that are in the work tree.
    files: Tree,
    counts: BTreeMap<Told, Counts>,
    failed_seeds: BTreeSet<u64>,
}

#[test]
#[ignore = "needs Bazel"]
fn no_test_is_missed() {
    let mut trial = Trial::new();
    for seed in seeds() {
        trial.play(seed);
    }
    for (told, counts) in &trial.counts {
        let Counts {
            changes,
            needed,
            selected,
            possible,
        } = counts;
        println!(
            "told {told:?}: {changes} changes needed {needed} and selected {selected} \
             of {possible} test runs"
        );
    }
    assert_eq!(trial.failed_seeds, BTreeSet::new(), "these seeds failed");
    for counts in trial.counts.values() {
        assert!(
            counts.needed > 0,
            "the changes touch too little to prove anything"
        );
        assert!(
            counts.selected < counts.possible,
            "selecting everything proves nothing"
        );
    }
}

/// The commands that ask Bazel themselves agree with it on a generated workspace.
#[test]
#[ignore = "needs Bazel"]
fn asking_bazel_names_every_test() {
    let mut trial = Trial::new();
    trial.workspace.commit();
    let mut random = Rng::with_seed(*seeds().start());
    let mut world = World::random(&mut random);
    let package = world.random_package(&mut random);
    world.add_target(&mut random, &package, Kind::Foreign);
    world.rc_lines.clear();
    let analysis = trial.commit(&world, &[]);

    trial.workspace.tapsel(&["verify"]).exits(0);
    let run = trial
        .workspace
        .tapsel(&["affected", "HEAD~1", "--ask-bazel"])
        .exits(0);
    let selected: BTreeSet<_> = run.stdout.lines().map(String::from).collect();
    let tests: BTreeSet<_> = analysis.tests.into_keys().collect();
    assert!(
        selected.is_superset(&tests),
        "{selected:?} lacks some of {tests:?}"
    );
    assert!(
        selected.is_subset(&analysis.listed),
        "Bazel does not run all of {selected:?}"
    );
}

pub fn seeds() -> RangeInclusive<u64> {
    let Ok(text) = env::var("TAPSEL_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    let [first, last] = [first, last].map(|seed| seed.parse().expect("TAPSEL_SEEDS is N or N-M"));
    first..=last
}

impl Trial {
    fn new() -> Self {
        Self {
            workspace: Workspace::empty(),
            seed: 0,
            files: BTreeMap::new(),
            counts: BTreeMap::new(),
            failed_seeds: BTreeSet::new(),
        }
    }

    fn play(&mut self, seed: u64) {
        self.seed = seed;
        let mut random = Rng::with_seed(seed);
        let mut world = World::random(&mut random);
        for _ in 0..random.usize(..6) {
            flip_line(&mut world, &mut random);
        }
        let invocation = Invocation::random(&mut random);
        let flags = invocation.bazel_flags();
        let mut base = self.commit(&world, &flags);
        if base.broken.len() > base.listed.len() / 2 {
            println!(
                "seed {seed} starts mostly broken: {:?}",
                base.errors.first()
            );
        }
        self.edit_sources(&base, &invocation, &mut random.fork());

        for _ in 0..COMMITS_PER_SEED {
            let mut next = world.clone();
            edit(&mut next, &mut random);
            let mut head = self.commit(&next, &flags);
            if head.output_base != base.output_base {
                // An earlier run kept only one of the two.
                self.put(&world);
                base = Analysis::of(&self.workspace, &flags);
                self.put(&next);
                head = Analysis::of(&self.workspace, &flags);
            }
            self.check(&Change::between("HEAD~1..HEAD", &base, &head), &invocation);
            self.check(&Change::between("HEAD..HEAD~1", &head, &base), &invocation);
            if head.tests.len() * 2 < base.tests.len() {
                // Later changes would have too few tests to affect.
                self.put(&world);
                self.workspace.commit();
            } else {
                world = next;
                base = head;
            }
        }
    }

    /// Commits a world, and returns Bazel's analysis of it.
    fn commit(&mut self, world: &World, flags: &[String]) -> Analysis {
        self.put(world);
        self.workspace.commit();
        let tree = self.workspace.git(&["rev-parse", "HEAD^{tree}"]);
        let question = format!("analysis of {tree} with {flags:?}");
        let analysis = kept_or(&question, || Analysis::of(&self.workspace, flags));
        if analysis.listed.is_empty() {
            self.fail(&format!("Bazel lists no target: {:#?}", analysis.errors));
        }
        analysis
    }

    /// Makes the work tree hold a world's files.
    fn put(&mut self, world: &World) {
        let files = world.render();
        tree::replace(&self.workspace.root, &self.files, &files);
        self.files = files;
    }

    /// Edits some sources in the work tree, one at a time. It favours the files that only a
    /// `select`, a toolchain or a tool leads to.
    fn edit_sources(&mut self, head: &Analysis, invocation: &Invocation, random: &mut Rng) {
        let read = head.tests.values().flat_map(|inputs| &inputs.sources);
        let mut sources = Vec::from_iter(BTreeSet::from_iter(read));
        random.shuffle(&mut sources);
        // The more sources of a top directory are taken, the later its next one comes.
        let mut taken = BTreeMap::new();
        sources.sort_by_cached_key(|source| {
            let directory = source.iter().next().unwrap().to_str().unwrap();
            let is_conditional =
                ["branches", "toolchains", "tools", "fallback"].contains(&directory);
            let count = taken.entry(directory).or_insert(0);
            *count += if is_conditional { 2 } else { 5 };
            *count
        });
        for source in sources.into_iter().take(SOURCES_PER_SEED) {
            let path = self.workspace.root.join(source);
            let text = fs::read_to_string(&path).unwrap();
            write(&path, "edited");
            self.check(&Change::to_source(source, head), invocation);
            write(&path, &text);
        }
    }

    /// Asks tapsel about a change in each way that describes the run.
    fn check(&mut self, change: &Change, invocation: &Invocation) {
        for told in invocation.descriptions() {
            let last_arguments = invocation.tapsel_arguments(told);
            let mut arguments = vec!["affected", change.revisions];
            if !change.newly_broken.is_empty() {
                arguments.push("--builds");
            }
            arguments.extend(last_arguments.iter().map(String::as_str));
            let run = self.workspace.tapsel(&arguments);
            let selected: BTreeSet<_> = run.stdout.lines().collect();
            if let Some(fault) = change.fault(&selected) {
                let diff = self
                    .workspace
                    .git(&["diff", "--unified=1", change.revisions]);
                self.fail(&format!(
                    "{fault}\ntapsel {}\n{}{}Bazel's flags: {:?}\nBazel's errors: {:#?}\n{diff}",
                    arguments.join(" "),
                    run.stdout,
                    run.stderr,
                    invocation.bazel_flags(),
                    change.head.errors,
                ));
            }
            let counts = self.counts.entry(told).or_default();
            let tests = change.head.tests.keys();
            counts.changes += 1;
            counts.needed += change.rerun.len();
            counts.selected += tests.filter(|test| covers(&selected, test)).count();
            counts.possible += change.head.tests.len();
        }
    }

    /// Reports a failure, and keeps a copy of the repository if it is the seed's first.
    fn fail(&mut self, story: &str) {
        println!("seed {}: {story}", self.seed);
        if self.failed_seeds.insert(self.seed) {
            let copy = format!("{}/seed-{}", env!("CARGO_TARGET_TMPDIR"), self.seed);
            let script = r#"rm -rf "$0" && mkdir -p "$0" && cp -a ../foreign ../repository "$0""#;
            self.workspace
                .command("sh", &["-c", script, &copy])
                .status()
                .unwrap();
            println!("the repository is kept in {copy}\n");
        }
    }
}

impl<'a> Change<'a> {
    fn between(revisions: &'a str, base: &Analysis, head: &'a Analysis) -> Self {
        Self {
            revisions,
            head,
            rerun: head.rerun_since(base),
            newly_broken: &head.broken - &base.broken,
        }
    }

    /// An edit to one source in the work tree.
    fn to_source(source: &Path, head: &'a Analysis) -> Self {
        let readers = head
            .tests
            .iter()
            .filter(|(_, inputs)| inputs.sources.contains(source));
        Self {
            revisions: "HEAD",
            head,
            rerun: readers.map(|(label, _)| label.clone()).collect(),
            newly_broken: BTreeSet::new(),
        }
    }

    /// Says what is wrong with a selection, if anything is.
    fn fault(&self, selected: &BTreeSet<&str>) -> Option<String> {
        let needed = self.rerun.union(&self.newly_broken);
        let missed: Vec<_> = needed.filter(|label| !covers(selected, label)).collect();
        if !missed.is_empty() {
            return Some(format!("missed {missed:?}"));
        }
        let is_unknown =
            |label: &&&str| !label.ends_with(":all") && !self.head.listed.contains(**label);
        let unknown: Vec<_> = selected.iter().filter(is_unknown).collect();
        // With `--builds`, tapsel lists the broken test suites that Bazel expands.
        if !unknown.is_empty() && self.newly_broken.is_empty() {
            return Some(format!("Bazel does not run {unknown:?}"));
        }
        None
    }
}
