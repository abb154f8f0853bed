//! Lists the entries of git's index.
//!
//! The git program does the reading, since git2 cannot read a split or a sparse index. This file
//! has the options to ask with, and parses the answer.

use bstr::ByteSlice;

use super::entry::Kind;

/// The git command whose output [`entries`] reads. A sparse directory stays one entry.
pub const LIST_COMMAND: [&str; 5] = ["ls-files", "-v", "--stage", "--sparse", "-z"];

/// A tracked path.
pub struct IndexEntry<'o> {
    /// The path from the root of the work tree, which need not be UTF-8.
    pub path: &'o [u8],
    /// A letter for its state: `S` for skip-worktree, and lower case for assume-unchanged.
    tag: u8,
    /// Its mode, id and stage, with spaces between them.
    fields: &'o [u8],
}

impl<'o> IndexEntry<'o> {
    /// Whether git leaves the path alone, as it does outside a sparse checkout's patterns.
    pub fn is_skip_worktree(&self) -> bool {
        self.tag.eq_ignore_ascii_case(&b'S')
    }

    /// Whether git was told not to look for changes in the file.
    pub fn is_assume_unchanged(&self) -> bool {
        self.tag.is_ascii_lowercase()
    }

    pub fn is_submodule(&self) -> bool {
        self.fields.get(..6).and_then(Kind::from_mode) == Some(Kind::Submodule)
    }

    /// The id in hexadecimal.
    pub fn id(&self) -> &'o [u8] {
        self.fields.fields().nth(1).unwrap_or_default()
    }
}

/// Parses the output of [`LIST_COMMAND`], in which a record is `TAG MODE ID STAGE\tPATH`.
pub fn entries(output: &[u8]) -> impl Iterator<Item = IndexEntry<'_>> {
    output.split_str("\0").filter_map(|record| {
        let ([tag, _space, fields @ ..], path) = record.split_once_str("\t")? else {
            return None;
        };
        Some(IndexEntry {
            path,
            tag: *tag,
            fields,
        })
    })
}
