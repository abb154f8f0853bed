//! Decides whether it is time to cut a milestone.
//!
//! A [`Backlog`] measures what has piled up since the last cut, and a [`Pace`] holds the threshold
//! for each measure.

use jiff::SignedDuration;
use serde::Serialize;

use crate::config::Milestones;

/// The thresholds at which a cut is due. Reaching any one of them is enough.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The time since the last cut.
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
    /// How many owed targets a cut could settle.
    pub owed: usize,
    /// How many deferred targets have waited as long as they may.
    pub overdue: usize,
    /// The expected time of the tests that the new changelists affect.
    pub work: SignedDuration,
    pub riskiest: Option<RiskyChangelist>,
}

/// A changelist, and the highest score that it gives a test.
#[derive(Clone, Debug)]
pub struct RiskyChangelist {
    pub commit: String,
    pub score: f64,
}

/// A threshold that has been reached. The names are those of the JSON that `milestone due` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum DueReason {
    Time { seconds: f64 },
    Changelists { count: usize },
    Work { seconds: f64 },
    Risk { commit: String, score: f64 },
    Overdue { count: usize },
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            interval: SignedDuration::from_hours(1),
            changelists: 50,
            work: SignedDuration::from_hours(10),
            // The score of code next to its test, which three people or more have lately changed
            // many times.
            risk: 0.6,
        }
    }
}

impl From<&Milestones> for Pace {
    fn from(settings: &Milestones) -> Self {
        let default = Self::default();
        Self {
            interval: settings.every.unwrap_or(default.interval),
            changelists: settings.max_changelists.unwrap_or(default.changelists),
            work: settings.max_work.unwrap_or(default.work),
            risk: settings.max_risk.unwrap_or(default.risk),
        }
    }
}

impl Pace {
    /// Lists the thresholds that the backlog has reached. A cut can always wait while nothing is
    /// owed.
    pub fn reasons(&self, backlog: &Backlog) -> Vec<DueReason> {
        let mut reasons = Vec::new();
        if backlog.owed == 0 {
            return reasons;
        }
        if backlog.elapsed >= self.interval {
            let seconds = backlog.elapsed.as_secs_f64();
            reasons.push(DueReason::Time { seconds });
        }
        if backlog.changelists >= self.changelists {
            let count = backlog.changelists;
            reasons.push(DueReason::Changelists { count });
        }
        if backlog.work >= self.work {
            let seconds = backlog.work.as_secs_f64();
            reasons.push(DueReason::Work { seconds });
        }
        if let Some(riskiest) = &backlog.riskiest
            && riskiest.score >= self.risk
        {
            reasons.push(DueReason::Risk {
                commit: riskiest.commit.clone(),
                score: riskiest.score,
            });
        }
        if backlog.overdue > 0 {
            let count = backlog.overdue;
            reasons.push(DueReason::Overdue { count });
        }
        reasons
    }
}
