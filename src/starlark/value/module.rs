//! The globals of a file that is running or has run.
//!
//! The resolver gives each global a slot, so running code reads one by index. Names are looked up
//! only when another file loads a symbol.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::interner::Interner;
use super::types::{Name, Value};
use crate::starlark::source::Source;

/// The globals of one file. The file's functions can be called only while it is alive.
pub struct Module {
    pub source: Arc<Source>,
    /// The name of each global, by slot. Those that `load` statements bind come first.
    pub(in crate::starlark) names: Vec<Name>,
    /// How many of the globals `load` statements bind.
    pub(in crate::starlark) loaded_count: usize,
    /// The value of each global, by slot, once it is assigned.
    pub(in crate::starlark) globals: Box<[OnceLock<Value>]>,
    /// What the host keeps about this file. See [`Thread::context`](super::Thread::context).
    pub(in crate::starlark) context: Arc<dyn Any + Send + Sync>,
    /// [`Thread::failure_conditions`](super::Thread::failure_conditions), once the file has run.
    pub failure_conditions: OnceLock<u64>,
    /// Keeps the strings that the unknowns among the globals refer to.
    pub(in crate::starlark) _interner: Interner,
}

impl Module {
    /// Returns a global that the file itself defines.
    pub fn exported(&self, name: &str) -> Option<Value> {
        self.find(name, self.loaded_count)
    }

    /// Returns a global that the file defines or loads.
    pub fn global(&self, name: &str) -> Option<Value> {
        self.find(name, 0)
    }

    /// Returns the context that the host ran the file with, if it has the type `T`.
    pub fn context<T: Any>(&self) -> Option<&T> {
        self.context.downcast_ref()
    }

    fn find(&self, name: &str, first_slot: usize) -> Option<Value> {
        let offset = self.names[first_slot..]
            .iter()
            .position(|other| other == name)?;
        self.globals[first_slot + offset].get().cloned()
    }
}
