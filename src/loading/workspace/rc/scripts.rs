//! The scripts that start Bazel: Bazelisk's launchers, and the definitions of CI jobs.
//!
//! They are never run. Their words are searched for the files that a launcher such as `tools/bazel`
//! uses, and for the rc files that `--bazelrc` names.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::script_words::{is_prose, words};
use crate::git::Kind;
use crate::label::{self, Label, RepoPath, RepoPathBuf};
use crate::loading::reader::TreeReader;
use crate::package::{Input, Question};

/// Directories that hold nothing but CI jobs and their settings, and so are searched whole.
const CI_DIRECTORIES: [&str; 9] = [
    ".aspect",
    ".bazelci",
    ".buildkite",
    ".ci",
    ".circleci",
    ".github",
    ".gitlab",
    ".kokoro",
    "ci",
];
/// Directories that may be large, and whose own files alone are searched for an rc file's name.
const RC_DIRECTORIES: [&str; 5] = ["", "bazel", "build", "scripts", "tools"];
/// Files at the root that may hold a command line for Bazel.
const CI_FILES: [&str; 9] = [
    ".cirrus.yml",
    ".gitlab-ci.yml",
    ".travis.yml",
    "Jenkinsfile",
    "Makefile",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "cloudbuild.yaml",
    "justfile",
];
const SCRIPT_EXTENSIONS: [&str; 7] = ["bash", "bat", "cmd", "ps1", "py", "sh", "zsh"];
/// The extensions of the other files in a CI directory that may hold a command line.
const JOB_EXTENSIONS: [&str; 4] = ["", "yml", "yaml", "groovy"];
/// Files that a launcher tends to look for, and whose changes are followed more narrowly elsewhere.
const FOLLOWED_ELSEWHERE: [&str; 10] = [
    ".bazeliskrc",
    ".bazelrc",
    ".bazelversion",
    "BUILD",
    "BUILD.bazel",
    "MODULE.bazel",
    "MODULE.bazel.lock",
    "REPO.bazel",
    "WORKSPACE",
    "WORKSPACE.bazel",
];

/// What the scripts that start Bazel use.
#[derive(Default)]
pub struct Scripts {
    /// Every path at which Bazelisk looks for a launcher.
    pub launchers: Vec<RepoPathBuf>,
    /// Whether there is a launcher at one of them.
    pub has_launcher: bool,
    /// The files that launchers name, directly or through other scripts.
    pub files: BTreeSet<RepoPathBuf>,
    /// The labels that they name, as written.
    pub labels: BTreeSet<String>,
    /// The directories that they name with a wildcard, as in `tools/hooks/*.sh`.
    pub directories: BTreeSet<RepoPathBuf>,
    /// The files that may be given to `--bazelrc`.
    pub rc_files: BTreeSet<RepoPathBuf>,
}

/// Whether a file is named like those that are given to `--bazelrc`. A plain `.bazelrc` is
/// not: it belongs to the workspace in its own directory.
pub fn is_named_like_rc_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    name != ".bazelrc"
        && (name.ends_with("bazelrc")
            || name.ends_with("bazel.rc")
            || name.starts_with(".bazelrc.")
            || name.starts_with(".bazelrc-"))
}

/// The state of one search for [`Scripts`].
struct Search<'s> {
    reader: &'s TreeReader,
    inputs: &'s mut BTreeSet<Input>,
    root: &'s RepoPath,
    found: Scripts,
}

impl Scripts {
    /// Searches the workspace at `root`. `settings` holds the lines of `.bazeliskrc`, which may
    /// move the launchers.
    pub fn find(
        reader: &TreeReader,
        root: &RepoPath,
        settings: &[String],
        inputs: &mut BTreeSet<Input>,
    ) -> Scripts {
        let mut search = Search {
            reader,
            inputs,
            root,
            found: Scripts::default(),
        };
        search.follow_launchers(launchers(root, settings));
        // CI is defined at the root of the git repository, which may be above the workspace.
        for top in BTreeSet::from([RepoPath::ROOT, root]) {
            search.find_rc_files(top);
        }
        search.found
    }
}

/// The paths at which Bazelisk looks for a launcher, on any system.
fn launchers(root: &RepoPath, settings: &[String]) -> Vec<RepoPathBuf> {
    // The installer's own script looks in `tools` whatever Bazelisk is told.
    let mut directories = vec![root.join("tools")];
    for (name, value) in settings.iter().filter_map(|line| line.split_once('=')) {
        if name.trim() == "BAZELISK_WRAPPER_DIRECTORY"
            && let Some(directory) = root.resolve(value.trim())
        {
            directories.push(directory);
        }
    }
    let mut names = Vec::from(["bazel", "bazel.exe", "bazel.ps1", "bazel.bat"].map(String::from));
    for processor in ["x86_64", "arm64"] {
        for system in ["", "linux-", "darwin-", "windows-"] {
            names.push(format!("bazel.{system}{processor}"));
        }
        names.push(format!("bazel.{processor}.exe"));
        names.push(format!("bazel.windows-{processor}.exe"));
    }
    let mut paths = Vec::new();
    for directory in directories {
        paths.extend(names.iter().map(|name| directory.join(name)));
    }
    paths
}

