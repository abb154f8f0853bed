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

/// An entry as a tree object has it: its mode, a space, its name, a NUL and its id.
struct RawEntry<'d> {
    mode: &'d [u8],
    name: &'d [u8],
    id: &'d [u8],
}

impl<'d> RawEntry<'d> {
    /// Splits off the entry at the start of `data`, or returns `None` if it is malformed.
    fn first_of(data: &'d [u8], id_length: usize) -> Option<Self> {
        let nul = memchr::memchr(0, data)?;
        let space = data[..nul].iter().position(|byte| *byte == b' ')?;
        Some(Self {
            mode: &data[..space],
            name: &data[space + 1..nul],
            id: data[nul + 1..].get(..id_length)?,
        })
    }

    /// How many bytes it takes.
    fn len(&self) -> usize {
        self.mode.len() + 1 + self.name.len() + 1 + self.id.len()
    }

    fn parse(&self) -> Option<Entry> {
        Some(Entry {
            name: self.name.to_str_lossy().into(),
            kind: Kind::from_mode(self.mode)?,
            id: Id::from_bytes(self.id).ok()?,
        })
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
    pub(super) fn parse(mut data: &[u8], id_length: usize) -> Option<Listing> {
        const MIN_BYTES_BESIDES_ID: usize = 12;
        let mut entries = Vec::with_capacity(data.len() / (id_length + MIN_BYTES_BESIDES_ID));
        while !data.is_empty() {
            let raw = RawEntry::first_of(data, id_length)?;
            entries.push(raw.parse()?);
            data = &data[raw.len()..];
        }
        Some(Self::from_unsorted(entries))
    }

    /// Reads two versions of a tree object, but leaves out entries that are the same in both.
    ///
    /// A commit changes few of a directory's entries, so this is much quicker than to parse both.
    pub(super) fn parse_differing(
        mut old: &[u8],
        mut new: &[u8],
        id_length: usize,
    ) -> Option<[Listing; 2]> {
        let mut only_old = Vec::new();
        let mut only_new = Vec::new();
        while !old.is_empty() && !new.is_empty() {
            let in_old = RawEntry::first_of(old, id_length)?;
            if let Some(rest) = new.strip_prefix(&old[..in_old.len()]) {
                old = &old[in_old.len()..];
                new = rest;
                continue;
            }
            // The order only decides how soon the two are in step again.
            let in_new = RawEntry::first_of(new, id_length)?;
            if in_old.name <= in_new.name {
                only_old.push(in_old.parse()?);
                old = &old[in_old.len()..];
            }
            if in_new.name <= in_old.name {
                only_new.push(in_new.parse()?);
                new = &new[in_new.len()..];
            }
        }
        only_old.extend(Self::parse(old, id_length)?.0);
        only_new.extend(Self::parse(new, id_length)?.0);
        Some([only_old, only_new].map(Self::from_unsorted))
    }

    fn from_unsorted(mut entries: Vec<Entry>) -> Listing {
        // git's own order differs: it sorts a directory as if its name ended in a slash.
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Listing(entries)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A tree object with a random choice of a few names, kinds and ids, in git's order.
    fn random_tree(random: &mut fastrand::Rng) -> Vec<u8> {
        let mut entries = Vec::new();
        for name in ["a", "a-b", "a.c", "a0", "b", "b.c"] {
            match random.u8(..4) {
                0 => {}
                1 => entries.push((format!("{name}/"), "40000")),
                _ => entries.push((name.to_owned(), "100644")),
            }
        }
        entries.sort();
        let mut data = Vec::new();
        for (name, mode) in entries {
            data.extend(format!("{mode} {}\0", name.trim_end_matches('/')).bytes());
            data.extend([random.u8(..2); 20]);
        }
        data
    }

    #[test]
    fn leaving_out_equal_entries_loses_no_difference() {
        let listed = |[old, new]: [Listing; 2]| -> Vec<_> {
            let found = differences(Some(&old), Some(&new));
            found
                .map(|one| [one.old.cloned(), one.new.cloned()])
                .collect()
        };
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let old = random_tree(&mut random);
            let new = random_tree(&mut random);
            let whole = [&old, &new].map(|data| Listing::parse(data, 20).unwrap());
            let differing = Listing::parse_differing(&old, &new, 20).unwrap();
            assert_eq!(listed(differing), listed(whole));
        }
    }
}
