//! Trees in memory, for the unit tests of the modules that read trees.

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::repository::Repository;
use super::tree::Tree;

/// An empty git repository, in which trees can be made without being written.
pub struct Sandbox {
    empty: Tree,
    _directory: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let git = directory.path().join(".git");
        for name in ["objects", "refs"] {
            std::fs::create_dir_all(git.join(name)).unwrap();
        }
        std::fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
        let repository = Repository::discover(directory.path()).unwrap();
        Self {
            empty: repository.head_or_nothing().unwrap().tree,
            _directory: directory,
        }
    }

    /// A workspace with these paths and texts.
    pub fn tree(&self, files: &[(&str, &str)]) -> Tree {
        edit(&edit(&self.empty, &[("MODULE.bazel", "")]), files)
    }
}

/// A tree with some files added or replaced.
pub fn edit(tree: &Tree, files: &[(&str, &str)]) -> Tree {
    let mut edits = BTreeMap::new();
    for (path, text) in files {
        let file = tree.unsaved_file(text.as_bytes().to_vec());
        edits.insert(path.to_string(), Some(file));
    }
    tree.edited(&edits).unwrap()
}

/// A tree without a file.
pub fn remove(tree: &Tree, path: &str) -> Tree {
    tree.edited(&[(path.to_owned(), None)].into()).unwrap()
}
