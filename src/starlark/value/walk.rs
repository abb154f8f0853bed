//! Walks a value and all that it holds, to add it to a [`Digest`].
//!
//! A known value is hashed by its type and contents. A function is hashed by its syntax tree and
//! by every value that it can reach. An unknown is hashed by the digest in its provenance, which
//! covers how it was computed. The same walk gathers the fragments that it passes, so it is also
//! how a [`Provenance`] is made.

use std::hash::Hasher;
use std::sync::Arc;

use super::digest::Digest;
use super::fragments::FragmentSet;
use super::provenance::Provenance;
use super::types::{Function, Value};
use crate::starlark::budget;
use crate::starlark::error::Result;

/// Follows each sequence of values, so that `[[a], b]` and `[[a, b]]` differ.
const END_OF_SEQUENCE: u8 = u8::MAX;

impl Provenance {
    /// Returns the provenance of an operation's result, which may hold any operand's strings.
    ///
    /// `operation` is any name that tells this operation from others. It goes only into the digest.
    pub fn of<'v>(
        operation: &str,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Provenance> {
        let mut digest = Digest::collecting_text();
        digest.add(operation);
        digest.add_values(operands)?;
        Ok(digest.into_provenance())
    }

    /// Returns the provenance of one value, known or not, with all that it holds.
    pub fn of_value(value: &Value) -> Result<Provenance> {
        Self::of("", [value])
    }

    /// Returns the provenance of a symbol whose value is unknown. `file` is empty for a symbol
    /// that the host predeclares.
    pub fn of_symbol(file: &str, symbol: &str) -> Provenance {
        let mut fragments = FragmentSet::default();
        fragments.insert_symbol(file, symbol);
        Provenance {
            digest: Digest::of((file, symbol)),
            has_unknown_text: true,
            has_function: false,
            fragments,
        }
    }
}

impl Digest {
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
