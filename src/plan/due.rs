//! Whether it is time to cut a milestone.

use jiff::SignedDuration;
use serde::Serialize;

use crate::config::Milestones;

/// Reaching any one of these is enough.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub interval: SignedDuration,
    pub changelists: usize,
    /// The test time that new changelists have added.
    pub work: SignedDuration,
    /// The score that one changelist gives its riskiest test.
    pub risk: f64,
}

/// What has happened since the last cut.
#[derive(Clone, Debug, Default)]
pub struct Backlog {
    pub elapsed: SignedDuration,
    pub changelists: usize,
    /// The targets that a cut could settle, and how many have waited as long as they may.
    pub owed: usize,
    pub overdue: usize,
    pub work: SignedDuration,
    /// The highest risk, and the changelist that has it.
    pub riskiest: Option<(f64, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Why {
    Time { seconds: f64 },
    Changelists { count: usize },
    Work { seconds: f64 },
    Risk { commit: String, score: f64 },
    Overdue { count: usize },
}

impl Default for Pace {
    /// The risk is that of code next to its test, which three people or more have lately changed many times.
    fn default() -> Self {
        Self {
            interval: SignedDuration::from_hours(1),
            changelists: 50,
            work: SignedDuration::from_hours(10),
            risk: 0.6,
        }
    }
}

impl From<&Milestones> for Pace {
    fn from(settings: &Milestones) -> Self {
        let usual = Self::default();
        Self {
            interval: settings.every.unwrap_or(usual.interval),
            changelists: settings.max_changelists.unwrap_or(usual.changelists),
            work: settings.max_work.unwrap_or(usual.work),
            risk: settings.max_risk.unwrap_or(usual.risk),
        }
    }
}

impl Pace {
    /// Empty if a cut can wait, as it always can while nothing is owed.
    pub fn reasons(&self, backlog: &Backlog) -> Vec<Why> {
        let Backlog {
            elapsed,
            changelists,
            owed,
            overdue,
            work,
            riskiest,
        } = backlog;
        let reasons = [
            (*elapsed >= self.interval).then_some(Why::Time {
                seconds: elapsed.as_secs_f64(),
            }),
            (*changelists >= self.changelists).then_some(Why::Changelists {
                count: *changelists,
            }),
            (*work >= self.work).then_some(Why::Work {
                seconds: work.as_secs_f64(),
            }),
            riskiest
                .clone()
                .filter(|(risk, _)| *risk >= self.risk)
                .map(|(score, commit)| Why::Risk { commit, score }),
            (*overdue > 0).then_some(Why::Overdue { count: *overdue }),
        ];
        reasons
            .into_iter()
            .flatten()
            .filter(|_| *owed > 0)
            .collect()
    }
}
