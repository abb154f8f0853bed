//! `tapsel sync`: Bazel's own answer stands wherever nothing has changed since.
//!
//! The modules here lie outside the repository, so tapsel cannot read them.

use std::collections::BTreeSet;
use std::fs;

use crate::workspace::{Workspace, write};

pub const RULES: &str = r#"
def _impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".run")
    ctx.actions.write(script, "true", is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(ctx.files.data))]

check_test = rule(_impl, test = True, attrs = {"data": attr.label_list(allow_files = True)})
"#;
pub const LOAD: &str = "load('//:rules.bzl', 'check_test')\n";
pub const PUBLIC: &str = "package(default_visibility = ['//visibility:public'])\n";
const SUITE: &str = "
def suite(name, specs):
    native.filegroup(name = name + '_specs', srcs = specs)
    for spec in specs:
        check_test(name = name + '_' + spec.removesuffix('.spec'), data = [spec, Label('//:runner')])
";
const ACME_TARGETS: &str = "filegroup(name = 'runner')
filegroup(name = 'back', srcs = [':inner'])
filegroup(name = 'inner', srcs = ['@@//lib'])
";
const USES_SUITE: &str = "load('@acme//:defs.bzl', 'suite')
suite(name = 'u', specs = glob(['*.spec']))
";

/// Writes a module beside the repository. Returns its lines for MODULE.bazel and for WORKSPACE.
pub fn module(
    workspace: &Workspace,
    name: &str,
    version: u64,
    files: &[(&str, &str)],
) -> [String; 2] {
    let path = workspace.outside.path().join(format!("{name}-{version}"));
    write(
        &path.join("MODULE.bazel"),
        &format!("module(name = '{name}')"),
    );
    for (file, text) in [("BUILD", ""), ("WORKSPACE", "")].iter().chain(files) {
        write(&path.join(file), text);
    }
    [
        format!(
            "bazel_dep(name = '{name}')\nlocal_path_override(module_name = '{name}', path = {path:?})\n"
        ),
        format!("local_repository(name = '{name}', path = {path:?})\n"),
    ]
}

/// Commits these files with the modules, and two tests that each read a file and `//lib`.
fn start(workspace: &Workspace, modules: &[String; 2], files: &[(&str, &str)]) {
    let test =
        |name: &str| format!("{LOAD}check_test(name = '{name}', data = ['input.txt', '//lib'])\n");
    workspace.git(&["rm", "-rqf", "--ignore-unmatch", "."]);
    workspace.git(&["clean", "-qfdx"]);
    workspace.write(&[
        ("MODULE.bazel", &modules[0]),
        ("WORKSPACE", &modules[1]),
        (".gitignore", "/bazel-*\n*.local.spec\n"),
        ("BUILD", ""),
        ("rules.bzl", RULES),
        (
            "lib/BUILD",
            &format!("{PUBLIC}filegroup(name = 'lib', srcs = ['lib.txt'])"),
        ),
        ("lib/lib.txt", ""),
        ("a/BUILD", &test("a_test")),
        ("a/input.txt", ""),
        ("b/BUILD", &test("b_test")),
        ("b/input.txt", ""),
    ]);
    workspace.write(files);
    workspace.commit();
    workspace.tapsel(&["sync", "--forget"]).exits(0);
}

fn acme(workspace: &Workspace, version: u64, more: &str) -> [String; 2] {
    let defs = format!("{RULES}{SUITE}{more}");
    let build = format!("{PUBLIC}{ACME_TARGETS}");
    module(
        workspace,
        "acme",
        version,
        &[("defs.bzl", &defs), ("BUILD", &build)],
    )
}

fn start_with_suite(workspace: &Workspace, more: &[(&str, &str)]) {
    let files = [
        ("u/BUILD.bazel", USES_SUITE),
        ("u/one.spec", ""),
        ("u/two.spec", ""),
        ("u/README", ""),
    ];
    start(workspace, &acme(workspace, 1, ""), &[&files, more].concat());
}

