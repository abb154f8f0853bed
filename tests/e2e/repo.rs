//! A git repository in a temporary folder, cut off from the user's settings.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fmt, fs};

use serde_json::Value as Json;
use tempfile::TempDir;

// The three tests of the common workspace.
pub const STRINGS: &str = "//base:strings_test";
pub const HTTP: &str = "//net:http_test";
pub const SERVER: &str = "//app:server_test";

const HELPERS: &str = include_str!("../../testdata/scenarios/workspace.sh");
const GIT_CONFIG: &str = r#"
[user]
name = dev
email = dev@example.com
[init]
defaultBranch = main
templateDir =
[maintenance]
auto = false
[protocol "file"]
allow = always
[uploadpack]
allowFilter = true
"#;
/// Fixed, so that commit ids and scores are the same in every run.
const DATE: &str = "2024-01-01T12:00:00Z";

pub struct Repo {
    home: TempDir,
    /// Where commands run.
    pub folder: PathBuf,
    /// Set for each run of tapsel.
    pub variables: Vec<(&'static str, String)>,
}

pub struct Outcome {
    /// Absent after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("testdata")
        .join(path)
}

impl Repo {
    /// Runs shell steps in an empty repository.
    pub fn from(steps: &str) -> Self {
        let home = TempDir::new().unwrap();
        fs::write(home.path().join(".gitconfig"), GIT_CONFIG).unwrap();
        let mut repo = Self {
            folder: home.path().canonicalize().unwrap(),
            home,
            variables: Vec::new(),
        };
        repo.folder = repo
            .sh(&format!("git init -q repo; cd repo\n{steps}\npwd"))
            .lines()
            .last()
            .unwrap()
            .into();
        repo
    }

    /// The common workspace of `workspace.sh` in one commit, then these steps.
    pub fn with(steps: &str) -> Self {
        Self::from(&format!("workspace; commit base\n{steps}"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap());
        command
            .env("HOME", self.home.path())
            .env("GIT_CEILING_DIRECTORIES", self.home.path());
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_DATE", DATE),
            ("GIT_COMMITTER_DATE", DATE),
        ]);
        command
    }

    /// Runs shell steps, which may call the helpers of `workspace.sh`, and returns what they print.
    pub fn sh(&self, steps: &str) -> String {
        let outcome = self.finish(
            self.command("bash")
                .arg("-euc")
                .arg(format!("{HELPERS}\n{steps}")),
        );
        assert_eq!(
            outcome.status,
            Some(0),
            "these steps failed:\n{steps}\n{}",
            outcome.stderr
        );
        outcome.stdout
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn id(&self, revision: &str) -> String {
        self.sh(&format!("git rev-parse {revision}")).trim().into()
    }

    /// Makes tapsel run these shell steps in place of Bazel. Each call's patterns are added to `../calls` as one line.
    pub fn with_fake_bazel(mut self, steps: &str) -> Self {
        let find = "for word; do case $word in --target_pattern_file=*) patterns=${word#*=};; --build_event_binary_file=*) events=${word#*=};; esac; done";
        self.write(
            "../bazel",
            format!("#!/bin/sh\n{find}\necho $(cat $patterns) >>../calls\n{steps}\n"),
        );
        self.sh("chmod +x ../bazel; touch ../calls");
        self.variables.push(("TAPSEL_BAZEL", "../bazel".into()));
        self
    }

    /// The patterns of each call of the fake Bazel since this was last asked.
    pub fn take_calls(&self) -> Vec<Vec<String>> {
        self.sh("cat ../calls; : >../calls")
            .lines()
            .map(|line| line.split(' ').map(String::from).collect())
            .collect()
    }

    /// Imports one result for each `target status`, which may go on with `dirty` or `cached`.
    pub fn record(&self, revision: &str, results: &[impl AsRef<str>]) {
        static MINUTES: AtomicI64 = AtomicI64::new(0);
        let (commit, mut text) = (
            self.id(revision),
            "commit,time,target,status,duration,dirty,cached\n".to_owned(),
        );
        let time = DATE.parse::<jiff::Timestamp>().unwrap()
            + jiff::SignedDuration::from_mins(MINUTES.fetch_add(1, Relaxed));
        for words in results
            .iter()
            .map(|result| result.as_ref().split(' ').collect::<Vec<_>>())
        {
            let [dirty, cached] = ["dirty", "cached"].map(|word| words.contains(&word));
            text += &format!(
                "{commit},{time},{},{},1,{dirty},{cached}\n",
                words[0], words[1]
            );
        }
        self.run_with_input("results import -", text.as_bytes())
            .success();
    }

    /// These columns of each stored result, with a space between them.
    pub fn stored(&self, columns: &[&str]) -> Vec<String> {
        let export = self.run("results export");
        let rows = csv::Reader::from_reader(export.success().as_bytes()).into_deserialize();
        let pick = |row: BTreeMap<String, String>| {
            columns
                .iter()
                .map(|name| &*row[*name])
                .collect::<Vec<_>>()
                .join(" ")
        };
        rows.map(|row| pick(row.unwrap())).collect()
    }

    /// `arguments` are split as a shell would.
    pub fn tapsel(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_tapsel"));
        command
            .args(shlex::split(arguments).unwrap())
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn finish(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.finish(&mut self.tapsel(arguments))
    }

    pub fn run_with_input(&self, arguments: &str, input: &[u8]) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input).and_then(|()| file.rewind()).unwrap();
        self.finish(self.tapsel(arguments).stdin(file))
    }

    /// The status and both streams, with no path that differs from run to run and with fixed weights.
    pub fn show(&self, arguments: &str) -> String {
        let home = self.home.path().canonicalize().unwrap();
        let mut command = self.tapsel(arguments);
        command.env("TAPSEL_WEIGHTS", testdata("weights.toml"));
        self.finish(&mut command)
            .to_string()
            .replace(home.to_str().unwrap(), "$HOME")
    }

    /// The selected tests and their distances.
    pub fn affected(&self, arguments: &str) -> BTreeMap<String, u64> {
        distances(
            &self
                .run(&format!("affected --format json {arguments}"))
                .json(),
        )
    }

    /// The selected tests, sorted.
    pub fn labels(&self, arguments: &str) -> Vec<String> {
        self.affected(arguments).into_keys().collect()
    }
}

pub fn distances(answer: &Json) -> BTreeMap<String, u64> {
    let tests = answer["tests"].as_array().unwrap().iter();
    tests
        .map(|test| {
            (
                test["label"].as_str().unwrap().into(),
                test["distance"].as_u64().unwrap(),
            )
        })
        .collect()
}

impl Outcome {
    pub fn success(&self) -> &str {
        assert_eq!(self.status, Some(0), "{self}");
        &self.stdout
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(self.success()).unwrap()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "exit {}",
            self.status
                .map_or("by a signal".into(), |code| code.to_string())
        )?;
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)];
        streams
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(name, text)| write!(f, "--- {name}\n{text}"))
    }
}
