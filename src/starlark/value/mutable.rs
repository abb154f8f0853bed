//! Lists, dicts and sets: who may change them, and when.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Unknown;
use crate::starlark::{Result, bail};

/// A moment in evaluation. One starts with each file, each side of a choice on an unknown, and each change to an
/// unknown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(u64);

thread_local! {
    static FILE: Cell<Epoch> = const { Cell::new(Epoch(0)) };
    static NOW: Cell<Epoch> = const { Cell::new(Epoch(0)) };
}

impl Epoch {
    pub const NEVER: Epoch = Epoch(0);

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
    pub guard: Guard,
}

/// What decides whether a container may change, and what a change means.
pub struct Guard {
    pub born: Epoch,
    /// Once set, the container's contents are no longer known, and this stands for it.
    pub doubt: OnceLock<Arc<Unknown>>,
    /// Whether an unknown may be this container, or hold it.
    is_aliased: AtomicBool,
    loops: AtomicU32,
}

/// Forbids changes while a loop runs.
pub struct Iterating<'a>(&'a AtomicU32);

impl Drop for Iterating<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Guard {
    pub fn iterating(&self) -> Iterating<'_> {
        self.loops.fetch_add(1, Relaxed);
        Iterating(&self.loops)
    }

    pub fn mark_aliased(&self) {
        self.is_aliased.store(true, Relaxed);
    }

    pub fn is_aliased(&self) -> bool {
        self.is_aliased.load(Relaxed)
    }
}

impl<T> Mutable<T> {
    pub fn new(contents: T) -> Arc<Self> {
        let guard = Guard {
            born: Epoch::now(),
            doubt: OnceLock::new(),
            is_aliased: false.into(),
            loops: 0.into(),
        };
        Arc::new(Self {
            contents: RwLock::new(contents),
            guard,
        })
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.contents.read()
    }

    /// No other value may be looked at while this is held, since it could contain this one.
    pub fn write(&self) -> Result<RwLockWriteGuard<'_, T>> {
        if self.guard.born.is_frozen() {
            bail!("a value from another file is frozen and cannot be changed");
        }
        if self.guard.loops.load(Relaxed) > 0 {
            bail!("a value cannot be changed while a loop runs over it");
        }
        Ok(self.contents.write())
    }

    /// For a change that compares keys. One may hold this very container, so the contents are taken out meanwhile.
    pub fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Default,
    {
        let mut contents = std::mem::take(&mut *self.write()?);
        let result = change(&mut contents);
        *self.contents.write() = contents;
        Ok(result)
    }
}
