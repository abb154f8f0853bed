//! Hashes of values that are the same in every run, to tell whether a definition changed.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::fragments::{FragmentId, FragmentKind};
use super::provenance::StoredProvenance;
use super::{Name, Provenance, Value};
use crate::starlark::{Literal, Result, budget};

/// Walks values and the code behind them. It hashes what it meets, and notes what they mention.
#[derive(Default)]
pub struct Digest {
    buffer: Vec<u8>,
    /// Functions, which can lead back to themselves, in the order met.
    seen: HashMap<usize, usize>,
    /// What the unknowns that were met mention.
    found: Provenance,
    /// Whether known strings count as mentioned too.
    notes_text: bool,
    texts: Vec<FragmentId>,
    in_code: bool,
    /// Strings written in the functions that were met, if text is noted.
    pub literals: Vec<Literal>,
    /// Names that those functions use after a dot.
    pub members: Vec<Name>,
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        const FOLD_AT: usize = 1 << 16;
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() > FOLD_AT {
            self.buffer = self.finish().to_le_bytes().into();
        }
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.buffer)
    }
}

impl Digest {
    pub fn collecting_text() -> Self {
        Self {
            notes_text: true,
            buffer: Vec::with_capacity(256),
            ..Self::default()
        }
    }

    pub fn of(data: impl Hash) -> u64 {
        let mut digest = Self::default();
        data.hash(&mut digest);
        digest.finish()
    }

    pub fn add(&mut self, data: impl Hash) {
        data.hash(self);
    }

    /// The hash so far. The next one starts afresh.
    pub fn finish_and_reset(&mut self) -> u64 {
        let hash = self.finish();
        self.buffer.clear();
        self.seen.clear();
        hash
    }

    pub fn into_provenance(mut self) -> Provenance {
        self.found.digest = self.finish();
        self.found.fragments.insert_all(self.texts);
        self.found
    }

    pub fn add_text(&mut self, text: &[u8]) -> Result<()> {
        self.add(text);
        if self.notes_text {
            let kind = if self.in_code {
                FragmentKind::TextInFunction
            } else {
                FragmentKind::Text
            };
            self.texts.push(self.found.fragments.intern(text, kind));
        }
        budget::charge_scan(text.len())
    }

    pub fn add_provenance(&mut self, facts: &Provenance) -> Result<()> {
        self.add(facts.digest);
        self.found.add_contents_of(facts);
        budget::charge_steps(self.found.fragment_count() / 128)
    }

    pub(super) fn add_stored_provenance(&mut self, stored: &StoredProvenance) -> Result<()> {
        self.add(stored.digest);
        stored.add_contents_to(&mut self.found)?;
        budget::charge_steps(self.found.fragment_count() / 128)
    }

    pub fn add_values<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
        budget::nested(|| {
            values
                .into_iter()
                .try_for_each(|value| self.add_value(value))
        })?;
        self.add(u8::MAX);
        Ok(())
    }

    pub fn add_value(&mut self, value: &Value) -> Result<()> {
        budget::charge_steps(1)?;
        self.write(value.type_name().as_bytes());
        if let Some(unknown) = value.as_unknown() {
            return unknown.digest(self);
        }
        match value {
            Value::Str(text) => return self.add_text(text),
            Value::List(list) => return self.add_values(list.read().iter()),
            Value::Tuple(items) => return self.add_values(items.iter()),
            Value::Dict(map) | Value::Set(map) => {
                return self.add_values(map.read().iter().flat_map(|(k, v)| [k, v]));
            }
            Value::Object(object) => return object.digest(self),
            Value::Function(function) if self.is_new(Arc::as_ptr(function).addr()) => {
                self.found.has_function = true;
                if self.notes_text {
                    self.literals.extend_from_slice(function.literals());
                    self.members.extend_from_slice(function.members());
                }
                let outer = std::mem::replace(&mut self.in_code, true);
                function.digest(self)?;
                self.in_code = outer;
            }
            Value::Method(builtin, receiver) => {
                self.add(builtin.name);
                return self.add_values([receiver.as_ref()]);
            }
            Value::Builtin(builtin) => self.add(builtin.name),
            Value::Float(number) => self.add(number.to_bits()),
            _ => self.add(value),
        }
        Ok(())
    }

    fn is_new(&mut self, address: usize) -> bool {
        let count = self.seen.len();
        let number = *self.seen.entry(address).or_insert(count);
        self.add(number);
        number == count
    }
}
