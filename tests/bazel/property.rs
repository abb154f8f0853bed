//! No test that Bazel reruns, or fails to build, is missed. `TAPSEL_SEED` picks other workspaces and changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;

use crate::edits::EDITS;
use crate::events::{Events, FLAGS};
use crate::workspace::{Workspace, write};
use crate::world::{File, World};

const WORLDS: usize = 2;

/// A workspace that goes from change to change, so that Bazel's cache tells what each one touched.
struct Trial {
    workspace: Workspace,
    seed: u64,
    files: BTreeMap<String, File>,
    last: Events,
    steps: usize,
    /// Sums over the steps.
    needed: usize,
    selected: usize,
    possible: usize,
}

#[test]
#[ignore = "needs Bazel"]
fn no_test_is_missed() {
    let seed = std::env::var("TAPSEL_SEED")
        .map_or(1, |seed| seed.parse().expect("TAPSEL_SEED is a number"));
    let (mut random, workspace) = (Rng::with_seed(seed), Workspace::empty());
    let (files, last) = Default::default();
    let mut trial = Trial {
        workspace,
        seed,
        files,
        last,
        steps: 0,
        needed: 0,
        selected: 0,
        possible: 0,
    };
    for _ in 0..WORLDS {
        let mut world = World::new(&mut random, &trial.workspace.foreign_declarations());
        trial.put(&world);
        trial.workspace.commit();
        trial.last = Events::of_testing_all(&trial.workspace);
        assert!(
            trial.last.is_green,
            "seed {seed} gives a broken workspace:\n{}",
            trial.last.log
        );
        let mut edits = EDITS.to_vec();
        random.shuffle(&mut edits);
        for (name, edit) in edits {
            let mut next = world.clone();
            if edit(&mut next, &mut random).is_none() {
                continue;
            }
            trial.step(name, &next);
            if trial.last.is_green {
                world = next;
            } else {
                trial.step(&format!("undo: {name}"), &world);
            }
        }
        trial.workspace.tapsel(&["verify"]).exits(0);
    }
    let Trial {
        steps,
        needed,
        selected,
        possible,
        ..
    } = trial;
    println!(
        "seed {seed}: {steps} changes needed {needed} and selected {selected} of {possible} test runs"
    );
    assert!(
        needed > steps,
        "the changes touch too little to prove anything"
    );
    assert!(
        selected * 5 < possible * 4,
        "selecting nearly everything proves nothing"
    );
}

impl Trial {
    fn put(&mut self, world: &World) {
        let (files, root) = (world.render(), &self.workspace.root);
        for (path, _) in self
            .files
            .iter()
            .filter(|(path, file)| files.get(*path) != Some(file))
        {
            fs::remove_file(root.join(path)).unwrap();
        }
        for (path, file) in files
            .iter()
            .filter(|(path, file)| self.files.get(*path) != Some(file))
        {
            let path = root.join(path);
            match file {
                File::Text(text) => write(&path, text),
                File::Link(target) => {
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    std::os::unix::fs::symlink(target, path).unwrap();
                }
            }
        }
        self.files = files;
    }

    fn step(&mut self, name: &str, world: &World) {
        self.put(world);
        self.steps += 1;
        // In turn: the work tree and a commit, each with wildcards and with exact names.
        let (is_committed, asks) = (self.steps % 2 == 1, self.steps % 4 > 1);
        if is_committed {
            self.workspace.commit();
        }
        let arguments = [
            "affected",
            if is_committed { "HEAD~1..HEAD" } else { "HEAD" },
            "--ask-bazel",
        ];
        let run = self
            .workspace
            .tapsel(&arguments[..if asks { 3 } else { 2 }])
            .exits(0);
        if !is_committed {
            self.workspace.commit();
        }
        let now = Events::of_testing_all(&self.workspace);
        let story = format!(
            "seed {}, step {} ({name})\n{}\nselected:\n{}{}\nBazel:\n{}",
            self.seed,
            self.steps,
            self.workspace.git(&["show", "--format="]),
            run.stdout,
            run.stderr,
            now.log
        );

        let labels: BTreeSet<&str> = run.stdout.lines().collect();
        let is_selected = |test: &&String| {
            labels.contains(test.as_str())
                || labels.contains(&*format!("{}:all", test.split(':').next().unwrap()))
        };
        let needed =
            &(&now.ran | &(&now.passed - &self.last.passed)) | &(&now.broken - &self.last.broken);
        let missed: Vec<_> = needed.iter().filter(|test| !is_selected(test)).collect();
        assert!(missed.is_empty(), "missed {missed:?}: {story}");
        if now.is_green {
            let unknown: Vec<_> = labels
                .iter()
                .filter(|it| !it.ends_with(":all") && !now.passed.contains(**it))
                .collect();
            assert!(
                unknown.is_empty(),
                "Bazel does not run {unknown:?}: {story}"
            );
        } else {
            let all = self
                .workspace
                .tapsel(&["affected", "HEAD~1..HEAD", "--builds"])
                .exits(0);
            let build = self
                .workspace
                .bazel(&[&["build"], &FLAGS[..3], &all.sorted_lines()].concat());
            assert_eq!(
                build.code, 1,
                "the selection builds, and the workspace does not: {story}"
            );
        }
        self.needed += needed.len();
        self.selected += now
            .passed
            .iter()
            .chain(&now.broken)
            .filter(is_selected)
            .count();
        self.possible += now.passed.len() + now.broken.len();
        self.last = now;
    }
}
