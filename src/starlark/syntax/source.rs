//! Source text and places in it.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use bstr::ByteSlice;

/// Bazel reads its files as bytes, so they need not be UTF-8.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Where code stands is no part of what it means.
impl Hash for Span {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }
}

impl Source {
    /// The number and text of the line where `span` starts, and the part of that text which it covers.
    pub fn line_at(&self, span: Span) -> (usize, String, Range<usize>) {
        let start = (span.start as usize).min(self.text.trim_ascii_end().len());
        let (before, after) = self.text.split_at(start);
        let rest = after.lines().next().unwrap_or_default();
        let (marked, unmarked) = rest.split_at(((span.end - span.start) as usize).min(rest.len()));
        let lead = before
            .rsplit_str("\n")
            .next()
            .unwrap_or_default()
            .to_str_lossy();
        let (marked, unmarked) = (marked.to_str_lossy(), unmarked.to_str_lossy());
        let number = before.find_iter("\n").count() + 1;
        (
            number,
            format!("{lead}{marked}{unmarked}"),
            lead.len()..lead.len() + marked.len(),
        )
    }
}
