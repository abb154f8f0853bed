//! Finds and opens repositories with git2, where the git program would open them.
//!
//! libgit2 refuses some repositories that git accepts. It knows fewer extensions, and it reads
//! `safe.directory` only from the usual config files. So when it objects to a repository's owner, git
//! gets the last word.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use git2::{ErrorCode, RepositoryOpenFlags};

use super::program;
use crate::error::{Error, Result};

/// Repository extensions that libgit2 does not know, and that change nothing for tapsel's reading.
const HARMLESS_EXTENSIONS: [&str; 4] = [
    // It names the remote that has the missing objects, which the git program fetches.
    "partialclone",
    // It adds a table of each object's id under another hash.
    "compatobjectformat",
    // It moves the git directories of submodules, which their `.git` files still point to.
    "submodulepathconfig",
    "noop-v1",
];
const NO_CEILINGS: [&Path; 0] = [];

/// Sets libgit2's options for the whole process. Only tapsel's own program may do that.
///
/// libgit2 then accepts [`HARMLESS_EXTENSIONS`]. Like git, it trusts the ids in the repository and
/// does not hash each object that it reads. It also drops its cache, since tapsel has its own.
///
/// # Safety
///
/// No other thread may be using libgit2.
pub unsafe fn configure_process() {
    // SAFETY: these write libgit2's global variables, which the caller says that nobody is reading.
    unsafe {
        git2::opts::strict_hash_verification(false);
        git2::opts::enable_caching(false);
        git2::opts::set_extensions(&HARMLESS_EXTENSIONS).expect("the names hold no NUL");
    }
}

/// Opens the repository that `GIT_DIR` names, or else the one that `directory` is in.
pub fn discover(directory: &Path) -> Result<git2::Repository> {
    let is_named = std::env::var_os("GIT_DIR").is_some();
    let opened = if is_named {
        git2::Repository::open_from_env()
    } else {
        git2::Repository::open_ext(directory, RepositoryOpenFlags::CROSS_FS, NO_CEILINGS)
    };
    match opened {
        Ok(repository) if !is_named && is_bare_to_git(&repository, directory) => {
            git2::Repository::open_bare(repository.path())
                .map_err(|error| cannot_open(directory, &error))
        }
        Ok(repository) => Ok(repository),
        Err(error) if error.code() == ErrorCode::Owner => {
            // A relative GIT_DIR starts at the process's own directory.
            let start = if is_named { Path::new(".") } else { directory };
            open_if_git_trusts(start).map_err(|refusal| {
                Error::git(error.message())
                    .detail(refusal.detail.lines().next().unwrap_or(&refusal.message))
                    .hint("if you trust it, run `git config --global --add safe.directory <its path>`")
            })
        }
        Err(error) => Err(cannot_open(directory, &error)),
    }
}

/// Whether `directory` is in a git directory that has no `core.bare`. git takes that for bare, and
/// libgit2 takes the directory around it for its work tree.
fn is_bare_to_git(repository: &git2::Repository, directory: &Path) -> bool {
    let says_whether_bare = |config: git2::Config| config.get_bool("core.bare").is_ok();
    directory.starts_with(repository.path()) && !repository.config().is_ok_and(says_whether_bare)
}

/// Asks git where the repository is, which fails unless git trusts its owner.
fn open_if_git_trusts(directory: &Path) -> Result<git2::Repository> {
    let ask = |option: &str| -> Result<PathBuf> {
        let command = program::git(directory, &["rev-parse", option]);
        let output = program::output(command, "find the repository")?;
        let line = output.strip_suffix(b"\n").unwrap_or(&output);
        Ok(line.to_path_lossy().into_owned())
    };
    // `open_bare` does not look at the owner. It does not read where a shallow clone ends either,
    // which `ancestry` makes up for.
    let failed = |error| cannot_open(directory, &error);
    let mut repository = git2::Repository::open_bare(ask("--absolute-git-dir")?).map_err(failed)?;
    if ask("--is-inside-work-tree")? == Path::new("true") {
        let work_dir = ask("--show-toplevel")?;
        repository.set_workdir(&work_dir, false).map_err(failed)?;
    }
    Ok(repository)
}

/// Opens the submodule or other repository whose work tree is `directory`, whoever owns it.
///
/// git too asks only who owns the outer repository, and not its submodules.
pub fn open_nested(directory: &Path) -> Result<git2::Repository, git2::Error> {
    match git2::Repository::open(directory) {
        Err(error) if error.code() == ErrorCode::Owner => {
            git2::Repository::open_bare(git2::Repository::discover_path(directory, NO_CEILINGS)?)
        }
        opened => opened,
    }
}

/// Whether git would work in a repository that is in the work tree and is no submodule.
pub fn is_trusted(directory: &Path) -> bool {
    if git2::Repository::open(directory).is_ok() {
        return true;
    }
    let command = program::elsewhere(program::git(directory, &["rev-parse", "--git-dir"]));
    program::output(command, "find the repository").is_ok()
}

/// Words libgit2's refusal for the user.
fn cannot_open(directory: &Path, error: &git2::Error) -> Error {
    if error.code() == ErrorCode::NotFound {
        return Error::git(format!(
            "{} is not in a git repository",
            directory.display()
        ))
        .hint("run tapsel inside a clone of a Bazel repository, or name one with -C");
    }
    let Some(extension) = error
        .message()
        .strip_prefix("unsupported extension name extensions.")
    else {
        return Error::git(format!(
            "cannot open the git repository: {}",
            error.message()
        ));
    };
    let hint = if HARMLESS_EXTENSIONS.contains(&extension) {
        "the tapsel program can; a program that uses its library must first allow the extension with \
         git2's `opts::set_extensions`"
    } else {
        "upgrade tapsel, or use a clone that does not have the extension"
    };
    Error::git(format!(
        "cannot read a git repository that has extensions.{extension}"
    ))
    .hint(hint)
}
