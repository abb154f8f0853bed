//! The measures of many builds taken together, each with an interval.

use itertools::Itertools;
use serde::Serialize;

use super::{Finds, Measures};
use crate::risk::{Z_95, wilson};

#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub time_saved: Option<Estimate>,
    pub false_alarms: u32,
    pub all_failures: Quality,
    pub new_failures: Quality,
}

/// A figure is absent if there is nothing to measure it on.
#[derive(Clone, Debug, Serialize)]
pub struct Quality {
    pub failures: u32,
    pub failed_builds: usize,
    /// Means over the builds with a failure.
    pub apfd: Option<Estimate>,
    pub apfdc: Option<Estimate>,
    pub seconds_to_first_failure: Option<Estimate>,
    pub rank_of_first_failure: Option<Estimate>,
    /// The share of the failures that ran.
    pub test_recall: Option<Estimate>,
    /// The share of the builds with a failure in which one ran.
    pub change_recall: Option<Estimate>,
    /// The share of the tests that ran that failed.
    pub precision: Option<Estimate>,
}

/// With its interval of 95%, which one build is too few for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Figures {
    pub fn of(builds: &[Measures]) -> Self {
        Self {
            time_saved: Estimate::share(
                builds
                    .iter()
                    .map(|build| (build.seconds - build.spent, build.seconds)),
            ),
            false_alarms: builds.iter().map(|build| build.false_alarms).sum(),
            all_failures: Quality::of(builds, |build| &build.all),
            new_failures: Quality::of(builds, |build| &build.new),
        }
    }
}

impl Quality {
    fn of(builds: &[Measures], finds: impl Fn(&Measures) -> &Finds) -> Self {
        let failed = builds
            .iter()
            .map(&finds)
            .filter(|finds| finds.failures > 0)
            .collect_vec();
        let mean = |least: f64, most: f64, figure: fn(&Finds) -> f64| {
            Estimate::ratio(failed.iter().map(|finds| (figure(finds), 1.0)))
                .map(|mean| mean.within(least, most))
        };
        Self {
            failures: failed.iter().map(|finds| finds.failures).sum(),
            failed_builds: failed.len(),
            apfd: mean(0.0, 1.0, |finds| finds.apfd),
            apfdc: mean(0.0, 1.0, |finds| finds.apfdc),
            seconds_to_first_failure: mean(0.0, f64::MAX, |finds| finds.first_seconds),
            rank_of_first_failure: mean(1.0, f64::MAX, |finds| finds.first_rank.into()),
            test_recall: Estimate::rate(failed.iter().map(|finds| (finds.caught, finds.failures))),
            change_recall: Estimate::rate(failed.iter().map(|finds| (finds.caught.min(1), 1))),
            precision: Estimate::rate(
                builds
                    .iter()
                    .map(|build| (finds(build).caught, build.selected)),
            ),
        }
    }
}

impl Estimate {
    /// The sum of the parts over the sum of the wholes. The unit of sampling is the build, whose tests fail together.
    pub fn ratio(builds: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let builds = builds.filter(|(_, whole)| *whole > 0.0).collect_vec();
        let (count, total) = (
            builds.len() as f64,
            builds.iter().map(|(_, whole)| whole).sum::<f64>(),
        );
        let value = builds.iter().map(|(part, _)| part).sum::<f64>() / total;
        let scatter: f64 = builds
            .iter()
            .map(|(part, whole)| (part - value * whole).powi(2))
            .sum();
        let margin = (count > 1.0).then(|| Z_95 * (scatter * count / (count - 1.0)).sqrt() / total);
        (count > 0.0).then_some(Self {
            value,
            interval: margin.map(|margin| [value - margin, value + margin]),
        })
    }

    pub fn share(builds: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        Self::ratio(builds).map(|share| share.within(0.0, 1.0))
    }

    /// A share of counted things. Its interval is at least Wilson's, so that catching 3 of 3 is no certainty.
    pub fn rate(builds: impl Iterator<Item = (u32, u32)> + Clone) -> Option<Self> {
        let Self { value, interval } = Self::share(
            builds
                .clone()
                .map(|(part, whole)| (part.into(), whole.into())),
        )?;
        let count: f64 = builds.map(|(_, whole)| f64::from(whole)).sum();
        let [least, most] = wilson(value * count, count);
        Some(
            Self {
                value,
                interval: interval.map(|[low, high]| [low.min(least), high.max(most)]),
            }
            .within(0.0, 1.0),
        )
    }

    fn within(self, least: f64, most: f64) -> Self {
        Self {
            interval: self
                .interval
                .map(|ends| ends.map(|end| end.clamp(least, most))),
            ..self
        }
    }
}
