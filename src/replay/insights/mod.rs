//! The study of Memon et al. (2017) at Google, repeated on one repository.

mod chances;
mod load;
mod outcomes;

use chances::Traits;
pub use chances::{Chance, Chances};
pub use load::Burden;
use load::Load;
pub use outcomes::{Band, Outcomes, Records};
use serde::Serialize;

use super::Distances;
use super::past::{AffectedIndex, CommitRange, RecordedResults, Subject, Truth, all_tests};
use crate::error::Result;
use crate::risk::ObservedStatus;

#[derive(Serialize)]
pub struct Insights {
    #[serde(flatten)]
    pub subject: Subject,
    /// At the last commit.
    pub tests: usize,
    pub results: usize,
    pub has_durations: bool,
    /// Those tests, by the share of the changelists that affect them.
    pub affected: Vec<Band>,
    pub records: Records,
    pub distances: Vec<AtDistance>,
    #[serde(skip)]
    pub histograms: Histograms,
    #[serde(flatten)]
    pub chances: Chances,
    /// What pulls in the most test time, or the most runs if there are no durations.
    pub costly_files: Vec<Burden>,
    pub costly_targets: Vec<Burden>,
    pub costly_tests: Vec<Burden>,
    pub outcomes: Vec<Outcomes>,
    pub warnings: Vec<String>,
}

/// A transition has the distance of its nearest suspect.
#[derive(Default)]
pub struct Histograms {
    pub pairs: Distances,
    pub transitions: Distances,
    pub without_flakes: Distances,
    pub with_certain_culprit: Distances,
}

#[derive(Serialize)]
pub struct AtDistance {
    pub distance: u32,
    pub pairs: u64,
    pub transitions: u64,
    pub without_flakes: u64,
    pub with_certain_culprit: u64,
}

impl Insights {
    /// Authors are numbered, unless `shows_names`.
    pub fn of(stretch: &CommitRange, shows_names: bool) -> Result<Self> {
        let (mut census, mut load) = (AffectedIndex::default(), Load::default());
        let (readings, mut traits) = (RecordedResults::of(stretch, &mut census)?, Vec::new());
        let mut walked = stretch.walk(|position, step| {
            let tests = census.add(position, step);
            load.add(
                step,
                tests
                    .into_iter()
                    .map(|(node, test)| (node, readings.usual_seconds(test))),
            );
            traits.push(Traits::of(step));
            Ok(())
        })?;
        let truth = Truth::recorded(census, readings);
        walked.warnings.extend(truth.warning());
        let tests: Vec<_> = all_tests(&walked.graph)
            .filter_map(|it| truth.census.find(walked.graph.label(it)))
            .collect();
        let (outcomes, histograms) = (Outcomes::along(&truth, stretch), Histograms::new(&truth));
        let has_durations = truth.readings.has_durations();
        let [costly_files, costly_targets, costly_tests] = load.heaviest(&truth);
        Ok(Self {
            subject: stretch.subject(),
            tests: tests.len(),
            results: truth.readings.results,
            has_durations,
            affected: Band::of(
                tests
                    .iter()
                    .map(|test| truth.census.count(*test) as f64 / f64::from(stretch.end())),
            ),
            records: Records::of(&truth),
            distances: (1..=histograms.pairs.farthest())
                .map(|distance| histograms.at(distance))
                .collect(),
            histograms,
            chances: Chances::of(&truth, &traits, &outcomes, shows_names),
            costly_files,
            costly_targets,
            costly_tests,
            outcomes,
            warnings: walked.warnings,
        })
    }
}

impl Histograms {
    fn new(truth: &Truth) -> Self {
        let mut all = Self {
            pairs: truth.census.pairs.clone(),
            ..Self::default()
        };
        // Here a flake counts as a failure, as it would to someone who did not know it for one.
        for test in truth.census.tests() {
            for pair in truth.records(test).windows(2) {
                if (pair[0].status >= ObservedStatus::Flaky)
                    != (pair[1].status >= ObservedStatus::Flaky)
                {
                    let suspects = truth.census.affecting(test, pair[0].until..=pair[1].from);
                    suspects
                        .map(|(_, distance)| distance)
                        .min()
                        .into_iter()
                        .for_each(|it| all.transitions.add(it));
                }
            }
        }
        for event in &truth.events {
            let distances: Vec<u32> = truth
                .suspects(event)
                .map(|(_, distance)| distance)
                .collect();
            distances
                .iter()
                .min()
                .into_iter()
                .for_each(|nearest| all.without_flakes.add(*nearest));
            if let [only] = distances[..] {
                all.with_certain_culprit.add(only);
            }
        }
        all
    }

    fn at(&self, distance: u32) -> AtDistance {
        AtDistance {
            distance,
            pairs: self.pairs.at(distance),
            transitions: self.transitions.at(distance),
            without_flakes: self.without_flakes.at(distance),
            with_certain_culprit: self.with_certain_culprit.at(distance),
        }
    }
}
