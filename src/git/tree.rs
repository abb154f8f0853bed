//! The files of one revision, and how a path finds its way to one.
//!
//! A [`Tree`] is only the id of a root directory and a way to read objects, so it is cheap to clone.
//! Paths follow symbolic links and enter submodules, as they do for Bazel on disk, but never leave
//! the tree.

use std::sync::Arc;

use bstr::ByteSlice;
use ecow::EcoString;

use super::entry::{Entry, Id, Kind, Listing};
use super::extent::Extent;
use super::objects::{Objects, Unsaved, missing};
use crate::error::Result;
use crate::label::{RepoPath, RepoPathBuf};

/// How many symbolic links one path may pass through, as on Linux.
const MAX_LINKS: usize = 40;
/// The longest target that a symbolic link may have, as on Linux.
const MAX_LINK_BYTES: usize = 4096;

/// The files of a commit or of the work tree.
#[derive(Clone)]
pub struct Tree {
    pub(super) objects: Arc<Objects>,
    /// The id of the root directory. Trees with the same root have the same files.
    pub root: Id,
}

impl Tree {
    pub(super) fn new(objects: Arc<Objects>, root: Id) -> Self {
        Self { objects, root }
    }

    /// A tree with no files.
    pub(super) fn empty(objects: Arc<Objects>) -> Self {
        let root = objects.keep_folder(Listing::default());
        Self::new(objects, root)
    }

    /// The root directory, as an entry with an empty name.
    pub fn root_entry(&self) -> Entry {
        Entry {
            name: EcoString::new(),
            kind: Kind::Folder,
            id: self.root,
        }
    }

    /// Reads the entries of a directory.
    pub fn listing(&self, directory: Id) -> Result<Arc<Listing>> {
        self.objects.listing(directory)
    }

    /// Reads the entries of the directory at a path, if there is one.
    pub fn listing_at(&self, path: &str) -> Result<Option<Arc<Listing>>> {
        match self
            .resolve(path)?
            .and_then(|(_, entry)| entry.directory_id())
        {
            Some(directory) => Ok(Some(self.objects.cached_listing(directory)?)),
            None => Ok(None),
        }
    }

    /// Reads an id in hexadecimal digits.
    pub fn parse_id(&self, hex: &str) -> Option<Id> {
        self.objects.parse_id(hex.as_bytes())
    }

    /// Finds the path that differs from this one at most in letter case, as macOS and Windows do.
    pub fn respelt(&self, path: &str) -> Result<Option<String>> {
        let mut found = RepoPathBuf::default();
        for name in path.split('/') {
            let Some(listing) = self.listing_at(&found)? else {
                return Ok(None);
            };
            let ignoring_case = || {
                listing
                    .iter()
                    .find(|entry| entry.name.eq_ignore_ascii_case(name))
            };
            let Some(entry) = listing.find(name).or_else(ignoring_case) else {
                return Ok(None);
            };
            found = found.join(&entry.name);
        }
        Ok(Some(found.into()))
    }

    /// Follows a path through links and submodules, and returns its real path and its entry.
    ///
    /// Returns `None` if it leads nowhere or out of the tree. A path into a submodule whose content
    /// is not on this machine ends at the submodule.
    pub fn resolve(&self, path: &str) -> Result<Option<(String, Entry)>> {
        // The names still to follow, with the next one last.
        let mut pending: Vec<EcoString> = path.rsplit('/').map(EcoString::from).collect();
        // The entries from the root to where the walk stands. A `..` at the root empties it.
        let mut walked = vec![self.root_entry()];
        let mut links = 0;
        while let Some(name) = pending.pop()
            && let Some(current) = walked.last()
        {
            if name.is_empty() || name == "." {
                continue;
            }
            match current.kind {
                Kind::Folder => {}
                Kind::Submodule => break,
                Kind::File | Kind::Executable | Kind::Link => return Ok(None),
            }
            if name == ".." {
                walked.pop();
                continue;
            }
            let listing = self.objects.cached_listing(current.id)?;
            let Some(entry) = listing.find(&name) else {
                return Ok(None);
            };
            match entry.kind {
                Kind::Link => {
                    let target = self.read_start(entry, MAX_LINK_BYTES)?;
                    links += 1;
                    if links > MAX_LINKS || target.starts_with(b"/") {
                        return Ok(None);
                    }
                    pending.extend(target.to_str_lossy().rsplit('/').map(EcoString::from));
                }
                Kind::Submodule => {
                    let path = path_of(&walked).join(&name);
                    walked.push(self.enter_submodule(&path, entry));
                }
                Kind::File | Kind::Executable | Kind::Folder => walked.push(entry.clone()),
            }
        }
        let real_path = path_of(&walked);
        Ok(walked.pop().map(|entry| (real_path.into(), entry)))
    }

