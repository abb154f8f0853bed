//! Ties the life of a Bazel process to tapsel's, and passes signals on.
//!
//! Bazel stays in tapsel's process group. So a wrapper can read the terminal, and Ctrl-C, Ctrl-Z and
//! a CI system that kills the whole job all reach Bazel by themselves. Two cases are left, and a
//! [`Guard`] covers both: a signal that is sent to tapsel alone, and tapsel being killed alone.
//! On Windows the console tells Bazel of Ctrl-C, and there is no guard.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// Whether the user has asked to stop.
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Whether [`on_signal`] has been called. Bazel may end by a signal before that.
static HAS_HANDLED_SIGNAL: AtomicBool = AtomicBool::new(false);
/// The guard of the Bazel that is running now. tapsel runs one at a time.
static GUARD: Mutex<Option<Guard>> = Mutex::new(None);

/// Handles SIGINT, SIGTERM or SIGHUP: stops a running Bazel, and makes later calls of Bazel fail, so
/// that their callers clean up.
///
/// Returns whether tapsel should exit at once, since the signal is not the first and there is no
/// Bazel to wait for.
pub fn on_signal() -> bool {
    let mut guard = GUARD.lock();
    IS_INTERRUPTED.store(true, SeqCst);
    let is_repeated = HAS_HANDLED_SIGNAL.swap(true, SeqCst);
    match guard.as_mut() {
        Some(guard) => {
            guard.pass_signal_on();
            false
        }
        None => is_repeated,
    }
}

/// Whether the user has asked to stop.
pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(SeqCst)
}

/// Fails if the user has asked to stop.
pub fn check_interrupt() -> Result<()> {
    if is_interrupted() {
        return Err(Error::bazel("interrupted"));
    }
    Ok(())
}

/// A running Bazel, which does not outlive tapsel.
pub(super) struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        // The lock keeps a signal waiting until there is a process to pass it to.
        let mut current = GUARD.lock();
        let mut guard = Guard::start();
        let child = command.spawn()?;
        guard.send(&child.id().to_string());
        if is_interrupted() {
            guard.send("interrupt");
        }
        *current = Some(guard);
        Ok(Process(child))
    }

    /// Takes Bazel's output, if the command piped it.
    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.0.stdout.take()
    }

    /// Waits for Bazel to end. After that, [`is_interrupted`] knows of any signal that ended it.
    pub fn wait(mut self) -> io::Result<ExitStatus> {
        let status = self.0.wait();
        if let Some(mut guard) = GUARD.lock().take() {
            guard.send("done");
            if guard.was_group_signalled() {
                IS_INTERRUPTED.store(true, SeqCst);
            }
        }
        status
    }
}

/// Two small processes that stand by while Bazel runs. Either is `None` if it cannot be started.
struct Guard {
    /// Runs `guard.sh`, which interrupts Bazel when told to, and kills it if tapsel dies.
    script: Option<Companion>,
    /// A `cat` in the same process group, which any signal to the group ends.
    witness: Option<Companion>,
}

impl Guard {
    fn start() -> Guard {
        let mut script = Companion::start("/bin/sh", &["-c", include_str!("guard.sh")]);
        if let Some(script) = &mut script {
            // Its first output shows that it ignores signals by now.
            script.has_output();
        }
        Guard {
            script,
            witness: Companion::start("cat", &[]),
        }
    }

    /// Sends a line to the script.
    fn send(&mut self, line: &str) {
        if let Some(script) = &mut self.script {
            script.write_line(line);
        }
    }

    /// Makes sure that Bazel gets the signal that tapsel has just got, and gets it only once. That
    /// matters, since Bazel kills its server at the third.
    fn pass_signal_on(&mut self) {
        if self.was_group_signalled() {
            self.witness = Companion::start("cat", &[]);
        } else {
            self.send("interrupt");
        }
    }

    /// Whether a signal went to the whole process group. A handler cannot tell by itself, but a
    /// witness with a fatal signal pending cannot echo a line.
    fn was_group_signalled(&mut self) -> bool {
        let Some(witness) = &mut self.witness else {
            return false;
        };
        witness.write_line("");
        !witness.has_output()
    }
}

/// A process that tapsel talks to through pipes, and that ends when its input does.
struct Companion(Child);

impl Companion {
    fn start(program: &str, arguments: &[&str]) -> Option<Companion> {
        if !cfg!(unix) {
            return None;
        }
        let mut command = Command::new(program);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command.spawn().ok().map(Companion)
    }

    /// Writes a line, unless the process has ended.
    fn write_line(&mut self, line: &str) {
        if let Some(input) = &mut self.0.stdin {
            input.write_all(format!("{line}\n").as_bytes()).ok();
        }
    }

    /// Waits for one byte of output, and returns false if the process ends first.
    fn has_output(&mut self) -> bool {
        match &mut self.0.stdout {
            Some(output) => output.read_exact(&mut [0]).is_ok(),
            None => false,
        }
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        // `wait` closes the input first.
        self.0.wait().ok();
    }
}
