//! A plan in the form that is run, split among shards and saved.
//!
//! A [`Job`] owns its labels and keeps only what a runner needs. Plan files and stored milestones
//! hold it as JSON, so the names of its fields must not change.

use serde::{Deserialize, Serialize};

use super::wildcard_filter::WildcardFilter;
use super::{AffectedTarget, Plan};

/// How long a test is expected to take while no test has a recorded time.
pub const UNKNOWN_SECONDS: f64 = 10.0;
/// The time to build a test and set it up, which its recorded time leaves out.
const OVERHEAD_SECONDS: f64 = 1.0;

/// A test of a job, or a wildcard that may hold tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub label: String,
    /// The number of edges from the nearest changed file.
    pub distance: u32,
    /// How long it is expected to take. It is an integer, so that every runner gets the same sums.
    pub millis: u32,
    /// How many changed files reach it, if they were counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached_by: Option<u32>,
    /// See [`AffectedTarget::relevance`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relevance: Option<u32>,
}

/// What is to be tested and built, and what is left for later.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// The tests to run, in run order.
    pub tests: Vec<Task>,
    /// The tests that a selection flag left out.
    pub deferred: Vec<Task>,
    /// The targets to build that are not tests.
    pub builds: Vec<String>,
    /// The targets that are not tests, and that a selection flag left out.
    pub deferred_builds: Vec<String>,
    /// What Bazel must leave out of the wildcards.
    #[serde(default, skip_serializing_if = "WildcardFilter::is_empty")]
    pub filter: WildcardFilter,
}

/// Returns a function from a test's recorded seconds to the milliseconds that it is expected to
/// take.
///
/// `recorded` holds the seconds of all tests. A test that has none is given their median.
pub fn forecast(recorded: impl Iterator<Item = Option<f64>>) -> impl Fn(Option<f64>) -> u32 {
    let mut known: Vec<f64> = recorded.flatten().collect();
    let median = if known.is_empty() {
        UNKNOWN_SECONDS
    } else {
        let middle = known.len() / 2;
        let (_, median, _) = known.select_nth_unstable_by(middle, f64::total_cmp);
        *median
    };
    move |seconds| ((seconds.unwrap_or(median) + OVERHEAD_SECONDS) * 1000.0) as u32
}

impl Job {
    /// The job of a plan, with no filter. `is_test` tells deferred tests from deferred builds.
    pub fn new(plan: &Plan, is_test: impl Fn(&str) -> bool) -> Job {
        let targets = plan.tests.iter().chain(&plan.deferred);
        let expected_millis = forecast(targets.map(|target| target.seconds));
        let task = |target: &AffectedTarget| Task {
            label: target.label.to_string(),
            distance: target.distance,
            millis: expected_millis(target.seconds),
            reached_by: target.reached_by,
            relevance: target.relevance,
        };
        let mut job = Job {
            tests: plan.tests.iter().map(task).collect(),
            builds: plan
                .builds
                .iter()
                .map(|target| target.label.to_string())
                .collect(),
            ..Job::default()
        };
        for target in &plan.deferred {
            if is_test(&target.label) {
                job.deferred.push(task(target));
            } else {
                job.deferred_builds.push(target.label.to_string());
            }
        }
        job
    }

    /// The same job, with what was deferred put after the rest.
    pub fn with_nothing_deferred(&self) -> Job {
        let mut job = self.clone();
        job.tests.append(&mut job.deferred);
        job.builds.append(&mut job.deferred_builds);
        job
    }

    /// The same job for `bazel build`, to which a test is a target like any other.
    pub fn as_builds(&self) -> Job {
        let deferred_tests = self.deferred.iter().map(|task| &task.label);
        Job {
            builds: self.labels().map(String::from).collect(),
            deferred_builds: deferred_tests
                .chain(&self.deferred_builds)
                .cloned()
                .collect(),
            filter: self.filter.clone(),
            ..Job::default()
        }
    }

    /// The labels of the tests to run, and then those of the builds.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let tests = self.tests.iter().map(|task| &task.label);
        tests.chain(&self.builds).map(String::as_str)
    }

    /// Whether there is nothing to run or build.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.builds.is_empty()
    }
}
