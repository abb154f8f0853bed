//! Runs work with the store on a thread of its own, and gives up on it if it stalls.
//!
//! A database that stops answering must not hold up a selection, which can do without it. Training
//! can rightly take long, so the limit is on the time without progress, and not on the whole.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::error::{Error, Result};

/// How long a command that is here to select tests waits for the store's lock.
pub const BRIEF_WAIT: Duration = Duration::from_secs(3);
/// Work that shows no progress for this long has stalled.
const MAX_SILENCE: Duration = Duration::from_secs(10);

/// What long work calls to show progress.
pub type Tick<'t> = &'t (dyn Fn() + Sync);

/// Work that is under way.
pub struct Watched<T> {
    outcome: Receiver<Result<T>>,
    /// Whether the work has ticked since this was last looked at.
    has_ticked: Arc<AtomicBool>,
}

impl<T: Send + 'static> Watched<T> {
    /// Wraps a value that needed no work.
    pub fn ready(value: T) -> Self {
        Self::finished(Ok(value))
    }

    fn finished(result: Result<T>) -> Self {
        let (sender, outcome) = mpsc::channel();
        sender.send(result).expect("the receiver is right here");
        Self {
            outcome,
            has_ticked: Arc::default(),
        }
    }

    /// Starts `work`, which may take any time as long as it ticks.
    pub fn start(work: impl FnOnce(Tick) -> Result<T> + Send + 'static) -> Self {
        let (sender, outcome) = mpsc::channel();
        let has_ticked = Arc::new(AtomicBool::new(false));
        let flag = has_ticked.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            let result = work(&|| flag.store(true, Ordering::Relaxed));
            // Nobody listens if the work was given up on.
            sender.send(result).ok();
        });
        match spawned {
            Ok(_) => Self {
                outcome,
                has_ticked,
            },
            Err(error) => Self::finished(Err(Error::io(format!("cannot start a thread: {error}")))),
        }
    }

    /// Waits for the outcome. Fails if the work stalls or panics.
    pub fn wait(self) -> Result<T> {
        self.wait_through(MAX_SILENCE)
    }

    fn wait_through(self, max_silence: Duration) -> Result<T> {
        loop {
            match self.outcome.recv_timeout(max_silence) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(crashed()),
                Err(RecvTimeoutError::Timeout) => {
                    if !self.has_ticked.swap(false, Ordering::Relaxed) {
                        return Err(Error::store("the store has stopped answering"));
                    }
                }
            }
        }
    }
}

/// The error for work with the store that panicked.
pub fn crashed() -> Error {
    Error::store("tapsel crashed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Context, ErrorKind};

    #[test]
    fn work_that_stalls_is_given_up_on() {
        let (_never, stall) = mpsc::channel::<()>();
        let watched = Watched::start(move |tick| {
            tick();
            stall.recv().context(ErrorKind::Io, "stalled")
        });
        let error = watched.wait_through(Duration::from_millis(5)).unwrap_err();
        assert_eq!(error.message, "the store has stopped answering");
    }
}
