//! What the parsers of manifests have in common: the other paths that a manifest names.

use crate::label::RepoPathBuf;

/// The paths that a manifest makes its package manager read, and the manifest's own meaning.
#[derive(Debug, Default)]
pub struct References<'t> {
    /// The files that it includes, which have its own format whatever they are called.
    pub includes: Vec<RepoPathBuf>,
    /// The other files and directories that it may name. They need not exist.
    pub paths: Vec<RepoPathBuf>,
    /// Its words without comments, for a format in which comments and layout mean nothing.
    pub words: Option<Vec<&'t str>>,
}

/// Splits text at white space, and leaves out each comment: a word that starts with `marker`, and
/// the rest of its line.
pub fn words_without_comments<'t>(text: &'t str, marker: &str) -> Vec<&'t str> {
    let mut words = Vec::new();
    for line in text.lines() {
        let line_words = line.split_whitespace();
        words.extend(line_words.take_while(|word| !word.starts_with(marker)));
    }
    words
}