/// What an edit to some files selects, with no call of Bazel.
#[track_caller]
fn selects(workspace: &Workspace, files: &[&str]) -> Vec<String> {
    for file in files {
        let text = fs::read_to_string(workspace.root.join(file)).unwrap();
        workspace.write(&[(file, &format!("{text}\n# edited\n"))]);
    }
    workspace.take_calls();
    let run = workspace.tapsel(&["affected", "HEAD"]).exits(0);
    assert_eq!(workspace.take_calls(), [""; 0]);
    workspace.git(&["checkout", "--quiet", "."]);
    Vec::from_iter(BTreeSet::from_iter(run.stdout.lines().map(String::from)))
}

fn sync(workspace: &Workspace) -> String {
    workspace.tapsel(&["sync"]).exits(0).stderr
}

#[track_caller]
fn assert_verified(workspace: &Workspace) {
    let run = workspace.tapsel(&["verify", "--format=json"]);
    let verified = run.exits(0).json();
    for severity in ["missing", "extra", "harmless"] {
        assert_eq!(verified[severity], serde_json::json!([]), "{verified}");
    }
}

#[test]
#[ignore = "needs Bazel"]
fn facts_hold_until_something_that_could_change_them_does() {
    let workspace = Workspace::empty();
    start_with_suite(&workspace, &[]);
    assert_eq!(selects(&workspace, &["u/README"]), ["//u:all"]);
    let state = workspace.state();
    sync(&workspace);
    assert_eq!(workspace.state(), state);
    assert_eq!(
        selects(&workspace, &["u/one.spec", "u/README"]),
        ["//u:u_one"]
    );
    assert_verified(&workspace);

    workspace.take_calls();
    assert!(sync(&workspace).contains("up to date"));
    assert_eq!(workspace.take_calls(), [""; 0]);

    // Another package changes.
    let more = format!("{LOAD}check_test(name = 'more', data = ['input.txt'])");
    workspace.write(&[("a/BUILD", &more)]);
    workspace.commit();
    assert_eq!(
        selects(&workspace, &["u/two.spec", "a/input.txt"]),
        ["//a:more", "//u:u_two"]
    );

    // The macro can glob a new file.
    workspace.write(&[("u/three.spec", "")]);
    workspace.commit();
    assert_eq!(selects(&workspace, &["u/three.spec"]), ["//u:all"]);
    sync(&workspace);
    assert_eq!(selects(&workspace, &["u/three.spec"]), ["//u:u_three"]);

    // A newer module has another macro.
    let newer = acme(
        &workspace,
        2,
        "    check_test(name = name + '_readme', data = ['README'])\n",
    );
    workspace.write(&[("MODULE.bazel", &newer[0]), ("WORKSPACE", &newer[1])]);
    workspace.commit();
    assert_eq!(selects(&workspace, &["u/README"]), ["//u:all"]);
    sync(&workspace);
    assert_eq!(selects(&workspace, &["u/README"]), ["//u:u_readme"]);
}

