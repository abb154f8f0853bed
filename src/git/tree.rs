//! The files of one revision.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use bstr::ByteSlice;
use ecow::EcoString;

use super::objects::{Objects, Unsaved, missing};
use super::{Extent, Id};
use crate::error::Result;
use crate::label;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Link,
    Folder,
    /// After [`Tree::follow`], one whose content is not on this machine.
    Submodule,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: EcoString,
    pub kind: Kind,
    pub id: Id,
}

/// A folder's entries, sorted by name.
#[derive(Clone, Debug, Default)]
pub struct Listing(Vec<Entry>);

#[derive(Clone)]
pub struct Tree {
    pub(super) objects: Arc<Objects>,
    pub root: Id,
}

impl Kind {
    pub(super) fn from_mode(mode: &[u8]) -> Option<Kind> {
        match mode {
            b"40000" | b"040000" => Some(Kind::Folder),
            b"100755" => Some(Kind::Executable),
            b"120000" => Some(Kind::Link),
            b"160000" => Some(Kind::Submodule),
            _ => mode.starts_with(b"100").then_some(Kind::File),
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Kind::File | Kind::Executable)
    }
}

impl Entry {
    /// A short stand-in for the id.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.id.as_bytes())
    }
}

impl Listing {
    pub(super) fn parse(mut data: &[u8], id_length: usize) -> Option<Listing> {
        let mut entries = Vec::with_capacity(data.len() / (id_length + 12));
        while !data.is_empty() {
            let end = memchr::memchr(0, data)?;
            let (mode, name) =
                data[..end].split_at(data[..end].iter().position(|byte| *byte == b' ')?);
            let (id, rest) = data[end + 1..].split_at_checked(id_length)?;
            entries.push(Entry {
                name: name[1..].to_str_lossy().into(),
                kind: Kind::from_mode(mode)?,
                id: Id::from_bytes(id).ok()?,
            });
            data = rest;
        }
        // git sorts a folder as if its name ended in a slash.
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Some(Listing(entries))
    }

    pub fn find(&self, name: &str) -> Option<&Entry> {
        self.0
            .binary_search_by(|entry| entry.name.as_str().cmp(name))
            .ok()
            .map(|index| &self.0[index])
    }
}

impl Deref for Listing {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        &self.0
    }
}

impl Tree {
    /// As on Linux.
    const MAX_LINKS: usize = 40;

    pub(super) fn new(objects: Arc<Objects>, root: Id) -> Self {
        Self { objects, root }
    }

    pub(super) fn empty(objects: Arc<Objects>) -> Self {
        let root = objects.keep_folder(Default::default());
        Self::new(objects, root)
    }

    pub fn root_entry(&self) -> Entry {
        Entry {
            name: EcoString::new(),
            kind: Kind::Folder,
            id: self.root,
        }
    }

    pub fn listing(&self, folder: Id) -> Result<Arc<Listing>> {
        self.objects.listing(folder)
    }

    /// The path that is in the tree and differs from this one at most in letter case, as macOS and Windows find it.
    pub fn respelt(&self, path: &str) -> Result<Option<String>> {
        let mut found = String::new();
        for name in path.split('/') {
            let folder = self
                .resolve(&found)?
                .filter(|(_, entry)| entry.kind == Kind::Folder);
            let listing = folder
                .map(|(_, entry)| self.objects.kept_listing(entry.id))
                .transpose()?
                .unwrap_or_default();
            let alike = || {
                listing
                    .iter()
                    .find(|entry| entry.name.eq_ignore_ascii_case(name))
            };
            let Some(entry) = listing.find(name).or_else(alike) else {
                return Ok(None);
            };
            found = label::join(&found, &entry.name);
        }
        Ok(Some(found))
    }

    /// What `path` leads to through links and submodules, and its real path. Nothing outside the tree is reached.
    pub fn resolve(&self, path: &str) -> Result<Option<(String, Entry)>> {
        let mut pending: Vec<EcoString> = path.rsplit('/').map(EcoString::from).collect();
        let (mut walked, mut links) = (vec![self.root_entry()], 0);
        let path_of = |walked: &[Entry]| {
            walked
                .iter()
                .skip(1)
                .map(|entry| entry.name.as_str())
                .collect::<Vec<_>>()
                .join("/")
        };
        while let (Some(name), Some(current)) = (pending.pop(), walked.last()) {
            match name.as_str() {
                "" | "." => continue,
                _ if current.kind == Kind::Submodule => break,
                _ if current.kind != Kind::Folder => return Ok(None),
                ".." => drop(walked.pop()),
                _ => match self.objects.kept_listing(current.id)?.find(&name) {
                    None => return Ok(None),
                    Some(
                        link @ Entry {
                            kind: Kind::Link, ..
                        },
                    ) => {
                        let target = self.read_start(link, 4096)?;
                        links += 1;
                        if links > Self::MAX_LINKS || target.starts_with(b"/") {
                            return Ok(None);
                        }
                        pending.extend(target.to_str_lossy().rsplit('/').map(EcoString::from));
                    }
                    Some(entry) if entry.kind == Kind::Submodule => {
                        walked.push(self.enter(&label::join(&path_of(&walked), &name), entry));
                    }
                    Some(entry) => walked.push(entry.clone()),
                },
            }
        }
        Ok(walked.last().map(|entry| (path_of(&walked), entry.clone())))
    }

