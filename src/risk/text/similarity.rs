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
    name_lengths: [u32; FILE_BITS],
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
    fn new(test: &TestName) -> Self {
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
            name_lengths: [u32::MAX; FILE_BITS],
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
        let mut length = 0;
        visit_words(stem(RepoPath::new(path).file_name()), |word| {
            name.add(word);
            if !word.is_test_marker() {
                self.files_by_word.entry(word).or_default().in_name |= 1 << bit;
                subject.add(word);
                length += 1;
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
    pub fn similarity(&self, test: &TestName) -> Similarity {
        if self.files_by_word.is_empty() {
            return Similarity::default();
        }
        let label = LabelWords::new(test);
        let mut similarity = Similarity {
            has_same_subject: self.subjects.contains(&label.subject),
            has_same_name: self.names.contains(&label.name),
            ..Similarity::default()
        };
        let mut in_paths = Overlap::default();
        let mut in_names = Overlap::default();
        for (index, &word) in label.all().iter().enumerate() {
            let idf = self.vocabulary.idf(word);
            let files = self.files_with(word);
            in_paths.add(files.in_path, idf);
            if index < label.name_count {
                in_names.add(files.in_name, idf);
            }
        }
        similarity.path = in_paths.share(in_paths.shared_idf);
        similarity.closest_path = in_paths.share(in_paths.best_file(&|found| found.idf));
        similarity.name = in_names.share(in_names.shared_idf);
        similarity.closest_name = self.best_jaccard_index(&in_names, label.name_count);
        similarity
    }

    /// Computes [`Similarity::closest_name`] alone, for the name of a file.
    pub fn closest_name(&self, file_name: &str) -> f32 {
        let mut name = LabelWords::default();
        visit_words(stem(file_name), |word| name.push(word));
        let mut in_names = Overlap::default();
        for &word in name.all() {
            // The rarity of a word plays no part in a Jaccard index.
            in_names.add(self.files_with(word).in_name, 1.0);
        }
        self.best_jaccard_index(&in_names, name.count)
    }

    /// The greatest Jaccard index of a name with this many words and one changed file's name.
    fn best_jaccard_index(&self, in_names: &Overlap, word_count: usize) -> f32 {
        in_names.best_file(&|found| {
            let lengths = SetBits(found.files).map(|file| self.name_lengths[file]);
            let others = lengths.min().unwrap_or(0).saturating_sub(found.count);
            found.count as f32 / (word_count as u32 + others) as f32
        })
    }

    fn files_with(&self, word: Word) -> FileMasks {
        self.files_by_word.get(&word).copied().unwrap_or_default()
    }
}

/// Which of some words the changed files hold.
#[derive(Default)]
struct Overlap {
    /// For each word that any file holds, the mask of those files.
    files: [u64; MAX_WORDS],
    /// The inverse document frequency of each such word.
    idfs: [f32; MAX_WORDS],
    shared_count: usize,
    shared_idf: f32,
    /// The sum over all the words, shared or not.
    total_idf: f32,
}

/// Some files that hold just the same of the words.
#[derive(Clone, Copy)]
struct FileGroup {
    files: u64,
    /// How many words they hold.
    count: u32,
    /// The sum of those words' inverse document frequencies.
    idf: f32,
}

impl Overlap {
    /// Adds a word, which these files hold.
    fn add(&mut self, files: u64, idf: f32) {
        self.total_idf += idf;
        if files != 0 {
            self.files[self.shared_count] = files;
            self.idfs[self.shared_count] = idf;
            self.shared_count += 1;
            self.shared_idf += idf;
        }
    }

    /// A sum of inverse document frequencies, as a share of that of all the words.
    fn share(&self, idf: f32) -> f32 {
        idf / self.total_idf.max(f32::MIN_POSITIVE)
    }

    /// The highest rating of any file that holds one of the words, or else zero.
    ///
    /// Most files hold the same few words, so they are rated in groups.
    fn best_file(&self, rate: &impl Fn(FileGroup) -> f32) -> f32 {
        let all = FileGroup {
            files: u64::MAX,
            count: 0,
            idf: 0.0,
        };
        self.best_in_group(all, 0, rate)
    }

    /// Splits a group by each word from `first_word` on, and returns its parts' highest rating.
    fn best_in_group(
        &self,
        mut group: FileGroup,
        first_word: usize,
        rate: &impl Fn(FileGroup) -> f32,
    ) -> f32 {
        let mut best = 0.0_f32;
        for word in first_word..self.shared_count {
            let with_word = FileGroup {
                files: group.files & self.files[word],
                count: group.count + 1,
                idf: group.idf + self.idfs[word],
            };
            if with_word.files != 0 {
                best = best.max(self.best_in_group(with_word, word + 1, rate));
                group.files ^= with_word.files;
            }
        }
        if group.files != 0 && group.count > 0 {
            best = best.max(rate(group));
        }
        best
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
