//! How low a test's merit must be for leaving it out to keep a promised recall.
//!
//! The evidence is the merit that past failures had before they ran, from a model that had not seen them.

use itertools::Itertools;

use super::{Example, TrainingSample};

/// With fewer builds in which a test failed that could have been left out, nothing is.
pub const MIN_CALIBRATION_BUILDS: usize = 10;
/// In standard errors: a one-sided bound of 90%.
const MARGIN: f64 = 1.28;
/// In builds with a failure. The recall must also hold over the short one, so that a run of misses tells at once.
const HALF_LIFE: f64 = 100.0;
const SHORT_HALF_LIFE: f64 = 20.0;
/// What a failure of a test that had to run counts for. Most are repeats of a known failure, which flatter a recall
/// until someone mends it.
const SURE_CATCH: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Calibration {
    /// Each build's failures, the newest build first.
    failures: Vec<f64>,
    /// The lowest merit first.
    stakes: Vec<Stake>,
    /// Whether most builds came with distances. If not, no merit that is held against them may use the graph.
    pub has_graph: bool,
}

/// A failure of a test that could have been left out.
#[derive(Clone, Debug)]
struct Stake {
    merit: f64,
    /// How many failures it stands for.
    count: f64,
    /// How many builds with a failure came after its own.
    age: usize,
}

/// Why nothing can be left out. Each has the number of builds with a failure to calibrate on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CalibrationError {
    TooFewFailures(usize),
    /// The margin for sampling error is wider than the misses that are allowed.
    WideMargin(usize),
}

impl Calibration {
    /// Under the default policy, whose odds were noted when each lesson was new. `lessons` come newest first.
    pub fn of_default(lessons: &[&TrainingSample]) -> Self {
        Self::new(lessons, |lesson, it| {
            Self::default_score(it.odds, lesson.odds, it.profile.seconds.into())
        })
    }

    /// A test's share of its change's odds, for each second. A share keeps its meaning when models are refitted.
    pub fn default_score(odds: f64, odds_of_change: f64, seconds: f64) -> f64 {
        odds / odds_of_change / seconds
    }

    pub fn new(
        lessons: &[&TrainingSample],
        merit: impl Fn(&TrainingSample, &Example) -> f64,
    ) -> Self {
        let lessons = lessons
            .iter()
            .filter(|lesson| lesson.has_failure && lesson.is_representative)
            .collect_vec();
        let (mut failures, mut stakes) = (Vec::new(), Vec::new());
        for (age, lesson) in lessons.iter().enumerate() {
            let count = |it: &Example| {
                f64::from(it.weight) * if it.profile.must_run { SURE_CATCH } else { 1.0 }
            };
            failures.push(lesson.failures().map(count).sum());
            let at_stake = lesson.failures().filter(|it| !it.profile.must_run);
            stakes.extend(at_stake.map(|it| Stake {
                merit: merit(lesson, it),
                count: it.weight.into(),
                age,
            }));
        }
        stakes.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        let has_graph =
            lessons.iter().filter(|lesson| lesson.has_graph).count() * 2 > lessons.len();
        Self {
            failures,
            stakes,
            has_graph,
        }
    }

    /// Tests with a lower merit may be left out. It is the highest at which the share of missed failures, plus a margin
    /// for sampling error, is allowed.
    pub fn threshold(&self, recall: f64) -> Result<f64, CalibrationError> {
        let builds = self.stakes.iter().map(|stake| stake.age).unique().count();
        if builds < MIN_CALIBRATION_BUILDS {
            return Err(CalibrationError::TooFewFailures(builds));
        }
        // Failures come in bursts, so the unit of sampling is the build. One more, missed whole, stands for the unseen.
        let unseen = self.stakes.iter().map(|stake| stake.count).sum::<f64>() / builds as f64;
        let overall = self.highest(recall, HALF_LIFE, MARGIN, unseen);
        let lately = self.highest(recall, SHORT_HALF_LIFE, 0.0, unseen);
        lately
            .zip(overall)
            .map(|(lately, overall)| lately.min(overall))
            .ok_or(CalibrationError::WideMargin(builds))
    }

    /// With a margin of this many standard errors, where a build counts half after `half_life` more have failed.
    fn highest(&self, recall: f64, half_life: f64, errors: f64, unseen: f64) -> Option<f64> {
        let weights = (0..self.failures.len())
            .map(|age| 0.5_f64.powf(age as f64 / half_life))
            .collect_vec();
        let sizes = self
            .failures
            .iter()
            .zip(&weights)
            .map(|(failures, weight)| failures * weight)
            .collect_vec();
        let (total, size_squares): (f64, f64) = (
            sizes.iter().sum(),
            sizes.iter().map(|size| size * size).sum(),
        );
        let (mut misses, mut missed, mut miss_squares, mut products) =
            (vec![0.0; sizes.len()], 0.0, 0.0, 0.0);
        let kept = self.stakes.iter().take_while(|Stake { count, age, .. }| {
            let rate: f64 = missed / total;
            // The sum over the builds of (misses - rate * size) squared.
            let scatter: f64 = miss_squares - 2.0 * rate * products + rate * rate * size_squares;
            let miss = count * weights[*age];
            miss_squares += miss * (2.0 * misses[*age] + miss);
            (missed, products) = (missed + miss, products + miss * sizes[*age]);
            misses[*age] += miss;
            rate + errors * (scatter.max(0.0) + unseen * unseen).sqrt() / total <= 1.0 - recall
        });
        kept.last().map(|stake| stake.merit)
    }
}
