//! The text of a file, and places in it.
//!
//! Places are byte offsets, which are cheap to keep in every node of a syntax tree. They become
//! lines only when a message needs one.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use bstr::ByteSlice;

/// A Starlark file.
#[derive(Debug)]
pub struct Source {
    /// What messages call the file. It need not be a path in any tree.
    pub path: String,
    /// Bazel reads its files as bytes, so the text need not be UTF-8.
    pub text: Vec<u8>,
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Hashes nothing, so that moving code does not change the digest of its syntax tree.
impl Hash for Span {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Span {
    /// Makes a span of two offsets. They fit in 32 bits, since larger files are refused.
    pub(super) fn new(start: usize, end: usize) -> Span {
        Span {
            start: start as u32,
            end: end as u32,
        }
    }

    /// Returns the span from the start of this one to the end of `last`.
    pub(super) fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }
}

/// The line on which a [`Span`] starts.
pub(super) struct Line {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
    /// The part of `text` that the span covers.
    pub covered: Range<usize>,
}

impl Source {
    /// Returns the line on which `span` starts. A span past the last code counts as its end.
    pub(super) fn line_at(&self, span: Span) -> Line {
        let start = (span.start as usize).min(self.text.trim_ascii_end().len());
        let (earlier_text, later_text) = self.text.split_at(start);
        let rest_of_line = later_text.lines().next().unwrap_or_default();
        let length = ((span.end - span.start) as usize).min(rest_of_line.len());

        // The three parts are decoded apart, since replacing invalid bytes moves the offsets.
        let before = earlier_text.rsplit_str("\n").next().unwrap_or_default();
        let before = before.to_str_lossy();
        let covered = rest_of_line[..length].to_str_lossy();
        let after = rest_of_line[length..].to_str_lossy();
        Line {
            number: earlier_text.find_iter("\n").count() + 1,
            text: format!("{before}{covered}{after}"),
            covered: before.len()..before.len() + covered.len(),
        }
    }
}
