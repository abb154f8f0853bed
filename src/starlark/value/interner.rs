//! Numbers for the strings that unknown values are made from.
//!
//! A macro can pass hundreds of strings through thousands of operations on unknown values, which
//! is affordable only if sets of strings are sets of numbers. All threads share one table, because
//! the values of a `.bzl` file are used by every thread that loads the file.
//!
//! The table is owned by its [`Interner`] handles. It can be read only through a handle, whatever
//! holds a number also holds a handle, and the strings are freed with the last handle. So a number
//! cannot outlive its string, and a program that evaluates again and again does not grow.

use std::sync::{Arc, LazyLock, Weak};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};

use super::names::Str;

/// The interned strings. A string's number is its index.
type Strings = IndexSet<Str, RandomState>;

/// The interned strings, and a way to reach the handles that keep them.
#[derive(Default)]
struct Table {
    strings: Strings,
    /// What all current handles share. Once it is gone, nobody holds a number.
    owner: Weak<Owner>,
}

/// The one table. It is empty while no [`Interner`] is alive.
static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

/// Frees the strings when the last handle is dropped.
#[derive(Debug)]
struct Owner;

impl Drop for Owner {
    fn drop(&mut self) {
        let mut table = TABLE.write();
        // Another thread may have become the owner while this one waited for the lock.
        if table.owner.strong_count() == 0 {
            table.strings = Strings::default();
        }
    }
}

/// A handle that keeps every interned string, and so every number, valid.
#[derive(Clone, Debug)]
pub struct Interner(Arc<Owner>);

impl Interner {
    /// Returns a handle on the table. All handles that are alive together agree on every number.
    pub fn acquire() -> Self {
        if let Some(owner) = TABLE.read().owner.upgrade() {
            return Self(owner);
        }
        let mut table = TABLE.write();
        if let Some(owner) = table.owner.upgrade() {
            return Self(owner);
        }
        let owner = Arc::new(Owner);
        table.owner = Arc::downgrade(&owner);
        Self(owner)
    }

    /// Returns the number of `text`, and leaves in `handle` what keeps that number valid.
    pub(super) fn intern(handle: &mut Option<Self>, text: &[u8]) -> usize {
        // Nearly every call ends in this block, having taken one shared lock.
        {
            let table = TABLE.read();
            if handle.is_none() {
                *handle = table.owner.upgrade().map(Self);
            }
            if handle.is_some()
                && let Some(number) = table.strings.get_index_of(text)
            {
                return number;
            }
        }
        handle.get_or_insert_with(Self::acquire);
        let (number, _is_new) = TABLE.write().strings.insert_full(text.into());
        number
    }

    /// Returns the strings by number. Nothing can be interned until the result is dropped.
    pub(super) fn strings(&self) -> MappedRwLockReadGuard<'_, Strings> {
        RwLockReadGuard::map(TABLE.read(), |table| &table.strings)
    }

    /// Returns a handle that does not keep the strings.
    pub(super) fn downgrade(&self) -> WeakInterner {
        WeakInterner(Arc::downgrade(&self.0))
    }
}

/// A handle that does not keep the strings, but can tell whether they are still there.
pub(super) struct WeakInterner(Weak<Owner>);

impl WeakInterner {
    /// Returns a full handle, unless the numbers that this one was made for are no longer valid.
    pub(super) fn upgrade(&self) -> Option<Interner> {
        self.0.upgrade().map(Interner)
    }

    /// Returns whether the numbers that this handle was made for are still valid.
    pub(super) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}
