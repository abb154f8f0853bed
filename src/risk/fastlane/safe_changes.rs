//! Predicts which changes break nothing, from the features of the change alone.

use super::split::Split;
use crate::risk::features::ChangeFeatures;
use crate::risk::history::BreakageCount;
use crate::risk::learner::Learner;
use crate::risk::models::{TrainingSample, Trees, TreesRow};

/// Of the changes that are called safe, at most this share may break a test.
const MAX_BREAKAGE_RATE: f64 = 0.01;
/// Of the changes that break a test, at most this share may be called safe.
const MAX_MISS_RATE: f64 = 0.1;
/// The validation period must have this many changes that are called safe.
const MIN_SAFE_CHANGES: u32 = 30;
/// It must also have this many that broke a test, to tell the safe ones from.
const MIN_BREAKING_CHANGES: usize = 5;

/// A classifier of changes that has passed validation.
pub struct SafeChanges {
    trees: Trees,
    /// The highest risk of a change that is called safe.
    threshold: f64,
    /// The changes of the validation period that were called safe.
    pub validated: BreakageCount,
}

/// A past change, with the risk that the trees give it.
struct RatedChange {
    risk: f64,
    has_breakage: bool,
}

impl SafeChanges {
    /// Fits the trees, tunes the threshold and validates both, each on a period of its own.
    ///
    /// Returns `None` if any of the three fails.
    pub fn find(learner: &Learner) -> Option<Self> {
        let samples = learner.samples_of_known_changes();
        let outer = Split::new(&samples);
        let inner = Split::new(outer.training);
        let trees = fit(inner.training)?;
        let threshold = highest_threshold(&rate(&trees, inner.validation))?;

        let validation = rate(&trees, outer.validation);
        let validated = count_safe(&validation, threshold)?;
        if count_breaking(&validation) < MIN_BREAKING_CHANGES
            || validated.changes < MIN_SAFE_CHANGES
        {
            return None;
        }
        Some(Self {
            trees,
            threshold,
            validated,
        })
    }

    /// Whether a change is predicted to break nothing. One whose files are not known never is.
    pub fn is_safe(&self, change: &ChangeFeatures) -> bool {
        change.files > 0 && self.trees.risk(&change.values()) <= self.threshold
    }
}

/// Fits trees that predict whether a change breaks a test.
fn fit(samples: &[&TrainingSample]) -> Option<Trees> {
    let rows = samples.iter().map(|sample| TreesRow {
        values: sample.change.values(),
        has_failed: sample.has_breakage,
        weight: 1.0,
    });
    Trees::fit(&rows.collect::<Vec<_>>())
}

/// Gives each change its risk.
fn rate(trees: &Trees, samples: &[&TrainingSample]) -> Vec<RatedChange> {
    let rated = samples.iter().map(|sample| RatedChange {
        risk: trees.risk(&sample.change.values()),
        has_breakage: sample.has_breakage,
    });
    rated.collect()
}

/// Returns the highest risk up to which changes can be called safe.
fn highest_threshold(changes: &[RatedChange]) -> Option<f64> {
    let mut risks: Vec<f64> = changes.iter().map(|change| change.risk).collect();
    risks.sort_by(|a, b| b.total_cmp(a));
    risks.dedup();
    risks
        .into_iter()
        .find(|risk| count_safe(changes, *risk).is_some())
}

/// Counts the changes with a risk up to `threshold`. Returns `None` if too many broke a test.
fn count_safe(changes: &[RatedChange], threshold: f64) -> Option<BreakageCount> {
    let mut safe = BreakageCount::default();
    for change in changes {
        if change.risk <= threshold {
            safe.count_change(change.has_breakage);
        }
    }
    let max_misses = MAX_MISS_RATE * count_breaking(changes) as f64;
    if safe.rate() > MAX_BREAKAGE_RATE || f64::from(safe.broke) > max_misses {
        return None;
    }
    Some(safe)
}

fn count_breaking(changes: &[RatedChange]) -> usize {
    changes.iter().filter(|change| change.has_breakage).count()
}
