//! The cache directory, which several runs may use at once.

use std::fs::{self, DirEntry, File};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memmap2::Mmap;
use rkyv::Archive;
use rkyv::api::high::HighValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor;
use xxhash_rust::xxh3::Xxh3;

use super::stored::Stored;

const SUFFIX: &str = ".tapsel";
const UNFINISHED_SUFFIX: &str = ".tapsel-unfinished";
const MAX_FILES: usize = 32;
/// A file that has been unfinished for this long was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(15 * 60);

/// A directory of [`Stored`] values by name, bounded in size.
#[derive(Clone)]
pub struct Cache {
    /// `None` if nothing is to be kept.
    directory: Option<PathBuf>,
    max_bytes: u64,
}

struct CacheFile {
    last_used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl Cache {
    pub const DEFAULT_MEGABYTES: u64 = 512;

    pub fn new(directory: Option<PathBuf>, megabytes: u64) -> Self {
        Self {
            directory,
            max_bytes: megabytes.saturating_mul(1 << 20),
        }
    }

    pub fn is_on(&self) -> bool {
        self.directory.is_some()
    }

    /// A start for names that no other build of tapsel, and no other settings, will use.
    pub fn prefix(what: &str, settings: &impl Hash) -> String {
        let mut hasher = Xxh3::new();
        (env!("TAPSEL_BUILD_ID"), settings).hash(&mut hasher);
        format!("{what}-{:016x}-", hasher.digest())
    }

    /// The names of the values that start with `prefix`.
    pub fn names(&self, prefix: &str) -> Vec<String> {
        let mut names = Vec::new();
        for (file_name, _) in self.entries() {
            if let Some(name) = file_name.strip_suffix(SUFFIX)
                && name.starts_with(prefix)
            {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// Opens a value, and marks it as used. A damaged file is removed.
    pub fn read<T: Archive>(&self, name: &str) -> Option<Stored<T>>
    where
        T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>>,
    {
        let path = self.directory.as_ref()?.join([name, SUFFIX].concat());
        // Opening a named pipe would wait for ever.
        if !path.is_file() {
            return None;
        }
        let file = File::open(&path).ok()?;
        // SAFETY: tapsel replaces these files by renaming, and never changes one in place.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::PopulateRead).ok();
        let Some(value) = Stored::from_file(name, map) else {
            tracing::info!("the cache file {name} is damaged, and is removed");
            fs::remove_file(path).ok();
            return None;
        };
        // Windows sets a time only through a handle that may write.
        if let Ok(file) = File::options().write(true).open(path) {
            file.set_modified(SystemTime::now()).ok();
        }
        Some(value)
    }

    /// Keeps a value if it can, and then removes what no longer fits.
    pub fn write<T: Archive>(&self, name: &str, value: &Stored<T>) {
        let Some(directory) = &self.directory else {
            return;
        };
        if value.archive().len() as u64 > self.max_bytes {
            tracing::info!("{name} is not cached, since it is larger than the whole cache");
        } else if let Err(error) = write_file(directory, name, value) {
            tracing::info!("{name} is not cached: {error}");
        }
        self.prune();
    }

    /// The directory's entries with their names. It has none if it cannot be read.
    fn entries(&self) -> Vec<(String, DirEntry)> {
        let Some(Ok(entries)) = self.directory.as_ref().map(fs::read_dir) else {
            return Vec::new();
        };
        entries
            .flatten()
            .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)))
            .collect()
    }

    /// Removes the files that were used longest ago. Other programs' files are left alone.
    fn prune(&self) {
        let mut files = Vec::new();
        for (name, entry) in self.entries() {
            let Ok(file) = CacheFile::of(&entry) else {
                continue;
            };
            let is_old = |age: Duration| age > ABANDONED_AFTER;
            if name.ends_with(SUFFIX) {
                files.push(file);
            } else if name.ends_with(UNFINISHED_SUFFIX)
                && file.last_used.elapsed().is_ok_and(is_old)
            {
                fs::remove_file(file.path).ok();
            }
        }
        files.sort_by_key(|file| (std::cmp::Reverse(file.last_used), file.bytes));
        let mut total_bytes = 0;
        for (index, file) in files.into_iter().enumerate() {
            total_bytes += file.bytes;
            if index >= MAX_FILES || total_bytes > self.max_bytes {
                fs::remove_file(file.path).ok();
            }
        }
    }
}

impl CacheFile {
    fn of(entry: &DirEntry) -> io::Result<Self> {
        let metadata = entry.metadata()?;
        Ok(Self {
            last_used: metadata.modified()?,
            bytes: metadata.len(),
            path: entry.path(),
        })
    }
}

/// Writes under another name and then renames, so that no reader sees half a file.
fn write_file<T: Archive>(directory: &Path, name: &str, value: &Stored<T>) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    // `make_in` gives the file the usual permissions, so that other users can share the cache.
    let mut file = tempfile::Builder::new()
        .suffix(UNFINISHED_SUFFIX)
        .make_in(directory, |path| File::create_new(path))?;
    file.write_all(&value.checksum(name))?;
    file.write_all(value.archive())?;
    file.persist(directory.join([name, SUFFIX].concat()))?;
    Ok(())
}
