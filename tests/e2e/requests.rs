//! Requests that must not end green with too little run. `testdata/scenarios/requests.toml` has the variations.

use tapsel::Selector;

use crate::repo::{Repo, testdata};

const USERS_OF_HTTP: [&str; 2] = ["//app:server_test", "//net:http_test"];
const TRIGGER: &str =
    r#"put tapsel.toml 'triggers = [{ paths = ["docs"], targets = ["//app:smoke"] }]'"#;

#[test]
fn a_change_cannot_set_its_own_cutoff() {
    let repo = Repo::with(
        "git checkout -qb topic; edit net/http.cc; put tapsel.toml 'max_distance = 1'; commit",
    );
    assert_eq!(repo.labels("main"), USERS_OF_HTTP);
    assert!(repo.run("affected main").stderr.contains("no max_distance"));

    repo.run("test main --write-plan ../plan").success();
    assert!(repo.sh("cat ../plan").contains("\"deferred\": []"));

    let selection = Selector::new(&repo.folder)
        .revisions("main")
        .select()
        .unwrap();
    assert_eq!((selection.tests.len(), selection.deferred.len()), (2, 0));
    assert!(selection.warnings[0].contains("no max_distance"));

    // A flag is the user's own choice, and the setting applies from the next change on.
    assert_eq!(repo.labels("main --max-distance 2"), ["//net:http_test"]);
    repo.sh("edit net/http.cc");
    assert!(repo.labels("HEAD").is_empty());
}

#[test]
fn a_change_cannot_drop_the_trigger_that_covers_it() {
    let repo = Repo::with(&format!(
        "{TRIGGER}; commit; edit docs/guide.md; git rm -q tapsel.toml; commit"
    ));
    assert_eq!(repo.labels("HEAD~1"), ["//app:smoke"]);
    let why = repo.run("why //app:smoke HEAD~1");
    assert!(why.success().contains("triggered in tapsel.toml"), "{why}");
}

#[test]
fn a_milestone_follows_the_triggers_that_each_commit_had() {
    let repo = Repo::with(&format!("{TRIGGER}; commit"));
    repo.run("milestone start HEAD").success();
    repo.sh("edit docs/guide.md; commit; git rm -q tapsel.toml; commit");
    assert_eq!(
        repo.run("milestone cut --format labels").success(),
        "//app:smoke\n"
    );
}

#[test]
fn a_cut_takes_a_new_cutoff_only_from_the_next_milestone_on() {
    let repo = Repo::with("");
    repo.run("milestone start HEAD").success();
    repo.sh("put tapsel.toml 'max_distance = 2'; commit; edit base/strings.h; commit");
    let cut = || repo.run("milestone cut --format json").json();
    let first = cut();
    assert_eq!(first["tests"].as_array().unwrap().len(), 3);
    assert_eq!(cut()["id"], first["id"], "a retry is no new milestone");
    repo.sh("edit base/strings.h; commit");
    assert_eq!(cut()["tests"].as_array().unwrap().len(), 1);
}

#[test]
fn an_empty_list_of_files_is_refused() {
    let repo = Repo::with("").with_fake_bazel("");
    for command in ["test --files -", "affected --files -"] {
        assert_eq!(repo.run_with_input(command, b"\n").status, Some(1));
        let allowed = format!("{command} --allow-empty");
        repo.run_with_input(&allowed, b"\n").success();
    }
}

#[test]
fn a_base_that_is_the_head_is_refused() {
    let repo = Repo::with("edit net/http.cc; commit; git update-ref refs/remotes/origin/main HEAD")
        .with_fake_bazel("");
    for command in ["test", "affected", "risk", "why //app:smoke"] {
        for revisions in ["origin/main", "..HEAD"] {
            let arguments = format!("{command} {revisions}");
            assert_eq!(repo.run(&arguments).status, Some(1), "{arguments}");
            repo.run(&format!("{arguments} --allow-empty")).success();
        }
    }
    assert!(repo.labels("HEAD").is_empty());
    assert!(repo.take_calls().is_empty());

    let selector = Selector::new(&repo.folder).revisions("origin/main");
    assert!(selector.select().is_err());
    assert!(selector.allow_empty().select().unwrap().tests.is_empty());
}

#[test]
fn a_base_of_zeros_runs_every_test() {
    let repo = Repo::with("").with_fake_bazel("");
    repo.run(&format!("test {}..HEAD", "0".repeat(40)))
        .success();
    let ran = repo.take_calls().concat();
    for test in [
        "//app:server_test",
        "//app:smoke",
        "//base:strings_test",
        "//net:http_test",
    ] {
        assert!(ran.contains(&test.into()), "{ran:?}");
    }
}

#[test]
fn a_tag_that_no_target_has_is_refused() {
    let repo = Repo::with("edit net/http.cc").with_fake_bazel("");
    let outcome = repo.run("test HEAD --tags smoek");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("`smoek`"), "{outcome}");
}

#[test]
fn a_manual_test_that_is_named_runs() {
    let repo = Repo::with(
        r#"add net/BUILD 'cc_test(name = "soak", deps = [":http"], tags = ["manual"])'; commit; edit net/http.cc"#,
    )
    .with_fake_bazel("exit 3");
    assert_eq!(repo.run("test HEAD //net:soak").status, Some(3));
    assert_eq!(repo.take_calls(), [["//net:soak"]]);
}

#[test]
fn a_manual_build_that_is_named_is_listed() {
    let repo = Repo::with(
        r#"add net/BUILD 'cc_binary(name = "push", deps = [":http"], tags = ["manual"])'; commit; edit net/http.cc"#,
    );
    assert_eq!(
        repo.run("affected HEAD --builds //net:push").success(),
        "//net:push\n"
    );
}

#[test]
fn affected_names_each_flag_that_it_does_not_use() {
    let repo = Repo::with("edit net/http.cc");
    let outcome =
        repo.run("affected HEAD -- --nonsense -c opt --config app --//net:x=1 -k //... -app/...");
    assert_eq!(outcome.success(), "//net:http_test\n");
    for flag in ["--nonsense", "--compilation_mode=opt", "--keep_going"] {
        assert!(outcome.stderr.contains(&format!("`{flag}`")), "{outcome}");
    }
    let ambiguous = repo.run("affected HEAD -- --unheard_of //app:smoke");
    assert_eq!(ambiguous.status, Some(2), "{ambiguous}");
}

#[test]
fn the_shell_recipe_fails_when_tapsel_is_killed() {
    let page = std::fs::read_to_string(testdata("../docs/concepts.md")).unwrap();
    let (_, rest) = page.split_once("```sh\n").unwrap();
    let (recipe, _) = rest.split_once("```").unwrap();
    let repo = Repo::with("git update-ref refs/remotes/origin/main HEAD; edit app/smoke.sh");
    // The recipe runs in a shell without `-e`, and this returns what it prints and its exit code.
    let run_with = |tapsel: &str| {
        let tools = format!("tapsel() {{ {tapsel}; }}\nbazel() {{ cat targets.txt; }}");
        repo.write("../recipe", format!("{tools}\n{recipe}"));
        repo.sh("bash ../recipe && echo 0 || echo $?")
    };
    let real = format!("'{}' \"$@\"", env!("CARGO_BIN_EXE_tapsel"));
    assert_eq!(run_with(&real), "//app:smoke\n0\n");
    assert_eq!(run_with("sh -c 'kill -KILL $$'"), "137\n");
}
