//! The ways to test that a replay compares.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use jiff::SignedDuration;
use serde::Serialize;

use crate::config;
use crate::plan::milestone::Pace;
use crate::plan::{Limits, Policy};

/// A threshold of the `due` rule that is not to be reached.
pub const NEVER: Pace = Pace {
    interval: SignedDuration::from_hours(100_000),
    changelists: 1_000_000,
    work: SignedDuration::from_hours(100_000),
    risk: 2.0,
};

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Absent for running every test, affected or not.
    pub limits: Option<Limits>,
    pub cadence: Cadence,
}

/// When tests run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cadence {
    /// At each commit, and with no ledger.
    Commit,
    Changelists(usize),
    Interval(SignedDuration),
    Due,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Everything,
    Affected,
    Distance,
    Budget,
    Recall,
    Policy,
    Mixed,
}

impl Family {
    pub fn has_one_limit(self) -> bool {
        matches!(self, Self::Distance | Self::Budget | Self::Recall)
    }
}

impl Setting {
    pub fn family(&self) -> Family {
        let Some(Limits {
            max_distance,
            budget,
            recall,
            policy,
        }) = self.limits
        else {
            return Family::Everything;
        };
        match (max_distance, budget, recall, policy == Policy::Default) {
            (None, None, None, true) => Family::Affected,
            (Some(_), None, None, true) => Family::Distance,
            (None, Some(_), None, true) => Family::Budget,
            (None, None, Some(_), true) => Family::Recall,
            (None, None, None, false) => Family::Policy,
            _ => Family::Mixed,
        }
    }

    /// As `--compare` takes it.
    pub fn name(&self) -> String {
        match (self.family(), self.limits) {
            (_, None) => "everything".into(),
            (Family::Affected, _) => "affected".into(),
            (_, Some(limits)) => name(&limits),
        }
    }

    /// The lines of `tapsel.toml` that choose it. `due` is the rule as it stands there.
    pub fn toml(&self, due: Pace) -> Vec<String> {
        let Limits {
            max_distance,
            budget,
            recall,
            policy,
        } = self.limits.unwrap_or_default();
        let lines = [
            max_distance.map(|most| format!("max_distance = {most}")),
            budget.map(|seconds| {
                format!(
                    "budget = \"{}\"",
                    time(SignedDuration::from_secs_f64(seconds))
                )
            }),
            recall.map(|recall| format!("recall = {recall:?}")),
            (policy != Policy::Default).then(|| format!("policy = \"{policy}\"")),
        ];
        let milestone = self.cadence.pace(due).map(|pace| {
            [
                "[milestone]".into(),
                format!("every = \"{}\"", time(pace.interval)),
                format!("max_changelists = {}", pace.changelists),
                format!("max_work = \"{}\"", time(pace.work)),
                format!("max_risk = {:?}", pace.risk),
            ]
        });
        lines
            .into_iter()
            .flatten()
            .chain(milestone.into_iter().flatten())
            .collect()
    }
}

/// Such as `max-distance=6+shortest`.
pub fn name(limits: &Limits) -> String {
    let parts = [
        limits
            .max_distance
            .map(|most| format!("max-distance={most}")),
        limits
            .budget
            .map(|seconds| format!("budget={}", time(SignedDuration::from_secs_f64(seconds)))),
        limits.recall.map(|recall| format!("recall={recall}")),
    ];
    let is_needed = limits.policy != Policy::Default || parts.iter().all(Option::is_none);
    parts
        .into_iter()
        .flatten()
        .chain(is_needed.then(|| limits.policy.to_string()))
        .join("+")
}

fn time(duration: SignedDuration) -> String {
    format!("{duration:#}").replace(' ', "")
}

impl Cadence {
    /// Every kind of milestone is the `due` rule, with some of its thresholds out of reach.
    pub fn pace(self, due: Pace) -> Option<Pace> {
        match self {
            Self::Commit => None,
            Self::Changelists(changelists) => Some(Pace {
                changelists,
                ..NEVER
            }),
            Self::Interval(interval) => Some(Pace { interval, ..NEVER }),
            Self::Due => Some(due),
        }
    }
}

impl FromStr for Cadence {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text
            .parse()
            .ok()
            .filter(|count| *count > 0)
            .map(Self::Changelists);
        let interval = || {
            config::duration(text)
                .ok()
                .filter(SignedDuration::is_positive)
                .map(Self::Interval)
        };
        match text {
            "commit" => Ok(Self::Commit),
            "due" => Ok(Self::Due),
            _ => count
                .or_else(interval)
                .ok_or("write commit, due, a number of changelists, or a time like 2h"),
        }
    }
}

/// As `--cut` takes it.
impl fmt::Display for Cadence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit => f.write_str("commit"),
            Self::Changelists(count) => write!(f, "{count}"),
            Self::Interval(interval) => f.write_str(&time(*interval)),
            Self::Due => f.write_str("due"),
        }
    }
}
