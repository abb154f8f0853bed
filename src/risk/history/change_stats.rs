//! What the history keeps for one file, directory or author: how often its changes broke tests,
//! and which tests those were.

use crate::risk::changeset::WINDOW_DAYS;

const MAX_AUTHORS: usize = 12;
const MAX_CO_FAILURES: usize = 48;
/// A co-failure that has decayed to this strength is forgotten.
const MIN_STRENGTH: f32 = 0.01;

/// The tested changes to one file or directory, or by one author.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChangeStats {
    /// The days with a change, among the last [`WINDOW_DAYS`].
    days: Vec<Day>,
    /// The latest authors, the newest last.
    authors: Vec<Author>,
    /// All of its changes, however old.
    pub total: BreakageCount,
    /// The tests that failed on its changes, the strongest first.
    pub co_failures: Vec<CoFailure>,
    /// The number of the last build that changed it.
    pub last_build: u32,
}

/// The changes of one day.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Day {
    /// The day, counted from 1970.
    number: i32,
    count: BreakageCount,
}

/// Someone who changed a file or directory.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Author {
    hash: u32,
    /// The last day on which they changed it.
    last_day: i32,
}

/// A test that failed on changes to a file or directory, or by an author.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct CoFailure {
    /// The test's key.
    pub test: u64,
    /// How often it failed, where a failure counts for less the more tests failed with it.
    pub strength: f32,
}

/// A number of tested changes, and of those among them that broke a test.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    serde::Serialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct BreakageCount {
    pub changes: u32,
    pub broke: u32,
}

impl BreakageCount {
    /// Counts one more change.
    pub fn count_change(&mut self, has_breakage: bool) {
        self.changes += 1;
        self.broke += u32::from(has_breakage);
    }

    pub fn add(&mut self, other: BreakageCount) {
        self.changes += other.changes;
        self.broke += other.broke;
    }

    /// The share of the changes that broke a test.
    ///
    /// A rerun can break a test on a later day than its change was counted on, so `broke` may
    /// exceed `changes`.
    pub fn rate(self) -> f64 {
        f64::from(self.broke.min(self.changes)) / f64::from(self.changes.max(1))
    }

    /// The rate as if two more changes had passed, which draws a rate of few changes towards zero.
    pub fn smoothed_rate(self) -> f32 {
        self.broke as f32 / (self.changes as f32 + 2.0)
    }
}

impl ChangeStats {
    /// Counts a change on a day, by the author with this hash if that is known.
    pub(super) fn add_change(&mut self, today: i32, author: Option<u32>, count: BreakageCount) {
        self.total.add(count);
        self.days
            .retain(|day| i64::from((today - day.number).abs()) < WINDOW_DAYS);
        match self.days.iter_mut().find(|day| day.number == today) {
            Some(day) => day.count.add(count),
            None => self.days.push(Day {
                number: today,
                count,
            }),
        }
        if let Some(hash) = author {
            self.authors.retain(|author| author.hash != hash);
            if self.authors.len() == MAX_AUTHORS {
                self.authors.remove(0);
            }
            self.authors.push(Author {
                hash,
                last_day: today,
            });
        }
    }

    /// The changes of the last `days` days, of which `today` is the last.
    pub fn count_within(&self, days: i32, today: i32) -> BreakageCount {
        let mut sum = BreakageCount::default();
        for day in &self.days {
            if (0..days).contains(&(today - day.number)) {
                sum.add(day.count);
            }
        }
        sum
    }

    /// How many people changed it in the [`WINDOW_DAYS`] up to `today`.
    pub fn recent_authors(&self, today: i32) -> usize {
        self.authors
            .iter()
            .filter(|author| (0..WINDOW_DAYS).contains(&i64::from(today - author.last_day)))
            .count()
    }

    /// Multiplies the strength of the earlier co-failures by `decay`, and counts these tests.
    pub(super) fn add_co_failures(&mut self, tests: &[u64], decay: f32) {
        for known in &mut self.co_failures {
            known.strength *= decay;
        }
        self.co_failures
            .retain(|known| known.strength > MIN_STRENGTH);
        // When very many tests fail at once, that says nothing about any one.
        if tests.len() > MAX_CO_FAILURES {
            return;
        }
        let strength = 1.0 / (tests.len() as f32).sqrt();
        for &test in tests {
            match self.co_failures.iter_mut().find(|known| known.test == test) {
                Some(known) => known.strength += strength,
                // At the front, it outlasts older tests of the same strength.
                None => self.co_failures.insert(0, CoFailure { test, strength }),
            }
        }
        self.co_failures
            .sort_by(|a, b| b.strength.total_cmp(&a.strength));
        self.co_failures.truncate(MAX_CO_FAILURES);
    }
}
