//! Changes that are predicted to break nothing, from their own signals alone.

use itertools::Itertools;

use super::periods;
use crate::risk::{BreakageCount, ChangeFeatures, Learner, TrainingSample, Trees};

/// The most that may break a test, of the changes that are called safe.
const MAX_BREAKING: f64 = 0.01;
/// And of all the changes that break a test, the most that may be called safe.
const MAX_MISSED: f64 = 0.1;
/// The later period must have this many safe changes, and this many breaking ones to tell them from.
const MIN_SAFE: u32 = 30;
const MIN_BREAKING: usize = 5;

pub struct SafeChanges {
    trees: Trees,
    threshold: f64,
    /// The changes of the later period that were called safe.
    pub validated: BreakageCount,
}

impl SafeChanges {
    /// The trees, the threshold and the check each get a period of their own. Returns nothing if the check fails.
    pub fn find(learner: &Learner) -> Option<Self> {
        let lessons = learner
            .lessons
            .iter()
            .rev()
            .filter(|it| it.is_representative && it.change.files > 0)
            .collect_vec();
        let (earlier, later) = periods(&lessons);
        let (fitting, tuning) = periods(earlier);
        let trees = Trees::fit(
            &fitting
                .iter()
                .map(|it| (it.change.values(), it.has_breakage, 1.0))
                .collect_vec(),
        )?;
        let risks = |lessons: &[&TrainingSample]| -> Vec<(f64, bool)> {
            lessons
                .iter()
                .map(|lesson| (trees.risk(&lesson.change.values()), lesson.has_breakage))
                .collect()
        };
        let (tuning, later) = (risks(tuning), risks(later));
        let thresholds = tuning
            .iter()
            .map(|(risk, _)| *risk)
            .sorted_by(|a, b| b.total_cmp(a));
        let threshold = thresholds
            .dedup()
            .find(|threshold| safe(&tuning, *threshold).is_some())?;
        let is_telling = later.iter().filter(|(_, broke)| *broke).count() >= MIN_BREAKING;
        let validated =
            safe(&later, threshold).filter(|safe| is_telling && safe.changes >= MIN_SAFE)?;
        Some(Self {
            trees,
            threshold,
            validated,
        })
    }

    pub fn is_safe(&self, change: &ChangeFeatures) -> bool {
        change.files > 0 && self.trees.risk(&change.values()) <= self.threshold
    }
}

/// The changes up to a risk, if few enough of them broke a test.
fn safe(changes: &[(f64, bool)], threshold: f64) -> Option<BreakageCount> {
    let safe = BreakageCount::of(
        changes
            .iter()
            .filter(|(risk, _)| *risk <= threshold)
            .map(|(_, broke)| *broke),
    );
    let breaking = changes.iter().filter(|(_, broke)| *broke).count();
    (safe.rate() <= MAX_BREAKING && f64::from(safe.broke) <= MAX_MISSED * breaking as f64)
        .then_some(safe)
}
