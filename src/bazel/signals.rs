//! Passes Ctrl-C on to Bazel.

use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use crate::error::{Error, Result};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// The process group that [`run_to_end`] waits for, or zero.
static RUNNING: AtomicU32 = AtomicU32::new(0);

/// Asks a running `bazel test` to stop, and makes further queries fail, so that their callers clean up. Returns whether
/// that was asked for before and there is no Bazel to wait for.
pub fn interrupt() -> bool {
    let is_repeated = IS_INTERRUPTED.swap(true, SeqCst);
    !pass_on() && is_repeated
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(SeqCst)
}

pub fn check_interrupt() -> Result<()> {
    if is_interrupted() {
        Err(Error::bazel("interrupted"))
    } else {
        Ok(())
    }
}

/// In a group of its own, Bazel and any wrapper around it hear each signal once, whether it came from a terminal or
/// was sent to tapsel alone. That matters, since Bazel kills its server at the third.
pub fn run_to_end(mut command: Command) -> std::io::Result<ExitStatus> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    RUNNING.store(child.id(), SeqCst);
    if is_interrupted() {
        pass_on();
    }
    let status = child.wait();
    RUNNING.store(0, SeqCst);
    status
}

/// Returns whether Bazel is running. On Windows the console tells it.
fn pass_on() -> bool {
    let group = RUNNING.load(SeqCst);
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(group as i32) {
        rustix::process::kill_process_group(group, rustix::process::Signal::INT).ok();
    }
    group != 0
}
