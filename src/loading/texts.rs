//! Many strings in one allocation.

use std::ops::Range;

#[derive(Clone, Debug, Default, Hash, rkyv::Archive, rkyv::Serialize)]
pub struct StringTable {
    text: String,
    ends: Vec<u32>,
}

impl StringTable {
    pub fn with_capacity(count: usize, bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            ends: Vec::with_capacity(count),
        }
    }

    /// Adds one string, made of these parts.
    pub fn push(&mut self, parts: &[&str]) {
        parts.iter().for_each(|part| self.text.push_str(part));
        self.ends.push(self.text.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[index
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous] as usize)
            ..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The strings must be sorted.
    pub fn find(&self, text: &str) -> Option<usize> {
        let index = partition_point(0..self.len(), |index| self.get(index) < text);
        (index < self.len() && self.get(index) == text).then_some(index)
    }
}

impl<T: AsRef<str>> FromIterator<T> for StringTable {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut texts = Self::default();
        items
            .into_iter()
            .for_each(|item| texts.push(&[item.as_ref()]));
        texts
    }
}

impl ArchivedStringTable {
    pub fn all(&self) -> Range<usize> {
        0..self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let end = |index: usize| self.ends[index].to_native() as usize;
        &self.text[index.checked_sub(1).map_or(0, end)..end(index)]
    }

    /// The strings that start with `prefix`, in a range that is sorted.
    pub fn starting_with(&self, prefix: &str, sorted: Range<usize>) -> Range<usize> {
        let start = partition_point(sorted.clone(), |index| self.get(index) < prefix);
        start..partition_point(start..sorted.end, |index| {
            self.get(index).starts_with(prefix)
        })
    }

    pub fn find(&self, text: &str, sorted: Range<usize>) -> Option<usize> {
        let index = partition_point(sorted.clone(), |index| self.get(index) < text);
        (index < sorted.end && self.get(index) == text).then_some(index)
    }
}

fn partition_point(
    Range { mut start, mut end }: Range<usize>,
    is_before: impl Fn(usize) -> bool,
) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    start
}
