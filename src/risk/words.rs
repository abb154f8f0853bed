//! How much a test's label resembles the changed paths, word by word.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::label;

/// A hash of a word in lower case, without a plural's `s`.
type Word = u32;

/// Words are counted by their hash's low bits, which bounds the table.
const SLOTS: usize = 1 << 16;
/// Further words of a label are ignored.
const MAX_WORDS: usize = 24;
/// Each changed file has a bit. In a larger change, neighbours share one.
const GROUPS: usize = 64;
/// They mark a test, and do not say of what.
const MARKS: [Word; 4] = [
    hash(b"test"),
    hash(b"suite"),
    hash(b"spec"),
    hash(b"unittest"),
];

/// In how many of the known tests' labels each word stands. A rare word that is shared says more than a common one.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Vocabulary {
    counts: Vec<u32>,
    labels: u32,
}

/// The words of the changed paths.
pub struct Changed<'v> {
    vocabulary: &'v Vocabulary,
    /// The groups of files that have a word in their path, and in their name.
    groups: HashMap<Word, [u64; 2]>,
    /// The fewest words in a name of each group.
    name_lengths: [f32; GROUPS],
    /// Each file's name, without and with the marks.
    subjects: HashSet<Word>,
    names: HashSet<Word>,
}

/// Shares are from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Likeness {
    /// The share of the label's words that are in any changed path, and in the closest one.
    pub path: f32,
    pub closest_path: f32,
    /// Likewise for the test's name and the files' names.
    pub name: f32,
    pub closest_name: f32,
    /// As `http_test` and `http.cc`.
    pub has_same_subject: bool,
    /// As `http_test` and `http_test.cc`.
    pub has_same_name: bool,
}

const fn hash(word: &[u8]) -> Word {
    let length = word.len() - matches!(word, [_, _, .., b's' | b'S']) as usize;
    let (mut sum, mut index) = (0_u32, 0);
    while index < length {
        sum = (sum.rotate_left(5) ^ (word[index] | 0x20) as u32).wrapping_mul(0x9e37_79b1);
        index += 1;
    }
    sum ^ sum >> 16
}

/// Splits at punctuation and where the case changes, as in `HTTPServer_test2`. Digits stay with their word.
fn for_each_word(text: &str, mut visit: impl FnMut(Word)) {
    for part in text
        .as_bytes()
        .split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
    {
        let mut start = 0;
        for index in (1..part.len()).filter(|index| part[*index].is_ascii_uppercase()) {
            if !part[index - 1].is_ascii_uppercase()
                || part.get(index + 1).is_some_and(u8::is_ascii_lowercase)
            {
                visit(hash(&part[start..index]));
                start = index;
            }
        }
        if start < part.len() {
            visit(hash(&part[start..]));
        }
    }
}

/// What holds a test, and its own name, for a Bazel label, a path or a dotted class name.
pub fn split_test(label: &str) -> (&str, &str) {
    match memchr::memrchr2(b':', b'/', label.as_bytes()) {
        Some(end) => (&label[..end], stem(&label[end + 1..])),
        None => label.rsplit_once('.').unwrap_or(("", label)),
    }
}

fn stem(file: &str) -> &str {
    memchr::memrchr(b'.', file.as_bytes())
        .filter(|dot| *dot > 0)
        .map_or(file, |dot| &file[..dot])
}

impl Vocabulary {
    pub fn add(&mut self, label: &str) {
        self.counts.resize(SLOTS, 0);
        self.labels += 1;
        let mut words = Vec::new();
        for_each_word(label, |word| words.push(word as usize % SLOTS));
        words
            .into_iter()
            .sorted_unstable()
            .dedup()
            .for_each(|slot| self.counts[slot] += 1);
    }

    fn rarity(&self, word: Word) -> f32 {
        let count = self.counts.get(word as usize % SLOTS).copied().unwrap_or(0);
        ((self.labels as f32 + 1.0) / (count as f32 + 0.5)).ln()
    }
}

impl<'v> Changed<'v> {
    pub fn new(paths: &[String], vocabulary: &'v Vocabulary) -> Self {
        let (groups, subjects, names) = Default::default();
        let mut changed = Self {
            vocabulary,
            groups,
            name_lengths: [f32::MAX; GROUPS],
            subjects,
            names,
        };
        for (index, path) in paths.iter().enumerate() {
            let group = index * GROUPS / paths.len().max(GROUPS);
            for_each_word(path, |word| {
                changed.groups.entry(word).or_default()[0] |= 1 << group
            });
            let (mut subject, mut name, mut length) = (0_u32, 0_u32, 0.0_f32);
            for_each_word(stem(label::file_name(path)), |word| {
                name = name.wrapping_add(word);
                if !MARKS.contains(&word) {
                    changed.groups.entry(word).or_default()[1] |= 1 << group;
                    (subject, length) = (subject.wrapping_add(word), length + 1.0);
                }
            });
            changed.name_lengths[group] = changed.name_lengths[group].min(length);
            changed
                .subjects
                .extend(Some(subject).filter(|subject| *subject != 0));
            changed.names.extend(Some(name).filter(|name| *name != 0));
        }
        changed
    }

    pub fn likeness(&self, label: &str) -> Likeness {
        if self.groups.is_empty() {
            return Likeness::default();
        }
        let (package, own) = split_test(label);
        let (mut words, mut length) = ([0; MAX_WORDS], 0);
        let mut note = |word: Word| {
            if length < MAX_WORDS && !MARKS.contains(&word) && !words[..length].contains(&word) {
                words[length] = word;
                length += 1;
            }
            length
        };
        let (mut subject, mut name, mut in_name) = (0_u32, 0_u32, 0);
        for_each_word(own, |word| {
            name = name.wrapping_add(word);
            subject = subject.wrapping_add(if MARKS.contains(&word) { 0 } else { word });
            in_name = note(word);
        });
        for_each_word(package, |word| _ = note(word));
        Likeness {
            has_same_subject: self.subjects.contains(&subject),
            has_same_name: self.names.contains(&name),
            ..self.shares(&words[..length], in_name)
        }
    }

    /// The first `in_name` words are those of the test's name.
    fn shares(&self, words: &[Word], in_name: usize) -> Likeness {
        let mut found = Likeness::default();
        if !words.iter().any(|word| self.groups.contains_key(word)) {
            return found;
        }
        let (mut path_sums, mut name_counts) = ([0.0_f32; GROUPS], [0_u8; GROUPS]);
        let (mut whole, mut whole_name) = (f32::MIN_POSITIVE, f32::MIN_POSITIVE);
        for (index, word) in words.iter().enumerate() {
            let rarity = self.vocabulary.rarity(*word);
            let [paths, names] = self.groups.get(word).copied().unwrap_or_default();
            whole += rarity;
            found.path += rarity * f32::from(paths != 0);
            for group in bits(paths) {
                path_sums[group] += rarity;
                found.closest_path = found.closest_path.max(path_sums[group]);
            }
            if index < in_name {
                whole_name += rarity;
                found.name += rarity * f32::from(names != 0);
                for group in bits(names) {
                    name_counts[group] += 1;
                    let shared = f32::from(name_counts[group]);
                    let either = in_name as f32 + (self.name_lengths[group] - shared).max(0.0);
                    found.closest_name = found.closest_name.max(shared / either);
                }
            }
        }
        let (path, closest_path) = (found.path / whole, found.closest_path / whole);
        Likeness {
            path,
            closest_path,
            name: found.name / whole_name,
            ..found
        }
    }
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    rest.take_while(|mask| *mask != 0)
        .map(|mask| mask.trailing_zeros() as usize)
}
