//! A folder of files that can be recomputed. Any doubt about one is a miss, and a failure to write is no failure.

use std::fs::{self, File};
use std::io::Write;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use memmap2::Mmap;
use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Error;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

const SUFFIX: &str = ".tapsel";
const UNFINISHED_SUFFIX: &str = ".tapsel-unfinished";
const MAX_FILES: usize = 32;
const CHECKSUM_BYTES: usize = 16;
/// A file that has been unfinished for this long was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
pub struct Cache {
    /// Absent if nothing is to be kept.
    folder: Option<PathBuf>,
    most_bytes: u64,
}

/// A value in its archived form, which is read in place.
pub struct Stored<T> {
    bytes: Bytes,
    value: PhantomData<fn() -> T>,
}

enum Bytes {
    Made(AlignedVec),
    /// A file, which starts with its checksum.
    Mapped(Mmap),
}

impl<T: Archive> Stored<T> {
    pub fn new(value: &T, capacity: usize) -> Self
    where
        T: for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Error>>,
    {
        let bytes = rkyv::api::high::to_bytes_in(value, AlignedVec::with_capacity(capacity));
        Self {
            bytes: Bytes::Made(bytes.expect("a graph within the limits fits an archive")),
            value: PhantomData,
        }
    }

    fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Made(bytes) => bytes,
            Bytes::Mapped(file) => &file[CHECKSUM_BYTES..],
        }
    }

    /// With its checksum, for keeping it elsewhere under a name.
    pub fn sealed(&self, name: &str) -> Vec<u8> {
        [&checksum(name, self.bytes()), self.bytes()].concat()
    }

    /// Returns nothing unless the bytes are whole, and were sealed under this name.
    pub fn from_sealed(name: &str, sealed: &[u8]) -> Option<Self>
    where
        T::Archived: for<'a> CheckBytes<HighValidator<'a, Error>>,
    {
        let (sum, archive) = sealed.split_at_checked(CHECKSUM_BYTES)?;
        let mut aligned = AlignedVec::with_capacity(archive.len());
        aligned.extend_from_slice(archive);
        is_sound::<T>(name, sum, &aligned).then_some(Self {
            bytes: Bytes::Made(aligned),
            value: PhantomData,
        })
    }

    pub fn get(&self) -> &T::Archived {
        // SAFETY: the bytes were either made from a `T` or validated as one.
        unsafe { rkyv::access_unchecked(self.bytes()) }
    }
}

impl Cache {
    pub const DEFAULT_MEGABYTES: u64 = 512;

    pub fn new(folder: Option<PathBuf>, megabytes: u64) -> Self {
        Self {
            folder,
            most_bytes: megabytes.saturating_mul(1 << 20),
        }
    }

    pub fn is_on(&self) -> bool {
        self.folder.is_some()
    }

    /// The start of a name that no other build of tapsel, and no other settings, will use.
    pub fn prefix(what: &str, settings: &impl std::fmt::Debug) -> String {
        format!(
            "{what}-{:016x}-",
            xxh3_64(format!("{} {settings:?}", env!("TAPSEL_BUILD_ID")).as_bytes())
        )
    }

    fn files(&self) -> impl Iterator<Item = (String, fs::DirEntry)> {
        let entries = self
            .folder
            .iter()
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten()
            .flatten();
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)))
    }

    pub fn names(&self, prefix: &str) -> Vec<String> {
        self.files()
            .filter_map(|(name, _)| {
                name.strip_suffix(SUFFIX)
                    .filter(|name| name.starts_with(prefix))
                    .map(String::from)
            })
            .collect()
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join([name, SUFFIX].concat()))
    }

    pub fn read<T: Archive>(&self, name: &str) -> Option<Stored<T>>
    where
        T::Archived: for<'a> CheckBytes<HighValidator<'a, Error>>,
    {
        let path = self.path(name).filter(|path| path.is_file())?;
        let file = File::open(&path).ok()?;
        // SAFETY: tapsel replaces these files by renaming, and never changes one in place.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::PopulateRead).ok();
        if !map
            .split_at_checked(CHECKSUM_BYTES)
            .is_some_and(|(sum, archive)| is_sound::<T>(name, sum, archive))
        {
            fs::remove_file(path).ok();
            return None;
        }
        // Windows sets a time only through a handle that may write.
        File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .ok();
        Some(Stored {
            bytes: Bytes::Mapped(map),
            value: PhantomData,
        })
    }

    pub fn write<T: Archive>(&self, name: &str, value: &Stored<T>) {
        let write = || {
            let (folder, bytes) = (self.folder.as_ref()?, value.bytes());
            (bytes.len() as u64 <= self.most_bytes).then(|| fs::create_dir_all(folder).ok())??;
            let mut file = tempfile::Builder::new()
                .suffix(UNFINISHED_SUFFIX)
                .make_in(folder, |path| File::create_new(path))
                .ok()?;
            file.write_all(&checksum(name, bytes))
                .and_then(|()| file.write_all(bytes))
                .ok()?;
            file.persist(self.path(name)?).ok()
        };
        write();
        self.prune();
    }

    /// Removes the files that were used longest ago. Others' files in the folder are left alone.
    fn prune(&self) {
        let mut own = Vec::new();
        for (name, entry) in self.files() {
            let Ok((used, size)) = entry
                .metadata()
                .and_then(|metadata| Ok((metadata.modified()?, metadata.len())))
            else {
                continue;
            };
            if name.ends_with(SUFFIX) {
                own.push((std::cmp::Reverse(used), size, entry.path()));
            } else if name.ends_with(UNFINISHED_SUFFIX)
                && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
            {
                fs::remove_file(entry.path()).ok();
            }
        }
        own.sort();
        let mut total = 0;
        for (index, (_, size, path)) in own.into_iter().enumerate() {
            total += size;
            if index >= MAX_FILES || total > self.most_bytes {
                fs::remove_file(path).ok();
            }
        }
    }
}

fn is_sound<T: Archive>(name: &str, sum: &[u8], archive: &[u8]) -> bool
where
    T::Archived: for<'a> CheckBytes<HighValidator<'a, Error>>,
{
    let (is_intact, is_valid) = rayon::join(
        || sum == checksum(name, archive),
        || rkyv::access::<T::Archived, Error>(archive).is_ok(),
    );
    is_intact && is_valid
}

/// Covers the name, so that a file is good only under the one it was written with.
fn checksum(name: &str, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh3_128_with_seed(bytes, xxh3_64(name.as_bytes())).to_le_bytes()
}
