//! A walk over many commits gives for each what `affected` gives for it alone.

use std::env;

use fastrand::Rng;
use itertools::Itertools;
use tapsel::internals::Result;
use tapsel::internals::{AffectedTarget, Label, Limits};
use tapsel::internals::{Commit, Repository, Revisions};
use tapsel::internals::{Filter, Options, Project, Request};

use crate::cache::{HELPERS, random_edits, workspace};
use crate::repo::Repo;

const COMMITS: usize = 40;
const EVERY_TEST: [&str; 4] = [
    "//app:server_test",
    "//app:smoke",
    "//base:strings_test",
    "//net:http_test",
];

struct Seen {
    commit: String,
    author: String,
    /// Each test's label, then all else about it. Sorted.
    tests: Vec<(String, String)>,
    warnings: Vec<String>,
}

impl Seen {
    fn labels(&self) -> Vec<&str> {
        self.tests.iter().map(|(label, _)| label.as_str()).collect()
    }
}

fn open(repo: &Repo, range: &str, no_cache: bool) -> Result<Project> {
    let (request, options) = (
        Request::Revisions(Revisions::parse(Some(range))),
        Options {
            no_cache,
            ..Options::default()
        },
    );
    Project::open(
        Repository::discover(&repo.folder)?,
        &repo.folder,
        request,
        &options,
    )
}

fn changelists(project: &Project) -> Result<Vec<Commit>> {
    project
        .repository
        .changelists(project.base.as_ref().unwrap().id, project.head.id)
}

fn described<'p>(picks: impl Iterator<Item = AffectedTarget<'p>>) -> Vec<(String, String)> {
    picks
        .map(|pick| (pick.label.to_string(), format!("{pick:?}")))
        .sorted()
        .collect()
}

fn walk(repo: &Repo, range: &str) -> Result<Vec<Seen>> {
    let (project, mut seen) = (open(repo, range, false)?, Vec::new());
    project.walk(
        project.base.as_ref().unwrap(),
        &changelists(&project)?,
        &mut |step| {
            let (commit, author, warnings) = (
                step.commit.id.to_string(),
                step.author.clone(),
                step.analysis.warnings.clone(),
            );
            seen.push(Seen {
                commit,
                author,
                tests: described(step.affected_tests()),
                warnings,
            });
            Ok(())
        },
    )?;
    Ok(seen)
}

fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let (repo, mut steps) = (workspace(&mut rng), String::new());
    for round in 0..COMMITS {
        // Days pass, and not in order, so that old changes stop counting as recent.
        let (author, day) = (rng.u8(..4), 3 * round + rng.usize(..9));
        steps += &format!(
            "export GIT_AUTHOR_EMAIL=a{author}@example.com GIT_COMMITTER_DATE='@{} +0000'\n",
            1_704_200_000 + day * 86_400
        );
        steps += &if rng.bool() {
            random_edits(&mut rng, round)
        } else {
            "append net/http.cc x\n".into()
        };
        steps += if rng.u8(..8) == 0 {
            "commit; git revert --no-edit HEAD || true\n"
        } else {
            "commit\n"
        };
    }
    let settings =
        "touch tapsel.toml; swap model.bzl _v _w; add tapsel.toml 'always_run_tags = [\"smoke\"]'";
    let tagged =
        "append base/BUILD 'sh_test(name = \"canary\", tags = [\"smoke\"])'; commit; git tag start";
    repo.sh(&format!("{HELPERS}{tagged}\n{steps}{settings}"));

    let seen = walk(&repo, "start..HEAD").unwrap();
    assert_eq!(
        seen.iter().map(|step| &step.commit).join("\n"),
        repo.sh("git rev-list --reverse start..HEAD").trim()
    );
    let mut answered = 0;
    for (index, step) in seen.iter().enumerate() {
        match open(&repo, &format!("{}^!", step.commit), true)
            .and_then(|project| project.analyze(&|| ()))
        {
            Ok(alone) => {
                let tests = alone.plan(&Filter::default(), Limits::default()).tests;
                let picks = tests.iter().filter_map(|test| {
                    let node = alone.graph.find(Label::new(&test.label))?;
                    // A walk does not measure relevance.
                    let mut target = alone.affected_target(node)?;
                    target.relevance = None;
                    Some(target)
                });
                assert_eq!(
                    step.tests,
                    described(picks),
                    "seed {seed}, commit {index}:\n{steps}"
                );
                assert_eq!(step.warnings, alone.warnings, "seed {seed}, commit {index}");
                answered += usize::from(tests.len() > 1);
            }
            Err(problem) => assert!(
                !step.warnings.is_empty(),
                "seed {seed}, commit {index}: {problem}"
            ),
        }
    }
    assert!(
        answered > COMMITS / 2,
        "seed {seed} selected something in only {answered} commits"
    );
}

/// Set `WALK_SEEDS` to try more.
#[test]
fn each_step_is_what_affected_gives() {
    (0..env::var("WALK_SEEDS").map_or(3, |count| count.parse().unwrap())).for_each(check);
}

