//! The way to pin tapsel that `docs/install.md` shows.

use std::path::Path;

use crate::workspace::{PROJECT, Workspace, is_bazel_9};

#[test]
#[ignore = "needs Bazel"]
fn a_release_archive_runs_from_a_module() {
    let rules =
        "load('//rules:scripts.bzl', 'script_test')\nscript_test(name = 't', srcs = ['a.txt'])";
    let workspace = Workspace::with(&[("p/BUILD", rules), ("p/a.txt", "")]);
    let dist = workspace.outside.path().join("dist");
    let arguments = [env!("CARGO_BIN_EXE_tapsel"), dist.to_str().unwrap()];
    let packed = workspace
        .command(Path::new(PROJECT).join("packaging/archive"), &arguments)
        .output()
        .unwrap();
    let archive = String::from_utf8(packed.stdout).unwrap();
    let sum = std::fs::read_to_string(format!("{}.sha256", archive.trim())).unwrap();

    // With --distdir, Bazel takes the file of that name and sum, and asks no server.
    let name = archive.trim().rsplit('/').next().unwrap();
    let call = format!(
        "http_archive(name = 'tapsel', url = 'file:///releases/{name}', sha256 = '{}')",
        &sum[..64]
    );
    let source = "'@bazel_tools//tools/build_defs/repo:http.bzl', 'http_archive'";
    match is_bazel_9() {
        true => workspace.write(&[(
            "MODULE.bazel",
            &format!("http_archive = use_repo_rule({source})\n{call}"),
        )]),
        false => workspace.write(&[("WORKSPACE", &format!("load({source})\n{call}"))]),
    }
    let distdir = format!("--distdir={}", dist.display());
    let arguments = [
        "run",
        &distdir,
        "--repository_cache=",
        "@tapsel",
        "--",
        "affected",
        "--files",
        "a.txt",
    ];
    let mut run = workspace.command(workspace.outside.path().join("bazel"), &arguments);
    let run =
        crate::workspace::Run::from(run.current_dir(workspace.root.join("p")).output().unwrap());
    assert_eq!(run.exits(0).stdout, "//p:t\n");
}
