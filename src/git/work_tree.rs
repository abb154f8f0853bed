//! The work tree as a tree.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;

use super::objects::Unsaved;
use super::{Id, Kind, Repository, Tree, program};
use crate::problem::{Context, Problem, Result};

/// Larger files count as changed without being read.
const MOST_BYTES_HASHED: u64 = 1 << 20;

impl Repository {
    /// `head` with the staged, unstaged and untracked changes.
    pub fn work_tree(&self, head: &Tree) -> Result<Tree> {
        match &self.work_dir {
            Some(folder) => with_status(head, folder, |command| command),
            None => Ok(head.clone()),
        }
    }
}

fn with_status(head: &Tree, folder: &Path, prepare: fn(Command) -> Command) -> Result<Tree> {
    let arguments =
        ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none"];
    let status = program::output(prepare(program::git(folder, &arguments)), "list the changes in the work tree")?;
    let mut edits = BTreeMap::new();
    for record in status.split_str("\0") {
        let fields = |count: usize| record.splitn_str(count, " ").collect::<Vec<_>>();
        let (path, staged) = match record.first() {
            Some(b'1') if let [_, state, _, _, mode, _, _, id, path] = fields(9)[..] => {
                // A staged file need not be on disk, as in a sparse checkout.
                (path, state.ends_with(b".").then(|| Kind::from_mode(mode).zip(head.objects.parse_id(id))))
            }
            Some(b'u') if let Some(path) = fields(11).pop() => (path, None),
            Some(b'?') if let Some(path) = fields(2).pop() => (path.trim_end_with(|last| last == '/'), None),
            None | Some(b'#') => continue,
            _ => return Err(Problem::new(format!("cannot read this line of `git status`: {}", record.as_bstr()))),
        };
        let entry = staged.map_or_else(|| on_disk(head, &folder.join(path.to_path_lossy()), record[0] != b'?'), Ok)?;
        edits.insert(path.to_str_lossy().into_owned(), entry);
    }
    head.edited(&edits)
}

fn on_disk(tree: &Tree, path: &Path, is_tracked: bool) -> Result<Option<(Kind, Id)>> {
    let objects = &tree.objects;
    let Ok(metadata) = path.symlink_metadata() else { return Ok(None) };
    if metadata.is_symlink() {
        let target = path.read_link().context(path.display())?.into_os_string().into_encoded_bytes();
        return Ok(Some((Kind::Link, tree.unsaved_file(target).1)));
    }
    if metadata.is_dir() {
        let Some(nested) = objects.adopt(path) else { return Ok(None) };
        let committed = nested.head().and_then(|head| head.peel_to_tree()).map(|tree| tree.id());
        let root = committed.unwrap_or_else(|_| objects.keep_folder(Default::default()));
        return Ok(Some((
            Kind::Folder,
            with_status(&Tree::new(objects.clone(), root), path, program::elsewhere)?.root,
        )));
    }
    // An edit can restore what the base has, which only the real id shows.
    let id = (is_tracked && metadata.len() <= MOST_BYTES_HASHED).then(|| objects.hash_file(path)).flatten();
    let id =
        id.unwrap_or_else(|| objects.hash(format!("{:?}", (path, metadata.len(), metadata.modified())).as_bytes()));
    let kind = if is_executable(&metadata) { Kind::Executable } else { Kind::File };
    Ok(metadata.is_file().then(|| (kind, objects.keep_file(id, Unsaved::File(path.to_owned())))))
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
