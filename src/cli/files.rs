//! The options that go with a command's revisions: `--files` and `--allow-empty`.
//!
//! `--files` names paths on disk, and this file turns them into paths as git names them.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, ErrorKind, Result};
use crate::git::{Repository, listed_paths, name_of};

// A doc comment here would replace the help of each command that takes these options.
#[derive(Default, clap::Args)]
pub struct Files {
    /// Act as if these files had changed, in place of REVS. `-` reads paths from standard input
    #[arg(long, num_args = 1.., value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Select nothing, instead of failing, if the revisions or the list of files hold no change
    #[arg(long)]
    pub allow_empty: bool,
}

impl Files {
    /// Whether `--files` was not given.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns the files' paths from the repository's root.
    ///
    /// An argument is relative to `directory`. A path on standard input is relative to the root, as
    /// git prints it.
    pub fn paths(&self, repository: &Repository, directory: &Path) -> Result<Vec<String>> {
        let root = repository.work_dir.as_deref().unwrap_or(directory);
        let mut paths = Vec::new();
        for file in &self.files {
            if file.as_os_str() == "-" {
                for listed in paths_from_stdin()? {
                    paths.push(git_path(root, &root.join(listed))?);
                }
            } else {
                paths.push(git_path(root, &directory.join(file))?);
            }
        }
        Ok(paths)
    }
}

/// Reads the list of paths on standard input.
fn paths_from_stdin() -> Result<Vec<String>> {
    let mut list = Vec::new();
    io::stdin()
        .read_to_end(&mut list)
        .context(ErrorKind::Io, "cannot read standard input")?;
    Ok(listed_paths(&list))
}

/// Turns an absolute path on disk into git's name for it. The file need not exist.
fn git_path(root: &Path, path: &Path) -> Result<String> {
    if let Some(relative) = relative_to(root, path)
        && let Some(name) = name_of(relative)
    {
        return Ok(name);
    }
    let message = format!("{} is outside the repository", path.display());
    Err(Error::request(message)
        .hint("--files takes paths inside it; put `--` before target patterns"))
}

/// Returns the part of `path` below `root`, which is a canonical path.
fn relative_to<'p>(root: &Path, path: &'p Path) -> Option<&'p Path> {
    if let Ok(relative) = path.strip_prefix(root) {
        return Some(relative);
    }
    // The way to the repository may lead through a link, as /tmp does on macOS.
    let leads_to_root =
        |ancestor: &&Path| dunce::canonicalize(ancestor).is_ok_and(|real| real == root);
    let link = path.ancestors().find(leads_to_root)?;
    path.strip_prefix(link).ok()
}
