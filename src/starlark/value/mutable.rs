//! The storage of lists, dicts and sets, and the rules for when one may change.
//!
//! Starlark forbids changing a value that an earlier file made, and one that a loop is running
//! over. Frozen values are read by many threads, so the contents are behind a lock, but only the
//! thread that made a container ever writes to it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::epoch::Epoch;
use super::types::{ContainerState, Mutable};
use crate::starlark::error::{Result, bail};

/// Forbids changes to a container until it is dropped.
pub struct LoopGuard<'a>(&'a AtomicU32);

impl Drop for LoopGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl ContainerState {
    /// Forbids changes to the container until the result is dropped.
    pub fn start_loop(&self) -> LoopGuard<'_> {
        self.active_loops.fetch_add(1, Relaxed);
        LoopGuard(&self.active_loops)
    }

    /// Records that some unknown may be this container, or may hold it.
    pub(super) fn mark_aliased(&self) {
        self.is_aliased.store(true, Relaxed);
    }

    /// Returns whether some unknown may be this container, or may hold it.
    pub(super) fn is_aliased(&self) -> bool {
        self.is_aliased.load(Relaxed)
    }
}

impl<T> Mutable<T> {
    /// Makes a container that belongs to the current epoch.
    pub(super) fn new(contents: T) -> Arc<Self> {
        Arc::new(Self {
            contents: RwLock::new(contents),
            state: ContainerState {
                created: Epoch::now(),
                unknown: OnceLock::new(),
                is_aliased: AtomicBool::new(false),
                active_loops: AtomicU32::new(0),
            },
        })
    }

    /// Locks the contents for reading. They are out of date if the container has become unknown.
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.contents.read()
    }

    /// Locks the contents for a change, or fails if Starlark forbids one now.
    ///
    /// Look at no other value while the lock is held. That value could contain this one, and
    /// reading it would deadlock.
    pub fn write(&self) -> Result<RwLockWriteGuard<'_, T>> {
        if self.state.created.is_frozen() {
            bail!("a value from another file is frozen and cannot be changed");
        }
        if self.state.active_loops.load(Relaxed) > 0 {
            bail!("a value cannot be changed while a loop runs over it");
        }
        Ok(self.contents.write())
    }

    /// Makes a change that looks at other values, as one that compares keys does.
    ///
    /// A key may hold this very container, so the contents are taken out, and changed with no lock
    /// held.
    pub fn change_unlocked<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Default,
    {
        let mut contents = std::mem::take(&mut *self.write()?);
        let result = change(&mut contents);
        *self.contents.write() = contents;
        Ok(result)
    }
}
