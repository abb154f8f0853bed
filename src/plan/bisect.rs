//! Chooses where to run a test next, by Bayes' rule, so that a flaky failure does not mislead the
//! search.
//!
//! There are *places* to run the test: 0 is the last commit known to pass, and 1 to n are the
//! suspects. *Hypothesis* k says that the test always fails from place k on, and before that only
//! as often as it flakes. So hypothesis 0 blames something older or outside the repository, and
//! hypothesis n + 1 says that nothing broke the test. There is no I/O here.

/// How likely a hypothesis must be to be the answer.
const CONFIDENCE: f64 = 0.99;
/// The prior of each of the two hypotheses that blame no suspect.
const NO_SUSPECT_PRIOR: f64 = 0.03;
/// A test with a clean record may yet be flaky.
const MIN_FLAKE_RATE: f64 = 0.02;
const MAX_FLAKE_RATE: f64 = 0.7;
const MAX_RUNS_AT_ONCE: u32 = 10;

/// What a search for a culprit concludes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The suspect with this index broke the test.
    Culprit(usize),
    /// The test fails at the commit where it was recorded to pass.
    FailsBefore,
    /// The test passes where it was recorded to fail.
    Flaky,
    /// The test fails at a commit that has the same declared inputs as one where it passes.
    Undeclared,
    NotSure,
}

/// How the runs of the test at one place came out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trials {
    pub passes: u32,
    pub failures: u32,
    /// The test cannot be judged at this place, as when the commit does not build.
    pub is_untestable: bool,
}

/// What a bisection wants done.
pub enum NextStep {
    /// Run the test this many times at this place.
    Run {
        place: usize,
        runs: u32,
    },
    Done(Finding),
}

/// The state of a search.
pub struct Bisection {
    /// By hypothesis. They need not add up to one.
    priors: Vec<f64>,
    /// By place.
    trials: Vec<Trials>,
    recorded_flake_rate: f64,
    /// A very flaky test could keep the search going for ever.
    steps_left: u32,
}

impl Bisection {
    /// Starts a search among suspects with these weights, oldest first.
    pub fn new(weights: &[f64], flake_rate: f64) -> Self {
        let total_weight = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let even_share = 1.0 / weights.len() as f64;
        let mut priors = vec![NO_SUSPECT_PRIOR];
        for weight in weights {
            // Half of the belief is spread evenly, so that bad weights cost only one step.
            priors.push((weight / total_weight + even_share) / 2.0);
        }
        priors.push(NO_SUSPECT_PRIOR);
        let places = weights.len() + 1;
        Self {
            priors,
            trials: vec![Trials::default(); places],
            recorded_flake_rate: flake_rate,
            steps_left: 12 + 4 * places.ilog2(),
        }
    }

    /// Adds what one step saw.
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

    /// How many places, from the first, are known not to be broken: all up to the last one where
    /// the test passed.
    fn healthy_places(&self) -> usize {
        match self.trials.iter().rposition(|trials| trials.passes > 0) {
            Some(last_pass) => last_pass + 1,
            None => 0,
        }
    }

    /// The chance that the test fails where it is not broken: the recorded rate, or a higher one
    /// that this search saw.
    fn flake_rate(&self) -> f64 {
        let mut flakes = 0;
        let mut runs = 0;
        for trials in &self.trials[..self.healthy_places()] {
            flakes += trials.failures;
            runs += trials.failures + trials.passes;
        }
        let mut rate = self.recorded_flake_rate;
        if flakes > 0 {
            // Laplace's rule of succession, since there are few runs.
            rate = rate.max(f64::from(flakes + 1) / f64::from(runs + 2));
        }
        rate.clamp(MIN_FLAKE_RATE, MAX_FLAKE_RATE)
    }

    /// How many times to run the test at once, so that a flake in all runs of two steps is unlikely
    /// enough.
    pub fn runs_per_step(&self) -> u32 {
        let allowed_for_one_step = (1.0 - CONFIDENCE).sqrt();
        let runs = allowed_for_one_step.ln() / self.flake_rate().ln();
        runs.ceil().min(f64::from(MAX_RUNS_AT_ONCE)) as u32
    }

