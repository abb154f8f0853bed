//! Measures how much a test's label resembles the changed paths, word by word.
//!
//! The changed paths are indexed once by word. Each word has a bit mask of the files that hold it,
//! so a label is compared with all files in one pass over its own few words.

use foldhash::{HashMap, HashSet};

use super::vocabulary::Vocabulary;
use super::words::{BagOfWords, TestName, Word, stem, visit_words};
use crate::label::RepoPath;

/// Further words of a label are ignored.
const MAX_WORDS: usize = 24;
/// Each changed file has one bit of a mask. In a larger change, neighbouring files share a bit,
/// and count as one file.
const FILE_BITS: usize = u64::BITS as usize;

/// How much a label resembles the changed paths. Each share is from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Similarity {
    /// The share of the label's words that are in any changed path, weighted by rarity.
    pub path: f32,
    /// The greatest such share for a single changed path.
    pub closest_path: f32,
    /// The share of the words of the test's name that are in any changed file's name, weighted by
    /// rarity.
    pub name: f32,
    /// The greatest Jaccard index of the words of the test's name and of one changed file's name.
    pub closest_name: f32,
    /// Whether the names are equal but for words such as `test`, as `http_test` and `http.cc` are.
    pub has_same_subject: bool,
    /// Whether the names are equal, as `http_test` and `http_test.cc` are.
    pub has_same_name: bool,
}

/// An index of the words of the changed paths.
pub struct ChangedWords<'v> {
    vocabulary: &'v Vocabulary,
    files_by_word: HashMap<Word, FileMasks>,
    /// For each bit, the number of words in the file's name, or in the shortest of the names.
    name_lengths: [f32; FILE_BITS],
    /// The name of each file, without words such as `test`.
    subjects: HashSet<BagOfWords>,
    /// The whole name of each file.
    names: HashSet<BagOfWords>,
}

/// The changed files that hold one word.
#[derive(Clone, Copy, Default)]
struct FileMasks {
    /// Those that have it anywhere in their path.
    in_path: u64,
    /// Those that have it in their name.
    in_name: u64,
}

/// The distinct words of a label, without words such as `test`.
#[derive(Default)]
struct LabelWords {
    /// The words of the test's name, and then those of its package.
    words: [Word; MAX_WORDS],
    count: usize,
    /// How many of the words are of the name.
    name_count: usize,
    /// The test's name without words such as `test`.
    subject: BagOfWords,
    /// The test's whole name.
    name: BagOfWords,
}

impl LabelWords {
    fn new(label: &str) -> Self {
        let test = TestName::parse(label);
        let mut found = Self::default();
        visit_words(test.name, |word| {
            found.name.add(word);
            if !word.is_test_marker() {
                found.subject.add(word);
            }
            found.push(word);
        });
        found.name_count = found.count;
        visit_words(test.package, |word| found.push(word));
        found
    }

    fn push(&mut self, word: Word) {
        if self.count < MAX_WORDS && !word.is_test_marker() && !self.all().contains(&word) {
            self.words[self.count] = word;
            self.count += 1;
        }
    }

    fn all(&self) -> &[Word] {
        &self.words[..self.count]
    }
}

impl<'v> ChangedWords<'v> {
    /// Indexes the changed paths. `vocabulary` says how rare each word is.
    pub fn new(paths: &[String], vocabulary: &'v Vocabulary) -> Self {
        let mut changed = Self {
            vocabulary,
            files_by_word: HashMap::default(),
            name_lengths: [f32::MAX; FILE_BITS],
            subjects: HashSet::default(),
            names: HashSet::default(),
        };
        for (index, path) in paths.iter().enumerate() {
            let bit = index * FILE_BITS / paths.len().max(FILE_BITS);
            changed.add(path, bit);
        }
        changed
    }

