//! Finds the changelist that broke a test, by Bayes' rule, so that a flaky failure does not mislead the search.
//!
//! There are places to run the test: 0 is the last commit known to pass, and 1 to n are the suspects. Theory k says
//! that it always fails from place k on, and before that only as often as it flakes. So theory 0 blames something
//! older or outside the repository, and theory n + 1 says that nothing broke it.

/// How likely a theory must be to be the answer.
const SURE: f64 = 0.99;
/// What the two theories that blame no suspect start with, each.
const DOUBT: f64 = 0.03;
/// A test with a clean record may yet be flaky.
const LEAST_FLAKE_RATE: f64 = 0.02;
const MAX_FLAKE_RATE: f64 = 0.7;
const MAX_RUNS_AT_ONCE: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// By its index among the suspects.
    Culprit(usize),
    /// It fails at the commit where it was recorded to pass.
    FailsBefore,
    /// It passes where it was recorded to fail.
    Flaky,
    /// It fails at a commit that has the same declared inputs as one where it passes.
    Undeclared,
    NotSure,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Trials {
    pub passes: u32,
    pub failures: u32,
    /// The test cannot be judged at this place.
    pub is_untestable: bool,
}

pub struct Bisection {
    priors: Vec<f64>,
    trials: Vec<Trials>,
    recorded_flake_rate: f64,
    steps_left: u32,
}

impl Bisection {
    /// `weights` ranks the suspects, oldest first. Half of the belief is spread evenly, so a bad ranking costs one step.
    pub fn new(weights: &[f64], flake_rate: f64) -> Self {
        let (count, total) = (
            weights.len() as f64,
            weights.iter().sum::<f64>().max(f64::MIN_POSITIVE),
        );
        let shares = weights
            .iter()
            .map(|weight| (weight / total + 1.0 / count) / 2.0);
        Self {
            priors: [DOUBT].into_iter().chain(shares).chain([DOUBT]).collect(),
            trials: vec![Trials::default(); weights.len() + 1],
            recorded_flake_rate: flake_rate,
            steps_left: 12 + 4 * (weights.len() + 1).ilog2(),
        }
    }

    pub fn record(&mut self, place: usize, seen: Trials) {
        let trials = &mut self.trials[place];
        trials.passes += seen.passes;
        trials.failures += seen.failures;
        trials.is_untestable |= seen.is_untestable;
        self.steps_left = self.steps_left.saturating_sub(1);
    }

    pub fn trials(&self, place: usize) -> Trials {
        self.trials[place]
    }

    /// Failures at or before a place that passed are flakes, whatever the record says.
    fn flake_rate(&self) -> f64 {
        let healthy = &self.trials[..self
            .trials
            .iter()
            .rposition(|it| it.passes > 0)
            .map_or(0, |last| last + 1)];
        let (failures, runs) = healthy.iter().fold((0, 0), |(a, b), it| {
            (a + it.failures, b + it.failures + it.passes)
        });
        let seen = if failures > 0 {
            f64::from(failures + 1) / f64::from(runs + 2)
        } else {
            0.0
        };
        self.recorded_flake_rate
            .max(seen)
            .clamp(LEAST_FLAKE_RATE, MAX_FLAKE_RATE)
    }

    /// How many times to run the test at once, so that two such steps make a flake unlikely enough.
    pub fn runs(&self) -> u32 {
        ((1.0 - SURE).sqrt().ln() / self.flake_rate().ln())
            .ceil()
            .min(f64::from(MAX_RUNS_AT_ONCE)) as u32
    }

    /// The chance of each theory.
    pub fn beliefs(&self) -> Vec<f64> {
        let (rate, last_pass) = (
            self.flake_rate(),
            self.trials.iter().rposition(|it| it.passes > 0),
        );
        let first = last_pass.map_or(0, |place| place + 1);
        let (mut beliefs, mut likelihood) = (vec![0.0; self.priors.len()], 1.0);
        for (theory, belief) in beliefs.iter_mut().enumerate().skip(first) {
            *belief = self.priors[theory] * likelihood;
            likelihood *= rate.powi(self.trials.get(theory).map_or(0, |it| it.failures as i32));
        }
        let total: f64 = beliefs.iter().sum();
        beliefs.into_iter().map(|belief| belief / total).collect()
    }

