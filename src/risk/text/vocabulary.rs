//! Counts how common each word is among the labels of tests.

use super::words::{Word, visit_words};

/// The size of the table of counts. Words whose hashes end in the same bits share a count.
const SLOTS: usize = 1 << 16;

/// The number of labels that each word stands in, which is its document frequency.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Vocabulary {
    /// The count for each slot. It is empty until a label is added.
    counts: Vec<u32>,
    /// How many labels were added.
    labels: u32,
}

impl Vocabulary {
    /// Counts each distinct word of a label once.
    pub fn add(&mut self, label: &str) {
        self.counts.resize(SLOTS, 0);
        self.labels += 1;
        let mut slots = Vec::new();
        visit_words(label, |word| slots.push(slot(word)));
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            self.counts[slot] += 1;
        }
    }

    /// The inverse document frequency of a word. To share a rare word says more than a common one.
    pub(super) fn idf(&self, word: Word) -> f32 {
        let count = self.counts.get(slot(word)).copied().unwrap_or(0);
        ((self.labels as f32 + 1.0) / (count as f32 + 0.5)).ln()
    }
}

fn slot(word: Word) -> usize {
    word.0 as usize % SLOTS
}
