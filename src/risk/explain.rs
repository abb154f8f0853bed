//! What the default policy's order rests on, for one test and over all that it has learnt.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Example, FeatureGroup, Features, Learner, TestProfile};

impl Learner {
    /// What each theme multiplies a test's chance by, against the mean of its `peers`. The highest comes first.
    pub fn factors(&self, test: &TestProfile, peers: &[TestProfile]) -> Vec<(FeatureGroup, f64)> {
        let excess = excess(&test.features, &mean(peers.iter().map(|peer| (peer, 1.0))));
        ranked(self.order_model.terms(&excess).into_iter())
    }

    /// Likewise for the typical test that failed, against the tests of its build. Empty if none has.
    pub fn importance(&self) -> Vec<(FeatureGroup, f64)> {
        let lessons = self
            .samples_with_examples()
            .into_iter()
            .filter(|lesson| lesson.has_failure)
            .collect_vec();
        let mut sums: BTreeMap<FeatureGroup, f64> = BTreeMap::new();
        for lesson in &lessons {
            let weighed: fn(&Example) -> (&TestProfile, f32) =
                |example| (&example.profile, example.weight);
            let excess = excess(
                &mean(lesson.failures().map(weighed)),
                &mean(lesson.examples.iter().map(weighed)),
            );
            self.order_model
                .terms(&excess)
                .into_iter()
                .for_each(|(theme, term)| *sums.entry(theme).or_default() += term);
        }
        ranked(
            sums.into_iter()
                .map(|(theme, sum)| (theme, sum / lessons.len() as f64)),
        )
    }
}

fn mean<'p>(tests: impl Iterator<Item = (&'p TestProfile, f32)>) -> Features {
    let (mut sums, mut total) = (Features::default().0.map(f64::from), f64::MIN_POSITIVE);
    for (test, weight) in tests {
        sums.iter_mut()
            .zip(test.features.0)
            .for_each(|(sum, signal)| *sum += f64::from(weight * signal));
        total += f64::from(weight);
    }
    Features(sums.map(|sum| (sum / total) as f32))
}

fn excess(own: &Features, usual: &Features) -> Features {
    Features(std::array::from_fn(|index| own.0[index] - usual.0[index]))
}

fn ranked(terms: impl Iterator<Item = (FeatureGroup, f64)>) -> Vec<(FeatureGroup, f64)> {
    terms
        .map(|(theme, term)| (theme, term.exp()))
        .sorted_by(|a, b| b.1.total_cmp(&a.1))
        .collect()
}
