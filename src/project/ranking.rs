//! Explains where one test stands in a plan that recorded results ordered, for `tapsel why`.

use super::analysis::Analysis;
use super::filter::Filter;
use super::plan_inputs::PlanInputs;
use crate::error::Result;
use crate::plan::{AffectedTarget, Policy};
use crate::risk::{FeatureGroup, TestProfile};

/// Where a test stands in a plan.
pub struct Ranking {
    /// Its position from 1, with the deferred tests last.
    pub rank: usize,
    /// How many tests the plan has, deferred or not.
    pub tests: usize,
    pub score: f64,
    pub is_deferred: bool,
    pub profile: TestProfile,
    /// What its priority is made of. Only the default policy can tell.
    pub factors: Option<PriorityFactors>,
}

/// The factors of a test's priority, each relative to the geometric mean over the plan's tests.
pub struct PriorityFactors {
    /// The factor from each group of the model's features.
    pub groups: Vec<(FeatureGroup, f64)>,
    /// The factor from the changed file's type and activity.
    pub file: f64,
    /// The factor from the test's duration.
    pub speed: f64,
}

impl PlanInputs {
    /// Ranks one test among all affected tests. Returns `None` if it is not affected, or if no
    /// results are recorded.
    pub fn ranking(&self, analysis: &Analysis, label: &str) -> Result<Option<Ranking>> {
        if self.learner.is_empty() {
            return Ok(None);
        }
        let targets = analysis.sorted_targets(&Filter::default());
        let Some(index) = targets.tests.iter().position(|test| test.label == label) else {
            return Ok(None);
        };
        let extractor = self.learner.extractor(&self.change);
        let mut profiles = Vec::new();
        for (place, test) in targets.tests.iter().enumerate() {
            profiles.push(extractor.profile(test.candidate(place)));
        }
        let factors = match self.limits.policy {
            Policy::Default => Some(self.priority_factors(index, &targets.tests, &profiles)),
            _ => None,
        };

        let plan = self.plan(targets)?;
        let mut in_order = plan.tests.iter().chain(&plan.deferred).enumerate();
        let Some((position, test)) = in_order.find(|(_, test)| test.label == label) else {
            return Ok(None);
        };
        Ok(Some(Ranking {
            rank: position + 1,
            tests: profiles.len(),
            score: test.score,
            is_deferred: position >= plan.tests.len(),
            profile: profiles[index],
            factors,
        }))
    }

    /// The factors of the test at `index`. There is one profile for each of the tests.
    fn priority_factors(
        &self,
        index: usize,
        tests: &[AffectedTarget],
        profiles: &[TestProfile],
    ) -> PriorityFactors {
        let file_weights = tests.iter().map(AffectedTarget::file_weight);
        let speed = |profile: &TestProfile| 1.0 / f64::from(profile.seconds);
        PriorityFactors {
            groups: self.learner.factors(&profiles[index], profiles),
            file: tests[index].file_weight() / geometric_mean(file_weights),
            speed: speed(&profiles[index]) / geometric_mean(profiles.iter().map(speed)),
        }
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
