//! Explains where one test stands in a plan, for `tapsel why`.

use super::analysis::Analysis;
use super::filter::Filter;
use super::plan_inputs::PlanInputs;
use crate::error::Result;
use crate::label::Label;
use crate::plan::{AffectedTarget, Policy};
use crate::risk::{Feature, FeatureGroup, RelevanceFeature, TestProfile};

/// Where a test stands in a plan.
pub struct Ranking {
    /// Its position from 1, with the deferred tests last.
    pub rank: usize,
    /// How many tests the plan has, deferred or not.
    pub tests: usize,
    pub score: f64,
    pub is_deferred: bool,
    pub profile: TestProfile,
    /// Whether any results are recorded.
    pub has_results: bool,
    /// What its priority is made of. Only the default policy can tell.
    pub factors: Option<PriorityFactors>,
}

/// The factors of a test's priority, each relative to the geometric mean over the plan's tests.
pub struct PriorityFactors {
    /// The factor from each group of the model's features, other than relevance.
    pub groups: Vec<(FeatureGroup, f64)>,
    /// The factor from each feature that relevance is made of.
    pub relevance: Vec<(RelevanceFeature, f64)>,
    /// The factor from the changed file's type and activity.
    pub file: f64,
    /// The factor from the test's duration.
    pub speed: f64,
}

impl PlanInputs {
    /// Ranks one test among all affected tests. Returns `None` if it is not one of them.
    pub fn ranking(&self, analysis: &Analysis, label: &str) -> Result<Option<Ranking>> {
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
            Policy::Default => {
                Some(self.priority_factors(analysis, index, &targets.tests, &profiles))
            }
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
            has_results: !self.learner.is_empty(),
            factors,
        }))
    }

    /// The factors of the test at `index`. There is one profile for each of the tests.
    fn priority_factors(
        &self,
        analysis: &Analysis,
        index: usize,
        tests: &[AffectedTarget],
        profiles: &[TestProfile],
    ) -> PriorityFactors {
        let file_weights = tests.iter().map(AffectedTarget::file_weight);
        let speed = |profile: &TestProfile| 1.0 / f64::from(profile.seconds);
        let mut groups = self.learner.factors(&profiles[index], profiles);
        groups.retain(|(group, _)| *group != FeatureGroup::Relevance);
        PriorityFactors {
            groups,
            relevance: self.relevance_factors(analysis, index, tests),
            file: tests[index].file_weight() / geometric_mean(file_weights),
            speed: speed(&profiles[index]) / geometric_mean(profiles.iter().map(speed)),
        }
    }

    /// Splits the factor that relevance gives the test at `index` among its features.
    fn relevance_factors(
        &self,
        analysis: &Analysis,
        index: usize,
        tests: &[AffectedTarget],
    ) -> Vec<(RelevanceFeature, f64)> {
        let mut measured = Vec::with_capacity(tests.len());
        for test in tests {
            let node = analysis.graph.find(Label::new(&test.label));
            let relevance = node.and_then(|node| analysis.relevance_of(node));
            measured.push(relevance.copied().unwrap_or_default().features);
        }
        let learnt_weight = self.learner.order_model.weight(Feature::Relevance);
        let mut factors = Vec::new();
        for feature in RelevanceFeature::ALL {
            let sum: f32 = measured.iter().map(|features| features[feature]).sum();
            let excess = measured[index][feature] - sum / tests.len() as f32;
            let term = learnt_weight * self.weights.of(feature) * excess;
            factors.push((feature, f64::from(term).exp()));
        }
        factors
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
