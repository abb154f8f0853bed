//! The work tree as a tree.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::objects::Unsaved;
use super::{Id, Kind, Repository, Tree, program};
use crate::error::{Context, Error, ErrorKind, Result};

/// Larger files that git calls modified count as changed without being read.
const MAX_BYTES_HASHED: u64 = 1 << 20;

/// What is at each path that may differ from the commit.
type Edits = BTreeMap<String, Option<(Kind, Id)>>;

/// The work tree of the repository, or of one inside it.
struct Checkout<'c> {
    head: &'c Tree,
    folder: &'c Path,
    git_dir: PathBuf,
    is_sparse: bool,
    is_nested: bool,
}

impl Repository {
    /// `head` with the staged, unstaged and untracked changes.
    pub fn work_tree(&self, head: &Tree) -> Result<Tree> {
        let checkout = self
            .work_dir
            .as_ref()
            .map(|folder| Checkout::new(&self.handle.lock(), head, folder, false));
        checkout.map_or(Ok(head.clone()), |checkout| checkout.tree())
    }
}

impl<'c> Checkout<'c> {
    fn new(
        repository: &git2::Repository,
        head: &'c Tree,
        folder: &'c Path,
        is_nested: bool,
    ) -> Self {
        let is_sparse = repository
            .config()
            .and_then(|config| config.get_bool("core.sparseCheckout"))
            .unwrap_or(false);
        let git_dir =
            std::path::absolute(repository.path()).unwrap_or_else(|_| repository.path().into());
        Self {
            head,
            folder,
            git_dir,
            is_sparse,
            is_nested,
        }
    }

    fn tree(&self) -> Result<Tree> {
        // A clone made with --no-checkout has no index, and git calls all its files deleted.
        if !self.git_dir.join("index").exists() && !self.head.listing(self.head.root)?.is_empty() {
            return Ok(self.head.clone());
        }
        let (mut edits, reported) = std::thread::scope(|scope| {
            let reported = scope.spawn(|| self.reported());
            Ok::<_, Error>((
                self.unreported()?,
                reported
                    .join()
                    .expect("reading the status does not panic")?,
            ))
        })?;
        for (path, edit) in reported {
            edits.entry(path).or_insert(edit);
        }
        self.head.edited(&edits)
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let command = program::git(self.folder, arguments);
        let mut command = if self.is_nested {
            program::elsewhere(command)
        } else {
            command
        };
        command
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", self.folder);
        program::output(command, "list the changes in the work tree")
    }

    /// What `git status` lists.
    fn reported(&self) -> Result<Edits> {
        let options = [
            "--porcelain=v2",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        let mut edits = Edits::new();
        for record in self
            .git(&[&["status"], &options[..]].concat())?
            .split_str("\0")
        {
            let fields = |count: usize| record.splitn_str(count, " ").collect::<Vec<_>>();
            let (path, edit) = match record.first() {
                Some(b'1') if let [_, state, _, _, mode, _, _, id, path] = fields(9)[..] => {
                    match state.last() {
                        // A staged file need not be on disk, as in a sparse checkout.
                        Some(b'.') => (
                            path,
                            Kind::from_mode(mode).zip(self.head.objects.parse_id(id)),
                        ),
                        // The path may still lead somewhere, through a link that replaced its folder.
                        Some(b'D') => (path, None),
                        _ => (path, self.on_disk(path, MAX_BYTES_HASHED)?),
                    }
                }
                Some(b'u') if let Some(path) = fields(11).pop() => {
                    (path, self.on_disk(path, MAX_BYTES_HASHED)?)
                }
                Some(b'?') if let Some(path) = fields(2).pop() => (
                    path.strip_suffix(b"/").unwrap_or(path),
                    self.on_disk(path, 0)?,
                ),
                None | Some(b'#') => continue,
                _ => {
                    return Err(Error::git(format!(
                        "cannot read this line of `git status`: {}",
                        record.as_bstr()
                    )));
                }
            };
            edits.insert(path.to_str_lossy().into_owned(), edit);
        }
        Ok(edits)
    }

    /// What Bazel sees and git's settings can hide: files marked as unchanged, and all inside a submodule.
    fn unreported(&self) -> Result<Edits> {
        let mut edits = Edits::new();
        for record in self
            .git(&["ls-files", "-v", "--stage", "--sparse", "-z"])?
            .split_str("\0")
        {
            let Some(([tag, _, mode @ ..], path)) = record.split_once_str("\t") else {
                continue;
            };
            let is_skipped = tag.eq_ignore_ascii_case(&b'S');
            // In a sparse checkout git unmarks a file that appears on disk.
            let is_marked = if is_skipped {
                !self.is_sparse
            } else {
                tag.is_ascii_lowercase()
            };
            if is_marked || mode.starts_with(b"160000") {
                let (name, found) = (path.to_str_lossy(), self.on_disk(path, u64::MAX)?);
                let committed = self.head.resolve(&name)?.map(|(_, entry)| entry.id);
                if found.map_or(is_marked && !is_skipped, |(_, id)| Some(id) != committed) {
                    edits.insert(name.into_owned(), found);
                }
            }
        }
        Ok(edits)
    }

    /// A file gets its real id if it is small enough. Only that id shows an edit which restores what the base has.
    fn on_disk(&self, path: &[u8], most_bytes_hashed: u64) -> Result<Option<(Kind, Id)>> {
        let (objects, path) = (&self.head.objects, self.folder.join(path.to_path_lossy()));
        let Ok(metadata) = path.symlink_metadata() else {
            return Ok(None);
        };
        if metadata.is_symlink() {
            let target = path
                .read_link()
                .context(ErrorKind::Git, path.display())?
                .into_os_string()
                .into_encoded_bytes();
            return Ok(Some((
                Kind::Link,
                self.head
                    .unsaved_file(target.replace(std::path::MAIN_SEPARATOR_STR, "/"))
                    .1,
            )));
        }
        if metadata.is_dir() {
            let Some(nested) = objects.adopt(&path) else {
                return Ok(None);
            };
            let committed = nested
                .head()
                .and_then(|head| head.peel_to_tree())
                .map(|tree| tree.id());
            let head = committed.map_or_else(
                |_| Tree::empty(objects.clone()),
                |root| Tree::new(objects.clone(), root),
            );
            return Ok(Some((
                Kind::Folder,
                Checkout::new(&nested, &head, &path, true).tree()?.root,
            )));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let id = (metadata.len() <= most_bytes_hashed)
            .then(|| objects.hash_file(&path))
            .flatten();
        let stamp = || {
            objects.hash(format!("{:?}", (&path, metadata.len(), metadata.modified())).as_bytes())
        };
        let kind = if is_executable(&metadata) {
            Kind::Executable
        } else {
            Kind::File
        };
        Ok(Some((
            kind,
            objects.keep_file(id.unwrap_or_else(stamp), Unsaved::File(path.clone())),
        )))
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
