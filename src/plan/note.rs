//! Notes on a plan: where a limit did less, or more, than its user may expect.
//!
//! A limit that lacks the results it needs defers nothing, which is safe but surprising. The
//! command shows each note as a warning.

use std::fmt;

use jiff::SignedDuration;

use super::policy::Policy;
use crate::risk::{CalibrationError, MAX_EVIDENCE_DAYS, MIN_CALIBRATION_BUILDS};

/// Something that the user should know about a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// A recall or a policy needs recorded results, and there are none.
    NoHistory,
    /// The results do not support this policy's model, so the default order is used.
    NothingFitted(Policy),
    /// The past failures are no basis for the recall.
    NoPromise(CalibrationError),
    /// The budget or the distance deferred this many tests that the recall needs.
    PromiseVoid(usize),
    /// There is a budget, and no result has a duration, so it goes by the tests' sizes.
    NoDurations,
    /// The tests that must run take this many seconds, which is more than the budget.
    OverBudget(f64),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoHistory => f.write_str(
                "no results are recorded yet, so --recall and --policy skip no test\n\
                 `tapsel test` and `tapsel results import` record them",
            ),
            Self::NothingFitted(policy) => {
                write!(
                    f,
                    "the recorded results do not support the policy {policy} yet, so the default stands in"
                )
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
            Self::NoPromise(CalibrationError::OneBurst) => f.write_str(
                "nearly all recorded new failures are from one day, which is no basis for a \
                 recall, so it skips nothing",
            ),
            Self::NoPromise(CalibrationError::Outdated) => write!(
                f,
                "nearly all recorded new failures are over {MAX_EVIDENCE_DAYS} days old, which is \
                 no basis for a recall, so it skips nothing"
            ),
            Self::PromiseVoid(tests) => {
                write!(
                    f,
                    "the recall is not promised, since the budget or the distance defers {tests} of the tests it needs"
                )
            }
            Self::NoDurations => {
                f.write_str("no durations are recorded, so the budget goes by each test's size")
            }
            Self::OverBudget(seconds) => write!(
                f,
                "over budget: new, changed and failing tests always run, and are expected to take {:#}",
                SignedDuration::from_secs(seconds.ceil() as i64)
            ),
        }
    }
}
