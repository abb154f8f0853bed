//! Reads pip's requirements files.

use super::references::{References, words_without_comments};
use crate::label::RepoPath;

/// The options whose value is another requirements file.
const INCLUDE_OPTIONS: [&str; 4] = ["--requirement", "--constraint", "-r", "-c"];

/// Finds what a requirements file in `directory` names: other such files, as in `-r base.txt`, and
/// local packages, as in `./wheels/six.whl`.
pub fn references<'t>(text: &'t str, directory: &RepoPath) -> References<'t> {
    let words = words_without_comments(text, "#");
    let mut references = References::default();
    for (index, word) in words.iter().enumerate() {
        if let Some(file) = included_file(word, words.get(index + 1).copied())
            && let Some(path) = directory.resolve(file)
        {
            references.includes.push(path);
        }
        if word.starts_with('.')
            && let Some(path) = directory.resolve(word)
        {
            references.paths.push(path);
        }
    }
    references.words = Some(words);
    references
}

/// The file that a word includes, if it is such an option. The value may be in the next word.
fn included_file<'t>(word: &'t str, next_word: Option<&'t str>) -> Option<&'t str> {
    let mut options = INCLUDE_OPTIONS.iter();
    match options.find_map(|option| word.strip_prefix(option))? {
        "" => next_word,
        value => Some(value.trim_start_matches('=')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_names_its_includes_and_local_packages() {
        let text = "-r base.txt # -r old.txt\n--constraint=limits.txt\n../wheels/six.whl\nsix==1\n";
        let found = references(text, RepoPath::new("py"));
        assert_eq!(found.includes, ["py/base.txt", "py/limits.txt"]);
        assert_eq!(found.paths, ["wheels/six.whl"]);
    }
}
