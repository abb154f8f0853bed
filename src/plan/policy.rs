//! The policies by name, with their settings, as in `last-failure:window=10`.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::config::{duration, parse_share};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Policy {
    /// By the chance of failure for each second.
    #[default]
    Default,
    HistoryFree,
    Original,
    Random {
        seed: u32,
    },
    Shortest,
    Longest,
    Distance,
    /// By the number of failures in the last `window` runs.
    LastFailure {
        window: u32,
    },
    LastExecution,
    /// First those that are new, failed in the last `window` runs, or have not run for `idle` seconds.
    TwoLevel {
        window: u32,
        idle: f64,
    },
    PathSimilarity,
    NameSimilarity,
    Svm,
    SvmClassifier,
    Trees(Asml),
    SafeChanges,
    Pairs,
    Timeouts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Asml {
    /// What a missed failure costs, in wasted runs.
    pub cost: u32,
    /// Tests that take fewer seconds always run.
    pub short: f64,
    /// The riskiest share runs, and so does all with a risk above the threshold.
    pub top: f64,
    pub threshold: f64,
    /// Whether a package's tests run or wait together, by the riskiest of them.
    pub by_package: bool,
}

impl Policy {
    /// With their default settings.
    pub const ALL: [(&str, Policy); 18] = [
        ("default", Self::Default),
        ("history-free", Self::HistoryFree),
        ("original", Self::Original),
        ("random", Self::Random { seed: 0 }),
        ("shortest", Self::Shortest),
        ("longest", Self::Longest),
        ("distance", Self::Distance),
        ("last-failure", Self::LastFailure { window: 20 }),
        ("last-execution", Self::LastExecution),
        (
            "two-level",
            Self::TwoLevel {
                window: 20,
                idle: 86_400.0,
            },
        ),
        ("path-similarity", Self::PathSimilarity),
        ("name-similarity", Self::NameSimilarity),
        ("svm", Self::Svm),
        ("svm-classifier", Self::SvmClassifier),
        (
            "trees",
            Self::Trees(Asml {
                cost: 100,
                short: 1.0,
                top: 0.25,
                threshold: 0.5,
                by_package: false,
            }),
        ),
        ("safe-changes", Self::SafeChanges),
        ("pairs", Self::Pairs),
        ("timeouts", Self::Timeouts),
    ];

    /// Whether it leaves tests out by a rule of its own.
    pub fn leaves_out(self) -> bool {
        matches!(
            self,
            Self::SvmClassifier | Self::Trees(_) | Self::SafeChanges | Self::Pairs
        )
    }

    fn settings(self) -> Vec<(&'static str, String)> {
        match self {
            Self::Random { seed } => vec![("seed", seed.to_string())],
            Self::LastFailure { window } => vec![("window", window.to_string())],
            Self::TwoLevel { window, idle } => {
                vec![("window", window.to_string()), ("idle", format!("{idle}s"))]
            }
            Self::Trees(Asml {
                cost,
                short,
                top,
                threshold,
                by_package,
            }) => vec![
                ("cost", cost.to_string()),
                ("short", format!("{short}s")),
                ("top", top.to_string()),
                ("threshold", threshold.to_string()),
                ("by", if by_package { "package" } else { "target" }.into()),
            ],
            _ => Vec::new(),
        }
    }

    fn set(&mut self, setting: &str, value: &str) -> Result<(), String> {
        let number = |least: u32, most: u32| {
            let number = value
                .parse()
                .ok()
                .filter(|number| (least..=most).contains(number));
            number.ok_or(format!(
                "{setting} must be a whole number from {least} to {most}"
            ))
        };
        let known = self.settings().into_iter().map(|(name, _)| name).join(", ");
        match (self, setting) {
            (Self::Random { seed }, "seed") => *seed = number(0, u32::MAX)?,
            (Self::LastFailure { window } | Self::TwoLevel { window, .. }, "window") => {
                *window = number(1, u128::BITS)?
            }
            (Self::TwoLevel { idle, .. }, "idle") => *idle = duration(value)?.as_secs_f64(),
            (Self::Trees(asml), "cost") => asml.cost = number(1, 1_000_000)?,
            (Self::Trees(asml), "short") => asml.short = duration(value)?.as_secs_f64(),
            (Self::Trees(asml), "top") => asml.top = parse_share(value)?,
            (Self::Trees(asml), "threshold") => asml.threshold = parse_share(value)?,
            (Self::Trees(asml), "by") if matches!(value, "target" | "package") => {
                asml.by_package = value == "package"
            }
            (Self::Trees(_), "by") => return Err("write by=target or by=package".into()),
            _ if known.is_empty() => return Err("this policy has no settings".into()),
            _ => {
                return Err(format!(
                    "this policy has no setting `{setting}`, only {known}"
                ));
            }
        }
        Ok(())
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, settings) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let unknown = || {
            format!(
                "there is no such policy; choose from {}",
                Self::ALL.map(|(name, _)| name).join(", ")
            )
        };
        let (_, mut policy) = Self::ALL
            .into_iter()
            .find(|(other, _)| *other == name)
            .ok_or_else(unknown)?;
        for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
            let (setting, value) = setting
                .split_once('=')
                .ok_or("write settings like last-failure:window=10")?;
            policy.set(setting.trim(), value.trim())?;
        }
        Ok(policy)
    }
}

/// Its name, and the settings that are not the default's.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_alike = |(_, other): &(&str, Policy)| {
            std::mem::discriminant(other) == std::mem::discriminant(self)
        };
        let (name, usual) = Self::ALL
            .into_iter()
            .find(is_alike)
            .expect("every policy has a name");
        let changed = self
            .settings()
            .into_iter()
            .filter(|setting| !usual.settings().contains(setting));
        match changed
            .map(|(setting, value)| format!("{setting}={value}"))
            .join(",")
        {
            settings if settings.is_empty() => f.write_str(name),
            settings => write!(f, "{name}:{settings}"),
        }
    }
}