    /// Does what [`Tree::resolve`] does, but faster, for a real path whose entry is at hand.
    pub fn follow(&self, path: &str, entry: &Entry) -> Result<Option<(String, Entry)>> {
        if entry.kind == Kind::Link {
            return self.resolve(path);
        }
        let entry = self.enter_submodule(RepoPath::new(path), entry);
        Ok(Some((path.to_owned(), entry)))
    }

    /// Turns a submodule into a directory, if its content is there. Any other entry stays as it is.
    pub(super) fn enter_submodule(&self, path: &RepoPath, entry: &Entry) -> Entry {
        if entry.kind == Kind::Submodule
            && let Some(root) = self.objects.submodule_root(path, entry.id)
        {
            return Entry {
                name: entry.name.clone(),
                kind: Kind::Folder,
                id: root,
            };
        }
        entry.clone()
    }

    /// Reads all of a file. It is an error if the file has more than `limit` bytes.
    pub fn read(&self, file: &Entry, limit: usize) -> Result<Vec<u8>> {
        let bytes = self.read_start(file, limit + 1)?;
        Extent::check_size(&file.name, bytes.len(), limit)?;
        Ok(bytes)
    }

    /// Reads at most `limit` bytes of a file.
    pub fn read_start(&self, file: &Entry, limit: usize) -> Result<Vec<u8>> {
        if let Some(bytes) = self.objects.local_file(file.id, limit) {
            return Ok(bytes);
        }
        if self.objects.is_partial() {
            self.fetch_file(file.id)?;
        }
        let bytes = self.objects.local_file(file.id, limit);
        bytes.ok_or_else(|| missing(&file.name, file.id))
    }

    /// Fetches a file that a partial clone lacks.
    ///
    /// A request takes long, so a tree's first one also asks for all that loading is likely to read.
    fn fetch_file(&self, file: Id) -> Result<()> {
        let mut wanted = vec![file];
        let is_first = self.objects.prefetched_roots.lock().insert(self.root);
        if is_first {
            self.collect_likely_read(RepoPath::ROOT, self.root, &Extent::default(), &mut wanted)?;
        }
        let _fetching = self.objects.prefetched_roots.lock();
        self.objects.fetch(&wanted)
    }

    /// Adds the ids of the files below a directory that loading is likely to read.
    fn collect_likely_read(
        &self,
        path: &RepoPath,
        directory: Id,
        extent: &Extent,
        found: &mut Vec<Id>,
    ) -> Result<()> {
        let listing = self.listing(directory)?;
        extent.enter(path, listing.len())?;
        for entry in listing.iter() {
            if entry.kind == Kind::Folder {
                self.collect_likely_read(&path.join(&entry.name), entry.id, extent, found)?;
            } else if entry.is_likely_read() {
                found.push(entry.id);
            }
        }
        Ok(())
    }

    /// Makes a file that is in no commit, for [`Tree::edited`].
    pub fn unsaved_file(&self, bytes: Vec<u8>) -> (Kind, Id) {
        let id = self.objects.hash(&bytes);
        self.objects.add_unsaved_file(id, Unsaved::Bytes(bytes));
        (Kind::File, id)
    }
}

/// The path that a walk from the root has taken. Its first entry is the root.
fn path_of(walked: &[Entry]) -> RepoPathBuf {
    let names: Vec<&str> = walked
        .iter()
        .skip(1)
        .map(|entry| entry.name.as_str())
        .collect();
    RepoPathBuf::from_string(names.join("/"))
}
