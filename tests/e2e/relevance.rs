//! The order with no recorded results: what it goes by, what it may read, and how it is fitted.

use crate::repo::Repo;

/// Twelve tests of one library with two files. Each test calls a function of its own.
const LIBRARY: &str = r#"
    put MODULE.bazel ''
    put lib/BUILD 'cc_library(name = "lib", srcs = ["core.cc", "more.cc"], visibility = ["//visibility:public"])'
    put checks/BUILD '[cc_test(name = name, srcs = [name + "_test.cc"], deps = ["//lib"], size = "large" if name == "a" else "small") for name in "abcdefghijkl".elems()]'
    files lib/more.cc
    for name in {a..l}; do
        add lib/core.cc "int compute_$name() {"$'\n'"  return 0; // $name"$'\n}'
        put checks/${name}_test.cc "int main() { return compute_$name(); }"
    done
    commit
"#;
/// An edit inside the function that only `//checks:h` calls.
const EDIT: &str = "swap lib/core.cc '0; // h' '1; // h'; commit";

fn order(repo: &Repo, arguments: &str) -> Vec<String> {
    let outcome = repo.run(&format!("affected {arguments}"));
    outcome.success().lines().map(String::from).collect()
}

fn why(repo: &Repo, label: &str) -> String {
    repo.run(&format!("why {label} HEAD~1"))
        .success()
        .to_owned()
}

#[test]
fn a_test_that_calls_the_edited_function_comes_first() {
    let repo = Repo::from(&format!("{LIBRARY} {EDIT}"));
    let cold = order(&repo, "HEAD~1");
    assert_eq!(cold[0], "//checks:h");
    // Of tests that tie, the large one is last, although its label is the first.
    assert_eq!(cold[11], "//checks:a");
    assert_eq!(order(&repo, "HEAD~1"), cold);
    assert_eq!(order(&repo, "HEAD~1 --no-cache"), cold);
    let explanation = why(&repo, "//checks:h");
    assert!(
        explanation.contains("It is number 1 of 12 tests"),
        "{explanation}"
    );
    assert!(
        explanation.contains("its sources use names from in or around the changed lines"),
        "{explanation}"
    );

    repo.sh("swap lib/core.cc '0; // e' '1; // e'");
    assert_eq!(order(&repo, "HEAD")[0], "//checks:e");
}

#[test]
fn a_test_that_was_edited_with_the_file_before_comes_first() {
    let repo = Repo::from(&format!(
        "{LIBRARY} edit lib/more.cc checks/j_test.cc; commit; add lib/more.cc '// x'; commit"
    ));
    assert_eq!(order(&repo, "HEAD~1")[0], "//checks:j");
    let explanation = why(&repo, "//checks:j");
    assert!(
        explanation.contains("recent commits edited it together with the changed files"),
        "{explanation}"
    );
}

#[test]
fn a_narrow_path_comes_before_one_through_a_widely_used_library() {
    let repo = Repo::from(
        r#"put MODULE.bazel ''; files core.cc
        put BUILD '
cc_library(name = "core", srcs = ["core.cc"])
cc_library(name = "wide", deps = [":core"])
cc_library(name = "narrow", deps = [":core"])
[cc_test(name = name, deps = [":wide"]) for name in "abcdef".elems()]
cc_test(name = "z", deps = [":narrow"])'
        commit; edit core.cc; commit"#,
    );
    assert_eq!(order(&repo, "HEAD~1")[0], "//:z");
}

#[test]
fn a_wrapper_has_the_sources_of_the_program_that_it_runs() {
    let repo = Repo::from(&format!(
        r#"{LIBRARY}
        add checks/BUILD '[sh_test(name = name, data = [program, "//lib"]) for name, program in [("beside", ":h"), ("below", "//checks/bin:program_test"), ("another", "//checks/bin:tool")]]'
        put checks/bin/BUILD '[cc_binary(name = name, srcs = ["main.cc"], visibility = ["//visibility:public"]) for name in ["program_test", "tool"]]'
        put checks/bin/main.cc 'compute_h();'; commit; {EDIT}"#
    ));
    let mut first = order(&repo, "HEAD~1")[..3].to_vec();
    first.sort();
    assert_eq!(first, ["//checks:below", "//checks:beside", "//checks:h"]);
}

#[test]
fn a_partial_clone_selects_the_same_and_fetches_no_source() {
    let clone = r#"git clone -q --bare --filter=blob:none "file://$PWD" ../clone; cd ../clone"#;
    let repo = Repo::from(&format!("{LIBRARY} {EDIT}; {clone}"));
    assert_eq!(order(&repo, "HEAD~1..HEAD").len(), 12);
    let missing = repo.sh("git rev-list --objects --missing=print HEAD");
    for id in repo
        .sh("git rev-parse HEAD:checks/h_test.cc HEAD:lib/core.cc")
        .lines()
    {
        assert!(missing.contains(&format!("?{id}")), "{missing}");
    }
    // What could not be read is not cached as empty.
    repo.sh("git show HEAD:checks/h_test.cc HEAD:lib/core.cc HEAD~1:lib/core.cc");
    assert_eq!(order(&repo, "HEAD~1..HEAD")[0], "//checks:h");
}

