//! `tapsel affected --ask-bazel`

use crate::workspace::Workspace;

const PLAIN: &str = "load('//rules:rules.bzl', 'check_test')
exports_files(['a.txt'])
check_test(name = 'own', srcs = ['own.txt'])
check_test(name = 'pulled', srcs = ['a.txt'], tags = ['manual'])
test_suite(name = 'inner', tests = [':pulled'], tags = ['manual'])
";
const UNSURE: &str = "load('@foreign//:defs.bzl', 'foreign_suite', 'foreign_tests')
foreign_tests(name = 'é', srcs = ['//plain:a.txt'])
foreign_suite(name = 'suite', tests = ['//plain:inner', '//plain:own'])
";
const ODD: &str = "load('@foreign//:defs.bzl', 'foreign_tests')\nforeign_tests(name = 'x', srcs = ['//plain:a.txt'])";

#[test]
#[ignore = "needs Bazel"]
fn one_query_turns_wildcards_into_tests() {
    let workspace = Workspace::with(&[
        ("plain/BUILD", PLAIN),
        ("plain/a.txt", ""),
        ("plain/own.txt", ""),
        ("unsure/BUILD", UNSURE),
        ("it's (odd) + so/BUILD", ODD),
        (
            "alone/BUILD",
            "load('//rules:rules.bzl', 'check_test')\ncheck_test(name = 't', srcs = ['t.txt'])",
        ),
        ("alone/t.txt", ""),
    ]);
    let ask = |more: &[&str]| {
        workspace
            .tapsel(&[&["affected", "HEAD", "--ask-bazel"], more].concat())
            .exits(0)
    };

    let sure = workspace
        .tapsel(&["affected", "--ask-bazel", "--files", "alone/t.txt"])
        .exits(0);
    assert_eq!(
        (sure.sorted_lines(), workspace.take_calls()),
        (vec!["//alone:t"], vec![])
    );

    workspace.write(&[("plain/a.txt", "changed")]);
    let state = workspace.state();
    let odd = ["//it's (odd) + so:x_quick", "//it's (odd) + so:x_slow"];
    assert_eq!(
        ask(&[]).sorted_lines(),
        [
            odd[0],
            odd[1],
            "//plain:pulled",
            "//unsure:é_quick",
            "//unsure:é_slow"
        ]
    );
    assert_eq!(workspace.take_calls().len(), 1);
    assert_eq!(workspace.state(), state);
    assert_eq!(
        ask(&["--tags=slow"]).sorted_lines(),
        [odd[1], "//unsure:é_slow"]
    );
    assert_eq!(
        ask(&["//unsure:é_quick"]).sorted_lines(),
        ["//unsure:é_quick"]
    );
    assert!(
        ask(&["//unsure:suite"])
            .sorted_lines()
            .contains(&"//plain:pulled")
    );

    let wide = workspace
        .tapsel(&["affected", "HEAD", "//unsure:all", "--format=json"])
        .exits(0)
        .json();
    let exact = ask(&["//unsure:all", "--format=json"]).json();
    for field in ["distance", "reason", "cause"] {
        assert_eq!(exact["tests"][0][field], wide["tests"][0][field], "{field}");
    }
    assert_eq!(
        (
            wide["unsure"][0]["package"].as_str(),
            exact["unsure"].get(0)
        ),
        (Some("//unsure"), None)
    );

    workspace.write(&[(
        "unsure/BUILD",
        &format!("{UNSURE}foreign_tests(name = 'bad', no_such_attribute = 1)"),
    )]);
    let broken = ask(&[]);
    assert_eq!(broken.sorted_lines(), [odd[0], odd[1], "//unsure:all"]);
    assert!(
        broken.stderr.contains("//unsure:all stays") && broken.stderr.contains("no_such_attribute")
    );

    for program in ["no-such-bazel", "false"] {
        let failed = ask(&["--bazel", program]);
        assert_eq!(
            failed.sorted_lines(),
            ["//it's (odd) + so:all", "//unsure:all"]
        );
        assert!(
            failed.stderr.contains("the wildcards stay") && failed.stderr.contains(program),
            "{}",
            failed.stderr
        );
    }
}

#[test]
#[ignore = "needs Bazel"]
fn the_names_are_those_of_the_head_revision() {
    let workspace = Workspace::with(&[
        ("plain/BUILD", "exports_files(['a.txt'])"),
        ("plain/a.txt", ""),
    ]);
    workspace.write(&[("unsure/BUILD", ODD)]);
    workspace.commit();
    workspace.write(&[("unsure/BUILD", &ODD.replace("'x'", "'renamed'"))]);
    let state = workspace.state();
    let run = workspace
        .tapsel(&["affected", "HEAD~1..HEAD", "--ask-bazel"])
        .exits(0);
    assert_eq!(run.sorted_lines(), ["//unsure:x_quick", "//unsure:x_slow"]);
    assert_eq!(workspace.state(), state);
}
