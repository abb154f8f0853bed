//! Says how often changes like a given one have broken a test in this repository.
//!
//! These are plain counts for `tapsel risk` to quote. No model is involved.

use indexmap::IndexMap;
use serde::Serialize;

use super::changeset::Changeset;
use super::features::ChangeFeatures;
use super::file_type::FileType;
use super::files::MANY_AUTHORS;
use super::history::{BreakageCount, ChangePart, History};
use super::learner::Learner;
use super::statistics::wilson;
use crate::label::RepoPath;

/// No rate is stated on fewer tested changes.
pub const MIN_TESTED_CHANGES: u32 = 20;

/// The tested changes whose files are known, from which rates of breakage are counted.
pub struct BreakageRates<'l> {
    history: &'l History,
    /// Each change once, however many builds it had.
    changes: Vec<TestedChange<'l>>,
}

struct TestedChange<'l> {
    features: &'l ChangeFeatures,
    /// Whether any of its builds broke a test.
    has_breakage: bool,
}

/// How often some changes broke a test. The fields are those of `tapsel risk --format json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BreakageRate {
    /// Which changes were counted.
    #[serde(rename = "of")]
    pub cohort: Cohort,
    #[serde(flatten)]
    pub count: BreakageCount,
    pub rate: f64,
    pub level: RiskLevel,
}

/// The changes that a rate is counted over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cohort {
    All,
    /// The changes to the same file.
    File,
    /// The changes in the same directory.
    #[serde(rename = "folder")]
    Directory,
    /// The changes to files of the same type, or to about as many files, that were about as busy.
    Similar,
}

/// How a rate compares with that of all changes.
///
/// It is usual unless its interval of 95% lies wholly to one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RiskLevel {
    Low,
    Usual,
    High,
}

impl<'l> BreakageRates<'l> {
    /// Gathers the tested changes that a learner has samples of.
    pub fn new(learner: &'l Learner) -> Self {
        let mut by_code: IndexMap<Option<u64>, TestedChange> = IndexMap::new();
        for sample in learner.samples_of_known_changes() {
            let change = by_code.entry(sample.code_hash).or_insert(TestedChange {
                features: &sample.change,
                has_breakage: false,
            });
            change.has_breakage |= sample.has_breakage;
        }
        Self {
            history: &learner.history,
            changes: by_code.into_values().collect(),
        }
    }

    /// The number of tested changes.
    pub fn count(&self) -> usize {
        self.changes.len()
    }

    /// The rate of all changes, if there are enough.
    pub fn overall(&self) -> Option<BreakageRate> {
        self.rate(Cohort::All, self.count_where(|_| true))
    }

    /// The rate of the changes that were about as large and as busy as this one, if there are
    /// enough.
    pub fn of_change(&self, change: &Changeset) -> Option<BreakageRate> {
        let own = ChangeFeatures::new(self.history, change);
        if own.files == 0 {
            return None;
        }
        // Sizes are compared by powers of four.
        let similar = self.count_where(|other| {
            other.files.ilog(4) == own.files.ilog(4) && are_as_busy(other, &own)
        });
        self.rate(Cohort::Similar, similar)
    }

    /// The rate for a changed file, from the narrowest cohort that has enough changes.
    pub fn of_file(&self, path: &str, time: i64) -> Option<BreakageRate> {
        if let Some(rate) = self.of_part(Cohort::File, ChangePart::File(path)) {
            return Some(rate);
        }
        let directory = RepoPath::new(path).parent().as_str();
        if !directory.is_empty()
            && let Some(rate) = self.of_part(Cohort::Directory, ChangePart::Directory(directory))
        {
            return Some(rate);
        }
        let only_this_file = Changeset {
            time,
            paths: vec![path.into()],
            author: String::new(),
        };
        let own = ChangeFeatures::new(self.history, &only_this_file);
        let file_type = FileType::of(path) as usize;
        let similar =
            self.count_where(|other| other.types[file_type] > 0 && are_as_busy(other, &own));
        self.rate(Cohort::Similar, similar)
    }

    /// The rate of all the changes to one file or directory, if there are enough.
    fn of_part(&self, cohort: Cohort, part: ChangePart) -> Option<BreakageRate> {
        self.rate(cohort, self.history.change_stats(part)?.total)
    }

    /// Counts the tested changes whose features pass a test.
    fn count_where(&self, is_wanted: impl Fn(&ChangeFeatures) -> bool) -> BreakageCount {
        let mut count = BreakageCount::default();
        for change in &self.changes {
            if is_wanted(change.features) {
                count.count_change(change.has_breakage);
            }
        }
        count
    }

    /// Turns a count into a rate and compares it with that of all changes, if both have enough.
    fn rate(&self, cohort: Cohort, count: BreakageCount) -> Option<BreakageRate> {
        let overall = self.count_where(|_| true);
        if count.changes.min(overall.changes) < MIN_TESTED_CHANGES {
            return None;
        }
        let [low, high] = wilson(count.broke.min(count.changes).into(), count.changes.into());
        // Rounding can move an end of the interval off 0 or 1, so those cases go by the counts.
        let level = if overall.rate() < low && count.broke > 0 {
            RiskLevel::High
        } else if overall.rate() > high && count.broke < count.changes {
            RiskLevel::Low
        } else {
            RiskLevel::Usual
        };
        Some(BreakageRate {
            cohort,
            count,
            rate: count.rate(),
            level,
        })
    }
}

/// Whether the busiest files of two changes are alike: in their churn by powers of four, and in
/// whether they have many authors.
fn are_as_busy(one: &ChangeFeatures, other: &ChangeFeatures) -> bool {
    let churn_class = |change: &ChangeFeatures| (change.file_churn() + 1).ilog(4);
    let has_many_authors = |change: &ChangeFeatures| change.authors as usize >= MANY_AUTHORS;
    churn_class(one) == churn_class(other) && has_many_authors(one) == has_many_authors(other)
}
