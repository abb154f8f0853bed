//! Lists, dicts and sets: who may change them, and when.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Unknown;
use crate::starlark::{Result, bail};

/// A moment in evaluation. One starts with each file and with each side of a choice on an unknown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(u64);

thread_local! {
    static FILE: Cell<Epoch> = const { Cell::new(Epoch(0)) };
    static NOW: Cell<Epoch> = const { Cell::new(Epoch(0)) };
}

impl Epoch {
    pub fn now() -> Epoch {
        NOW.get()
    }

    pub fn advance() -> Epoch {
        static LATEST: AtomicU64 = AtomicU64::new(1);
        NOW.set(Epoch(LATEST.fetch_add(1, Relaxed)));
        NOW.get()
    }

    /// Freezes every value made so far. What a file loads is complete before the file starts.
    pub fn start_file() {
        FILE.set(Epoch::advance());
    }

    pub fn is_frozen(self) -> bool {
        self < FILE.get()
    }
}

pub struct Mutable<T> {
    contents: RwLock<T>,
    pub born: Epoch,
    /// Once set, the container's contents are no longer known, and this stands for it.
    pub doubt: OnceLock<Arc<Unknown>>,
    loops: AtomicU32,
}

/// Forbids changes while a loop runs.
pub struct Iterating<'a>(&'a AtomicU32);

impl Drop for Iterating<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl<T> Mutable<T> {
    pub fn new(contents: T) -> Arc<Self> {
        Arc::new(Self { contents: RwLock::new(contents), born: Epoch::now(), doubt: OnceLock::new(), loops: 0.into() })
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.contents.read()
    }

    /// No other value may be looked at while this is held, since it could contain this one.
    pub fn write(&self) -> Result<RwLockWriteGuard<'_, T>> {
        if self.born.is_frozen() {
            bail!("a value from another file is frozen and cannot be changed");
        }
        if self.loops.load(Relaxed) > 0 {
            bail!("a value cannot be changed while a loop runs over it");
        }
        Ok(self.contents.write())
    }

    pub fn iterating(&self) -> Iterating<'_> {
        self.loops.fetch_add(1, Relaxed);
        Iterating(&self.loops)
    }
}
