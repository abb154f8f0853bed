//! Reads the work tree as a [`Tree`]: HEAD with all uncommitted changes on top.
//!
//! `git status` finds most changes. It can be told to overlook some that Bazel still sees, so those
//! are looked for on disk. Whatever cannot be read is an error or a change, and never taken as clean.

use std::fs::Metadata;
use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use bstr::ByteSlice;

use super::edit::{Content, Edits};
use super::entry::{Id, Kind};
use super::objects::Unsaved;
use super::repository::Repository;
use super::tree::Tree;
use super::{index, open, program};
use crate::error::{Context, Error, ErrorKind, Result};

/// A larger file that git calls modified counts as changed without being read.
const MAX_BYTES_HASHED: u64 = 1 << 20;

const STATUS_COMMAND: [&str; 6] = [
    "status",
    "--porcelain=v2",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    // The changes inside a submodule are read from the submodule itself.
    "--ignore-submodules=dirty",
];

/// The work tree of the repository, or of one inside it.
struct WorkTree<'w> {
    /// The files of the commit that is checked out.
    head: &'w Tree,
    directory: &'w Path,
    git_dir: PathBuf,
    is_sparse: bool,
    /// Whether this is a submodule or another repository inside the one that tapsel was started in.
    is_nested: bool,
}

/// Why a path is looked at on disk.
#[derive(Clone, Copy, PartialEq)]
enum Candidate {
    /// git does not track it, so it is new whatever it holds.
    Untracked,
    /// git says that it differs from the index.
    Modified,
    /// git was told not to look at it, so only its content tells whether it changed.
    Overlooked,
    Submodule,
}

impl Repository {
    /// Whether the checkout is sparse, so that a clean work tree may lack files of its commit.
    pub fn is_sparse(&self) -> bool {
        is_sparse(&self.handle.lock())
    }

    /// Returns `head` with the staged, unstaged and untracked changes.
    pub fn work_tree(&self, head: &Tree) -> Result<Tree> {
        let Some(directory) = &self.work_dir else {
            return Ok(head.clone());
        };
        let _span = tracing::info_span!("read the work tree").entered();
        let work_tree = WorkTree::new(&self.handle.lock(), head, directory);
        work_tree.read()
    }

    /// Whether git's ignore rules cover a path, which is from the repository's root.
    pub fn is_ignored(&self, path: &str) -> bool {
        self.handle.lock().is_path_ignored(path).unwrap_or(false)
    }

    /// When HEAD last moved or a tracked file was last written, in seconds since 1970.
    ///
    /// Files named `except` do not count. A bare repository gives `None`. If the time cannot be
    /// found out it is `i64::MAX`, so that nothing is taken to be newer.
    pub fn last_touched(&self, except: &str) -> Option<i64> {
        let directory = self.work_dir.as_ref()?;
        let handle = self.handle.lock();
        let Ok(reflog) = handle.reflog("HEAD") else {
            return Some(i64::MAX);
        };
        let moved = reflog
            .get(0)
            .map(|entry| entry.committer().when().seconds());
        let written = last_written(&git_dir_of(&handle), directory, except);
        moved.max(written.unwrap_or(Some(i64::MAX)))
    }
}

/// The latest time of modification among the tracked files, including those of submodules.
fn last_written(git_dir: &Path, directory: &Path, except: &str) -> Result<Option<i64>> {
    let mut command = program::git(directory, &index::LIST_COMMAND);
    command.arg("--recurse-submodules");
    command
        .env("GIT_DIR", git_dir)
        .env("GIT_WORK_TREE", directory);
    let output = program::output(command, "list the tracked files")?;
    let mut latest = None;
    for entry in index::entries(&output) {
        let path = directory.join(entry.path.to_path_lossy());
        if path.ends_with(except) {
            continue;
        }
        if let Some(metadata) = metadata_if_present(&path)? {
            let time = metadata.modified().context(ErrorKind::Io, path.display())?;
            let time = jiff::Timestamp::try_from(time).context(ErrorKind::Io, path.display())?;
            latest = latest.max(Some(time.as_second()));
        }
    }
    Ok(latest)
}

fn is_sparse(repository: &git2::Repository) -> bool {
    let config = repository.config();
    config.is_ok_and(|config| config.get_bool("core.sparseCheckout") == Ok(true))
}

