//! Where a selection flag did less, or more, than its user may expect.

use std::fmt;

use jiff::SignedDuration;

use super::Policy;
use crate::risk::{CalibrationError, MIN_CALIBRATION_BUILDS};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    NoHistory,
    /// The results do not support the policy's model or shortcut.
    NothingFitted(Policy),
    NoPromise(CalibrationError),
    /// Another flag left out this many tests that the recall needs.
    PromiseVoid(usize),
    NoDurations,
    /// The tests that must run take this many seconds.
    OverBudget(f64),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoHistory => f.write_str(
                "no results are recorded, so every test is new, and no budget, recall or policy skips any\n\
                 `tapsel test` and `tapsel results import` record them",
            ),
            Self::NothingFitted(policy) => {
                write!(f, "the recorded results do not support the policy {policy} yet, so the default stands in")
            }
            Self::NoPromise(CalibrationError::TooFewFailures(builds)) => write!(
                f,
                "too few failures to promise a recall, so it skips nothing: \
                 it needs new failures in {MIN_CALIBRATION_BUILDS} complete builds, and has them in {builds}"
            ),
            Self::NoPromise(CalibrationError::WideMargin(builds)) => write!(
                f,
                "too few failures to promise so high a recall, so it skips nothing: \
                 new failures in {builds} complete builds leave too wide a margin of error"
            ),
            Self::PromiseVoid(tests) => {
                write!(
                    f,
                    "the recall is not promised, since the budget or the distance defers {tests} of the tests it needs"
                )
            }
            Self::NoDurations => f.write_str("no recorded result has a duration, so the budget skips nothing"),
            Self::OverBudget(seconds) => write!(
                f,
                "over budget: new, changed and failing tests always run, and are expected to take {:#}",
                SignedDuration::from_secs(seconds.ceil() as i64)
            ),
        }
    }
}
