//! Splits a job into waves, each of which is one invocation of Bazel.
//!
//! Bazel ignores the order of its targets, so starting it several times is the only way to run the
//! likeliest failures first. A wave is split off only where enough work is left to pay for it.

use std::ops::Range;

use super::job::{Job, Task};
use super::wildcard_filter::WildcardFilter;
use crate::label::Label;

pub const MAX_WAVES: usize = BOUNDARIES.len() + 1;

/// A place at which a wave may end.
struct Boundary {
    /// The share of the job's expected time that lies before it.
    percent: u64,
    /// How much time must be left after it. An invocation costs a few seconds, and leaves workers
    /// idle while its last tests end.
    min_millis_left: u64,
}

const BOUNDARIES: [Boundary; 2] = [
    Boundary {
        percent: 5,
        min_millis_left: 60_000,
    },
    Boundary {
        percent: 25,
        min_millis_left: 20 * 60_000,
    },
];
/// The fewest tests in a wave. Fewer would not keep even one machine busy.
const MIN_TESTS: usize = 8;

/// The part of a job that goes to one invocation of Bazel.
pub struct Wave<'w> {
    pub tests: &'w [Task],
    /// Targets that are not tests.
    pub builds: &'w [String],
    pub filter: &'w WildcardFilter,
}

/// Splits tests, given by their expected milliseconds in run order, into ranges of indices. There
/// is always one range, even if it is empty.
pub fn split(millis: &[u32], max_waves: usize) -> Vec<Range<usize>> {
    let total: u64 = millis.iter().copied().map(u64::from).sum();
    let mut waves = Vec::new();
    let mut start = 0;
    let mut end = 0;
    // The time of all tests before `end`.
    let mut spent = 0;
    for boundary in BOUNDARIES.iter().take(max_waves.saturating_sub(1)) {
        while let Some(&next) = millis.get(end) {
            let fits = (spent + u64::from(next)) * 100 <= total * boundary.percent;
            if !fits && end - start >= MIN_TESTS {
                break;
            }
            spent += u64::from(next);
            end += 1;
        }
        if total - spent < boundary.min_millis_left || millis.len() - end < MIN_TESTS {
            break;
        }
        waves.push(start..end);
        start = end;
    }
    waves.push(start..millis.len());
    waves
}

impl Job {
    /// The job's waves in order, of which the last also holds the builds. An empty job has none.
    pub fn waves(&self, max_waves: usize) -> Vec<Wave<'_>> {
        if self.is_empty() {
            return Vec::new();
        }
        let millis: Vec<u32> = self.tests.iter().map(|task| task.millis).collect();
        let mut waves = Vec::new();
        for range in split(&millis, max_waves) {
            let is_last = range.end == self.tests.len();
            waves.push(Wave {
                tests: &self.tests[range],
                builds: if is_last { &self.builds } else { &[] },
                filter: &self.filter,
            });
        }
        waves
    }

    /// The whole job as one wave.
    pub fn whole(&self) -> Wave<'_> {
        Wave {
            tests: &self.tests,
            builds: &self.builds,
            filter: &self.filter,
        }
    }
}

impl<'w> Wave<'w> {
    /// The labels of the tests, and then those of the builds.
    pub fn labels(&self) -> impl Iterator<Item = &'w str> + use<'w> {
        let tests = self.tests.iter().map(|task| &task.label);
        tests.chain(self.builds).map(String::as_str)
    }

    /// The target patterns for Bazel: the labels, and then what the user excluded from wildcards.
    pub fn patterns(&self) -> impl Iterator<Item = &'w str> + use<'w> {
        self.labels()
            .chain(self.filter.patterns_after(self.labels()))
    }

    /// The labels to which Bazel must apply `--tags`, since tapsel could not.
    pub fn unchecked_labels(&self) -> Vec<&'w Label> {
        self.labels()
            .filter(|label| self.filter.unchecked.contains(*label))
            .map(Label::new)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(count: usize, seconds: u32, max_waves: usize) -> Vec<usize> {
        split(&vec![seconds * 1000; count], max_waves)
            .iter()
            .map(Range::len)
            .collect()
    }

    #[test]
    fn only_work_that_is_worth_it_is_split() {
        assert_eq!(sizes(0, 10, 3), [0]);
        assert_eq!(sizes(12, 600, 3), [12]);
        assert_eq!(sizes(40, 1, 3), [40]);
        assert_eq!(sizes(40, 10, 3), [8, 32]);
        assert_eq!(sizes(1000, 10, 3), [50, 200, 750]);
        assert_eq!(sizes(1000, 10, 2), [50, 950]);
        assert_eq!(sizes(1000, 10, 1), [1000]);
    }
}
