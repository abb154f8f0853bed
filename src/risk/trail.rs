//! What is remembered of one file, folder or author.

use super::WINDOW_DAYS;

const MAX_AUTHORS: usize = 12;
pub const MAX_COMPANIONS: usize = 48;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ChangeStats {
    /// The days of the last [`WINDOW_DAYS`] on which it changed.
    days: Vec<(i32, BreakageCount)>,
    /// Each with the last day on which they changed it, the newest last.
    authors: Vec<(u32, i32)>,
    pub total: BreakageCount,
    /// The tests that failed when it changed, and how strongly each is tied to it.
    pub companions: Vec<(u64, f32)>,
    pub last_build: u32,
}

/// Tested changes, and those of them that broke a test.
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
    /// From whether each change broke a test.
    pub fn of(changes: impl Iterator<Item = bool>) -> BreakageCount {
        changes.fold(BreakageCount::default(), |sum, broke| BreakageCount {
            changes: sum.changes + 1,
            broke: sum.broke + u32::from(broke),
        })
    }

    pub fn add(&mut self, other: BreakageCount) {
        (self.changes, self.broke) = (self.changes + other.changes, self.broke + other.broke);
    }

    pub fn rate(self) -> f64 {
        f64::from(self.broke.min(self.changes)) / f64::from(self.changes.max(1))
    }

    /// Drawn towards zero while there are few changes.
    pub fn cautious_rate(self) -> f32 {
        self.broke as f32 / (self.changes as f32 + 2.0)
    }
}

impl ChangeStats {
    pub fn count(&mut self, day: i32, author: Option<u32>, tally: BreakageCount) {
        self.total.add(tally);
        self.days
            .retain(|(other, _)| i64::from((day - other).abs()) < WINDOW_DAYS);
        match self.days.iter_mut().find(|(other, _)| *other == day) {
            Some((_, sum)) => sum.add(tally),
            None => self.days.push((day, tally)),
        }
        if let Some(author) = author {
            self.authors.retain(|(other, _)| *other != author);
            self.authors
                .drain(..self.authors.len().saturating_sub(MAX_AUTHORS - 1));
            self.authors.push((author, day));
        }
    }

    /// Over this many days, of which `today` is the last.
    pub fn within(&self, days: i32, today: i32) -> BreakageCount {
        let mut sum = BreakageCount::default();
        self.days
            .iter()
            .filter(|(day, _)| (0..days).contains(&(today - day)))
            .for_each(|(_, tally)| sum.add(*tally));
        sum
    }

    pub fn recent_authors(&self, today: i32) -> usize {
        self.authors
            .iter()
            .filter(|(_, day)| (0..WINDOW_DAYS).contains(&i64::from(today - day)))
            .count()
    }

    /// Scales the old ties by `kept`, and ties these tests to it. The weakest ties are forgotten.
    pub fn tie(&mut self, tests: &[u64], kept: f32) {
        self.companions.retain_mut(|(_, strength)| {
            *strength *= kept;
            *strength > 0.01
        });
        // When very many fail at once, that says nothing about any one.
        if tests.len() > MAX_COMPANIONS {
            return;
        }
        let strength = 1.0 / (tests.len() as f32).sqrt();
        for test in tests {
            match self.companions.iter_mut().find(|(other, _)| other == test) {
                Some((_, sum)) => *sum += strength,
                None => self.companions.insert(0, (*test, strength)),
            }
        }
        self.companions.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.companions.truncate(MAX_COMPANIONS);
    }
}
