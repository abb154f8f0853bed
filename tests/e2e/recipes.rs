//! Runs the commands of the recipes in `bazel-examples/ci`, as their CI systems would.

use itertools::Itertools;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::repo::{Repo, testdata};

const AFFECTED: [&str; 4] = [
    "//app:server",
    "//app:server_test",
    "//net:http",
    "//net:http_test",
];

/// The shell steps of a recipe, in order.
pub fn scripts(path: &str) -> Vec<String> {
    fn find(yaml: &Yaml) -> Vec<String> {
        let own = yaml["run"]
            .as_str()
            .map(String::from)
            .or(yaml["command"].as_str().map(|text| text.replace("$$", "$")));
        let inner = yaml
            .as_hash()
            .into_iter()
            .flat_map(|hash| hash.values())
            .chain(yaml.as_vec().into_iter().flatten());
        own.into_iter().chain(inner.flat_map(find)).collect()
    }
    let text = std::fs::read_to_string(testdata("../bazel-examples/ci").join(path)).unwrap();
    find(&YamlLoader::load_from_str(&text).unwrap()[0])
}

/// A clone, one commit ahead of `origin/main`.
fn repo() -> Repo {
    Repo::with("git clone -q . ../clone; cd ../clone; edit net/http.cc; commit").with_fake_bazel("")
}

pub fn step(repo: &Repo, variables: &str, script: &str) -> String {
    let program = env!("CARGO_BIN_EXE_tapsel");
    let tools = format!(
        "tapsel() {{ '{program}' \"$@\"; }}; buildkite-agent() {{ [ $1 = artifact ] || cat; }}"
    );
    repo.sh(&format!(
        "{tools}; export TAPSEL_BAZEL=../bazel TAPSEL_EVERY=0s GITHUB_STEP_SUMMARY=../page {variables}\n{script}"
    ))
}

fn ran(repo: &Repo) -> Vec<String> {
    repo.take_calls().concat().into_iter().sorted().collect()
}

#[test]
fn pull_requests_run_each_affected_target_once() {
    let buildkite = "BUILDKITE_PULL_REQUEST_BASE_BRANCH=main BUILDKITE_PARALLEL_JOB_COUNT=4";
    for recipe in [
        ".github/workflows/pull-request.yml",
        ".buildkite/pull-request.yml",
    ] {
        let (repo, [plan, test]) = (repo(), scripts(recipe).try_into().unwrap());
        step(&repo, &format!("GITHUB_BASE_REF=main {buildkite}"), &plan);
        for job in 0..4 {
            step(
                &repo,
                &format!(
                    "SHARD={}/4 BUILDKITE_PARALLEL_JOB={job} {buildkite}",
                    job + 1
                ),
                &test,
            );
        }
        assert_eq!(ran(&repo), AFFECTED, "{recipe}");
    }
}

#[test]
fn milestones_run_on_github() {
    let (repo, [cut, run]) = (
        repo(),
        scripts(".github/workflows/milestones.yml")
            .try_into()
            .unwrap(),
    );
    repo.run("milestone start origin/main").success();
    let output = step(
        &repo,
        "GITHUB_RUN_ID=7 GITHUB_RUN_ATTEMPT=1 GITHUB_OUTPUT=../output",
        &format!("{cut}\ncat ../output"),
    );
    let matrix: Value = serde_json::from_str(output.strip_prefix("matrix=").unwrap()).unwrap();
    for job in matrix["include"].as_array().unwrap() {
        step(
            &repo,
            &format!(
                "MILESTONE={} SHARD={} TAPSEL_LANE=",
                job["milestone"], job["shard"]
            ),
            &run,
        );
    }
    assert_eq!(ran(&repo), AFFECTED);
    assert!(
        repo.sh("cat ../page")
            .contains("### Passed in milestone 1, shard")
    );
}

#[test]
fn milestones_run_on_buildkite() {
    let (repo, [cut]) = (
        repo(),
        scripts(".buildkite/milestones.yml").try_into().unwrap(),
    );
    repo.run("milestone start origin/main").success();
    let pipeline: Value = serde_json::from_str(&step(
        &repo,
        "BUILDKITE_BUILD_ID=b7 BUILDKITE_RETRY_COUNT=0",
        &cut,
    ))
    .unwrap();
    for job in pipeline["steps"].as_array().unwrap() {
        step(&repo, "", job["command"].as_str().unwrap());
    }
    assert_eq!(ran(&repo), AFFECTED);
}
