//! Hashes that are the same in every run, to tell whether a definition changed.
//!
//! A [`Digest`] takes plain data, strings and provenances here, and whole values in `walk.rs`. It
//! also collects the fragments of what it is given, so it can end as a [`Provenance`].

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::fragments::{FragmentId, FragmentKind};
use super::names::{Literal, Name};
use super::provenance::{Provenance, StoredProvenance};
use crate::starlark::budget;
use crate::starlark::error::Result;

/// The size that the buffer starts with, which most digests never outgrow.
const FIRST_BUFFER_BYTES: usize = 256;
/// When the buffer grows past this size, it is replaced by its own hash.
const MAX_BUFFER_BYTES: usize = 1 << 16;

/// A hash in the making, of plain data, of values, and of the code behind them.
#[derive(Default)]
pub struct Digest {
    /// The bytes to hash. Hashing them at once is quicker than many small writes.
    buffer: Vec<u8>,
    /// A number for each function met so far, by its address. A function can lead back to itself,
    /// and is then hashed by this number.
    pub(super) function_numbers: HashMap<usize, usize>,
    /// All that the unknowns met so far may hold.
    pub(super) provenance: Provenance,
    /// Whether known strings are collected as fragments too.
    pub(super) collects_text: bool,
    /// The known strings met so far, which have yet to be added to `provenance`.
    texts: Vec<FragmentId>,
    /// Whether the walk is among the values that a function holds.
    pub(super) is_in_function: bool,
    /// The strings written in the functions met so far. Filled only if text is collected.
    pub literals: Vec<Literal>,
    /// The names that those functions use after a dot. Filled only if text is collected.
    pub members: Vec<Name>,
}

impl Hasher for Digest {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if self.buffer.capacity() == 0 {
            self.buffer.reserve(FIRST_BUFFER_BYTES);
        }
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() > MAX_BUFFER_BYTES {
            self.buffer = self.finish().to_le_bytes().into();
        }
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.buffer)
    }
}

impl Digest {
    /// Starts a digest that also collects each known string, for [`Digest::into_provenance`].
    pub fn collecting_text() -> Self {
        Self {
            collects_text: true,
            ..Self::default()
        }
    }

    /// Returns the hash of plain data.
    pub fn of(data: impl Hash) -> u64 {
        let mut digest = Self::default();
        digest.add(data);
        digest.finish()
    }

    /// Adds plain data. For a Starlark value, use [`Digest::add_value`], since its `Hash` is
    /// only for keys.
    pub fn add(&mut self, data: impl Hash) {
        data.hash(self);
    }

    /// Returns the hash so far, and starts the next one. What was collected stays.
    pub fn finish_and_reset(&mut self) -> u64 {
        let hash = self.finish();
        self.buffer.clear();
        self.function_numbers.clear();
        hash
    }

    /// Returns the hash together with all that was collected.
    pub fn into_provenance(mut self) -> Provenance {
        self.provenance.digest = self.finish();
        self.provenance.fragments.insert_all(self.texts);
        self.provenance
    }

    /// Adds a string, and collects it if this digest collects text.
    pub fn add_text(&mut self, text: &[u8]) -> Result<()> {
        self.add(text);
        if self.collects_text {
            let kind = if self.is_in_function {
                FragmentKind::TextInFunction
            } else {
                FragmentKind::Text
            };
            let id = self.provenance.fragments.intern(text, kind);
            self.texts.push(id);
        }
        budget::charge_scan(text.len())
    }

    /// Adds the digest of a provenance, and collects its fragments.
    pub fn add_provenance(&mut self, provenance: &Provenance) -> Result<()> {
        self.add(provenance.digest);
        self.provenance.add_contents_of(provenance);
        self.charge_for_union()
    }

    /// Does what [`Digest::add_provenance`] does, for the provenance inside an unknown.
    pub(super) fn add_stored_provenance(&mut self, stored: &StoredProvenance) -> Result<()> {
        self.add(stored.digest);
        stored.add_contents_to(&mut self.provenance)?;
        self.charge_for_union()
    }

    /// Charges for adding to the collected fragments, which takes time for each that is there.
    fn charge_for_union(&self) -> Result<()> {
        budget::charge_steps(self.provenance.fragment_count() / 128)
    }
}
