//! Plain data: known strings, numbers and truth values, and lists, tuples and dicts of those.
//!
//! No code and no unknown can be reached from plain data. So it can be told by its hash, and a
//! copy of it can stand for it.

use std::sync::Arc;

use super::digest::Digest;
use super::types::{Map, Value};

/// Data is not taken for plain past this size, which bounds the time to read it.
const MAX_SIZE: usize = 20_000;
/// Nor past this depth, which also ends a walk through a list that holds itself.
const MAX_DEPTH: usize = 16;
/// How many bytes of a string count as one value.
const BYTES_PER_VALUE: usize = 32;

/// What has been read of some plain data.
#[derive(Default)]
pub struct PlainData {
    /// A hash that tells apart any two values which code can tell apart without changing them.
    pub digest: Digest,
    /// About how many values there are.
    pub size: usize,
    /// The lists and dicts among them.
    pub containers: Vec<Value>,
}

impl PlainData {
    /// Reads a value. Returns `None` unless it is plain.
    pub fn add(&mut self, value: &Value) -> Option<()> {
        self.add_at_depth(value, 0)
    }

    fn add_at_depth(&mut self, value: &Value, depth: usize) -> Option<()> {
        self.size += 1;
        if self.size > MAX_SIZE || depth > MAX_DEPTH || value.as_unknown().is_some() {
            return None;
        }
        if let Some(state) = value.container_state() {
            // To change an aliased container would make it unknown.
            if state.is_aliased() {
                return None;
            }
            self.containers.push(value.clone());
        }
        self.digest.add(std::mem::discriminant(value));
        match value {
            Value::None => {}
            Value::Bool(truth) => self.digest.add(truth),
            Value::Int(number) => self.digest.add(number),
            Value::Str(text) if text.len() < MAX_SIZE * BYTES_PER_VALUE => {
                self.size += text.len() / BYTES_PER_VALUE;
                self.digest.add(text.as_slice());
            }
            Value::List(list) => self.add_items(list.read().iter(), depth)?,
            Value::Tuple(items) => self.add_items(items.iter(), depth)?,
            Value::Dict(map) => {
                let map = map.read();
                self.add_items(map.keys(), depth)?;
                self.add_items(map.values(), depth)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn add_items<'v>(
        &mut self,
        items: impl ExactSizeIterator<Item = &'v Value>,
        depth: usize,
    ) -> Option<()> {
        self.digest.add(items.len());
        for item in items {
            self.add_at_depth(item, depth + 1)?;
        }
        Some(())
    }

    /// Whether none of the data can ever change.
    pub fn is_frozen(&self) -> bool {
        let mut states = self.containers.iter().filter_map(Value::container_state);
        states.all(|state| state.created.is_frozen())
    }
}

impl Value {
    /// Whether plain data is the only way to each container in it, and leads to each just once.
    pub fn shares_no_container(&self) -> bool {
        match self {
            Value::List(list) => {
                Arc::strong_count(list) == 1 && list.read().iter().all(Value::shares_no_container)
            }
            Value::Tuple(items) => {
                Arc::strong_count(items) == 1 && items.iter().all(Value::shares_no_container)
            }
            // A key is immutable.
            Value::Dict(map) => {
                Arc::strong_count(map) == 1 && map.read().values().all(Value::shares_no_container)
            }
            _ => true,
        }
    }

    /// Copies plain data into new containers, which belong to the current file.
    pub fn deep_copy(&self) -> Value {
        match self {
            Value::List(list) => Value::list(list.read().iter().map(Value::deep_copy).collect()),
            Value::Tuple(items) => Value::tuple(items.iter().map(Value::deep_copy).collect()),
            Value::Dict(map) => {
                let mut copy: Map = map.read().clone();
                for value in copy.values_mut() {
                    *value = value.deep_copy();
                }
                Value::dict(copy)
            }
            _ => self.clone(),
        }
    }
}
