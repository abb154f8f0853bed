//! A plan in the form that is run, split and saved.

use serde::{Deserialize, Serialize};

use super::{AffectedTarget, Plan};

/// What a test is taken to cost until some test has a history.
pub const UNKNOWN_SECONDS: f64 = 10.0;
/// Building a test and setting it up, which its recorded time leaves out.
const OVERHEAD_SECONDS: f64 = 1.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub label: String,
    pub distance: u32,
    /// What running it is expected to take. It is whole, so that every job adds up the same.
    pub millis: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached_by: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// In run order.
    pub tests: Vec<Task>,
    /// The tests that a selection flag left out.
    pub deferred: Vec<Task>,
    /// Targets that are no tests.
    pub builds: Vec<String>,
    pub deferred_builds: Vec<String>,
}

/// From a test's recorded seconds to the milliseconds that it is expected to take. With none, it has the median of `all`.
pub fn forecast(all: impl Iterator<Item = Option<f64>>) -> impl Fn(Option<f64>) -> u32 {
    let mut known: Vec<f64> = all.flatten().collect();
    let usual = match known.len() {
        0 => UNKNOWN_SECONDS,
        count => *known.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    };
    move |seconds| ((seconds.unwrap_or(usual) + OVERHEAD_SECONDS) * 1000.0) as u32
}

impl Job {
    /// `is_test` sorts the deferred targets.
    pub fn new(plan: &Plan, is_test: impl Fn(&str) -> bool) -> Job {
        let (deferred, deferred_builds): (Vec<&AffectedTarget>, Vec<&AffectedTarget>) =
            plan.deferred.iter().partition(|it| is_test(&it.label));
        let millis = forecast(
            plan.tests
                .iter()
                .chain(&plan.deferred)
                .map(|pick| pick.seconds),
        );
        let task = |pick: &AffectedTarget| Task {
            label: pick.label.to_string(),
            distance: pick.distance,
            millis: millis(pick.seconds),
            reached_by: pick.reached_by,
        };
        let label = |pick: &AffectedTarget| pick.label.to_string();
        Job {
            tests: plan.tests.iter().map(task).collect(),
            deferred: deferred.into_iter().map(task).collect(),
            builds: plan.builds.iter().map(label).collect(),
            deferred_builds: deferred_builds.into_iter().map(label).collect(),
        }
    }

    /// With what was deferred at the end.
    pub fn with_nothing_deferred(&self) -> Job {
        let (tests, builds) = (
            [&self.tests[..], &self.deferred].concat(),
            [&self.builds[..], &self.deferred_builds].concat(),
        );
        Job {
            tests,
            builds,
            ..Job::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.builds.is_empty()
    }
}
