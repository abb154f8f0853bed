//! Reads the identifiers of source files and of edits, and keeps them in the cache.
//!
//! An entry's key comes from the ids of the files that it was read from, so it never goes stale.

use foldhash::HashMap;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::{Cache, Stored, unarchive};
use crate::git::{Entry, Tree};
use crate::label::RepoPath;
use crate::risk::{Identifiers, SourceReader};

/// A larger file is generated or is data, and is not read.
const MAX_FILE_BYTES: usize = 1 << 20;
/// The most identifiers that are kept, at four bytes each. Each analysis reads the whole file.
const MAX_KEPT_IDENTIFIERS: usize = 300_000;

/// The form in which the cache keeps one entry.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct CacheEntry {
    key: u64,
    /// The identifiers of one file, or of the edit between two.
    identifiers: Identifiers,
}

/// The identifiers that have been read, by this run or by an earlier one.
#[derive(Default)]
pub struct IdentifierCache {
    /// The entries of earlier runs, the most recently used first.
    stored: Option<Stored<Vec<CacheEntry>>>,
    /// The index in `stored` of each key.
    stored_indices: HashMap<u64, usize>,
    used: Mutex<UsedEntries>,
}

/// The entries that this run has asked for.
#[derive(Default)]
struct UsedEntries {
    by_key: HashMap<u64, Identifiers>,
    identifier_count: usize,
    /// Whether any was read from git.
    has_new: bool,
}

impl IdentifierCache {
    /// Opens the entries that earlier runs have kept.
    pub fn load(cache: &Cache) -> Self {
        let mut loaded = Self {
            stored: cache.read(&file_name()),
            ..Self::default()
        };
        if let Some(stored) = &loaded.stored {
            for (index, entry) in stored.get().iter().enumerate() {
                loaded.stored_indices.insert(entry.key.to_native(), index);
            }
        }
        loaded
    }

    /// Writes this run's entries and as many older ones as fit, if any entry is new.
    pub fn save(self, cache: &Cache) {
        let used = self.used.into_inner();
        if !used.has_new || !cache.is_on() {
            return;
        }
        let mut count = used.identifier_count;
        let mut older = Vec::new();
        for archived in self.stored.iter().flat_map(|stored| stored.get().iter()) {
            if count >= MAX_KEPT_IDENTIFIERS {
                break;
            }
            if !used.by_key.contains_key(&archived.key.to_native()) {
                let entry: CacheEntry = unarchive(archived);
                // An entry with no identifiers takes room too.
                count += entry.identifiers.len() + 1;
                older.push(entry);
            }
        }
        let newest = used.by_key.into_iter();
        let mut entries: Vec<_> = newest
            .map(|(key, identifiers)| CacheEntry { key, identifiers })
            .collect();
        entries.append(&mut older);
        cache.write(
            &file_name(),
            &Stored::new(&entries, count * size_of::<u32>()),
        );
    }

    /// Returns the entry with a key, and calls `read` only if there is none.
    fn get_or_read(
        &self,
        key: u64,
        read: impl FnOnce() -> Option<Identifiers>,
    ) -> Option<Identifiers> {
        if let Some(identifiers) = self.used.lock().by_key.get(&key) {
            return Some(identifiers.clone());
        }
        let stored_index = self.stored_indices.get(&key);
        let identifiers: Identifiers = match self.stored.as_ref().zip(stored_index) {
            Some((stored, &index)) => unarchive(&stored.get()[index].identifiers),
            None => read()?,
        };
        let mut used = self.used.lock();
        // A replay of many commits would otherwise keep every version of every test.
        if used.identifier_count > 10 * MAX_KEPT_IDENTIFIERS {
            *used = UsedEntries::default();
        }
        used.has_new |= stored_index.is_none();
        used.identifier_count += identifiers.len();
        used.by_key.insert(key, identifiers.clone());
        Some(identifiers)
    }
}

fn file_name() -> String {
    Cache::prefix("identifiers", &())
}

/// Reads the files of one change through the cache.
pub struct CachedReader<'r> {
    pub cache: &'r IdentifierCache,
    /// The tree before the change. It is absent when files are named, and then each counts as new.
    pub base: Option<&'r Tree>,
    pub head: &'r Tree,
    /// The tree that tests' sources are read from.
    pub tests: &'r Tree,
}

impl CachedReader<'_> {
    /// Reads one side of an edit. A file that does not exist on that side is empty.
    fn read_version(&self, file: Option<&Entry>) -> Option<Vec<u8>> {
        match file {
            Some(file) => self.head.read_local(file.id, MAX_FILE_BYTES),
            None => Some(Vec::new()),
        }
    }
}

impl SourceReader for CachedReader<'_> {
    fn test_source(&self, path: &str) -> Option<Identifiers> {
        let file = self.tests.local_entry(RepoPath::new(path))?;
        self.cache.get_or_read(file.fingerprint(), || {
            let text = self.tests.read_local(file.id, MAX_FILE_BYTES)?;
            Some(Identifiers::in_text(&text))
        })
    }

    fn edit(&self, path: &str) -> Option<Identifiers> {
        let path = RepoPath::new(path);
        let old = self.base.and_then(|base| base.local_entry(path));
        let new = self.head.local_entry(path);
        let fingerprints = [&old, &new].map(|file| file.as_ref().map_or(0, Entry::fingerprint));
        let key = xxh3_64(fingerprints.map(u64::to_le_bytes).as_flattened());
        self.cache.get_or_read(key, || {
            let old = self.read_version(old.as_ref())?;
            let new = self.read_version(new.as_ref())?;
            Some(Identifiers::in_edit(&old, &new))
        })
    }
}
