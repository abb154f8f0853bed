//! The files and folders that a hub reads.

use bstr::ByteSlice;

use super::declarations::WORKSPACE_FILES;
use super::inputs::Hubs;
use super::manifests::Manifest;
use crate::error::Error;
use crate::git::{self, Entry, Extent};
use crate::label;
use crate::loading::Input;
use crate::loading::conventions::BazelConventions;
use crate::starlark::{Dialect, Digest, Program, Source, Value, budget};

/// What a file is read as.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// A repository's BUILD file. Its labels are followed, and its comments are no change.
    Build,
    /// A module or WORKSPACE file, whose comments are no change either.
    Marker,
    /// A patch, a template or the like. Its labels are followed.
    Text,
    Manifest(Manifest),
    /// Only its id counts.
    Opaque,
}

impl Format {
    /// Whether any edit to the file at this path counts as a change, as it does for a target's source.
    pub(super) fn counts_every_edit(path: &str) -> bool {
        matches!(Format::of(path), Self::Text | Self::Opaque)
    }

    fn of(path: &str) -> Format {
        let name = label::file_name(path);
        let says_build = || {
            name.split(['.', '-', '_'])
                .any(|part| part.eq_ignore_ascii_case("build"))
        };
        match name {
            _ if let Some(manifest) = Manifest::at(path) => Self::Manifest(manifest),
            _ if name.ends_with("MODULE.bazel") || WORKSPACE_FILES.contains(&name) => Self::Marker,
            _ if name == "BUILD" || name.ends_with(".BUILD") || name.ends_with(".bazel") => {
                Self::Build
            }
            // A name such as `BUILD_VERSION` is no promise of Starlark, though the content may parse as that.
            _ if says_build()
                || [
                    ".patch",
                    ".diff",
                    ".tpl",
                    ".tmpl",
                    ".template",
                    ".in",
                    ".bzl",
                ]
                .iter()
                .any(|end| name.ends_with(end)) =>
            {
                Self::Text
            }
            _ => Self::Opaque,
        }
    }
}

impl Hubs {
    /// Empty if there is no such file.
    pub fn text(&mut self, path: &str) -> Vec<u8> {
        self.loader.text(path, &mut self.inputs).unwrap_or_default()
    }

    /// Reads a file as what its name suggests, and says whether there is one.
    pub fn file(&mut self, hub: &str, path: &str) -> bool {
        self.read(hub, path, None)
    }

    /// Reads a file whose use is known, whatever it is called. [`Hubs::file`] then leaves it alone.
    pub fn file_as(&mut self, hub: &str, path: &str, format: Format) {
        self.read(hub, path, Some(format));
    }

    fn read(&mut self, hub: &str, path: &str, format: Option<Format>) -> bool {
        let (entry, input) = self.loader.probe(path);
        if entry
            .as_ref()
            .is_some_and(|entry| entry.kind == git::Kind::Folder)
        {
            // Its id changes with every edit inside it, which is nothing to a hub that wants a file.
            self.probe(&label::join(path, Input::ANY_CONTENT));
            return false;
        }
        self.inputs.insert(input);
        let Some(entry) = entry else { return false };
        let is_new_use =
            format.is_some_and(|format| self.is_new(hub, &format!("{path} as {format:?}")));
        if self.is_new(hub, path) || is_new_use {
            let format = format.unwrap_or_else(|| Format::of(path));
            let digest = budget::nested(|| Ok(self.content(hub, path, &entry, format)));
            let digest = self.loader.or_note_failure(
                digest.map_err(|error| Error::workspace(format!("{path}: {error}"))),
            );
            self.mix(
                hub,
                Digest::of((path, entry.kind, digest.unwrap_or(entry.fingerprint()))),
            );
            self.defined_in(hub, path);
        }
        true
    }

    /// Follows what a file names. Returns a hash that leaves out comments, for the formats where they are known.
    fn content(&mut self, hub: &str, path: &str, entry: &Entry, format: Format) -> Option<u64> {
        let text = match format {
            _ if !entry.kind.is_file() => return None,
            Format::Opaque => return None,
            Format::Text | Format::Manifest(Manifest::PnpmLock) => self.loader.read_large(entry),
            _ => self.loader.read(entry),
        };
        match format {
            Format::Manifest(manifest) => {
                return self.manifest(hub, manifest, path, &text.to_str_lossy());
            }
            Format::Text => {
                // A patch takes away the lines that start with `-`.
                text.lines()
                    .filter(|line| !line.starts_with(b"-"))
                    .for_each(|line| self.scan(hub, line));
                return None;
            }
            Format::Build => self.scan(hub, &text),
            Format::Marker | Format::Opaque => {}
        }
        let compile = || {
            Program::compile(
                Source {
                    path: path.into(),
                    text,
                },
                Dialect::Build,
                &BazelConventions,
                &|_| Some(Value::None),
            )
        };
        budget::with_new_budget(compile)
            .ok()
            .map(|program| program.digest())
    }

    /// Reads a folder, if there is one. Its BUILD and `.bzl` files may name targets of the main repository.
    pub fn folder(&mut self, hub: &str, path: &str) {
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let Some(entry) = self
                .probe(&path)
                .filter(|entry| !entry.kind.is_file() && self.is_new(hub, &path))
            else {
                continue;
            };
            self.mix(hub, entry.fingerprint());
            self.watch(hub, label::join(&path, "**"));
            for (path, file) in self.walk(&path, entry) {
                if file.kind == git::Kind::Link {
                    pending.extend(self.link_in_folder(hub, &path));
                } else if file.name.starts_with("BUILD") || file.name.ends_with(".bzl") {
                    self.scan(hub, &self.loader.read(&file));
                }
            }
        }
    }

    /// Reads the file behind a link, or returns the real path of the folder behind it, so that loops end.
    fn link_in_folder(&mut self, hub: &str, link: &str) -> Option<String> {
        let fingerprint = self.probe(link)?.fingerprint();
        self.mix(hub, fingerprint);
        let (real, _) = self
            .loader
            .or_note_failure(self.loader.tree.resolve(link))?;
        (!self.file(hub, link)).then_some(real)
    }

    pub fn file_or_folder(&mut self, hub: &str, path: &str) {
        if !self.file(hub, path) {
            self.folder(hub, path);
        }
    }

    /// The files and links below a folder.
    pub(super) fn walk(&self, path: &str, entry: Entry) -> Vec<(String, Entry)> {
        let (mut pending, mut files) = (vec![(path.to_owned(), entry)], Vec::new());
        let extent = Extent::default();
        while let Some((path, entry)) = pending.pop().filter(|_| self.loader.check().is_ok()) {
            if entry.kind == git::Kind::Folder {
                let listing = self
                    .loader
                    .or_note_failure(self.loader.tree.listing(entry.id));
                self.loader
                    .or_note_failure(extent.enter(&path, listing.len()));
                pending.extend(
                    listing
                        .iter()
                        .map(|inner| (label::join(&path, &inner.name), inner.clone())),
                );
            } else if entry.kind != git::Kind::Submodule {
                files.push((path, entry));
            }
        }
        files
    }
}
