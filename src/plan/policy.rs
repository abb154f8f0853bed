//! The policies by name, with their settings.
//!
//! A policy says how to order tests, and a few also leave tests out by a rule of their own. It is
//! written as a name and optional settings, as in `last-failure:window=10`. This file only parses
//! and prints that text. `docs/risk.md` says what each policy is good for.

use std::fmt;
use std::mem::discriminant;
use std::str::FromStr;

use itertools::Itertools;

use crate::config::{duration, parse_share};

/// The most recent runs of a test whose outcomes are kept, which bounds a `window`.
const MAX_WINDOW: u32 = u128::BITS;
/// The most wasted runs that a missed failure can be said to cost.
const MAX_COST: u32 = 1_000_000;

/// A way to order tests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Policy {
    /// By the chance of failure for each second.
    #[default]
    Default,
    /// By the score that the graph and the git log give.
    HistoryFree,
    /// In the order in which the tests were given.
    Original,
    /// In an order that differs for each change and seed.
    Random { seed: u32 },
    /// The quickest first.
    Shortest,
    /// The slowest first.
    Longest,
    /// The nearest to the change first.
    Distance,
    /// By the number of failures in the last `window` runs.
    LastFailure { window: u32 },
    /// By the time since the test last ran, the longest first.
    LastExecution,
    /// First those that are new, failed in the last `window` runs, or have not run for `idle`
    /// seconds.
    TwoLevel { window: u32, idle: f64 },
    /// By how alike the test's package is to a changed file's path.
    PathSimilarity,
    /// By how alike the test's name is to a changed file's.
    NameSimilarity,
    /// By the margin of a support vector machine.
    Svm,
    /// Runs only the tests that a support vector machine expects to fail.
    SvmClassifier,
    /// By the risk that decision trees give, and runs only the riskiest.
    Trees(TreeSettings),
    /// In the default order, and defers the tests of a change that looks safe as a whole.
    SafeChanges,
    /// In the default order, and defers the dearer of two tests that always fail together.
    Pairs,
    /// In the default order, and gives a timeout to each test whose long runs fail.
    Timeouts,
}

/// The settings of the policy `trees`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TreeSettings {
    /// What a missed failure costs, in wasted runs.
    pub cost: u32,
    /// Tests that take fewer seconds than this always run.
    pub short: f64,
    /// This share of the tests runs, the riskiest.
    pub top: f64,
    /// Tests with a higher risk than this always run.
    pub threshold: f64,
    /// Whether a package's tests run or wait together, by the riskiest of them.
    pub by_package: bool,
}

impl Policy {
    /// Every policy's name, and the policy with its default settings.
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
            Self::Trees(TreeSettings {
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

    /// Whether the policy leaves tests out by a rule of its own.
    pub fn leaves_out(self) -> bool {
        matches!(
            self,
            Self::SvmClassifier | Self::Trees(_) | Self::SafeChanges | Self::Pairs
        )
    }

    /// The name and the value of each setting, as they are written.
    fn settings(self) -> Vec<(&'static str, String)> {
        match self {
            Self::Random { seed } => vec![("seed", seed.to_string())],
            Self::LastFailure { window } => vec![("window", window.to_string())],
            Self::TwoLevel { window, idle } => {
                vec![("window", window.to_string()), ("idle", format!("{idle}s"))]
            }
            Self::Trees(trees) => {
                let group = if trees.by_package {
                    "package"
                } else {
                    "target"
                };
                vec![
                    ("cost", trees.cost.to_string()),
                    ("short", format!("{}s", trees.short)),
                    ("top", trees.top.to_string()),
                    ("threshold", trees.threshold.to_string()),
                    ("by", group.into()),
                ]
            }
            _ => Vec::new(),
        }
    }

    /// Changes one setting. The error says what to write instead.
    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let whole_number = |min: u32, max: u32| match value.parse() {
            Ok(number) if (min..=max).contains(&number) => Ok(number),
            _ => Err(format!("{name} must be a whole number from {min} to {max}")),
        };
        let known = self.settings().iter().map(|(name, _)| name).join(", ");
        match (self, name) {
            (Self::Random { seed }, "seed") => *seed = whole_number(0, u32::MAX)?,
            (Self::LastFailure { window } | Self::TwoLevel { window, .. }, "window") => {
                *window = whole_number(1, MAX_WINDOW)?;
            }
            (Self::TwoLevel { idle, .. }, "idle") => *idle = duration(value)?.as_secs_f64(),
            (Self::Trees(trees), "cost") => trees.cost = whole_number(1, MAX_COST)?,
            (Self::Trees(trees), "short") => trees.short = duration(value)?.as_secs_f64(),
            (Self::Trees(trees), "top") => trees.top = parse_share(value)?,
            (Self::Trees(trees), "threshold") => trees.threshold = parse_share(value)?,
            (Self::Trees(trees), "by") => match value {
                "target" => trees.by_package = false,
                "package" => trees.by_package = true,
                _ => return Err("write by=target or by=package".into()),
            },
            _ if known.is_empty() => return Err("this policy has no settings".into()),
            _ => return Err(format!("this policy has no setting `{name}`, only {known}")),
        }
        Ok(())
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (name, settings) = text.split_once(':').unwrap_or((text, ""));
        let Some((_, mut policy)) = Self::ALL.into_iter().find(|(other, _)| *other == name) else {
            let names = Self::ALL.map(|(name, _)| name).join(", ");
            return Err(format!("there is no such policy; choose from {names}"));
        };
        for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
            let Some((name, value)) = setting.split_once('=') else {
                return Err("write settings like last-failure:window=10".into());
            };
            policy.set(name.trim(), value.trim())?;
        }
        Ok(policy)
    }
}

/// Prints the policy's name, and those of its settings that are not the defaults.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (policy_name, with_defaults) = Self::ALL
            .into_iter()
            .find(|(_, other)| discriminant(other) == discriminant(self))
            .expect("every policy has a name");
        f.write_str(policy_name)?;
        let defaults = with_defaults.settings();
        let mut separator = ':';
        for setting in self.settings() {
            if !defaults.contains(&setting) {
                let (name, value) = setting;
                write!(f, "{separator}{name}={value}")?;
                separator = ',';
            }
        }
        Ok(())
    }
}
