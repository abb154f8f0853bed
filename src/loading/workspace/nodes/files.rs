//! Adds files and directories to an implicit node's definition.

use bstr::ByteSlice;

use super::builder::Visit;
use super::editor::NodeEditor;
use super::file_format::FileFormat;
use crate::error::Error;
use crate::git::{Entry, Extent, Kind};
use crate::label::{RepoPath, RepoPathBuf};
use crate::loading::conventions::compile;
use crate::loading::reader::TreeReader;
use crate::package::Question;
use crate::starlark::{Dialect, Digest, Program, Source, Value, budget};

impl NodeEditor<'_, '_> {
    /// Adds a file, read as what its name suggests. Returns whether there is one.
    pub fn add_file(&mut self, path: &RepoPath) -> bool {
        let Some(entry) = self.look_up_file(path) else {
            return false;
        };
        if !self.visit(path, Visit::Any) {
            return true;
        }
        if let Some(format) = self.format_if_compared(path) {
            self.follow_content(path, &entry, format);
        } else {
            self.add_entry(path, &entry, FileFormat::of(path));
        }
        true
    }

    /// Adds a file whose format is known, whatever it is called. [`Self::add_file`] then leaves it
    /// alone.
    pub(super) fn add_file_as(&mut self, path: &RepoPath, format: FileFormat) {
        let Some(entry) = self.look_up_file(path) else {
            return;
        };
        self.visit(path, Visit::Any);
        if self.visit(path, Visit::As(format)) {
            self.add_entry(path, &entry, format);
        }
    }

    /// Adds whatever is at a path.
    pub(super) fn add_file_or_directory(&mut self, path: &RepoPath) {
        if !self.add_file(path) {
            self.add_directory(path);
        }
    }

    /// What is at a path, unless it is a directory.
    fn look_up_file(&mut self, path: &RepoPath) -> Option<Entry> {
        let (entry, input) = self.reader().look_up(path);
        if let Some(entry) = &entry
            && entry.kind == Kind::Folder
        {
            // Its id changes with every edit inside it, which is nothing to a node that wants a
            // file. So the record says only that it is a directory.
            self.reader()
                .holds(Question::IsDirectory, path, &mut self.nodes.inputs);
            return None;
        }
        self.nodes.inputs.insert(input);
        entry
    }

    /// Follows what a file names, and adds the file to the digest.
    fn add_entry(&mut self, path: &RepoPath, entry: &Entry, format: FileFormat) {
        // Files may name each other in a chain that is longer than the stack allows.
        let meaning = match budget::nested(|| Ok(self.follow_content(path, entry, format))) {
            Ok(meaning) => meaning,
            Err(error) => {
                let error = Error::workspace(format!("{path}: {error}"));
                self.reader().note_failure(error);
                None
            }
        };
        let content = meaning.unwrap_or_else(|| entry.fingerprint());
        self.add_digest(Digest::of((path, entry.kind, content)));
        self.add_source(path);
    }

    /// Follows what a file names. Returns a hash of its meaning, without comments, if the format
    /// has one.
    fn follow_content(&mut self, path: &RepoPath, file: &Entry, format: FileFormat) -> Option<u64> {
        if !file.kind.is_file() {
            return None;
        }
        match format {
            FileFormat::Opaque => None,
            FileFormat::Manifest(format) => self.follow_manifest(path, file, format),
            FileFormat::Text => {
                // A patch takes away the lines that start with `-`.
                for line in self.reader().read_large(file).lines() {
                    if !line.starts_with(b"-") {
                        self.follow_embedded_labels(line);
                    }
                }
                None
            }
            FileFormat::BuildFile => {
                let text = self.reader().read(file);
                let Some(program) = parse(path, text.clone()) else {
                    self.follow_embedded_labels(&text);
                    return None;
                };
                self.follow_build_file(&program);
                Some(program.digest())
            }
            FileFormat::WorkspaceFile => Some(parse(path, self.reader().read(file))?.digest()),
        }
    }

    /// Adds a directory with all that is below it, if there is one. It may be the content of an
    /// external repository, so the labels in its BUILD and `.bzl` files are followed.
    pub fn add_directory(&mut self, path: &RepoPath) {
        let mut pending = vec![path.to_owned()];
        while let Some(directory) = pending.pop() {
            let Some(entry) = self.look_up(&directory) else {
                continue;
            };
            if entry.kind.is_file() || !self.visit(&directory, Visit::Any) {
                continue;
            }
            self.add_digest(entry.fingerprint());
            self.watch(&directory.join("**"));
            for (path, file) in files_below(self.reader(), &directory, entry) {
                if file.kind == Kind::Link {
                    if let Some(linked_directory) = self.add_link(&path) {
                        pending.push(linked_directory);
                    }
                } else if file.name.starts_with("BUILD") || file.name.ends_with(".bzl") {
                    let reader = self.reader();
                    let cached = self.nodes.starlark_texts.entry(path);
                    let text = cached.or_insert_with(|| reader.read(&file).into()).clone();
                    self.follow_embedded_labels(&text);
                }
            }
        }
    }

    /// Adds the file that a link points to. For a directory it returns the real path instead, by
    /// which the caller can tell a loop of links.
    fn add_link(&mut self, link: &RepoPath) -> Option<RepoPathBuf> {
        let target = self.look_up(link)?;
        self.add_digest(target.fingerprint());
        let reader = self.reader();
        let (real_path, _) = reader.or_note_failure(reader.tree.resolve(link))?;
        if self.add_file(link) {
            return None;
        }
        Some(RepoPathBuf::from_string(real_path))
    }
}

/// The code of a Starlark file, if it parses.
fn parse(path: &RepoPath, text: Vec<u8>) -> Option<Program> {
    let source = Source {
        path: path.to_string(),
        text,
    };
    // It is not run, so any name may stand for any value.
    compile(source, Dialect::Build, &|_name| Some(Value::None)).ok()
}

/// The files and links below a directory. Links are not followed, and submodules are left out.
pub(super) fn files_below(
    reader: &TreeReader,
    directory: &RepoPath,
    entry: Entry,
) -> Vec<(RepoPathBuf, Entry)> {
    let extent = Extent::default();
    let mut files = Vec::new();
    let mut pending = vec![(directory.to_owned(), entry)];
    while let Some((path, entry)) = pending.pop()
        && reader.check().is_ok()
    {
        match entry.kind {
            Kind::Folder => {
                let listing = reader.or_note_failure(reader.tree.listing(entry.id));
                reader.or_note_failure(extent.enter(&path, listing.len()));
                for inner in listing.iter() {
                    pending.push((path.join(&inner.name), inner.clone()));
                }
            }
            Kind::Submodule => {}
            Kind::File | Kind::Executable | Kind::Link => files.push((path, entry)),
        }
    }
    files
}
