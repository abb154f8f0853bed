//! Reads `.bazelrc` with its imports, the rc files that scripts name, and the files that choose
//! Bazel's release.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::flag::{Flag, RcFileUse, Scope, path_in_workspace};
use super::scripts::Scripts;
use crate::bazelrc::{self, Import, ImportKind, Line};
use crate::error::Error;
use crate::label::{RepoPath, RepoPathBuf};
use crate::loading::reader::TreeReader;
use crate::package::Input;
use crate::starlark::{Digest, budget};

/// The most rc files that are read. Files that import each other twice over can make it grow fast.
const MAX_IMPORTS: usize = 1000;

/// What a workspace's rc files say.
pub struct RcFiles {
    /// The workspace's root, from which their paths start.
    pub root: RepoPathBuf,
    /// The flags that a run of tests may get, in order.
    pub flags: Vec<Flag>,
    /// The lines of `.bazeliskrc` and `.bazelversion`, without blank lines and comments.
    pub release_lines: Vec<String>,
    /// A hash of all of the above, and of what is wrong with the imports. Comments, layout and the
    /// way in which lines are spread over imported files do not count.
    pub digest: u64,
    /// The files that were read or looked for.
    pub paths: Vec<RepoPathBuf>,
    pub scripts: Scripts,
}

/// One thing in an rc file that matters to a run.
#[derive(Hash)]
enum Item {
    /// A flag, a value or a target pattern.
    Word(Scope, String),
    /// The condition of `try-import-if-bazel-version`.
    ImportCondition(String),
    /// Bazel refuses to run with any of these three.
    MalformedImport(Vec<String>),
    MissingImport(RepoPathBuf),
    ImportLoop(RepoPathBuf),
}

/// The state of reading one workspace's rc files.
struct RcReader<'r> {
    reader: &'r TreeReader,
    inputs: &'r mut BTreeSet<Input>,
    root: &'r RepoPath,
    items: Vec<Item>,
    /// Each file that was read, as often as it was.
    paths: Vec<RepoPathBuf>,
    /// The size of those files together.
    bytes: usize,
    /// The files that are waiting for an import, the outermost first.
    open_files: Vec<RepoPathBuf>,
}

impl RcFiles {
    /// Reads the rc files of the workspace at `root`, and adds what it looked at to `inputs`.
    pub fn read(reader: &TreeReader, root: &RepoPath, inputs: &mut BTreeSet<Input>) -> RcFiles {
        let mut rc_reader = RcReader {
            reader,
            inputs,
            root,
            items: Vec::new(),
            paths: Vec::new(),
            bytes: 0,
            open_files: Vec::new(),
        };
        rc_reader.read_file(&root.join(".bazelrc"), RcFileUse::Always);
        let release_lines = rc_reader.read_release_lines();
        let scripts = Scripts::find(reader, root, &release_lines, rc_reader.inputs);
        for path in &scripts.rc_files {
            rc_reader.read_file(path, RcFileUse::OnRequest);
        }
        RcFiles {
            root: root.to_owned(),
            flags: flags_in(&rc_reader.items),
            digest: digest_of(&rc_reader.items, &release_lines),
            release_lines,
            paths: rc_reader.paths,
            scripts,
        }
    }
}

impl RcReader<'_> {
    /// The text of a file, which is empty if the file is missing.
    fn text(&mut self, path: &RepoPath) -> String {
        self.paths.push(path.to_owned());
        let bytes = self.reader.text(path, self.inputs).unwrap_or_default();
        self.bytes += bytes.len();
        bytes.to_str_lossy().into_owned()
    }

    fn read_release_lines(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for name in [".bazeliskrc", ".bazelversion"] {
            let text = self.text(&self.root.join(name));
            for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
                if !line.is_empty() && !line.starts_with('#') {
                    lines.push(line.to_owned());
                }
            }
        }
        lines
    }

    /// Adds the items of an rc file, with those of each import in its place.
    fn read_file(&mut self, path: &RepoPath, file_use: RcFileUse) {
        // `ci.bazelrc` often imports `.bazelrc`, whose flags are listed already.
        if file_use == RcFileUse::OnRequest && self.paths.iter().any(|read| *read == path) {
            return;
        }
        if self.open_files.iter().any(|open| *open == path) {
            self.items.push(Item::ImportLoop(path.to_owned()));
            return;
        }
        if self.paths.len() > MAX_IMPORTS || self.bytes > budget::MAX_FILE_BYTES {
            let what = format!(
                ".bazelrc imports more than {MAX_IMPORTS} files or {} MiB",
                budget::MAX_FILE_BYTES >> 20
            );
            let error = Error::past_limit(what).hint(format!("import less ahead of {path}"));
            self.reader.note_failure(error);
            return;
        }
        self.open_files.push(path.to_owned());
        for line in bazelrc::parse(&self.text(path)) {
            match line {
                Line::Import(import) => self.follow_import(import, file_use),
                Line::Arguments(arguments) => {
                    let Some(scope) = Scope::of(&arguments, file_use) else {
                        continue;
                    };
                    for word in arguments.words {
                        self.items.push(Item::Word(scope.clone(), word));
                    }
                }
            }
        }
        self.open_files.pop();
    }

    /// Reads an imported file if it is in the tree, whatever the import's condition.
    fn follow_import(&mut self, import: Import, file_use: RcFileUse) {
        if !import.unexpected_words.is_empty() {
            self.items
                .push(Item::MalformedImport(import.unexpected_words));
        }
        if let ImportKind::IfVersion(condition) = &import.kind {
            self.items.push(Item::ImportCondition(condition.clone()));
        }
        let Some(path) = path_in_workspace(self.root, &import.path) else {
            return;
        };
        if import.kind == ImportKind::Required && self.reader.look_up(&path).0.is_none() {
            self.items.push(Item::MissingImport(path.clone()));
        }
        self.read_file(&path, file_use);
    }
}

/// Pairs each flag with its value. Bazel joins the lines, so the value may be on the next one.
fn flags_in(items: &[Item]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let next_word = match items.get(index + 1) {
            Some(Item::Word(_, word)) => Some(word.as_str()),
            _ => None,
        };
        if let Item::Word(scope, word) = item
            && let Some(flag) = Flag::parse(scope, word, next_word)
        {
            flags.push(flag);
        }
    }
    flags
}

fn digest_of(items: &[Item], release_lines: &[String]) -> u64 {
    let mut digest = Digest::default();
    digest.add(release_lines);
    for item in items {
        match item {
            // `--flag=value` and `--flag value` mean the same, so both are hashed as two words.
            Item::Word(scope, word) => match word.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => {
                    digest.add((scope, flag));
                    digest.add((scope, value));
                }
                _ => digest.add((scope, word.as_str())),
            },
            _ => digest.add(item),
        }
    }
    digest.finish_and_reset()
}
