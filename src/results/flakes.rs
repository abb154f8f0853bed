//! Ranks the tests that both passed and failed on the same inputs.
//!
//! A rate counts sets of inputs and not results, so retrying a failure many times does not inflate it.

use foldhash::HashMap;
use jiff::Timestamp;

use super::verdicts::{TestId, Verdicts};

/// A flaky test and how often it flakes. The fields are those of `tapsel results flakes --format json`.
#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Flake<'f> {
    pub target: &'f str,
    /// On how many sets of inputs it both passed and failed.
    pub flaked: u32,
    /// On how many sets of inputs it ran.
    pub ran: u32,
    /// `flaked` divided by `ran`.
    pub rate: f64,
    /// The commit at which it last flaked.
    pub commit: &'f str,
    /// When it last flaked.
    pub time: Timestamp,
}

impl Verdicts {
    /// Returns the flaky tests, the highest rate first.
    pub fn flakes(&self) -> Vec<Flake<'_>> {
        let flaky = self.ever_flaked();
        let mut by_test: HashMap<TestId, Flake> = HashMap::default();
        for (inputs, group) in &self.groups {
            let ran = &group.passed | &group.failed;
            for test in ran & &flaky {
                let flake = by_test
                    .entry(test)
                    .or_insert(Flake::new(self.test_name(test)));
                flake.ran += 1;
                if group.passed.contains(test) && group.failed.contains(test) {
                    flake.count_flake(&inputs.commit, group.time);
                }
            }
        }
        let mut flakes: Vec<Flake> = by_test.into_values().collect();
        for flake in &mut flakes {
            flake.rate = f64::from(flake.flaked) / f64::from(flake.ran);
        }
        flakes.sort_by(|a, b| {
            let by_rate = b.rate.total_cmp(&a.rate);
            by_rate
                .then(b.flaked.cmp(&a.flaked))
                .then(a.target.cmp(b.target))
        });
        flakes
    }
}

impl<'f> Flake<'f> {
    fn new(target: &'f str) -> Self {
        Flake {
            target,
            flaked: 0,
            ran: 0,
            rate: 0.0,
            commit: "",
            time: Timestamp::MIN,
        }
    }

    fn count_flake(&mut self, commit: &'f str, time: Timestamp) {
        self.flaked += 1;
        // The commit breaks a tie, so that the answer does not depend on the order of the results.
        if (time, commit) > (self.time, self.commit) {
            self.time = time;
            self.commit = commit;
        }
    }
}