    /// Indexes one path under a bit of the masks.
    fn add(&mut self, path: &str, bit: usize) {
        visit_words(path, |word| {
            self.files_by_word.entry(word).or_default().in_path |= 1 << bit;
        });
        let mut name = BagOfWords::default();
        let mut subject = BagOfWords::default();
        let mut length = 0.0;
        visit_words(stem(RepoPath::new(path).file_name()), |word| {
            name.add(word);
            if !word.is_test_marker() {
                self.files_by_word.entry(word).or_default().in_name |= 1 << bit;
                subject.add(word);
                length += 1.0;
            }
        });
        self.name_lengths[bit] = self.name_lengths[bit].min(length);
        if !subject.is_empty() {
            self.subjects.insert(subject);
        }
        if !name.is_empty() {
            self.names.insert(name);
        }
    }

    /// Compares a test's label with the changed paths.
    pub fn similarity(&self, label: &str) -> Similarity {
        if self.files_by_word.is_empty() {
            return Similarity::default();
        }
        let label = LabelWords::new(label);
        let mut similarity = Similarity {
            has_same_subject: self.subjects.contains(&label.subject),
            has_same_name: self.names.contains(&label.name),
            ..Similarity::default()
        };
        let is_changed = |word: &Word| self.files_by_word.contains_key(word);
        if label.all().iter().any(is_changed) {
            self.compare_paths(label.all(), &mut similarity);
            self.compare_names(&label.words[..label.name_count], &mut similarity);
        }
        similarity
    }

    /// Computes [`Similarity::closest_name`] alone, for the name of a file.
    pub fn closest_name(&self, file_name: &str) -> f32 {
        let mut name = LabelWords::default();
        visit_words(stem(file_name), |word| name.push(word));
        let mut similarity = Similarity::default();
        if name
            .all()
            .iter()
            .any(|word| self.files_with(*word).in_name != 0)
        {
            self.compare_names(name.all(), &mut similarity);
        }
        similarity.closest_name
    }

    /// Sets `path` and `closest_path`, from all the words of a label.
    fn compare_paths(&self, words: &[Word], similarity: &mut Similarity) {
        let mut total = f32::MIN_POSITIVE;
        let mut shared_with_any = 0.0;
        let mut shared_by_file = [0.0_f32; FILE_BITS];
        let mut most_shared = 0.0_f32;
        for &word in words {
            let idf = self.vocabulary.idf(word);
            let files = self.files_with(word).in_path;
            total += idf;
            if files != 0 {
                shared_with_any += idf;
            }
            for file in SetBits(files) {
                shared_by_file[file] += idf;
                most_shared = most_shared.max(shared_by_file[file]);
            }
        }
        similarity.path = shared_with_any / total;
        similarity.closest_path = most_shared / total;
    }

    /// Sets `name` and `closest_name`, from the words of a test's name.
    fn compare_names(&self, words: &[Word], similarity: &mut Similarity) {
        let mut total = f32::MIN_POSITIVE;
        let mut shared_with_any = 0.0;
        let mut shared_by_file = [0_u8; FILE_BITS];
        for &word in words {
            let idf = self.vocabulary.idf(word);
            let files = self.files_with(word).in_name;
            total += idf;
            if files != 0 {
                shared_with_any += idf;
            }
            for file in SetBits(files) {
                shared_by_file[file] += 1;
                // The index only grows as words are shared, so its last value is the greatest.
                let intersection = f32::from(shared_by_file[file]);
                let union = words.len() as f32 + (self.name_lengths[file] - intersection).max(0.0);
                similarity.closest_name = similarity.closest_name.max(intersection / union);
            }
        }
        similarity.name = shared_with_any / total;
    }

    fn files_with(&self, word: Word) -> FileMasks {
        self.files_by_word.get(&word).copied().unwrap_or_default()
    }
}

/// Iterates over the positions of the bits that are set in a mask.
struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros();
        self.0 &= !(1 << position);
        Some(position as usize)
    }
}
