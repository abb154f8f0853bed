//! Work with the store on a thread of its own, which is given up on if it stalls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::lessons::Tick;
use crate::error::{Context, Error, ErrorKind, Result};

const LONGEST_SILENCE: Duration = Duration::from_secs(10);

pub struct Watched<T> {
    outcome: Receiver<Result<T>>,
    has_moved: Arc<AtomicBool>,
}

impl<T: Send + 'static> Watched<T> {
    pub fn ready(value: T) -> Self {
        let (sender, outcome) = mpsc::channel();
        sender.send(Ok(value)).ok();
        Self {
            outcome,
            has_moved: Arc::default(),
        }
    }

    /// `work` may take any time, as long as it ticks.
    pub fn start(work: impl FnOnce(Tick) -> Result<T> + Send + 'static) -> Self {
        let ((sender, outcome), has_moved) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let (own_sender, moves) = (sender.clone(), has_moved.clone());
        let thread = std::thread::Builder::new().spawn(move || {
            own_sender
                .send(work(&|| moves.store(true, Ordering::Relaxed)))
                .ok()
        });
        if let Err(problem) = thread.context(ErrorKind::Io, "cannot start a thread") {
            sender.send(Err(problem)).ok();
        }
        Self { outcome, has_moved }
    }

    pub fn wait(self) -> Result<T> {
        self.wait_through(LONGEST_SILENCE)
    }

    fn wait_through(self, silence: Duration) -> Result<T> {
        loop {
            match self.outcome.recv_timeout(silence) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if self.has_moved.swap(false, Ordering::Relaxed) => {
                }
                Err(RecvTimeoutError::Timeout) => {
                    return Err(Error::request("the store has stopped answering"));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::request("tapsel crashed"));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_stalls_is_given_up_on() {
        let (_never, stall) = mpsc::channel::<()>();
        let watched = Watched::start(move |tick| {
            tick();
            stall.recv().context(ErrorKind::Io, "stalled")
        });
        let problem = watched.wait_through(Duration::from_millis(5)).unwrap_err();
        assert_eq!(problem.message, "the store has stopped answering");
    }
}
