//! Hashes of values that are the same in every run, to tell whether a definition changed.
//!
//! A known value is hashed by its type and contents. A function is hashed by its syntax tree and
//! by every value that it can reach. An unknown is hashed by the digest in its provenance, which
//! covers how it was computed. The same walk gathers the fragments that it passes, so it is also
//! how a [`Provenance`] is made.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::fragments::{FragmentId, FragmentKind};
use super::object::{Function, Literal};
use super::provenance::{Provenance, StoredProvenance};
use super::types::{Name, Value};
use crate::starlark::budget;
use crate::starlark::error::Result;

/// When the buffer grows past this size, it is replaced by its own hash.
const MAX_BUFFER_BYTES: usize = 1 << 16;
/// Follows each sequence of values, so that `[[a], b]` and `[[a, b]]` differ.
const END_OF_SEQUENCE: u8 = u8::MAX;

/// A hash in the making, of plain data, of values, and of the code behind them.
#[derive(Default)]
pub struct Digest {
    /// The bytes to hash. Hashing them at once is quicker than many small writes.
    buffer: Vec<u8>,
    /// A number for each function met so far, by its address. A function can lead back to itself,
    /// and is then hashed by this number.
    function_numbers: HashMap<usize, usize>,
    /// All that the unknowns met so far may hold.
    provenance: Provenance,
    /// Whether known strings are collected as fragments too.
    collects_text: bool,
    /// The known strings met so far, which have yet to be added to `provenance`.
    texts: Vec<FragmentId>,
    /// Whether the walk is among the values that a function holds.
    is_in_function: bool,
    /// The strings written in the functions met so far. Filled only if text is collected.
    pub literals: Vec<Literal>,
    /// The names that those functions use after a dot. Filled only if text is collected.
    pub members: Vec<Name>,
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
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
            buffer: Vec::with_capacity(256),
            ..Self::default()
        }
    }

    /// Returns the hash of plain data.
    pub fn of(data: impl Hash) -> u64 {
        let mut digest = Self::default();
        digest.add(data);
        digest.finish()
    }

    /// Adds plain data. For a [`Value`], use [`Digest::add_value`]: its `Hash` is only for keys.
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
            self.texts
                .push(self.provenance.fragments.intern(text, kind));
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

    fn charge_for_union(&self) -> Result<()> {
        budget::charge_steps(self.provenance.fragment_count() / 128)
    }

    /// Adds a sequence of values.
    pub fn add_values<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        budget::nested(|| {
            for value in values {
                self.add_value(value)?;
            }
            Ok(())
        })?;
        self.add(END_OF_SEQUENCE);
        Ok(())
    }

    /// Adds a value, with all that it holds.
    pub fn add_value(&mut self, value: &Value) -> Result<()> {
        budget::charge_steps(1)?;
        self.write(value.type_name().as_bytes());
        if let Some(unknown) = value.as_unknown() {
            return unknown.digest(self);
        }
        match value {
            Value::Str(text) => self.add_text(text)?,
            Value::List(list) => self.add_values(list.read().iter())?,
            Value::Tuple(items) => self.add_values(items.iter())?,
            Value::Dict(map) | Value::Set(map) => {
                self.add_values(map.read().iter().flat_map(|(key, value)| [key, value]))?;
            }
            Value::Object(object) => object.digest(self)?,
            Value::Function(function) => self.add_function(function)?,
            Value::Method(builtin, receiver) => {
                self.add(builtin.name);
                self.add_values([receiver.as_ref()])?;
            }
            Value::Builtin(builtin) => self.add(builtin.name),
            Value::Float(number) => self.add(number.to_bits()),
            _ => self.add(value),
        }
        Ok(())
    }

    /// Adds a function's number and, the first time that it is met, its code and its values.
    fn add_function(&mut self, function: &Arc<dyn Function>) -> Result<()> {
        let address = Arc::as_ptr(function).addr();
        let next_number = self.function_numbers.len();
        let number = *self.function_numbers.entry(address).or_insert(next_number);
        self.add(number);
        if number != next_number {
            return Ok(());
        }
        self.provenance.has_function = true;
        if self.collects_text {
            self.literals.extend_from_slice(function.literals());
            self.members.extend_from_slice(function.members());
        }
        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        function.digest(self)?;
        self.is_in_function = was_in_function;
        Ok(())
    }
}
