//! Which settings a replay compares.

use itertools::Itertools;

use super::{Cadence, Request, Setting};
use crate::plan::{Limits, Policy};
use crate::replay::past::Truth;

/// Counting is cheap. With a ledger or a model of its own, a cutoff is not, and so there are fewer.
const CUTOFFS: [u32; 18] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 25, 30, 40, 50,
];
const FEW_CUTOFFS: [u32; 5] = [2, 4, 6, 8, 10];
/// Where the distances are known beforehand: the two that Google tried, and those that keep these shares of the tests.
const GOOGLE_CUTOFFS: [u32; 2] = [6, 10];
const KEPT: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
/// Shares of what the affected tests of a changelist take on average.
const BUDGETS: [f64; 2] = [0.25, 1.0];
const RECALL: f64 = 0.9;
const POLICIES: [Policy; 4] = [
    Policy::HistoryFree,
    Policy::Random { seed: 0 },
    Policy::Shortest,
    Policy::LastFailure { window: 20 },
];

impl Request {
    /// What the selection flags and the first `--cut` say.
    pub(super) fn own(&self) -> Setting {
        Setting {
            limits: Some(self.limits),
            cadence: self.cadences.first().copied().unwrap_or(Cadence::Commit),
        }
    }

    /// The first two are everything and what is affected, at each commit.
    pub(super) fn lineup(&self, truth: Option<&Truth>, changelists: u32) -> Vec<Setting> {
        let plain = |cadence: Cadence| {
            [None, Some(Limits::default())].map(|limits| Setting { limits, cadence })
        };
        let mut settings = plain(Cadence::Commit).to_vec();
        for &cadence in if self.cadences.is_empty() {
            &[Cadence::Commit][..]
        } else {
            &self.cadences
        } {
            let others = if self.others.is_empty() {
                self.usual(truth, changelists, cadence)
            } else {
                self.others.clone()
            };
            let all = others
                .into_iter()
                .chain([self.limits])
                .map(|limits| Setting {
                    limits: Some(limits),
                    cadence,
                });
            settings.extend(plain(cadence).into_iter().chain(all));
        }
        if self.cadences.is_empty() && self.others.is_empty() {
            settings.push(Setting {
                limits: Some(Limits::default()),
                cadence: Cadence::Due,
            });
        }
        settings
            .into_iter()
            .unique_by(|setting| (setting.name(), setting.cadence.to_string()))
            .collect()
    }

    fn usual(&self, truth: Option<&Truth>, changelists: u32, cadence: Cadence) -> Vec<Limits> {
        let cutoffs: Vec<u32> = match truth.map(|truth| &truth.census.pairs) {
            Some(pairs) => KEPT
                .iter()
                .filter_map(|share| pairs.quantile(*share))
                .merge(GOOGLE_CUTOFFS)
                .collect(),
            None if cadence == Cadence::Commit => CUTOFFS.into(),
            None => FEW_CUTOFFS.into(),
        };
        let none = Limits::default();
        let mut usual = cutoffs
            .into_iter()
            .map(|most| Limits {
                max_distance: Some(most),
                ..none
            })
            .collect_vec();
        if let Some(Truth {
            census, readings, ..
        }) = truth
        {
            let total: f64 = census
                .tests()
                .map(|test| census.count(test) as f64 * readings.usual_seconds(test))
                .sum();
            let budgets = BUDGETS.map(|share| round(share * total / f64::from(changelists)));
            let budgets = budgets.into_iter().filter(|_| readings.has_durations());
            usual.extend(budgets.map(|seconds| Limits {
                budget: Some(seconds),
                ..none
            }));
            usual.extend([RECALL, self.target()].map(|recall| Limits {
                recall: Some(recall),
                ..none
            }));
            usual.extend(POLICIES.map(|policy| Limits { policy, ..none }));
        }
        usual
    }
}

/// To one digit of hours, minutes or seconds, as a person would write it.
fn round(seconds: f64) -> f64 {
    let unit = [3600.0, 60.0]
        .into_iter()
        .find(|unit| seconds >= *unit)
        .unwrap_or(1.0);
    let step = unit * 10_f64.powf((seconds / unit).max(1.0).log10().floor());
    (seconds / step).round().max(1.0) * step
}
