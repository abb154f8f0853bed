//! A past build as models are fitted and checked on it: a sample of its tests, with their signals from before it ran.

use rayon::prelude::*;

use super::{Build, Candidate, ChangeFeatures, FeatureExtractor, Model, Observation, TestProfile};

/// How many tests are kept of a build that failed, and of one that passed.
const FAILURES_KEPT: usize = 32;
const PASSES_KEPT: usize = 80;
const PASSES_KEPT_WITHOUT_FAILURE: usize = 2;

#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct TrainingSample {
    pub time: i64,
    /// Shared by the shards and reruns of one change.
    pub code: Option<u64>,
    pub change: ChangeFeatures,
    /// See [`Build::is_representative`].
    pub is_representative: bool,
    /// Whether its results came with distances.
    pub has_graph: bool,
    pub has_failure: bool,
    pub has_breakage: bool,
    /// The sum of the odds of the change's tests.
    pub odds: f64,
    /// Empty once the lesson is old.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Example {
    pub profile: TestProfile,
    pub has_failed: bool,
    /// How many of the build's tests it stands for.
    pub weight: f32,
    /// What the model of that time gave it, which had not seen this build.
    pub odds: f64,
}

impl TrainingSample {
    pub(super) fn new(scene: &FeatureExtractor, build: &Build, model: &Model) -> Self {
        let profile = |place: usize| {
            let Observation {
                label,
                distance,
                reached_by,
                ..
            } = &build.tests[place];
            scene.profile(Candidate {
                label,
                distance: *distance,
                reached_by: *reached_by,
                place: place as u32,
            })
        };
        // A cached test that tapsel chose was among those that it weighed against each other.
        let places = (0..build.tests.len()).into_par_iter().with_min_len(512);
        let places = places.filter(|place| {
            build.tests[*place].has_run() || build.tests[*place].distance.is_some()
        });
        let weighed: Vec<(usize, f64)> = places
            .map(|place| (place, model.odds(&profile(place).features)))
            .collect();
        let observed = weighed
            .iter()
            .filter(|(place, _)| build.tests[*place].has_run());
        let (failures, passes): (Vec<_>, Vec<_>) =
            observed.partition(|(place, _)| build.tests[*place].has_failed());

        let mut random =
            fastrand::Rng::with_seed(build.code().unwrap_or(0) ^ build.change.time as u64);
        let passes_kept = if failures.is_empty() {
            PASSES_KEPT_WITHOUT_FAILURE
        } else {
            PASSES_KEPT
        };
        // A fit is steered by the passes that looked risky, so those are drawn more often.
        let mean_odds = passes.iter().map(|(_, odds)| odds).sum::<f64>() / passes.len() as f64;
        let drawn_failures = draw(&failures, |_| 1.0, FAILURES_KEPT, random.f64());
        let drawn_passes = draw(&passes, |odds| odds + mean_odds, passes_kept, random.f64());
        let examples =
            drawn_failures
                .into_iter()
                .chain(drawn_passes)
                .map(|(place, odds, weight)| Example {
                    profile: profile(place),
                    has_failed: build.tests[place].has_failed(),
                    weight,
                    odds,
                });
        Self {
            time: build.change.time,
            code: build.code(),
            change: scene.change.clone(),
            is_representative: build.is_representative(),
            has_graph: build.tests.iter().any(|test| test.distance.is_some()),
            has_failure: !failures.is_empty(),
            has_breakage: false,
            odds: weighed.iter().map(|(_, odds)| odds).sum(),
            examples: examples.collect(),
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Example> {
        self.examples
            .iter()
            .take_while(|example| example.has_failed)
    }
}

/// At most `most` of the tests, by systematic sampling in proportion to `size`, each with how many it stands for.
fn draw(
    tests: &[(usize, f64)],
    size: impl Fn(f64) -> f64,
    most: usize,
    start: f64,
) -> Vec<(usize, f64, f32)> {
    let step = tests.iter().map(|(_, odds)| size(*odds)).sum::<f64>() / most as f64;
    let mut filled = start;
    let drawn = tests.iter().filter_map(|&(place, odds)| {
        let chance = if tests.len() <= most {
            1.0
        } else {
            (size(odds) / step).min(1.0)
        };
        filled += chance;
        (filled >= 1.0)
            .then(|| filled -= 1.0)
            .map(|()| (place, odds, (1.0 / chance) as f32))
    });
    drawn.collect()
}
