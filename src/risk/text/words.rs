//! Splits labels and paths into words.
//!
//! Words are hashed at once, so that comparing 100,000 labels allocates nothing.

/// A hash of a word in lower case, without the `s` of a plural.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(pub u32);

/// The words that mark a name as a test's, and do not say what it tests.
const TEST_MARKERS: [Word; 4] = [
    Word::new(b"test"),
    Word::new(b"suite"),
    Word::new(b"spec"),
    Word::new(b"unittest"),
];

impl Word {
    /// Hashes a word. The hash is written out here so that it can make constants.
    const fn new(text: &[u8]) -> Word {
        let is_plural = matches!(text, [_, _, .., b's' | b'S']);
        let length = text.len() - is_plural as usize;
        let mut hash = 0_u32;
        let mut index = 0;
        while index < length {
            // Setting this bit makes an ASCII letter lower case.
            let byte = text[index] | 0x20;
            hash = (hash.rotate_left(5) ^ byte as u32).wrapping_mul(0x9e37_79b1);
            index += 1;
        }
        Word(hash ^ hash >> 16)
    }

    /// Whether it is a word such as `test`, which says nothing about what is tested.
    pub fn is_test_marker(self) -> bool {
        TEST_MARKERS.contains(&self)
    }
}

/// A hash of several words that does not depend on their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BagOfWords(u32);

impl BagOfWords {
    pub fn add(&mut self, word: Word) {
        self.0 = self.0.wrapping_add(word.0);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// Visits the words of a text, which end at punctuation and where the case changes.
///
/// `HTTPServer_test2` has the words `http`, `server` and `test2`.
pub fn visit_words(text: &str, mut visit: impl FnMut(Word)) {
    let text = text.as_bytes();
    let mut start = 0;
    for (index, &byte) in text.iter().enumerate() {
        if byte.is_ascii_lowercase() || byte.is_ascii_digit() || !byte.is_ascii() {
            continue;
        }
        let is_separator = !byte.is_ascii_uppercase();
        if index > start && (is_separator || starts_camel_case_word(text, index)) {
            visit(Word::new(&text[start..index]));
            start = index;
        }
        if is_separator {
            start = index + 1;
        }
    }
    if start < text.len() {
        visit(Word::new(&text[start..]));
    }
}

/// Whether a name has a word such as `test`.
pub fn has_test_marker(name: &str) -> bool {
    let mut is_found = false;
    visit_words(name, |word| is_found |= word.is_test_marker());
    is_found
}

/// Whether the capital at `index` is the `S` of `httpServer` or of `HTTPServer`.
fn starts_camel_case_word(text: &[u8], index: usize) -> bool {
    !text[index - 1].is_ascii_uppercase() || text.get(index + 1).is_some_and(u8::is_ascii_lowercase)
}

/// Returns a file's name without its last extension.
pub fn stem(file_name: &str) -> &str {
    match file_name.bytes().rposition(|byte| byte == b'.') {
        Some(dot) if dot > 0 => &file_name[..dot],
        _ => file_name,
    }
}

/// The two parts of what identifies a test in recorded results.
pub struct TestName<'n> {
    /// The package or directory that holds the test.
    pub package: &'n str,
    /// The test's own name, without an extension.
    pub name: &'n str,
}

impl<'n> TestName<'n> {
    /// Splits a Bazel label, a path or a dotted class name. Imported results may have any of them.
    pub fn parse(label: &'n str) -> Self {
        if let Some(separator) = label.bytes().rposition(|byte| matches!(byte, b':' | b'/')) {
            return Self {
                package: &label[..separator],
                name: stem(&label[separator + 1..]),
            };
        }
        let (package, name) = label.rsplit_once('.').unwrap_or(("", label));
        Self { package, name }
    }
}