impl<'w> WorkTree<'w> {
    fn new(repository: &git2::Repository, head: &'w Tree, directory: &'w Path) -> Self {
        Self {
            head,
            directory,
            git_dir: git_dir_of(repository),
            is_sparse: is_sparse(repository),
            is_nested: false,
        }
    }

    fn read(&self) -> Result<Tree> {
        if self.is_not_checked_out()? {
            return Ok(self.head.clone());
        }
        let (overlooked, reported) = std::thread::scope(|scope| {
            let reported = scope.spawn(|| self.reported_edits());
            let overlooked = self.overlooked_edits();
            (
                overlooked,
                reported.join().expect("reading the status does not panic"),
            )
        });
        // Where both have a path, what was found on disk wins.
        let mut edits = overlooked?;
        for (path, content) in reported? {
            edits.entry(path).or_insert(content);
        }
        self.head.edited(&edits)
    }

    /// Whether this is a clone made with `--no-checkout`, which stands for its commit.
    ///
    /// It has no index and none of its files, and git would call them all deleted.
    fn is_not_checked_out(&self) -> Result<bool> {
        if self.git_dir.join("index").exists() {
            return Ok(false);
        }
        let top_level = self.head.listing(self.head.root)?;
        for entry in top_level.iter() {
            if metadata_if_present(&self.directory.join(entry.name.as_str()))?.is_some() {
                return Ok(false);
            }
        }
        Ok(!top_level.is_empty())
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = program::git(self.directory, arguments);
        if self.is_nested {
            command = program::elsewhere(command);
        }
        command
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", self.directory);
        program::output(command, "list the changes in the work tree")
    }

    /// The changes that `git status` lists.
    fn reported_edits(&self) -> Result<Edits> {
        let mut edits = Edits::new();
        for record in self.git(&STATUS_COMMAND)?.split_str("\0") {
            if record.is_empty() || record.starts_with(b"#") {
                continue;
            }
            let (path, content) = self.read_status_record(record)?;
            edits.insert(path.to_str_lossy().into_owned(), content);
        }
        Ok(edits)
    }

