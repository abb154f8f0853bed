//! One directory of git objects, with its packs and its alternates.
//!
//! gitoxide reads them, and libgit2 does the rest of the work on a repository. libgit2 locks a pack
//! for each read, so the threads that evaluate packages would wait for each other.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use git2::ObjectFormat;
use gix_hash::oid;
use gix_object::{Exists, Find, FindHeader};
use gix_odb::store::init::Options;
use gix_odb::{HandleArc, Store};
use gix_pack::cache::lru::MemoryCappedHashmap;
use thread_local::ThreadLocal;

use super::entry::Id;

/// How much each thread keeps of the objects that others are stored as deltas of.
const DELTA_CACHE_BYTES: usize = 8 << 20;

/// The objects in one directory. Those that arrive after it was opened are found too.
pub struct Database {
    store: Arc<Store>,
    readers: ThreadLocal<Reader>,
}

/// What one thread needs to read objects.
struct Reader {
    handle: HandleArc,
    /// Holds the latest object, and is used again for the next.
    buffer: Cell<Vec<u8>>,
}

impl Database {
    /// Returns `None` if the path is no directory, or the format is unknown.
    pub fn open(objects_dir: &Path, format: ObjectFormat) -> Option<Self> {
        let hash = match format {
            ObjectFormat::Sha1 => gix_hash::Kind::Sha1,
            ObjectFormat::Sha256 => gix_hash::Kind::Sha256,
            _ => return None,
        };
        let no_replacements = &mut std::iter::empty();
        let options = Options::default();
        let store = Store::at_opts(objects_dir.into(), hash, no_replacements, options).ok()?;
        Some(Self {
            store: Arc::new(store),
            readers: ThreadLocal::new(),
        })
    }

    fn reader(&self) -> &Reader {
        self.readers.get_or(|| {
            let new_cache = || Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)) as _;
            Reader {
                handle: self.store.to_cache_arc().with_pack_cache(new_cache),
                buffer: Cell::default(),
            }
        })
    }

    /// Calls `read` on the bytes of an object. Returns `None` if it is missing or damaged.
    pub fn read<T>(&self, id: Id, read: impl Fn(&[u8]) -> T) -> Option<T> {
        let id = oid::from_bytes_unchecked(id.as_bytes());
        // Git knows the empty tree whether or not it is stored.
        if id.is_empty_tree() {
            return Some(read(&[]));
        }
        let reader = self.reader();
        let mut buffer = reader.buffer.take();
        let object = reader.handle.try_find(id, &mut buffer).ok()??;
        let outcome = read(object.data);
        reader.buffer.set(buffer);
        Some(outcome)
    }

    /// The size of an object in bytes, which is found without unpacking it.
    pub fn size(&self, id: Id) -> Option<usize> {
        let id = oid::from_bytes_unchecked(id.as_bytes());
        let header = self.reader().handle.try_header(id).ok()??;
        Some(header.size as usize)
    }

    /// Keeps those of `ids` that are not here.
    pub fn retain_missing(&self, ids: &mut Vec<Id>) {
        let mut handle = self.store.to_handle_arc();
        ids.retain(|id| {
            let id = oid::from_bytes_unchecked(id.as_bytes());
            let is_missing = !handle.exists(id).unwrap_or(false);
            // A miss looks for new packs first, and once is enough.
            if is_missing {
                handle.refresh_never();
            }
            is_missing
        });
    }
}
