//! The features that tell one change from another. They are the same for all of its tests.

use crate::risk::changeset::Changeset;
use crate::risk::file_type::FileType;
use crate::risk::history::{ChangePart, ChangeStats, History};

/// The lengths, in days, of the windows over which changes are counted.
const WINDOWS: [i32; 4] = [7, 14, 28, 56];
/// Changes are counted at three levels: the file, its directory, and the directory above that.
const LEVELS: usize = 3;
const FILE_LEVEL: usize = 0;

/// The size of a change, and the recent record of its files and its author.
///
/// Where it has several files or directories, each figure is the highest among them.
#[derive(Clone, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChangeFeatures {
    /// How many files it changes, or zero if that is not known.
    pub files: u32,
    /// The number of tested changes, by level and then by window.
    pub churn: [[u32; WINDOWS.len()]; LEVELS],
    /// The share of those changes that broke a test.
    pub breakage_rates: [[f32; WINDOWS.len()]; LEVELS],
    /// The number of recent authors of one file.
    pub authors: u32,
    /// How many files it has of each [`FileType`].
    pub types: [u32; FileType::COUNT],
    /// How many tested changes its author has made.
    pub author_changes: u32,
    /// The share of those that broke a test.
    pub author_breakage_rate: f32,
}

impl ChangeFeatures {
    /// Computes the features of a change from the history before it.
    pub fn new(history: &History, change: &Changeset) -> Self {
        let today = change.day();
        let mut features = Self {
            files: change.paths.len() as u32,
            ..Self::default()
        };
        for path in &change.paths {
            features.types[FileType::of(path) as usize] += 1;
            if let Some(stats) = history.change_stats(ChangePart::File(path)) {
                features.authors = features.authors.max(stats.recent_authors(today) as u32);
                features.keep_highest(FILE_LEVEL, stats, today);
            }
        }
        for level in 1..LEVELS {
            for directory in change.directories(level) {
                if let Some(stats) = history.change_stats(ChangePart::Directory(directory)) {
                    features.keep_highest(level, stats, today);
                }
            }
        }
        if let Some(stats) = history.change_stats(ChangePart::Author(&change.author)) {
            features.author_changes = stats.total.changes;
            features.author_breakage_rate = stats.total.smoothed_rate();
        }
        features
    }

    /// Raises the churn and breakage rates of a level to those of one file or directory.
    fn keep_highest(&mut self, level: usize, stats: &ChangeStats, today: i32) {
        for (window, days) in WINDOWS.into_iter().enumerate() {
            let count = stats.count_within(days, today);
            let churn = &mut self.churn[level][window];
            *churn = count.changes.max(*churn);
            let rate = &mut self.breakage_rates[level][window];
            *rate = count.smoothed_rate().max(*rate);
        }
    }

    /// The number of tested changes to its busiest file, in the longest window.
    pub fn file_churn(&self) -> u32 {
        self.churn[FILE_LEVEL][WINDOWS.len() - 1]
    }

    /// The features as a model's input: counts as logarithms, and rates as they are.
    pub fn values(&self) -> Vec<f64> {
        let mut counts = vec![self.files, self.authors, self.author_changes];
        counts.extend(self.types);
        counts.extend(self.churn.as_flattened());
        let mut values: Vec<f64> = counts.into_iter().map(|n| f64::from(n).ln_1p()).collect();
        for &rate in self.breakage_rates.as_flattened() {
            values.push(rate.into());
        }
        values.push(self.author_breakage_rate.into());
        values
    }
}