    /// Where to run the test next and how many times, or else what was found.
    pub fn next(&self) -> Result<(usize, u32), Finding> {
        let (beliefs, places) = (self.beliefs(), self.trials.len());
        let is_open = |place: &usize| self.steps_left > 0 && !self.trials[*place].is_untestable;
        let place = match beliefs.iter().position(|belief| *belief >= SURE) {
            Some(theory) if theory == places => return Err(Finding::Flaky),
            // However likely, a suspect is named only after it has failed twice and the place before it has passed.
            Some(theory) if self.trials[theory].failures < 2 => Some(theory).filter(is_open),
            Some(0) => return Err(Finding::FailsBefore),
            Some(theory) if self.trials[theory - 1].passes == 0 => Some(theory - 1).filter(is_open),
            Some(theory) => return Err(Finding::Culprit(theory - 1)),
            None => {
                // The chance that it is broken at each place. The nearer to a half, the more a run tells.
                let chances = beliefs.iter().scan(0.0, |sum, belief| {
                    *sum += belief;
                    Some(*sum)
                });
                let doubts = chances
                    .map(|chance| chance.min(1.0 - chance))
                    .take(places)
                    .enumerate();
                let useful =
                    doubts.filter(|(place, doubt)| is_open(place) && *doubt > (1.0 - SURE) / 4.0);
                useful
                    .max_by(|a, b| a.1.total_cmp(&b.1))
                    .map(|(place, _)| place)
            }
        };
        place
            .map(|place| (place, self.runs()))
            .ok_or(Finding::NotSure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `fails` says how one run goes, or that a place cannot be tested. Returns the finding and the number of steps.
    fn search(
        weights: &[f64],
        flake_rate: f64,
        mut fails: impl FnMut(usize) -> Option<bool>,
    ) -> (Finding, usize) {
        let mut bisection = Bisection::new(weights, flake_rate);
        for steps in 0.. {
            let (place, runs) = match bisection.next() {
                Ok(next) => next,
                Err(finding) => return (finding, steps),
            };
            let seen: Vec<_> = (0..runs).map(|_| fails(place)).collect();
            let count = |wanted| seen.iter().filter(|it| **it == wanted).count() as u32;
            let trials = Trials {
                passes: count(Some(false)),
                failures: count(Some(true)),
                is_untestable: count(None) > 0,
            };
            bisection.record(place, trials);
        }
        unreachable!()
    }

    #[test]
    fn a_steady_test_is_found_in_few_steps_wherever_it_broke() {
        for count in [1usize, 2, 7, 64] {
            for culprit in 0..count {
                let (finding, steps) =
                    search(&vec![1.0; count], 0.0, |place| Some(place > culprit));
                assert_eq!(finding, Finding::Culprit(culprit));
                assert!(
                    steps <= count.ilog2() as usize + 4,
                    "{steps} steps for {culprit} of {count}"
                );
            }
        }
    }

    #[test]
    fn a_good_ranking_saves_steps() {
        let weights: Vec<f64> = (0..200)
            .map(|index| if index == 37 { 100.0 } else { 0.01 })
            .collect();
        let [ranked, even] = [&weights, &vec![1.0; 200]]
            .map(|weights| search(weights, 0.0, |place| Some(place > 37)).1);
        assert!(ranked <= 4 && even >= 8, "{ranked} against {even}");
    }

    #[test]
    fn no_suspect_is_blamed_without_cause() {
        assert_eq!(search(&[1.0; 9], 0.0, |_| Some(false)).0, Finding::Flaky);
        assert_eq!(
            search(&[1.0; 9], 0.0, |_| Some(true)).0,
            Finding::FailsBefore
        );
        assert_eq!(
            search(&[1.0; 9], 0.0, |place| (place != 4).then_some(place > 4)).0,
            Finding::NotSure
        );
        assert_eq!(
            search(&[1.0; 9], 0.0, |place| (place != 4).then_some(place > 6)).0,
            Finding::Culprit(6)
        );
        assert_eq!(search(&[1.0; 9], 0.0, |_| None).0, Finding::NotSure);
    }

    #[test]
    fn a_flaky_test_seldom_misleads_it() {
        let (mut random, mut right, mut wrong) = (fastrand::Rng::with_seed(1), 0, 0);
        for _ in 0..1000 {
            // The last value means that nothing broke it.
            let culprit = random.usize(..=12);
            match search(&[1.0; 12], 0.3, |place| {
                Some(place > culprit || random.f64() < 0.3)
            })
            .0
            {
                Finding::Culprit(found) if found == culprit => right += 1,
                Finding::Flaky if culprit == 12 => right += 1,
                Finding::NotSure => {}
                _ => wrong += 1,
            }
        }
        assert!(
            right >= 985 && wrong <= 10,
            "{right} right and {wrong} wrong"
        );
    }
}