    /// Returns the path of a record of `git status`, and what is there now.
    ///
    /// A record's first letter says what it is, and its path is the last of its fields.
    fn read_status_record<'r>(&self, record: &'r [u8]) -> Result<(&'r [u8], Content)> {
        let fields = |count: usize| record.splitn_str(count, " ").collect::<Vec<_>>();
        match record.first() {
            // A changed file. `state` has a letter for the index and one for the work tree.
            Some(b'1')
                if let [_, state, _, _, staged_mode, _, _, staged_id, path] = fields(9)[..] =>
            {
                let staged_kind = Kind::from_mode(staged_mode);
                let content = match state.last() {
                    // A staged file need not be on disk, as in a sparse checkout.
                    Some(b'.') => staged_kind.zip(self.head.objects.parse_id(staged_id)),
                    // The path may still lead somewhere, through a link that replaced its directory.
                    Some(b'D') => None,
                    _ if staged_kind == Some(Kind::Submodule) => {
                        self.on_disk(path, Candidate::Submodule)?
                    }
                    _ => self.on_disk(path, Candidate::Modified)?,
                };
                Ok((path, content))
            }
            // A file with a merge conflict.
            Some(b'u') if let Some(path) = fields(11).pop() => {
                Ok((path, self.on_disk(path, Candidate::Modified)?))
            }
            // An untracked file, or with a slash at its end an untracked repository.
            Some(b'?') if let Some(path) = fields(2).pop() => {
                let content = self.on_disk(path, Candidate::Untracked)?;
                Ok((path.strip_suffix(b"/").unwrap_or(path), content))
            }
            _ => {
                let record = record.as_bstr();
                Err(Error::git(format!(
                    "cannot read this line of `git status`: {record}"
                )))
            }
        }
    }

    /// The changes that git's settings can hide: in files marked as unchanged, and in submodules.
    fn overlooked_edits(&self) -> Result<Edits> {
        let mut edits = Edits::new();
        let output = self.git(&index::LIST_COMMAND)?;
        for entry in index::entries(&output) {
            let is_marked = if entry.is_skip_worktree() {
                // In a sparse checkout git unmarks a file that appears on disk, and so reports it.
                !self.is_sparse
            } else {
                entry.is_assume_unchanged()
            };
            let content = if entry.is_submodule() {
                self.on_disk(entry.path, Candidate::Submodule)?
            } else if is_marked {
                self.on_disk(entry.path, Candidate::Overlooked)?
            } else {
                continue;
            };
            let path = entry.path.to_str_lossy();
            let committed = self.head.resolve(&path)?.map(|(_, committed)| committed.id);
            let is_changed = match content {
                Some((_, id)) => Some(id) != committed,
                // A skipped file may well be absent, and so may a submodule.
                None => is_marked && !entry.is_skip_worktree(),
            };
            if is_changed {
                edits.insert(path.into_owned(), content);
            }
        }
        Ok(edits)
    }

    /// What is at a path on disk, or `None` if it is nothing that git could track.
    fn on_disk(&self, path: &[u8], candidate: Candidate) -> Result<Content> {
        let path = self.directory.join(path.to_path_lossy());
        let Some(metadata) = metadata_if_present(&path)? else {
            return Ok(None);
        };
        if metadata.is_symlink() {
            let target = path.read_link().context(ErrorKind::Io, path.display())?;
            let target = target.into_os_string().into_encoded_bytes();
            let (_, id) = self
                .head
                .unsaved_file(target.replace(MAIN_SEPARATOR_STR, "/"));
            return Ok(Some((Kind::Link, id)));
        }
        if metadata.is_dir() {
            return self.nested_repository(&path, &metadata, candidate);
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let kind = if is_executable(&metadata) {
            Kind::Executable
        } else {
            Kind::File
        };
        let id = self.file_id(&path, &metadata, candidate);
        self.head.objects.add_unsaved_file(id, Unsaved::File(path));
        Ok(Some((kind, id)))
    }

    /// Gives a file its real id where that is worth reading it, and else a stand-in.
    ///
    /// Only the real id shows that an edit restores what the base has.
    fn file_id(&self, path: &Path, metadata: &Metadata, candidate: Candidate) -> Id {
        let max_bytes = match candidate {
            Candidate::Untracked => 0,
            Candidate::Modified => MAX_BYTES_HASHED,
            Candidate::Overlooked | Candidate::Submodule => u64::MAX,
        };
        if metadata.len() <= max_bytes
            && let Some(id) = self.head.objects.hash_file(path)
        {
            return id;
        }
        self.stand_in_id(path, metadata)
    }

    /// An id for content that is not read. It is no object's id, and changes when the path is written.
    fn stand_in_id(&self, path: &Path, metadata: &Metadata) -> Id {
        let stamp = format!("{:?}", (&path, metadata.len(), metadata.modified()));
        self.head.objects.hash(stamp.as_bytes())
    }

    /// Reads the work tree of the repository in a directory, or returns `None` if there is none.
    fn nested_repository(
        &self,
        directory: &Path,
        metadata: &Metadata,
        candidate: Candidate,
    ) -> Result<Content> {
        let objects = &self.head.objects;
        // One that cannot be read may hold anything, like a submodule that moved and is not there.
        let unreadable = || {
            Ok(Some((
                Kind::Submodule,
                self.stand_in_id(directory, metadata),
            )))
        };
        let repository = match open::open_nested(directory) {
            Ok(repository) => repository,
            Err(error) if error.code() == git2::ErrorCode::NotFound => return Ok(None),
            Err(_) => return unreadable(),
        };
        // Running git in a repository runs the programs that its config names.
        let is_trusted = candidate == Candidate::Submodule || open::is_trusted(directory);
        if !is_trusted || !objects.add_nested(&repository) {
            return unreadable();
        }
        let head = match repository.head().and_then(|head| head.peel_to_tree()) {
            Ok(tree) => Tree::new(objects.clone(), tree.id()),
            Err(_) => Tree::empty(objects.clone()),
        };
        let nested = WorkTree {
            is_nested: true,
            ..WorkTree::new(&repository, &head, directory)
        };
        Ok(Some((Kind::Folder, nested.read()?.root)))
    }
}

/// A repository's git directory, in a form that keeps its meaning in any directory.
fn git_dir_of(repository: &git2::Repository) -> PathBuf {
    std::path::absolute(repository.path()).unwrap_or_else(|_| repository.path().into())
}

/// Looks at a path without following a link. It is an error if tapsel may not look.
fn metadata_if_present(path: &Path) -> Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(Error::io(format!(
            "cannot read {}: {error}",
            path.display()
        ))),
        Err(_) => Ok(None),
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    // git looks only at the owner's bit.
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