#[test]
#[ignore = "needs Bazel"]
fn edges_that_tapsel_cannot_see_are_followed() {
    let workspace = Workspace::empty();
    let uses_back = format!("{LOAD}check_test(name = 'c_test', data = ['@acme//:back'])");
    start_with_suite(&workspace, &[("c/BUILD", &uses_back)]);
    workspace.tapsel(&["sync", "--main-only"]).exits(0);
    assert_eq!(
        selects(&workspace, &["lib/lib.txt"]),
        ["//a:a_test", "//b:b_test"]
    );
    sync(&workspace);
    assert_eq!(
        selects(&workspace, &["lib/lib.txt"]),
        ["//a:a_test", "//b:b_test", "//c:c_test"]
    );
    assert_verified(&workspace);

    // This rules_shell adds an input that the model knows nothing of.
    let sh_test = format!(
        "{RULES}def sh_test(name, srcs):\n    check_test(name = name, data = srcs + ['@@//lib'])\n"
    );
    let sh_binary = "def _impl(ctx):\n    pass\n\nsh_binary = rule(_impl, executable = True, attrs = {'srcs': attr.label_list(allow_files = True)})";
    let files = [
        ("shell/BUILD", ""),
        ("shell/sh_test.bzl", &sh_test),
        ("shell/sh_binary.bzl", sh_binary),
    ];
    let rules_shell = module(&workspace, "rules_shell", 1, &files);
    let build = "load('@rules_shell//shell:sh_test.bzl', 'sh_test')\nsh_test(name = 's_test', srcs = ['t.sh'])\n";
    start(
        &workspace,
        &rules_shell,
        &[("s/BUILD", build), ("s/t.sh", "")],
    );
    assert_eq!(
        selects(&workspace, &["lib/lib.txt"]),
        ["//a:a_test", "//b:b_test"]
    );
    let messages = sync(&workspace);
    assert!(messages.contains("sh_test of @rules_shell"), "{messages}");
    assert_eq!(
        selects(&workspace, &["lib/lib.txt"]),
        ["//a:a_test", "//b:b_test", "//s:s_test"]
    );

    // A new package does not trust the model either.
    workspace.write(&[("t/BUILD", build), ("t/t.sh", "")]);
    workspace.commit();
    assert_eq!(
        selects(&workspace, &["lib/lib.txt"]),
        ["//a:a_test", "//b:b_test", "//s:s_test", "//t:all"]
    );
}

#[test]
#[ignore = "needs Bazel"]
fn helpers_that_a_model_leaves_out_are_no_fault() {
    let workspace = Workspace::empty();
    let sh_test = format!(
        "{RULES}def sh_test(name, srcs):
    native.filegroup(name = name + '_files', srcs = srcs)
    check_test(name = name, data = [name + '_files'])
"
    );
    let files = [("shell/BUILD", ""), ("shell/sh_test.bzl", &sh_test)];
    let rules_shell = module(&workspace, "rules_shell", 1, &files);
    let build = "load('@rules_shell//shell:sh_test.bzl', 'sh_test')\nsh_test(name = 's_test', srcs = ['t.sh'])\n";
    start(
        &workspace,
        &rules_shell,
        &[("s/BUILD.bazel", build), ("s/t.sh", "")],
    );

    let before = workspace
        .tapsel(&["verify", "--format=json"])
        .exits(0)
        .json();
    assert_eq!(before["harmless"][0]["cause"], "helper", "{before}");
    workspace.tapsel(&["sync", "--main-only"]).exits(0);
    assert_verified(&workspace);
    assert_eq!(selects(&workspace, &["s/t.sh"]), ["//s:s_test"]);
}

#[test]
#[ignore = "needs Bazel"]
fn what_bazel_did_not_see_as_committed_is_left_out() {
    let workspace = Workspace::empty();
    let broken = "load('@missing//:defs.bzl', 'suite')\nsuite(name = 'x')";
    start_with_suite(
        &workspace,
        &[
            ("x/BUILD", broken),
            ("x/x.txt", ""),
            ("y/BUILD.bazel", "filegroup(name = 'y')\nfail('half way')"),
        ],
    );

    workspace.write(&[("u/mine.local.spec", "")]);
    let messages = sync(&workspace);
    assert!(
        messages.contains("cannot load them: //x, //y") && messages.contains("git ignores: //u"),
        "{messages}"
    );
    assert_eq!(
        selects(&workspace, &["u/one.spec", "x/x.txt"]),
        ["//u:all", "//x:all"]
    );

    // With an edit, Bazel runs on a copy of the commit.
    workspace.write(&[("u/BUILD.bazel", &USES_SUITE.replace("'u'", "'edited'"))]);
    let state = workspace.state();
    workspace.tapsel(&["sync", "--force"]).exits(0);
    assert_eq!(workspace.state(), state);
    workspace.git(&["checkout", "--quiet", "."]);
    assert_eq!(selects(&workspace, &["u/one.spec"]), ["//u:u_one"]);

    // A package that a later sync cannot use keeps its facts.
    workspace.tapsel(&["sync", "--force"]).exits(0);
    assert_eq!(selects(&workspace, &["u/one.spec"]), ["//u:u_one"]);
}
