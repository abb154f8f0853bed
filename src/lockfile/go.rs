//! Reads Go's `go.mod` and `go.work` files.

use super::references::{References, words_without_comments};
use crate::label::RepoPath;

/// Finds the directories that a `go.mod` file in `directory` names, as in `replace a => ../a`.
pub fn module_references<'t>(text: &'t str, directory: &RepoPath) -> References<'t> {
    let words = words_without_comments(text, "//");
    let relative_paths = words.iter().filter(|word| word.starts_with('.'));
    References {
        includes: Vec::new(),
        paths: relative_paths
            .filter_map(|path| directory.resolve(path))
            .collect(),
        words: Some(words),
    }
}

/// Finds what a `go.work` file in `directory` names: the module files of its members, and the
/// directories that replace modules.
pub fn workspace_references<'t>(text: &'t str, directory: &RepoPath) -> References<'t> {
    let words = words_without_comments(text, "//");
    let mut paths = Vec::new();
    // `use` takes a directory with or without `./`, so any word may be a member.
    for word in &words {
        if let Some(member) = directory.resolve(word) {
            paths.push(member.join("go.mod"));
            paths.push(member.join("go.sum"));
        }
    }
    for pair in words.windows(2) {
        if let ["=>", replacement] = pair
            && let Some(path) = directory.resolve(replacement)
        {
            paths.push(path);
        }
    }
    References {
        includes: Vec::new(),
        paths,
        words: Some(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_names_its_replacements_outside_comments() {
        let text = "module m\nreplace a => ../a // was ../b\n";
        assert_eq!(module_references(text, RepoPath::new("m")).paths, ["a"]);
    }

    #[test]
    fn a_workspace_names_its_members_and_replacements() {
        let found = workspace_references("use svc\nreplace a => ./fork\n", RepoPath::ROOT);
        for path in ["svc/go.mod", "svc/go.sum", "fork"] {
            assert!(found.paths.iter().any(|other| other == path), "{path}");
        }
    }
}
