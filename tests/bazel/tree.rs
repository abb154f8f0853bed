//! The files of a workspace in memory, so that one work tree can hold many workspaces in turn.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::workspace::write;

/// Files by their path from the root.
pub type Tree = BTreeMap<String, File>;

#[derive(Clone, Debug, PartialEq)]
pub enum File {
    Text(String),
    Executable(String),
    /// A symbolic link to this path.
    Link(String),
}

/// Reads all files below a directory, except git's own. Bytes that are not UTF-8 are replaced.
pub fn read(root: &Path) -> Tree {
    let mut tree = Tree::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if path.ends_with(".git") {
            continue;
        }
        let metadata = path.symlink_metadata().unwrap();
        let name = path.strip_prefix(root).unwrap().display().to_string();
        if metadata.is_dir() {
            pending.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        } else if metadata.is_symlink() {
            let destination = path.read_link().unwrap().display().to_string();
            tree.insert(name, File::Link(destination));
        } else if metadata.is_file() {
            let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
            let is_executable = metadata.permissions().mode() & 0o100 != 0;
            let file = if is_executable {
                File::Executable(text)
            } else {
                File::Text(text)
            };
            tree.insert(name, file);
        }
    }
    tree
}

/// Makes a directory that holds `old` hold `new`. It touches only the files that differ, so that
/// Bazel keeps what it knows of the others.
pub fn replace(root: &Path, old: &Tree, new: &Tree) {
    for (path, file) in old {
        if new.get(path) != Some(file) {
            remove_with_empty_directories(&root.join(path));
        }
    }
    for (path, file) in new {
        if old.get(path) == Some(file) {
            continue;
        }
        let path = root.join(path);
        match file {
            File::Text(text) => write(&path, text),
            File::Executable(text) => {
                write(&path, text);
                fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
            }
            File::Link(destination) => {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                symlink(destination, path).unwrap();
            }
        }
    }
}

/// Removes a file and the directories that it leaves empty, as git would.
fn remove_with_empty_directories(path: &Path) {
    fs::remove_file(path).unwrap();
    for directory in path.ancestors().skip(1) {
        if fs::remove_dir(directory).is_err() {
            break;
        }
    }
}
