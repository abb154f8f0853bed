//! The entries of a directory, as a git tree object lists them.
//!
//! These are plain data, with no access to the repository. A directory that exists only in the work
//! tree has the same form.

use std::ops::Deref;

use bstr::ByteSlice;
use ecow::EcoString;
pub use git2::Oid as Id;

/// What an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Link,
    Folder,
    /// A submodule. After `Tree::follow`, it is one whose content is not on this machine.
    Submodule,
}

impl Kind {
    /// Reads a mode as git prints it, in octal.
    pub(super) fn from_mode(mode: &[u8]) -> Option<Kind> {
        match mode {
            b"40000" | b"040000" => Some(Kind::Folder),
            b"100755" => Some(Kind::Executable),
            b"120000" => Some(Kind::Link),
            b"160000" => Some(Kind::Submodule),
            // Old repositories have other permissions than 644.
            _ if mode.starts_with(b"100") => Some(Kind::File),
            _ => None,
        }
    }

    /// Whether this is a regular file, executable or not.
    pub fn is_file(self) -> bool {
        matches!(self, Kind::File | Kind::Executable)
    }
}

/// One name in a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: EcoString,
    pub kind: Kind,
    /// The id of the content: of a blob, of a tree, or of a submodule's commit.
    pub id: Id,
}

impl Entry {
    /// A short stand-in for the id.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.id.as_bytes())
    }

    /// The id, if this entry is a directory.
    pub(super) fn directory_id(&self) -> Option<Id> {
        match self.kind {
            Kind::Folder => Some(self.id),
            _ => None,
        }
    }

    /// Guesses whether loading will read this entry, so that a partial clone can fetch all such
    /// entries in one request. A wrong guess costs only time.
    pub(super) fn is_likely_read(&self) -> bool {
        const PREFIXES: [&str; 7] = [
            "BUILD",
            "WORKSPACE",
            "MODULE.bazel",
            ".bazel",
            "requirements",
            "go.mod",
            "pnpm-lock",
        ];
        const SUFFIXES: [&str; 7] = [
            ".gitattributes",
            ".bzl",
            ".bazel",
            ".BUILD",
            ".scl",
            "bazelrc",
            ".rc",
        ];
        if !self.kind.is_file() {
            return self.kind == Kind::Link;
        }
        PREFIXES.iter().any(|prefix| self.name.starts_with(prefix))
            || SUFFIXES.iter().any(|suffix| self.name.ends_with(suffix))
    }
}

/// A directory's entries, sorted by name.
#[derive(Clone, Debug, Default)]
pub struct Listing(Vec<Entry>);

/// A name whose entry is not the same in two directories. At least one side has it.
pub(super) struct Difference<'l> {
    pub name: &'l str,
    pub old: Option<&'l Entry>,
    pub new: Option<&'l Entry>,
}

impl Listing {
    pub(super) fn from_sorted(entries: Vec<Entry>) -> Listing {
        Listing(entries)
    }

    /// Reads a tree object, or returns `None` if it is malformed.
    ///
    /// Each entry is its mode, a space, its name, a NUL and `id_length` bytes of id.
    pub(super) fn parse(mut data: &[u8], id_length: usize) -> Option<Listing> {
        const MIN_BYTES_BESIDES_ID: usize = 12;
        let mut entries = Vec::with_capacity(data.len() / (id_length + MIN_BYTES_BESIDES_ID));
        while !data.is_empty() {
            let nul = memchr::memchr(0, data)?;
            let space = data[..nul].iter().position(|byte| *byte == b' ')?;
            let (id, rest) = data[nul + 1..].split_at_checked(id_length)?;
            entries.push(Entry {
                name: data[space + 1..nul].to_str_lossy().into(),
                kind: Kind::from_mode(&data[..space])?,
                id: Id::from_bytes(id).ok()?,
            });
            data = rest;
        }
        // git's own order differs: it sorts a directory as if its name ended in a slash.
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Some(Listing(entries))
    }

    /// The entry with exactly this name.
    pub fn find(&self, name: &str) -> Option<&Entry> {
        let index = self
            .binary_search_by(|entry| entry.name.as_str().cmp(name))
            .ok()?;
        Some(&self[index])
    }
}

impl Deref for Listing {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        &self.0
    }
}

/// Lists where two directories differ, by name. `None` stands for a directory that does not exist.
pub(super) fn differences<'l>(
    old: Option<&'l Listing>,
    new: Option<&'l Listing>,
) -> impl Iterator<Item = Difference<'l>> {
    let entries = |listing: Option<&'l Listing>| match listing {
        Some(listing) => listing.iter(),
        None => [].iter(),
    };
    let pairs = itertools::merge_join_by(entries(old), entries(new), |a, b| a.name.cmp(&b.name));
    pairs.filter_map(|pair| {
        let (old, new) = pair.left_and_right();
        if old == new {
            return None;
        }
        let name = old.or(new)?.name.as_str();
        Some(Difference { name, old, new })
    })
}