#[test]
fn a_broken_file_widens_and_its_mend_selects_what_was_hidden() {
    let loads = "put net/defs.bzl 'X = 1'; add net/BUILD 'load(\":defs.bzl\", \"X\")'; commit";
    for file in ["net/BUILD", "net/defs.bzl"] {
        let repo = Repo::with(&format!(
            "{loads}; add {file} 'oops('; commit; edit net/http.cc; commit; git checkout HEAD~2 {file}; commit"
        ));
        let [broken, meanwhile, mended] = &walk(&repo, "HEAD~3..HEAD").unwrap()[..] else {
            panic!("three steps")
        };
        for step in [broken, meanwhile] {
            assert_eq!(step.labels(), ["//app:server_test", "//net:all"], "{file}");
            assert!(step.warnings[0].contains(file), "{:?}", step.warnings);
        }
        assert_eq!(
            mended.labels(),
            ["//app:server_test", "//net:http_test"],
            "{file}"
        );
        assert!(mended.warnings.is_empty(), "{:?}", mended.warnings);
    }
}

#[test]
fn a_broken_or_absent_workspace_selects_every_test() {
    for damage in ["add MODULE.bazel 'oops('", "rm -f MODULE.bazel WORKSPACE*"] {
        let repo = Repo::with(&format!("{damage}; commit; git checkout HEAD~1 .; commit"));
        let [broken, mended] = &walk(&repo, "HEAD~2..HEAD").unwrap()[..] else {
            panic!("two steps")
        };
        assert!(
            broken.warnings[0].contains("MODULE.bazel"),
            "{:?}",
            broken.warnings
        );
        assert_eq!(
            [broken.labels(), mended.labels()],
            [EVERY_TEST; 2],
            "{damage}"
        );
    }
}

#[test]
fn a_commit_past_a_limit_is_named() {
    let repo = Repo::with("files $(printf 'd/%.0s' $(seq 300))f; commit; rm -r d; commit");
    let commit = repo.sh("git rev-parse --short=10 HEAD~1");
    let message = walk(&repo, "HEAD~2..HEAD").err().unwrap().message;
    assert!(
        message.starts_with(&format!(
            "at commit {}: directories nest deeper",
            commit.trim()
        )),
        "{message}"
    );
}

#[test]
fn a_merge_is_one_changelist_by_the_author_of_its_branch() {
    let repo = Repo::with(
        "git checkout -qb side; edit net/http.cc; commit; GIT_AUTHOR_NAME=ann commit; git checkout -q main; commit
        git merge -q --no-edit side",
    );
    let seen = walk(&repo, "HEAD~2..HEAD").unwrap();
    assert_eq!(
        seen.iter().map(Seen::labels).collect_vec(),
        [vec![], vec!["//app:server_test", "//net:http_test"]]
    );
    assert_eq!(seen[1].author, "ann <dev@example.com>");
    assert!(walk(&repo, "HEAD..HEAD").unwrap().is_empty());

    for (range, hint) in [
        ("side..main", "came in by a merge"),
        ("main..main~1", "is the later"),
        ("main~1..side", "rewritten"),
    ] {
        let problem = walk(&repo, range).err().unwrap();
        assert!(
            problem.message.contains("is not on the first-parent line")
                && problem.hint.contains(hint),
            "{problem:?}"
        );
    }
}

#[test]
fn a_shallow_clone_must_reach_back() {
    let repo = Repo::with(
        "git tag old; commit; commit; edit net/http.cc; commit; git clone -q --depth 2 file://$PWD ../ci; cd ../ci
        git fetch -q --depth 1 origin tag old",
    );
    assert_eq!(
        walk(&repo, "HEAD~1..HEAD").unwrap()[0].labels(),
        ["//app:server_test", "//net:http_test"]
    );
    assert!(
        walk(&repo, "old..HEAD")
            .err()
            .unwrap()
            .message
            .starts_with("this shallow clone does not reach back")
    );
}

#[test]
fn a_partial_clone_fetches_for_all_commits_at_once() {
    let edits = "for n in $(seq 12); do add net/BUILD \"sh_test(name = 't$n')\"; edit net/http.cc; commit; done";
    let tests = |repo: &Repo| {
        walk(repo, "HEAD~12..HEAD")
            .unwrap()
            .into_iter()
            .map(|step| step.tests)
            .collect_vec()
    };
    let expected = tests(&Repo::with(edits));
    for filter in ["blob:none", "tree:0"] {
        // The library's git does not read this test's settings.
        let allow = "git config uploadpack.allowFilter true";
        let repo = Repo::with(&format!(
            "{edits}; {allow}; git clone -qn --filter={filter} file://$PWD ../ci; cd ../ci"
        ));
        assert_eq!(tests(&repo), expected, "{filter}");
        let packs = repo.sh("ls .git/objects/pack/*.pack").lines().count();
        assert!(packs <= 6, "{filter}: {packs} packs");
    }
}
