//! A git repository in a temporary folder, with a Bazel server of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;
use tempfile::TempDir;

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// A server that lives for minutes gains nothing from an optimizing compiler or parallel collection.
const JVM_FLAGS: &str = "--host_jvm_args=-XX:TieredStopAtLevel=1 --host_jvm_args=-XX:+UseSerialGC";

/// Servers are heavy, so tests take turns.
static TURN: Mutex<()> = Mutex::new(());

pub struct Workspace {
    pub root: PathBuf,
    /// Holds the repository, and beside it all that must stay out of it.
    pub outside: TempDir,
    output_base: OnceLock<PathBuf>,
    _turn: MutexGuard<'static, ()>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn is_bazel_9() -> bool {
    std::env::var("BAZEL_MAJOR").is_ok_and(|major| major == "9")
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl Workspace {
    pub fn empty() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let outside = TempDir::new().unwrap();
        let at = |path: &str| outside.path().join(path);
        write(
            &at("foreign/defs.bzl"),
            include_str!("starlark/foreign.bzl"),
        );
        write(&at("foreign/MODULE.bazel"), "module(name = 'foreign')");
        ["foreign/BUILD", "foreign/WORKSPACE", "calls", "tmp/.keep"]
            .iter()
            .for_each(|path| write(&at(path), ""));
        let log = at("calls").display().to_string();
        write(
            &at("bazel"),
            &format!(
                "#!/bin/sh\necho \"$*\" >>'{log}'\n: >\"${{0%/*}}/started\"\n\
                 exec '{PROJECT}/tools/offline-bazel' {JVM_FLAGS} \"$@\"\n"
            ),
        );
        fs::set_permissions(at("bazel"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(at("repository")).unwrap();
        let workspace = Self {
            root: at("repository"),
            outside,
            output_base: OnceLock::new(),
            _turn: turn,
        };
        workspace.git(&["init", "--quiet", "--initial-branch=main"]);
        workspace
    }

    /// Commits these files, with the rules in `//rules` and the ruleset `@foreign`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let workspace = Self::empty();
        let (module, legacy) = workspace.foreign_declarations();
        workspace.write(&[
            ("MODULE.bazel", &module),
            ("WORKSPACE", &legacy),
            ("rules/BUILD", ""),
            ("rules/rules.bzl", include_str!("starlark/rules.bzl")),
            ("rules/scripts.bzl", include_str!("starlark/scripts.bzl")),
            (
                "rules/constants.bzl",
                include_str!("starlark/constants.bzl"),
            ),
        ]);
        workspace.write(files);
        workspace.commit();
        workspace
    }

    /// For MODULE.bazel and for WORKSPACE.
    fn foreign_declarations(&self) -> (String, String) {
        let path = self.outside.path().join("foreign");
        (
            format!(
                "bazel_dep(name = 'foreign')\nlocal_path_override(module_name = 'foreign', path = {path:?})\n"
            ),
            format!("local_repository(name = 'foreign', path = {path:?})\n"),
        )
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        files
            .iter()
            .for_each(|(path, text)| write(&self.root.join(path), text));
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=change"]);
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root);
        for (name, _) in std::env::vars()
            .filter(|(name, _)| name.starts_with("TAPSEL_") || name.starts_with("GIT_"))
        {
            command.env_remove(name);
        }
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("TAPSEL_BAZEL", self.outside.path().join("bazel"))
            .env("TMPDIR", self.outside.path().join("tmp"));
        command
    }

    fn run(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Run {
        Run::from(self.command(program, arguments).output().unwrap())
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "protocol.file.allow=always",
        ];
        self.run("git", &[&settings, arguments].concat())
            .exits(0)
            .stdout
    }

    pub fn tapsel(&self, arguments: &[&str]) -> Run {
        self.run(env!("CARGO_BIN_EXE_tapsel"), arguments)
    }

    pub fn bazel(&self, arguments: &[&str]) -> Run {
        Run::from(self.bazel_output(arguments))
    }

    /// Runs Bazel, and keeps its output as bytes.
    pub fn bazel_output(&self, arguments: &[&str]) -> Output {
        let program = self.outside.path().join("bazel");
        self.command(program, arguments).output().unwrap()
    }

    /// The directory in which Bazel keeps other repositories and its outputs.
    pub fn output_base(&self) -> &Path {
        self.output_base.get_or_init(|| {
            let info = self.bazel(&["info", "output_base"]).exits(0);
            info.stdout.trim().into()
        })
    }

    /// The command lines that Bazel was started with since the last call.
    pub fn take_calls(&self) -> Vec<String> {
        let log = self.outside.path().join("calls");
        let calls = fs::read_to_string(&log)
            .unwrap()
            .lines()
            .map(String::from)
            .collect();
        write(&log, "");
        calls
    }

    /// The work tree, index and refs, and the temporary files that tapsel has left.
    pub fn state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
            "--ignored",
            "-uall",
        ];
        let names = fs::read_dir(self.outside.path().join("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        let left: Vec<_> = names
            .filter(|name| name.to_string_lossy().starts_with("tapsel-"))
            .collect();
        let listed = [&status[..], &["for-each-ref"], &["worktree", "list"]]
            .map(|arguments| self.git(arguments));
        (
            listed,
            fs::read(self.root.join(".git/index")).unwrap(),
            left,
        )
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // This stops the server too, but would first start one if Bazel never ran.
        if self.outside.path().join("started").exists() {
            self.bazel(&["clean", "--expunge"]);
        }
    }
}

impl From<Output> for Run {
    fn from(
        Output {
            status,
            stdout,
            stderr,
        }: Output,
    ) -> Self {
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run {
            code: status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    pub fn sorted_lines(&self) -> Vec<&str> {
        let mut lines: Vec<_> = self.stdout.lines().collect();
        lines.sort_unstable();
        lines
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
