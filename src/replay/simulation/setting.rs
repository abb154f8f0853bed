//! The ways of testing that a simulation compares, and how they are written.
//!
//! A setting says which tests run, by its limits, and when they run, by its cadence. It can be
//! written as the values of `--compare` and `--cut`, or as lines of `tapsel.toml`.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::Serialize;

use crate::config;
use crate::plan::milestone::Pace;
use crate::plan::{Limits, Policy};

/// Thresholds so high that none of them ever makes a cut due.
pub const NEVER_DUE: Pace = Pace {
    interval: SignedDuration::from_hours(100_000),
    changelists: 1_000_000,
    work: SignedDuration::from_hours(100_000),
    risk: 2.0,
};

/// One way of testing a repository.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The selection flags, or `None` to run every test, affected or not.
    pub limits: Option<Limits>,
    pub cadence: Cadence,
}

/// When tests run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cadence {
    /// At each commit. There is no ledger, so a deferred test is dropped.
    Commit,
    /// In a milestone after this many changelists.
    Changelists(usize),
    /// In a milestone after this much time.
    Interval(SignedDuration),
    /// In a milestone whenever the thresholds in `tapsel.toml` make one due.
    Due,
}

/// Which selection flag a setting uses. Charts group settings by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SettingKind {
    /// It runs every test.
    Everything,
    /// It runs every affected test, in the default order.
    Affected,
    Distance,
    Budget,
    Recall,
    Policy,
    /// It uses more than one flag.
    Mixed,
}

impl Setting {
    /// Makes a setting that runs the affected tests within these limits.
    pub fn new(limits: Limits, cadence: Cadence) -> Self {
        Self {
            limits: Some(limits),
            cadence,
        }
    }

    /// Makes a setting that runs every test.
    pub fn everything(cadence: Cadence) -> Self {
        Self {
            limits: None,
            cadence,
        }
    }

    /// Makes a setting that runs every affected test.
    pub fn affected(cadence: Cadence) -> Self {
        Self::new(Limits::default(), cadence)
    }

    /// Returns the setting's distance cutoff, if it has one.
    pub fn max_distance(&self) -> Option<u32> {
        self.limits?.max_distance
    }

    /// Classifies the setting by the flags that it uses.
    pub fn kind(&self) -> SettingKind {
        let Some(limits) = self.limits else {
            return SettingKind::Everything;
        };
        match (
            limits.max_distance,
            limits.budget,
            limits.recall,
            limits.policy,
        ) {
            (None, None, None, Policy::Default) => SettingKind::Affected,
            (Some(_), None, None, Policy::Default) => SettingKind::Distance,
            (None, Some(_), None, Policy::Default) => SettingKind::Budget,
            (None, None, Some(_), Policy::Default) => SettingKind::Recall,
            (None, None, None, _) => SettingKind::Policy,
            _ => SettingKind::Mixed,
        }
    }

    /// Returns the name that reports give the setting's limits.
    pub fn name(&self) -> String {
        match &self.limits {
            None => "everything".into(),
            Some(_) if self.kind() == SettingKind::Affected => "affected".into(),
            Some(limits) => limits_name(limits),
        }
    }

    /// Whether a report would show both settings under the same name and cut.
    pub fn is_same_as(&self, other: &Setting) -> bool {
        self.cadence == other.cadence && self.name() == other.name()
    }

    /// Returns the lines of `tapsel.toml` that choose this setting.
    pub fn toml_lines(&self, configured_pace: Pace) -> Vec<String> {
        let mut lines = limits_toml(&self.limits.unwrap_or_default());
        if let Some(pace) = self.cadence.pace(configured_pace) {
            lines.push("[milestone]".into());
            lines.push(format!("every = \"{}\"", format_duration(pace.interval)));
            lines.push(format!("max_changelists = {}", pace.changelists));
            lines.push(format!("max_work = \"{}\"", format_duration(pace.work)));
            lines.push(format!("max_risk = {:?}", pace.risk));
        }
        lines
    }
}

/// Writes limits as lines of `tapsel.toml`.
pub fn limits_toml(limits: &Limits) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(distance) = limits.max_distance {
        lines.push(format!("max_distance = {distance}"));
    }
    if let Some(seconds) = limits.budget {
        let budget = format_duration(SignedDuration::from_secs_f64(seconds));
        lines.push(format!("budget = \"{budget}\""));
    }
    if let Some(recall) = limits.recall {
        lines.push(format!("recall = {recall:?}"));
    }
    if limits.policy != Policy::Default {
        lines.push(format!("policy = \"{}\"", limits.policy));
    }
    lines
}

/// Writes limits as `--compare` takes them, such as `max-distance=6+shortest`.
pub fn limits_name(limits: &Limits) -> String {
    let mut parts = Vec::new();
    if let Some(distance) = limits.max_distance {
        parts.push(format!("max-distance={distance}"));
    }
    if let Some(seconds) = limits.budget {
        let budget = format_duration(SignedDuration::from_secs_f64(seconds));
        parts.push(format!("budget={budget}"));
    }
    if let Some(recall) = limits.recall {
        parts.push(format!("recall={recall}"));
    }
    if limits.policy != Policy::Default || parts.is_empty() {
        parts.push(limits.policy.to_string());
    }
    parts.join("+")
}

/// Writes a duration as flags and settings take it, such as `1h30m`.
fn format_duration(duration: SignedDuration) -> String {
    format!("{duration:#}").replace(' ', "")
}

impl Cadence {
    /// Returns the thresholds at which the scheduler cuts, or `None` if there are no milestones.
    ///
    /// A fixed cadence is the ordinary rule with its other thresholds out of reach.
    pub fn pace(self, configured_pace: Pace) -> Option<Pace> {
        match self {
            Self::Commit => None,
            Self::Changelists(changelists) => Some(Pace {
                changelists,
                ..NEVER_DUE
            }),
            Self::Interval(interval) => Some(Pace {
                interval,
                ..NEVER_DUE
            }),
            Self::Due => Some(configured_pace),
        }
    }
}

impl FromStr for Cadence {
    type Err = &'static str;

    /// Parses a value of `--cut`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "commit" {
            Ok(Self::Commit)
        } else if text == "due" {
            Ok(Self::Due)
        } else if let Ok(count @ 1..) = text.parse::<usize>() {
            Ok(Self::Changelists(count))
        } else if let Ok(interval) = config::duration(text)
            && interval.is_positive()
        {
            Ok(Self::Interval(interval))
        } else {
            Err("write commit, due, a number of changelists, or a time like 2h")
        }
    }
}

impl fmt::Display for Cadence {
    /// Writes the cadence as `--cut` takes it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit => f.write_str("commit"),
            Self::Changelists(count) => write!(f, "{count}"),
            Self::Interval(interval) => f.write_str(&format_duration(*interval)),
            Self::Due => f.write_str("due"),
        }
    }
}
