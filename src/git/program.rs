//! Runs the git program, for the jobs that git2 gets wrong or cannot do.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use crate::error::{Context, Error, ErrorKind, Result};

/// Variables that would point git at another repository than the folder's, as they do inside a hook.
const LOCAL_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];

pub fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .arg("--no-optional-locks")
        .args(arguments);
    command
}

/// For a repository other than the one that tapsel was started in.
pub fn elsewhere(mut command: Command) -> Command {
    for name in LOCAL_VARIABLES {
        command.env_remove(name);
    }
    command
}

pub fn with_input(mut command: Command, input: &str) -> Result<Command> {
    let file = tempfile::tempfile().and_then(|mut file| {
        file.write_all(input.as_bytes())
            .and(file.rewind())
            .map(|()| file)
    });
    command.stdin(file.context(ErrorKind::Git, "cannot write a temporary file")?);
    Ok(command)
}

pub fn output(mut command: Command, job: &str) -> Result<Vec<u8>> {
    let done = command
        .output()
        .context(ErrorKind::Git, "cannot run git")
        .map_err(|problem| problem.hint("install git and put it on the PATH"))?;
    if !done.status.success() {
        return Err(Error::git(format!("git could not {job}"))
            .detail(String::from_utf8_lossy(&done.stderr)));
    }
    Ok(done.stdout)
}
