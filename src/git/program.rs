//! Runs the git program, for the jobs that git2 gets wrong or cannot do.
//!
//! The program inherits tapsel's environment, so it sees the user's settings however they were given.
//! It takes no optional locks, and so never disturbs a git command of the user's own.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;

use crate::error::{Context, Error, ErrorKind, Result};

/// Variables that point git at one repository wherever it runs. git sets them inside a hook.
const LOCAL_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];

/// Makes a git command that runs in `directory`.
pub fn git(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(directory)
        .arg("--no-optional-locks")
        .args(arguments);
    command
}

/// Frees a command from the repository that tapsel was started in, so that it can work on another.
pub fn elsewhere(mut command: Command) -> Command {
    for name in LOCAL_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// Gives a command its standard input. A file is used, since a pipe could fill up.
pub fn with_input(mut command: Command, input: &str) -> Result<Command> {
    let file = temporary_file(input).context(ErrorKind::Io, "cannot write a temporary file")?;
    command.stdin(file);
    Ok(command)
}

fn temporary_file(content: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

/// Runs a command and returns what it prints. `job` completes the error "git could not ...".
pub fn output(mut command: Command, job: &str) -> Result<Vec<u8>> {
    // The arguments are left out, since a remote's URL may hold a password.
    let _span = tracing::trace_span!("run git", job).entered();
    let finished = command
        .output()
        .context(ErrorKind::Git, "cannot run git")
        .map_err(|error| error.hint("install git and put it on the PATH"))?;
    if !finished.status.success() {
        let complaint = String::from_utf8_lossy(&finished.stderr);
        return Err(Error::git(format!("git could not {job}")).detail(complaint));
    }
    Ok(finished.stdout)
}