    /// As [`Tree::resolve`], for an entry that is at hand.
    pub fn follow(&self, path: &str, entry: &Entry) -> Result<Option<(String, Entry)>> {
        if entry.kind == Kind::Link {
            self.resolve(path)
        } else {
            Ok(Some((path.to_owned(), self.enter(path, entry))))
        }
    }

    /// A submodule as a folder, if its content is there.
    pub(super) fn enter(&self, path: &str, entry: &Entry) -> Entry {
        let root = (entry.kind == Kind::Submodule)
            .then(|| self.objects.submodule_root(path, entry.id))
            .flatten();
        root.map_or_else(
            || entry.clone(),
            |id| Entry {
                name: entry.name.clone(),
                kind: Kind::Folder,
                id,
            },
        )
    }

    /// All of a file, which is refused if it has more than `limit` bytes.
    pub fn read(&self, file: &Entry, limit: usize) -> Result<Vec<u8>> {
        let bytes = self.read_start(file, limit + 1)?;
        Extent::check_size(&file.name, bytes.len(), limit).map(|()| bytes)
    }

    /// At most `limit` bytes of a file.
    pub fn read_start(&self, file: &Entry, limit: usize) -> Result<Vec<u8>> {
        if let Some(bytes) = self.objects.local_file(file.id, limit) {
            return Ok(bytes);
        }
        if self.objects.is_partial() {
            let mut wanted = vec![file.id];
            let is_first = self.objects.fetched.lock().insert(self.root);
            if is_first {
                self.build_files("", self.root, &Extent::default(), &mut wanted)?;
            }
            let _fetching = self.objects.fetched.lock();
            self.objects.fetch(&wanted)?;
        }
        self.objects
            .local_file(file.id, limit)
            .ok_or_else(|| missing(&file.name, file.id))
    }

    fn build_files(
        &self,
        path: &str,
        folder: Id,
        extent: &Extent,
        found: &mut Vec<Id>,
    ) -> Result<()> {
        let listing = self.listing(folder)?;
        extent.enter(path, listing.len())?;
        for entry in listing.iter() {
            if entry.kind == Kind::Folder {
                self.build_files(&label::join(path, &entry.name), entry.id, extent, found)?;
            } else if is_likely_read(entry) {
                found.push(entry.id);
            }
        }
        Ok(())
    }

    /// An entry for content that is in no commit.
    pub fn unsaved_file(&self, bytes: Vec<u8>) -> (Kind, Id) {
        (
            Kind::File,
            self.objects
                .keep_file(self.objects.hash(&bytes), Unsaved::Bytes(bytes)),
        )
    }

    /// This tree with entries set or removed. The new folders exist only in memory.
    pub fn edited(&self, edits: &BTreeMap<String, Option<(Kind, Id)>>) -> Result<Tree> {
        let edits: Vec<_> = edits
            .iter()
            .map(|(path, edit)| (path.as_str(), *edit))
            .collect();
        edits
            .iter()
            .try_for_each(|(path, _)| Extent::check_depth(label::parent(path)))?;
        let root = if edits.is_empty() {
            Some(self.root)
        } else {
            self.edit_folder(Some(self.root), &edits)?
        };
        Ok(Tree::new(
            self.objects.clone(),
            root.unwrap_or_else(|| self.objects.keep_folder(Listing::default())),
        ))
    }

    fn edit_folder(
        &self,
        folder: Option<Id>,
        edits: &[(&str, Option<(Kind, Id)>)],
    ) -> Result<Option<Id>> {
        let old = folder
            .map(|id| self.objects.kept_listing(id))
            .transpose()?
            .unwrap_or_default();
        let mut entries: BTreeMap<&str, (Kind, Id)> = old
            .iter()
            .map(|entry| (entry.name.as_str(), (entry.kind, entry.id)))
            .collect();
        let mut deeper: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for &(path, edit) in edits {
            match (path.split_once('/'), edit) {
                (Some((name, rest)), _) => deeper.entry(name).or_default().push((rest, edit)),
                (None, Some(entry)) => drop(entries.insert(path, entry)),
                (None, None) => drop(entries.remove(path)),
            }
        }
        for (name, edits) in deeper {
            let inner = entries
                .get(name)
                .filter(|(kind, _)| *kind == Kind::Folder)
                .map(|(_, id)| *id);
            match self.edit_folder(inner, &edits)? {
                Some(id) => drop(entries.insert(name, (Kind::Folder, id))),
                None if inner.is_some() => drop(entries.remove(name)),
                None => {}
            }
        }
        let entries: Vec<Entry> = entries
            .into_iter()
            .map(|(name, (kind, id))| Entry {
                name: name.into(),
                kind,
                id,
            })
            .collect();
        Ok((!entries.is_empty()).then(|| self.objects.keep_folder(Listing(entries))))
    }
}

/// A guess at what loading will read, so that a partial clone fetches it in one request.
pub(super) fn is_likely_read(entry: &Entry) -> bool {
    let name = entry.name.as_str();
    let starts = [
        "BUILD",
        "WORKSPACE",
        "MODULE.bazel",
        ".bazel",
        "requirements",
        "go.mod",
        "pnpm-lock",
    ];
    let ends = [
        super::conversions::FILE_NAME,
        ".bzl",
        ".bazel",
        ".BUILD",
        ".scl",
        "bazelrc",
        ".rc",
    ];
    let is_named = starts.iter().any(|start| name.starts_with(start))
        || ends.iter().any(|end| name.ends_with(end));
    entry.kind == Kind::Link || entry.kind.is_file() && is_named
}