#[test]
fn a_budget_goes_by_sizes_until_durations_are_recorded() {
    let repo = Repo::from(&format!("{LIBRARY} {EDIT}"));
    let outcome = repo.run("affected HEAD~1 --budget 13s");
    assert_eq!(outcome.success(), "//checks:h\n//checks:b\n");
    assert!(
        outcome.stderr.contains("goes by each test's size"),
        "{outcome}"
    );
    assert_eq!(order(&repo, "HEAD~1 --budget 155s").len(), 11);
    assert_eq!(order(&repo, "HEAD~1 --budget 156s").len(), 12);

    repo.sh("edit checks/a_test.cc");
    assert_eq!(order(&repo, "HEAD~1 --budget 1s"), ["//checks:a"]);
}

/// Twelve commits that each edit one function and the test that calls it.
const CO_CHANGES: &str = r#"for name in {a..l}; do swap lib/core.cc "0; // $name" "2; // $name"; edit checks/${name}_test.cc; commit; done"#;

#[test]
fn a_fit_is_judged_on_later_commits_and_its_weights_can_be_used() {
    let repo = Repo::from(&format!("{LIBRARY} {CO_CHANGES}"));
    let fit = repo
        .run("fit --format json --output ../weights.toml")
        .json();
    let validation = &fit["repositories"][0];
    assert_eq!(validation["commits"], 3);
    assert_eq!(validation["distance"]["apfd"]["value"], 0.5);
    assert_eq!(validation["fitted"]["recall_in_first_tenth"]["value"], 1.0);
    // No test is edited twice, so a co-change that helped would have seen the commit itself.
    assert_eq!(fit["weights"]["co_change"], 0.0);
    assert!(repo.run("fit").success().contains("This is a proxy"));

    repo.sh("swap lib/core.cc '2; // h' '3; // h'");
    assert_eq!(
        order(&repo, "HEAD --weights ../weights.toml")[0],
        "//checks:h"
    );
    repo.sh("sed -i 's/= .*/= 0/' ../weights.toml");
    assert_eq!(
        order(&repo, "HEAD --weights ../weights.toml")[0],
        "//checks:b"
    );
    repo.sh("add ../weights.toml 'speed = 1'");
    let refused = repo.run("affected HEAD --weights ../weights.toml");
    assert_eq!(refused.status, Some(1));
    assert!(
        refused.stderr.contains("there is no feature `speed`"),
        "{refused}"
    );
}

#[test]
fn a_fit_on_too_few_commits_is_refused() {
    let refused = Repo::from(&format!("{LIBRARY} {CO_CHANGES}")).run("fit --commits 5");
    assert_eq!(refused.status, Some(1));
    assert!(
        refused.stderr.contains("a fit needs 10 commits"),
        "{refused}"
    );
}

#[test]
fn replay_judges_the_order_on_co_changes_and_calls_that_a_proxy() {
    let repo = Repo::from(&format!("{LIBRARY} {CO_CHANGES}"));
    let proxy = &repo.run("replay --format json").json()["co_change_proxy"];
    assert_eq!(proxy["commits"], 12);
    assert_eq!(proxy["distance"]["apfd"]["value"], 0.5);
    assert!(
        proxy["history_free"]["apfd"]["value"].as_f64() > Some(0.8),
        "{proxy}"
    );
    assert!(
        repo.run("replay --details")
            .success()
            .contains("The order with no results (proxy)")
    );
}

/// Makes the most relevant test pass and others fail, or the reverse, and returns the factor that
/// `why` then gives the identifiers of `//checks:h`.
fn factor_after_results(is_relevance_right: bool) -> f64 {
    let repo = Repo::from(&format!("{LIBRARY} {EDIT}"));
    let mut csv = String::from("commit,time,target,status,duration,relevance\n");
    for build in 0..60 {
        let time = jiff::Timestamp::from_second(1_704_110_400 + 3600 * build).unwrap();
        let relevant = build * 5 % 12;
        let failing = if is_relevance_right {
            relevant
        } else {
            (relevant + 3) % 12
        };
        for (test, name) in (0..).zip('a'..='l') {
            let status = if test == failing { "FAILED" } else { "PASSED" };
            let relevance = if test == relevant { 200 } else { 0 };
            csv += &format!("b{build},{time},//checks:{name},{status},1,{relevance}\n");
        }
    }
    repo.run_with_input("results import -", csv.as_bytes())
        .success();
    let explanation = why(&repo, "//checks:h");
    let line = explanation
        .lines()
        .find(|line| line.contains("the changed lines"));
    line.map_or(1.0, |line| {
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    })
}

#[test]
fn results_correct_how_much_relevance_counts() {
    let confirmed = factor_after_results(true);
    let refuted = factor_after_results(false);
    assert!(confirmed > 3.0 * refuted, "{confirmed} against {refuted}");
}
