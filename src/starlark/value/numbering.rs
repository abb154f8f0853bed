//! The numbers by which [`super::Provenance`] name strings. All threads share them, for as long as any evaluates.

use std::sync::LazyLock;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};

use super::Str;

type Strings = IndexSet<Str, RandomState>;

#[derive(Default)]
struct Table {
    strings: Strings,
    holders: usize,
}

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

/// Must outlive every value that is made meanwhile. The strings go with the last one, so that a program which
/// selects again and again does not grow.
pub struct Interner(());

impl Interner {
    pub fn hold() -> Self {
        TABLE.write().holders += 1;
        Self(())
    }
}

impl Drop for Interner {
    fn drop(&mut self) {
        let mut table = TABLE.write();
        table.holders -= 1;
        if table.holders == 0 {
            table.strings = Strings::default();
        }
    }
}

pub(super) fn number_of(text: &[u8]) -> usize {
    let known = strings().get_index_of(text);
    known.unwrap_or_else(|| TABLE.write().strings.insert_full(text.into()).0)
}

/// By number.
pub(super) fn strings() -> MappedRwLockReadGuard<'static, Strings> {
    let table = TABLE.read();
    debug_assert!(table.holders > 0, "nothing holds the numbering");
    RwLockReadGuard::map(table, |table| &table.strings)
}
