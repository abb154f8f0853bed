//! How often changes like one at hand have broken a test in this repository.

use indexmap::IndexMap;
use serde::Serialize;

use super::history::Subject;
use super::{ChangeSignals, Changeset, FileType, Learner, Tally};
use crate::label;

/// No rate is stated on fewer tested changes.
pub const MIN_CHANGES: u32 = 20;

/// The tested changes whose files are known, each once, and whether it broke a test.
pub struct Precedents<'p> {
    learner: &'p Learner,
    changes: Vec<(&'p ChangeSignals, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Precedent {
    /// Which changes were counted.
    pub of: Kin,
    #[serde(flatten)]
    pub tally: Tally,
    pub rate: f64,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kin {
    All,
    File,
    Folder,
    /// Those to files of the same type, or to about as many files, that were about as busy.
    Similar,
}

/// Against all changes. A rate is usual unless its interval of 95% lies wholly to one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Usual,
    High,
}

/// Wilson's interval of 95% for the share that `part` is of `whole`.
pub fn wilson(part: f64, whole: f64) -> [f64; 2] {
    let margin = Z * (part * (1.0 - part / whole) + Z * Z / 4.0).sqrt();
    [-margin, margin].map(|margin| (part + Z * Z / 2.0 + margin) / (whole + Z * Z))
}

/// The normal quantile of a two-sided interval of 95%.
pub const Z: f64 = 1.96;

/// How busy the busiest file was: its churn by powers of four, and whether it had three authors or more.
fn busyness(change: &ChangeSignals) -> (u32, bool) {
    (
        change.churn[0]
            .last()
            .map_or(0, |churn| (churn + 1).ilog(4)),
        change.authors as usize >= super::MANY_AUTHORS,
    )
}

impl<'p> Precedents<'p> {
    pub fn new(learner: &'p Learner) -> Self {
        let mut changes: IndexMap<Option<u64>, (&ChangeSignals, bool)> = IndexMap::new();
        for lesson in learner
            .lessons
            .iter()
            .rev()
            .filter(|lesson| lesson.is_fair && lesson.change.files > 0)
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

    pub fn overall(&self) -> Option<Precedent> {
        self.judge(Kin::All, self.tally(|_| true))
    }

    pub fn of_change(&self, change: &Changeset) -> Option<Precedent> {
        let kind = |change: &ChangeSignals| (busyness(change), change.files.max(1).ilog(4));
        let own = ChangeSignals::new(&self.learner.history, change);
        self.judge(
            Kin::Similar,
            self.tally(|other| own.files > 0 && kind(other) == kind(&own)),
        )
    }

    /// From the narrowest kin of which there are enough.
    pub fn of_file(&self, path: &str, time: i64) -> Option<Precedent> {
        let history = &self.learner.history;
        let own = |kin: Kin, subject: Subject, name: &str| {
            self.judge(kin, history.trail(subject, name)?.total)
        };
        let similar = || {
            let alone = ChangeSignals::new(
                history,
                &Changeset {
                    time,
                    paths: vec![path.into()],
                    author: String::new(),
                },
            );
            let file_type = FileType::index_of(path);
            self.judge(
                Kin::Similar,
                self.tally(|other| {
                    other.types[file_type] > 0 && busyness(other) == busyness(&alone)
                }),
            )
        };
        let folder = Some(label::parent(path)).filter(|folder| !folder.is_empty());
        own(Kin::File, Subject::File, path)
            .or_else(|| own(Kin::Folder, Subject::Folder, folder?))
            .or_else(similar)
    }

    fn tally(&self, is_kin: impl Fn(&ChangeSignals) -> bool) -> Tally {
        Tally::of(
            self.changes
                .iter()
                .filter(|(change, _)| is_kin(change))
                .map(|(_, broke)| *broke),
        )
    }

    fn judge(&self, of: Kin, tally: Tally) -> Option<Precedent> {
        let (overall, [low, high]) = (
            self.tally(|_| true),
            wilson(tally.broke.min(tally.changes).into(), tally.changes.into()),
        );
        let level = match overall.rate() {
            usual if usual < low && tally.broke > 0 => Level::High,
            usual if usual > high && tally.broke < tally.changes => Level::Low,
            _ => Level::Usual,
        };
        (tally.changes.min(overall.changes) >= MIN_CHANGES).then_some(Precedent {
            of,
            tally,
            rate: tally.rate(),
            level,
        })
    }
}
