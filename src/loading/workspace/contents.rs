//! The files and folders that a hub reads.

use bstr::ByteSlice;

use super::inputs::Hubs;
use super::manifests::Manifest;
use crate::git::{self, Entry, Extent};
use crate::label;
use crate::problem::Problem;
use crate::starlark::{Dialect, Digest, Program, Source, Value, budget};

impl Hubs {
    /// A file that becomes a BUILD file, whatever it is called.
    pub fn build_file(&mut self, hub: &str, label: &str) {
        let text = self.loader.layout.path_of(label).map(|path| self.text(&path));
        self.scan(hub, &text.unwrap_or_default());
    }

    /// Empty if there is no such file.
    pub fn text(&mut self, path: &str) -> Vec<u8> {
        self.loader.text(path, &mut self.inputs).unwrap_or_default()
    }

    /// Reads a file, and says whether there is one.
    pub fn file(&mut self, hub: &str, path: &str) -> bool {
        let (entry, input) = self.loader.probe(path);
        // A folder's id changes with every edit inside it, which is nothing to a hub that wants a file.
        if entry.as_ref().is_none_or(|entry| entry.kind != git::Kind::Folder) {
            self.inputs.insert(input);
        }
        let entry = entry.filter(|entry| entry.kind != git::Kind::Folder);
        if let Some(entry) = entry.as_ref().filter(|_| self.is_new(hub, path)) {
            let digest = budget::nested(|| Ok(self.content(hub, path, entry)));
            let digest = self.loader.or_note_failure(digest.map_err(|error| Problem::new(format!("{path}: {error}"))));
            self.mix(hub, Digest::of((path, entry.kind, digest.unwrap_or(entry.fingerprint()))));
            self.defined_in(hub, path);
        }
        entry.is_some()
    }

    /// Follows what a file names. Returns a hash that leaves out comments, for the formats where they are known.
    fn content(&mut self, hub: &str, path: &str, entry: &Entry) -> Option<u64> {
        let name = label::file_name(path);
        let is_starlark = name.to_uppercase().split(['.', '-', '_']).any(|part| part == "BUILD")
            || name.starts_with("WORKSPACE")
            || name.ends_with(".bazel");
        let may_name_labels = [".patch", ".diff", ".tpl", ".tmpl", ".bzl"].iter().any(|end| name.ends_with(end));
        let manifest = Manifest::at(path);
        let text = match manifest {
            _ if !entry.kind.is_file() => return None,
            _ if is_starlark => self.loader.read(entry),
            None if !may_name_labels => return None,
            None | Some(Manifest::PnpmLock) => self.loader.read_large(entry),
            Some(_) => self.loader.read(entry),
        };
        if let Some(manifest) = manifest {
            return self.manifest(hub, manifest, path, &text.to_str_lossy());
        }
        if !name.starts_with("WORKSPACE") && !name.ends_with("MODULE.bazel") {
            // A patch takes away the lines that start with `-`.
            text.lines().filter(|line| !line.starts_with(b"-")).for_each(|line| self.scan(hub, line));
        }
        let compile = || Program::compile(Source { path: path.into(), text }, Dialect::Build, &|_| Some(Value::None));
        is_starlark.then(|| budget::metered(compile).0.ok().map(|program| program.digest()))?
    }

    /// Reads a folder, if there is one. Its BUILD and `.bzl` files may name targets of the main repository.
    pub fn folder(&mut self, hub: &str, path: &str) {
        let Some(entry) = self.probe(path).filter(|entry| !entry.kind.is_file() && self.is_new(hub, path)) else {
            return;
        };
        self.mix(hub, entry.fingerprint());
        self.watch(hub, label::join(path, "**"));
        for (_, file) in self.walk(path, entry) {
            if file.name.starts_with("BUILD") || file.name.ends_with(".bzl") {
                self.scan(hub, &self.loader.read(&file));
            }
        }
    }

    pub fn file_or_folder(&mut self, hub: &str, path: &str) {
        if !self.file(hub, path) {
            self.folder(hub, path);
        }
    }

    pub(super) fn walk(&self, path: &str, entry: Entry) -> Vec<(String, Entry)> {
        let (mut pending, mut files) = (vec![(path.to_owned(), entry)], Vec::new());
        let extent = Extent::default();
        while let Some((path, entry)) = pending.pop().filter(|_| self.loader.check().is_ok()) {
            if entry.kind == git::Kind::Folder {
                let listing = self.loader.or_note_failure(self.loader.tree.listing(entry.id));
                self.loader.or_note_failure(extent.enter(&path, listing.len()));
                pending.extend(listing.iter().map(|inner| (label::join(&path, &inner.name), inner.clone())));
            } else if entry.kind.is_file() {
                files.push((path, entry));
            }
        }
        files
    }
}