    /// The probability of each hypothesis, given all runs so far.
    pub fn posteriors(&self) -> Vec<f64> {
        let flake_rate = self.flake_rate();
        // A pass rules out each hypothesis under which its place is broken, so those keep a zero.
        let mut posteriors = vec![0.0; self.priors.len()];
        let mut likelihood = 1.0;
        let hypotheses = posteriors.iter_mut().enumerate();
        for (hypothesis, posterior) in hypotheses.skip(self.healthy_places()) {
            *posterior = self.priors[hypothesis] * likelihood;
            // Every later hypothesis has to explain this place's failures as flakes.
            if let Some(trials) = self.trials.get(hypothesis) {
                likelihood *= flake_rate.powi(trials.failures as i32);
            }
        }
        let total: f64 = posteriors.iter().sum();
        posteriors
            .iter()
            .map(|posterior| posterior / total)
            .collect()
    }

    /// Says where to run the test next, or else what was found.
    pub fn next_step(&self) -> NextStep {
        let posteriors = self.posteriors();
        let Some(hypothesis) = posteriors.iter().position(|chance| *chance >= CONFIDENCE) else {
            return match self.most_telling_place(&posteriors) {
                Some(place) => self.run_at(place),
                None => NextStep::Done(Finding::NotSure),
            };
        };
        if hypothesis == self.trials.len() {
            return NextStep::Done(Finding::Flaky);
        }
        // However likely, a suspect is named only after it has failed twice and the place before it
        // has passed.
        if self.trials[hypothesis].failures < 2 {
            return self.run_at(hypothesis);
        }
        if hypothesis == 0 {
            return NextStep::Done(Finding::FailsBefore);
        }
        if self.trials[hypothesis - 1].passes == 0 {
            return self.run_at(hypothesis - 1);
        }
        // Place 1 is the first suspect.
        NextStep::Done(Finding::Culprit(hypothesis - 1))
    }

    /// Asks for a step at a place, or gives up if none can be made there.
    fn run_at(&self, place: usize) -> NextStep {
        if self.steps_left == 0 || self.trials[place].is_untestable {
            return NextStep::Done(Finding::NotSure);
        }
        let runs = self.runs_per_step();
        NextStep::Run { place, runs }
    }

    /// The testable place whose chance of being broken is nearest to a half, unless all are as good
    /// as certain.
    fn most_telling_place(&self, posteriors: &[f64]) -> Option<usize> {
        let min_uncertainty = (1.0 - CONFIDENCE) / 4.0;
        let mut best_place = None;
        let mut best_uncertainty = 0.0;
        let mut chance_broken = 0.0;
        for (place, trials) in self.trials.iter().enumerate() {
            chance_broken += posteriors[place];
            let uncertainty = f64::min(chance_broken, 1.0 - chance_broken);
            let is_useful = !trials.is_untestable && uncertainty > min_uncertainty;
            if is_useful && uncertainty >= best_uncertainty {
                best_place = Some(place);
                best_uncertainty = uncertainty;
            }
        }
        best_place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `fails` says how one run goes, or that a place cannot be tested. Returns the finding and the
    /// number of steps.
    fn search(
        weights: &[f64],
        flake_rate: f64,
        mut fails: impl FnMut(usize) -> Option<bool>,
    ) -> (Finding, usize) {
        let mut bisection = Bisection::new(weights, flake_rate);
        for steps in 0.. {
            let (place, runs) = match bisection.next_step() {
                NextStep::Run { place, runs } => (place, runs),
                NextStep::Done(finding) => return (finding, steps),
            };
            let seen: Vec<_> = (0..runs).map(|_| fails(place)).collect();
            let count = |wanted| seen.iter().filter(|run| **run == wanted).count() as u32;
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

    /// Searches nine suspects, of which the one at place 4 cannot be tested.
    fn with_place_4_untestable(culprit: usize) -> Finding {
        let fails = |place| match place {
            4 => None,
            _ => Some(place > culprit),
        };
        search(&[1.0; 9], 0.0, fails).0
    }

    #[test]
    fn no_suspect_is_blamed_without_cause() {
        assert_eq!(search(&[1.0; 9], 0.0, |_| Some(false)).0, Finding::Flaky);
        assert_eq!(
            search(&[1.0; 9], 0.0, |_| Some(true)).0,
            Finding::FailsBefore
        );
        assert_eq!(with_place_4_untestable(4), Finding::NotSure);
        assert_eq!(with_place_4_untestable(6), Finding::Culprit(6));
        assert_eq!(search(&[1.0; 9], 0.0, |_| None).0, Finding::NotSure);
    }

    #[test]
    fn a_flaky_test_seldom_misleads_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut right = 0;
        let mut wrong = 0;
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
