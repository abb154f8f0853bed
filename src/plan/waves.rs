//! Splits an order into successive invocations, since Bazel ignores the order of its targets.

use std::ops::Range;

use super::job::{Job, Task};

pub const MAX_WAVES: usize = CUTS.len() + 1;

/// A wave ends at this percentage of the whole time, but only if at least so many milliseconds are left after it. An
/// invocation costs a few seconds, and leaves workers idle while its last tests end.
const CUTS: [(u64, u64); 2] = [(5, 60_000), (25, 20 * 60_000)];
/// Fewer would not keep even one machine busy.
const MIN_TESTS: usize = 8;

pub struct Wave<'w> {
    pub tests: &'w [Task],
    pub builds: &'w [String],
}

/// Where to split tests that take these many milliseconds each. There is always a wave, even if it is empty.
pub fn split(millis: &[u32], most_waves: usize) -> Vec<Range<usize>> {
    let total: u64 = millis.iter().copied().map(u64::from).sum();
    let (mut waves, mut start, mut end, mut spent) = (Vec::new(), 0, 0, 0);
    for (percent, least_left) in CUTS.into_iter().take(most_waves.saturating_sub(1)) {
        let fits =
            |end: usize, spent: u64| (spent + u64::from(millis[end])) * 100 <= total * percent;
        while end < millis.len() && (end - start < MIN_TESTS || fits(end, spent)) {
            spent += u64::from(millis[end]);
            end += 1;
        }
        if total - spent < least_left || millis.len() - end < MIN_TESTS {
            break;
        }
        waves.push(std::mem::replace(&mut start, end)..end);
    }
    waves.push(start..millis.len());
    waves
}

impl Job {
    /// The last one also builds what is no test. An empty job has none.
    pub fn waves(&self, most_waves: usize) -> Vec<Wave<'_>> {
        let millis: Vec<u32> = self.tests.iter().map(|task| task.millis).collect();
        let wave = |range: Range<usize>| Wave {
            builds: if range.end == self.tests.len() {
                &self.builds
            } else {
                &[]
            },
            tests: &self.tests[range],
        };
        split(&millis, most_waves)
            .into_iter()
            .filter(|_| !self.is_empty())
            .map(wave)
            .collect()
    }
}

impl Wave<'_> {
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.tests
            .iter()
            .map(|task| &task.label)
            .chain(self.builds)
            .map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(count: usize, seconds: u32, most_waves: usize) -> Vec<usize> {
        split(&vec![seconds * 1000; count], most_waves)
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
