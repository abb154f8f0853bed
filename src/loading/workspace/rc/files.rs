//! Reads `.bazelrc` with its imports, the rc files that scripts name, and the files that choose
//! Bazel's release.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::aliases::resolve_aliases;
use super::scripts::Scripts;
use crate::bazelrc::{
    self, Arguments, Flag, Import, ImportKind, Line, Place, RcFileUse, Scope, Word,
};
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
    /// A hash of what may be wrong with the imports.
    pub import_faults: u64,
    /// The rc files that were read or looked for.
    pub paths: Vec<RepoPathBuf>,
    pub scripts: Scripts,
}

/// A mistake in an import, for which Bazel refuses to run.
#[derive(Hash)]
enum ImportFault {
    Malformed(Vec<String>),
    Missing(RepoPathBuf),
    Loop(RepoPathBuf),
    /// The condition of `try-import-if-bazel-version`, which may be one that Bazel cannot read.
    Condition(String),
}

/// The state of reading one workspace's rc files.
struct RcReader<'r> {
    reader: &'r TreeReader,
    inputs: &'r mut BTreeSet<Input>,
    root: &'r RepoPath,
    words: Vec<Word>,
    faults: Vec<ImportFault>,
    /// The conditions of the imports that are being followed, the outermost first.
    conditions: Vec<String>,
    /// Each file that was read, as often as it was.
    paths: Vec<RepoPathBuf>,
    /// The size of those files together.
    bytes: usize,
    /// The files that are waiting for an import, the outermost first.
    open_files: Vec<RepoPathBuf>,
}

impl RcFiles {
    /// The files that choose Bazel's release.
    pub const RELEASE_FILES: [&str; 2] = [".bazeliskrc", ".bazelversion"];

    /// Reads the rc files of the workspace at `root`, and adds what it looked at to `inputs`.
    pub fn read(reader: &TreeReader, root: &RepoPath, inputs: &mut BTreeSet<Input>) -> RcFiles {
        let mut rc_reader = RcReader {
            reader,
            inputs,
            root,
            words: Vec::new(),
            faults: Vec::new(),
            conditions: Vec::new(),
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
        let mut flags = bazelrc::parse_flags(&rc_reader.words);
        resolve_aliases(&mut flags);
        RcFiles {
            root: root.to_owned(),
            flags,
            import_faults: Digest::of(&rc_reader.faults),
            release_lines,
            paths: rc_reader.paths,
            scripts,
        }
    }
}

impl RcReader<'_> {
    /// The text of a file, which is empty if the file is missing.
    fn text(&mut self, path: &RepoPath) -> String {
        let bytes = self.reader.text(path, self.inputs).unwrap_or_default();
        self.bytes += bytes.len();
        bytes.to_str_lossy().into_owned()
    }

    fn read_release_lines(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for name in RcFiles::RELEASE_FILES {
            let text = self.text(&self.root.join(name));
            for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
                if !line.is_empty() && !line.starts_with('#') {
                    lines.push(line.to_owned());
                }
            }
        }
        lines
    }

    /// Adds the words of an rc file, with those of each import in its place.
    fn read_file(&mut self, path: &RepoPath, file_use: RcFileUse) {
        // `ci.bazelrc` often imports `.bazelrc`, whose flags are listed already.
        if file_use == RcFileUse::OnRequest && self.paths.iter().any(|read| *read == path) {
            return;
        }
        if self.open_files.iter().any(|open| *open == path) {
            self.faults.push(ImportFault::Loop(path.to_owned()));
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
        self.paths.push(path.to_owned());
        self.open_files.push(path.to_owned());
        for line in bazelrc::parse(&self.text(path)) {
            match line {
                Line::Import(import) => self.follow_import(import, file_use),
                Line::Arguments(arguments) => self.add_words(arguments, path, file_use),
            }
        }
        self.open_files.pop();
    }

    fn add_words(&mut self, line: Arguments, path: &RepoPath, file_use: RcFileUse) {
        let Some(scope) = Scope::of(&line, file_use, &self.conditions) else {
            return;
        };
        let place = Place {
            path: path.to_owned(),
            line: line.line,
        };
        for text in line.words {
            self.words.push(Word {
                scope: scope.clone(),
                place: place.clone(),
                text,
            });
        }
    }

    /// Reads an imported file if it is in the tree, whatever the import's condition.
    fn follow_import(&mut self, import: Import, file_use: RcFileUse) {
        if !import.unexpected_words.is_empty() {
            self.faults
                .push(ImportFault::Malformed(import.unexpected_words));
        }
        if let ImportKind::IfVersion(condition) = &import.kind {
            self.faults.push(ImportFault::Condition(condition.clone()));
        }
        let Some(path) = path_in_workspace(self.root, &import.path) else {
            return;
        };
        if import.kind == ImportKind::Required && self.reader.look_up(&path).0.is_none() {
            self.faults.push(ImportFault::Missing(path.clone()));
        }
        let outer_conditions = self.conditions.len();
        if let ImportKind::IfVersion(condition) = import.kind {
            self.conditions.push(condition);
        }
        self.read_file(&path, file_use);
        self.conditions.truncate(outer_conditions);
    }
}

/// The path that an import or a flag's value means, if it is in the tree. Bazel runs in the
/// workspace, so `tools/ci.rc` is the same as `%workspace%/tools/ci.rc`.
pub fn path_in_workspace(root: &RepoPath, written: &str) -> Option<RepoPathBuf> {
    match written.split_once("%workspace%/") {
        Some((_, path)) => root.resolve(path),
        None => root.resolve(written),
    }
}
