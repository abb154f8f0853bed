//! The workspaces in `bazel-examples/`.

use crate::workspace::{PROJECT, Workspace, is_bazel_9};

fn passes_and_verifies(example: &str) {
    let workspace = Workspace::empty();
    let source = format!("{PROJECT}/bazel-examples/{example}/.");
    assert!(
        std::process::Command::new("cp")
            .arg("-R")
            .arg(source)
            .arg(&workspace.root)
            .status()
            .unwrap()
            .success()
    );
    workspace.write(&[(".gitignore", "/bazel-*")]);
    workspace.commit();
    workspace.bazel(&["test", "//..."]).exits(0);
    let run = workspace.tapsel(&["verify"]).exits(0);
    assert!(
        run.stderr.starts_with("nothing missing, nothing extra"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
#[ignore = "needs Bazel"]
fn each_example_passes_and_verifies() {
    passes_and_verifies("macros");
    // Bazel 9 has no rules for C++ and Python built in.
    if !is_bazel_9() {
        passes_and_verifies("shop");
    }
}