impl Search<'_> {
    fn is_directory(&mut self, path: &RepoPath) -> bool {
        self.reader.holds(Question::IsDirectory, path, self.inputs)
    }

    /// Whether a path is a file. A directory is ruled out first, as its id would change with every
    /// edit inside it.
    fn is_file(&mut self, path: &RepoPath) -> bool {
        !self.is_directory(path) && self.reader.file(path, self.inputs).is_some()
    }

    /// The text of a file. It is empty for one that is missing, or is a compiled program.
    fn text(&mut self, path: &RepoPath) -> String {
        if self.is_directory(path) {
            return String::new();
        }
        let Some(file) = self.reader.file(path, self.inputs) else {
            return String::new();
        };
        let bytes = self.reader.read_starlark(&file);
        if bytes.contains(&0) {
            return String::new();
        }
        bytes.to_str_lossy().into_owned()
    }

    /// The paths that a word of a script may mean: from the script's directory, the workspace
    /// or the git repository.
    fn meanings(&self, word: &str, script: &RepoPath) -> BTreeSet<RepoPathBuf> {
        // A variable or a command usually stands for one of those directories: `$ROOT/tools/a.sh`.
        let path = match word.rsplit_once('$') {
            Some((_, variable)) => variable.split_once('/').unwrap_or_default().1,
            None => word.trim_start_matches('/'),
        };
        if path.is_empty() {
            return BTreeSet::new();
        }
        [script.parent(), self.root, RepoPath::ROOT]
            .iter()
            .filter_map(|directory| directory.resolve(path))
            .collect()
    }

    /// Reads the launchers, and every script that they name in turn.
    fn follow_launchers(&mut self, launchers: Vec<RepoPathBuf>) {
        let mut pending = launchers.clone();
        self.found.launchers = launchers;
        while let Some(script) = pending.pop() {
            let text = self.text(&script);
            self.found.has_launcher |= !text.is_empty();
            let is_script = text.starts_with("#!")
                || SCRIPT_EXTENSIONS.contains(&extension(&script))
                || self.found.launchers.contains(&script);
            if !is_script {
                continue;
            }
            self.add_rc_arguments(&text, &script);
            for line in text.lines().filter(|line| !is_prose(line)) {
                for word in words(line) {
                    pending.extend(self.follow_word(&word, &script));
                }
            }
        }
    }

    /// Notes what a word of a launcher names, and returns the files that are new.
    fn follow_word(&mut self, word: &str, script: &RepoPath) -> Vec<RepoPathBuf> {
        let mut new_files = Vec::new();
        if label::looks_like_label(word) && label::points_somewhere(word) {
            // A pattern is what the launcher tells Bazel to run, and no input of the run.
            if !word.contains("...") && !Label::new(word).is_wildcard() {
                self.found.labels.insert(word.to_owned());
            }
            return new_files;
        }
        if !word.contains(['/', '.']) {
            return new_files;
        }
        for path in self.meanings(word, script) {
            if path.file_name().contains('*') {
                let directory = path.parent();
                // A wildcard at the workspace's root or above it would take in far too much.
                if !self.root.is_within(directory) && word.contains('/') {
                    self.found.directories.insert(directory.to_owned());
                }
            } else if FOLLOWED_ELSEWHERE.contains(&path.file_name()) || !self.is_file(&path) {
                continue;
            } else if is_named_like_rc_file(&path) {
                self.found.rc_files.insert(path);
            } else if self.found.files.insert(path.clone()) {
                new_files.push(path);
            }
        }
        new_files
    }

    /// Finds the rc files below `top` by their names, and by what CI jobs pass to `--bazelrc`.
    fn find_rc_files(&mut self, top: &RepoPath) {
        for directory in RC_DIRECTORIES.map(|name| top.join(name)) {
            for entry in self.reader.entries(&directory, self.inputs) {
                let path = directory.join(&entry.name);
                if is_named_like_rc_file(&path) && self.is_file(&path) {
                    self.found.rc_files.insert(path);
                }
            }
        }
        let mut jobs = Vec::from(CI_FILES.map(|name| top.join(name)));
        let mut pending = Vec::from(CI_DIRECTORIES.map(|name| top.join(name)));
        while let Some(directory) = pending.pop() {
            for entry in self.reader.entries(&directory, self.inputs) {
                let path = directory.join(&entry.name);
                let extension = extension(&path);
                if entry.kind == Kind::Folder {
                    pending.push(path);
                } else if is_named_like_rc_file(&path) && self.is_file(&path) {
                    self.found.rc_files.insert(path);
                } else if SCRIPT_EXTENSIONS.contains(&extension)
                    || JOB_EXTENSIONS.contains(&extension)
                {
                    jobs.push(path);
                }
            }
        }
        for job in jobs {
            let text = self.text(&job);
            self.add_rc_arguments(&text, &job);
        }
    }

    /// Notes the files that a script names after `--bazelrc`, up to the next flag.
    fn add_rc_arguments(&mut self, text: &str, script: &RepoPath) {
        for rest in text.split("--bazelrc").skip(1) {
            let line = rest.lines().next().unwrap_or_default();
            let argument = line.split(" -").next().unwrap_or_default();
            // An expression such as `${{ github.workspace }}/ci.rc` is several words.
            let mut paths = Vec::new();
            for word in words(argument) {
                paths.extend(self.meanings(&word, script));
            }
            if let Some(path) = paths.into_iter().find(|path| self.is_file(path)) {
                self.found.rc_files.insert(path);
            }
        }
    }
}

/// What follows the last dot of a file's name. It is empty if there is no dot.
fn extension(path: &RepoPath) -> &str {
    path.file_name().rsplit_once('.').unwrap_or_default().1
}
