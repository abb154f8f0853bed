//! Many strings in one allocation.
//!
//! A graph has millions of labels. In one buffer they are quick to build and to free, and their
//! archived form is searched in place.

use std::ops::Range;

/// A list of strings that can only grow.
#[derive(Clone, Debug, Default, Hash, rkyv::Archive, rkyv::Serialize)]
pub struct StringTable {
    text: String,
    /// Where each string ends in `text`. It starts where the one before ends.
    ends: Vec<u32>,
}

impl StringTable {
    pub fn with_capacity(count: usize, bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            ends: Vec::with_capacity(count),
        }
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
    }

    /// Adds one string, made of two parts.
    pub fn push_joined(&mut self, start: &str, rest: &str) {
        self.text.push_str(start);
        self.push(rest);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The length of all strings together.
    pub fn byte_count(&self) -> usize {
        self.text.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Finds a string in a table that is sorted.
    pub fn find(&self, text: &str) -> Option<usize> {
        binary_search(0..self.len(), text.as_bytes(), |index| {
            self.get(index).as_bytes()
        })
    }
}

impl<T: AsRef<str>> FromIterator<T> for StringTable {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut table = Self::default();
        for item in items {
            table.push(item.as_ref());
        }
        table
    }
}

impl ArchivedStringTable {
    /// The indexes of all strings.
    pub fn indexes(&self) -> Range<usize> {
        0..self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[self.range_of(index)]
    }

    /// The bytes of a string, which need no check that they end between two characters.
    fn bytes(&self, index: usize) -> &[u8] {
        &self.text.as_bytes()[self.range_of(index)]
    }

    fn range_of(&self, index: usize) -> Range<usize> {
        let end_of = |index: usize| self.ends[index].to_native() as usize;
        let start = if index == 0 { 0 } else { end_of(index - 1) };
        start..end_of(index)
    }

    /// Finds a string in a part of the table that is sorted.
    pub fn find(&self, text: &str, sorted: Range<usize>) -> Option<usize> {
        binary_search(sorted, text.as_bytes(), |index| self.bytes(index))
    }

    /// The strings that start with `prefix`, in a part of the table that is sorted.
    pub fn starting_with(&self, prefix: &str, sorted: Range<usize>) -> Range<usize> {
        let prefix = prefix.as_bytes();
        let start = partition_point(sorted.clone(), |index| self.bytes(index) < prefix);
        let has_prefix = |index: usize| self.bytes(index).starts_with(prefix);
        // Few strings have the prefix as a rule, so the end is looked for near the start.
        let mut span = 1;
        while start + span < sorted.end && has_prefix(start + span) {
            span *= 2;
        }
        start..partition_point(start..sorted.end.min(start + span), has_prefix)
    }
}

fn binary_search<'t>(
    sorted: Range<usize>,
    text: &[u8],
    get: impl Fn(usize) -> &'t [u8],
) -> Option<usize> {
    let index = partition_point(sorted.clone(), |index| get(index) < text);
    if index < sorted.end && get(index) == text {
        return Some(index);
    }
    None
}

/// The first index for which `is_before` is false, like `slice::partition_point`.
fn partition_point(mut range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    while range.start < range.end {
        let middle = range.start.midpoint(range.end);
        if is_before(middle) {
            range.start = middle + 1;
        } else {
            range.end = middle;
        }
    }
    range.start
}
