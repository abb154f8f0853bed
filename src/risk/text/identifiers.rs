//! Finds the identifiers in source code of any language, and those that an edit touches.
//!
//! Nothing is parsed. Keywords and the words of comments count as identifiers too, and do no harm,
//! since an identifier that most tests share is given almost no weight.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

/// Shorter names, such as `i` and `ok`, mean something else in each file.
const MIN_IDENTIFIER_BYTES: usize = 3;
/// A longer run of letters is data, such as base64.
const MAX_IDENTIFIER_BYTES: usize = 80;
/// A line that starts with one of these opens a block, and defines no name.
const CONTROL_KEYWORDS: [&[u8]; 14] = [
    b"if",
    b"else",
    b"elif",
    b"for",
    b"while",
    b"switch",
    b"case",
    b"match",
    b"try",
    b"catch",
    b"except",
    b"with",
    b"return",
    b"namespace",
];

/// Each byte that an identifier can have, in lower case. The others are zero.
static FOLDED: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// A set of identifiers, as sorted hashes.
#[derive(Clone, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Identifiers(Vec<u32>);

impl Identifiers {
    /// The identifiers in a text.
    pub fn in_text(text: &[u8]) -> Self {
        Self::in_texts(&[text])
    }

    /// The identifiers in the lines that differ between two versions of a file, and the names of
    /// the functions and classes around those lines.
    ///
    /// A line is edited if one version has it more often than the other. That takes linear time,
    /// unlike a diff, and ignores lines that only moved or were indented.
    pub fn in_edit(old: &[u8], new: &[u8]) -> Self {
        let mut growth: HashMap<&[u8], i32> = HashMap::default();
        for line in old.lines() {
            *growth.entry(line.trim_ascii()).or_default() -= 1;
        }
        for line in new.lines() {
            *growth.entry(line.trim_ascii()).or_default() += 1;
        }
        let mut texts = edited_texts(old, |line| growth[line] < 0);
        texts.extend(edited_texts(new, |line| growth[line] > 0));
        Self::in_texts(&texts)
    }

    /// The identifiers that are in any of these sets.
    pub fn union(sets: &[Identifiers]) -> Self {
        Self::from_hashes(sets.iter().flat_map(|set| &set.0).copied().collect())
    }

    fn in_texts(texts: &[&[u8]]) -> Self {
        // A source uses each identifier many times, and a set spares sorting the repeats.
        let mut hashes = HashSet::default();
        for text in texts {
            for token in tokens(text) {
                if (MIN_IDENTIFIER_BYTES..=MAX_IDENTIFIER_BYTES).contains(&token.len())
                    && !token[0].is_ascii_digit()
                {
                    hashes.insert(normalized_hash(token));
                }
            }
        }
        Self::from_hashes(hashes.into_iter().collect())
    }

    fn from_hashes(mut hashes: Vec<u32>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The positions in this set of the identifiers that `other` has too.
    pub fn positions_shared_with(&self, other: &Identifiers) -> Vec<usize> {
        let shared = other
            .0
            .iter()
            .filter_map(|hash| self.0.binary_search(hash).ok());
        shared.collect()
    }
}

/// Splits text into runs of letters, digits and underscores.
fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| FOLDED[usize::from(*byte)] == 0)
        .filter(|token| !token.is_empty())
}

/// Hashes an identifier without its case, its underscores, or a `test` at either end.
///
/// So `TestParseUrl`, `test_parse_url` and `ParseUrlTest` all match `parse_url`.
fn normalized_hash(identifier: &[u8]) -> u32 {
    let mut buffer = [0; MAX_IDENTIFIER_BYTES];
    let mut length = 0;
    for &byte in identifier {
        buffer[length] = FOLDED[usize::from(byte)];
        length += usize::from(byte != b'_');
    }
    let name = &buffer[..length];
    let name = name.strip_prefix(b"test").unwrap_or(name);
    let name = name.strip_suffix(b"test").unwrap_or(name);
    xxh3_64(name) as u32
}

/// Returns the edited lines of one version of a file, and the names of the blocks around them.
///
/// A line is taken to be inside each earlier one that is indented less than all lines between.
fn edited_texts(text: &[u8], is_edited: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut texts = Vec::new();
    let mut open_blocks: Vec<Block> = Vec::new();
    for line in text.lines() {
        let code = line.trim_ascii();
        if !is_statement(code) {
            continue;
        }
        let indent = line.len() - line.trim_ascii_start().len();
        while open_blocks.pop_if(|block| block.indent >= indent).is_some() {}
        if is_edited(code) {
            texts.push(code);
            for block in &mut open_blocks {
                if let Some(header) = block.header.take() {
                    texts.push(defined_name(header));
                }
            }
        }
        open_blocks.push(Block {
            indent,
            header: Some(code),
        });
    }
    texts
}

/// A line that later ones may be inside of.
struct Block<'t> {
    indent: usize,
    /// The line, until its name has been noted.
    header: Option<&'t [u8]>,
}

/// Whether a trimmed line starts with a name.
///
/// Blank lines, lone brackets, comments and preprocessor lines do not. Their indentation says
/// nothing about the blocks around them.
fn is_statement(code: &[u8]) -> bool {
    let start = code.trim_start_with(|character| matches!(character, '}' | ' '));
    start
        .first()
        .is_some_and(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
}

/// Returns the part of a block's first line that holds what it defines, which may be empty.
///
/// That is the text before the parameters, as in `int Parser::next(` or `class Parser:`.
fn defined_name(header: &[u8]) -> &[u8] {
    if tokens(header)
        .next()
        .is_some_and(|first| CONTROL_KEYWORDS.contains(&first))
    {
        return b"";
    }
    // The parameters follow a name directly. Go's receiver, as in `func (p *Parser) Next(`, does
    // not.
    let parameters = header
        .windows(2)
        .position(|pair| pair[0] != b' ' && pair[1] == b'(');
    match parameters {
        Some(last_of_name) => &header[..=last_of_name],
        None => header,
    }
}
