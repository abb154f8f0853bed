//! A clock that tells which of two events in an evaluation came first.
//!
//! Each container and unknown records the [`Epoch`] in which it was made. Comparing epochs answers
//! three questions without a walk over any value: whether a value belongs to an earlier file and so
//! is frozen, whether a container is older than the side of a choice that changes it, and whether
//! an alias has changed since an unknown was made from it.
//!
//! The current epoch and the start of the current file are thread-local, since values are made and
//! changed where no `Thread` is at hand. That is sound because a file runs from start to end on one
//! thread, and no other file starts there meanwhile: the host evaluates what a file loads first.
//! New epochs come from one counter for the process, so that they also order the values of
//! different threads. Epochs are only compared, and never enter a digest or a result.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A period of evaluation. A new one starts with each file, each side of a choice on an unknown,
/// and each change to an unknown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(u64);

/// The number that the next epoch gets, on whichever thread it starts.
static NEXT_EPOCH: AtomicU64 = AtomicU64::new(1);

thread_local! {
    /// The epoch in which the current file started.
    static FILE_START: Cell<Epoch> = const { Cell::new(Epoch::EARLIEST) };
    /// The latest epoch that this thread has started.
    static CURRENT: Cell<Epoch> = const { Cell::new(Epoch::EARLIEST) };
}

impl Epoch {
    /// The epoch before any file has started.
    pub const EARLIEST: Epoch = Epoch(0);

    /// Returns the current epoch.
    pub fn now() -> Epoch {
        CURRENT.get()
    }

    /// Starts and returns an epoch that is later than all so far.
    pub fn advance() -> Epoch {
        let epoch = Epoch(NEXT_EPOCH.fetch_add(1, Relaxed));
        CURRENT.set(epoch);
        epoch
    }

    /// Starts a file, which freezes every value made so far.
    pub fn start_file() {
        FILE_START.set(Epoch::advance());
    }

    /// Returns whether a value made in this epoch belongs to an earlier file.
    pub fn is_frozen(self) -> bool {
        self < FILE_START.get()
    }
}
