//! Values in rkyv's archived form, with the checks that make them safe to read from a file.

use std::marker::PhantomData;

use memmap2::Mmap;
use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::api::low::LowDeserializer;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::{Error, Panic, ResultExt};
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

const CHECKSUM_BYTES: usize = 16;

/// A value in its archived form, which is read in place.
pub struct Stored<T> {
    bytes: Bytes,
    value: PhantomData<fn() -> T>,
}

enum Bytes {
    InMemory(AlignedVec),
    /// A file, which starts with its checksum.
    Mapped(Mmap),
}

impl<T: Archive> Stored<T> {
    /// Archives a value. `capacity` is a guess at its size, which saves copies if it is enough.
    pub fn new(value: &T, capacity: usize) -> Self
    where
        T: for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Error>>,
    {
        let bytes = rkyv::api::high::to_bytes_in(value, AlignedVec::with_capacity(capacity));
        let bytes = bytes.expect("a value within the limits fits an archive");
        Self::from_valid(Bytes::InMemory(bytes))
    }

    fn from_valid(bytes: Bytes) -> Self {
        Self {
            bytes,
            value: PhantomData,
        }
    }

    pub fn get(&self) -> &T::Archived {
        // SAFETY: the bytes were either made from a `T` or validated as one.
        unsafe { rkyv::access_unchecked(self.archive()) }
    }

    pub(super) fn archive(&self) -> &[u8] {
        match &self.bytes {
            Bytes::InMemory(bytes) => bytes,
            Bytes::Mapped(file) => &file[CHECKSUM_BYTES..],
        }
    }

    /// The checksum under which the value is kept by this name.
    pub(super) fn checksum(&self, name: &str) -> [u8; CHECKSUM_BYTES] {
        checksum(name, self.archive())
    }

    /// The checksum and the archive, for keeping the value elsewhere under a name.
    pub fn sealed(&self, name: &str) -> Vec<u8> {
        [&self.checksum(name), self.archive()].concat()
    }
}

impl<T: Archive> Stored<T>
where
    T::Archived: for<'a> CheckBytes<HighValidator<'a, Error>>,
{
    /// Reads what [`Stored::sealed`] gave. Returns `None` unless the bytes are whole, and were
    /// sealed under this name.
    pub fn from_sealed(name: &str, sealed: &[u8]) -> Option<Self> {
        let (sum, archive) = sealed.split_at_checked(CHECKSUM_BYTES)?;
        let mut aligned = AlignedVec::with_capacity(archive.len());
        aligned.extend_from_slice(archive);
        if !Self::is_sound(name, sum, &aligned) {
            return None;
        }
        Some(Self::from_valid(Bytes::InMemory(aligned)))
    }

    /// Does the same for a mapped file, without copying it.
    pub(super) fn from_file(name: &str, file: Mmap) -> Option<Self> {
        let (sum, archive) = file.split_at_checked(CHECKSUM_BYTES)?;
        if !Self::is_sound(name, sum, archive) {
            return None;
        }
        Some(Self::from_valid(Bytes::Mapped(file)))
    }

    /// The checksum finds damage, and rkyv's validation makes reading safe whoever wrote the bytes.
    fn is_sound(name: &str, sum: &[u8], archive: &[u8]) -> bool {
        let (is_intact, is_valid) = rayon::join(
            || sum == checksum(name, archive),
            || rkyv::access::<T::Archived, Error>(archive).is_ok(),
        );
        is_intact && is_valid
    }
}

/// The checksum covers the name, so that a file is good only under the one it was written with.
fn checksum(name: &str, archive: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh3_128_with_seed(archive, xxh3_64(name.as_bytes())).to_le_bytes()
}

/// Copies an archived value into its ordinary form.
pub fn unarchive<T>(archived: &T::Archived) -> T
where
    T: Archive,
    T::Archived: Deserialize<T, LowDeserializer<Panic>>,
{
    rkyv::api::low::deserialize::<T, Panic>(archived).always_ok()
}
