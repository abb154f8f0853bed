//! The globals of a file that is running or has run.
//!
//! The resolver gives each global a slot, so running code reads one by index. Names are looked up
//! only when another file loads a symbol.

use std::any::Any;

use super::types::{Module, Value};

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

    /// Returns the global of this name, among those from `first_slot` on.
    fn find(&self, name: &str, first_slot: usize) -> Option<Value> {
        let offset = self.names[first_slot..]
            .iter()
            .position(|other| other == name)?;
        self.globals[first_slot + offset].get().cloned()
    }
}
