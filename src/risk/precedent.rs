//! How often changes like one at hand have broken a test in this repository.

use indexmap::IndexMap;
use serde::Serialize;

use super::history::Subject;
use super::{BreakageCount, ChangeFeatures, Changeset, FileType, Learner};
use crate::label;

/// No rate is stated on fewer tested changes.
pub const MIN_TESTED_CHANGES: u32 = 20;

/// The tested changes whose files are known, each once, and whether it broke a test.
pub struct BreakageRates<'p> {
    learner: &'p Learner,
    changes: Vec<(&'p ChangeFeatures, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BreakageRate {
    /// Which changes were counted.
    pub of: Cohort,
    #[serde(flatten)]
    pub tally: BreakageCount,
    pub rate: f64,
    pub level: RiskLevel,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cohort {
    All,
    File,
    Folder,
    /// Those to files of the same type, or to about as many files, that were about as busy.
    Similar,
}

/// Against all changes. A rate is usual unless its interval of 95% lies wholly to one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RiskLevel {
    Low,
    Usual,
    High,
}

/// Wilson's interval of 95% for the share that `part` is of `whole`.
pub fn wilson(part: f64, whole: f64) -> [f64; 2] {
    let margin = Z_95 * (part * (1.0 - part / whole) + Z_95 * Z_95 / 4.0).sqrt();
    [-margin, margin].map(|margin| (part + Z_95 * Z_95 / 2.0 + margin) / (whole + Z_95 * Z_95))
}

/// The normal quantile of a two-sided interval of 95%.
pub const Z_95: f64 = 1.96;

/// How busy the busiest file was: its churn by powers of four, and whether it had three authors or more.
fn busyness(change: &ChangeFeatures) -> (u32, bool) {
    (
        change.churn[0]
            .last()
            .map_or(0, |churn| (churn + 1).ilog(4)),
        change.authors as usize >= super::MANY_AUTHORS,
    )
}

impl<'p> BreakageRates<'p> {
    pub fn new(learner: &'p Learner) -> Self {
        let mut changes: IndexMap<Option<u64>, (&ChangeFeatures, bool)> = IndexMap::new();
        for lesson in learner
            .lessons
            .iter()
            .rev()
            .filter(|lesson| lesson.is_representative && lesson.change.files > 0)
        {
            changes
                .entry(lesson.code)
                .or_insert((&lesson.change, false))
                .1 |= lesson.has_breakage;
        }
        Self {
            learner,
            changes: changes.into_values().collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.changes.len()
    }

    pub fn overall(&self) -> Option<BreakageRate> {
        self.judge(Cohort::All, self.tally(|_| true))
    }

    pub fn of_change(&self, change: &Changeset) -> Option<BreakageRate> {
        let kind = |change: &ChangeFeatures| (busyness(change), change.files.max(1).ilog(4));
        let own = ChangeFeatures::new(&self.learner.history, change);
        self.judge(
            Cohort::Similar,
            self.tally(|other| own.files > 0 && kind(other) == kind(&own)),
        )
    }

    /// From the narrowest kin of which there are enough.
    pub fn of_file(&self, path: &str, time: i64) -> Option<BreakageRate> {
        let history = &self.learner.history;
        let own = |kin: Cohort, subject: Subject, name: &str| {
            self.judge(kin, history.trail(subject, name)?.total)
        };
        let similar = || {
            let alone = ChangeFeatures::new(
                history,
                &Changeset {
                    time,
                    paths: vec![path.into()],
                    author: String::new(),
                },
            );
            let file_type = FileType::index_of(path);
            self.judge(
                Cohort::Similar,
                self.tally(|other| {
                    other.types[file_type] > 0 && busyness(other) == busyness(&alone)
                }),
            )
        };
        let folder = Some(label::parent(path)).filter(|folder| !folder.is_empty());
        own(Cohort::File, Subject::File, path)
            .or_else(|| own(Cohort::Folder, Subject::Folder, folder?))
            .or_else(similar)
    }

    fn tally(&self, is_kin: impl Fn(&ChangeFeatures) -> bool) -> BreakageCount {
        BreakageCount::of(
            self.changes
                .iter()
                .filter(|(change, _)| is_kin(change))
                .map(|(_, broke)| *broke),
        )
    }

    fn judge(&self, of: Cohort, tally: BreakageCount) -> Option<BreakageRate> {
        let (overall, [low, high]) = (
            self.tally(|_| true),
            wilson(tally.broke.min(tally.changes).into(), tally.changes.into()),
        );
        let level = match overall.rate() {
            usual if usual < low && tally.broke > 0 => RiskLevel::High,
            usual if usual > high && tally.broke < tally.changes => RiskLevel::Low,
            _ => RiskLevel::Usual,
        };
        (tally.changes.min(overall.changes) >= MIN_TESTED_CHANGES).then_some(BreakageRate {
            of,
            tally,
            rate: tally.rate(),
            level,
        })
    }
}
