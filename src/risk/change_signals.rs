//! The signals that tell one change from another. They are the same for all of its tests.

use super::history::{History, Subject};
use super::trail::ChangeStats;
use super::{Changeset, FileType};

const WINDOWS: [i32; 4] = [7, 14, 28, 56];
/// A file, its folder, and the folder above that.
const LEVELS: usize = 3;

/// Where there are several files or folders, each figure is the highest among them.
#[derive(Clone, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChangeFeatures {
    pub files: u32,
    /// Tested changes, by level and window.
    pub churn: [[u32; WINDOWS.len()]; LEVELS],
    /// The share of those that broke a test.
    pub breakage_rates: [[f32; WINDOWS.len()]; LEVELS],
    /// Distinct recent authors of one file.
    pub authors: u32,
    /// How many files it has of each of [`FileType::ALL`].
    pub types: [u32; FileType::ALL.len()],
    pub author_changes: u32,
    pub author_breakage_rate: f32,
}

impl ChangeFeatures {
    pub(super) fn new(history: &History, change: &Changeset) -> Self {
        let (today, mut signals) = (
            change.day(),
            Self {
                files: change.paths.len() as u32,
                ..Self::default()
            },
        );
        for path in &change.paths {
            signals.types[FileType::index_of(path)] += 1;
            if let Some(trail) = history.trail(Subject::File, path) {
                signals.authors = signals.authors.max(trail.recent_authors(today) as u32);
                signals.raise(0, trail, today);
            }
        }
        for level in 1..LEVELS {
            let trails = change
                .folders(level)
                .filter_map(|folder| history.trail(Subject::Folder, folder));
            trails.for_each(|trail| signals.raise(level, trail, today));
        }
        let author = history
            .trail(Subject::Author, &change.author)
            .map(|trail| trail.total)
            .unwrap_or_default();
        Self {
            author_changes: author.changes,
            author_breakage_rate: author.cautious_rate(),
            ..signals
        }
    }

    fn raise(&mut self, level: usize, trail: &ChangeStats, today: i32) {
        for (window, days) in WINDOWS.into_iter().enumerate() {
            let tally = trail.within(days, today);
            self.churn[level][window] = self.churn[level][window].max(tally.changes);
            self.breakage_rates[level][window] =
                self.breakage_rates[level][window].max(tally.cautious_rate());
        }
    }

    /// For a model: counts as logarithms, and rates as they are.
    pub fn values(&self) -> Vec<f64> {
        let counts = [self.files, self.authors, self.author_changes].into_iter();
        let counts = counts
            .chain(self.types)
            .chain(self.churn.into_iter().flatten());
        let rates = self
            .breakage_rates
            .into_iter()
            .flatten()
            .chain([self.author_breakage_rate]);
        counts
            .map(|count| f64::from(count).ln_1p())
            .chain(rates.map(f64::from))
            .collect()
    }
}
