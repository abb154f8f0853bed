//! The selection flags: how to order the affected tests, and how many of them may be deferred.
//!
//! They come from flags, variables or `tapsel.toml`. Only the distance works without recorded
//! results.

use super::policy::Policy;
use super::target::AffectedTarget;
use crate::config::Config;
use crate::error::Result;

/// The selection flags. With the default, nothing affected is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Targets that are more edges from the change are deferred.
    pub max_distance: Option<u32>,
    /// The seconds that the tests are expected to take, summed.
    pub budget: Option<f64>,
    /// The share of failures that must still be caught.
    pub recall: Option<f64>,
    pub policy: Policy,
}

impl Limits {
    /// The limits that `tapsel.toml` sets.
    pub fn configured(config: &Config) -> Result<Limits> {
        let policy = match &config.policy {
            Some(text) => text
                .parse()
                .map_err(|why| Config::invalid(format!("policy: {why}")))?,
            None => Policy::Default,
        };
        Ok(Limits {
            max_distance: config.max_distance,
            budget: config.budget,
            recall: config.recall,
            policy,
        })
    }

    /// Sets the limits of `config` to these.
    pub fn write_to(&self, config: &mut Config) {
        config.max_distance = self.max_distance;
        config.budget = self.budget;
        config.recall = self.recall;
        config.policy = Some(self.policy.to_string());
    }

    /// Returns limits that are at least as loose as both these and `other`. They keep this policy
    /// where that is safe.
    pub fn safer(&self, other: &Limits) -> Limits {
        let mut safer = Limits {
            max_distance: looser(self.max_distance, other.max_distance),
            budget: looser(self.budget, other.budget),
            recall: looser(self.recall, other.recall),
            policy: self.policy,
        };
        // Under another order, the same budget or recall defers other tests.
        let is_same_policy = self.policy == other.policy;
        if !is_same_policy {
            safer.budget = None;
            safer.recall = None;
        }
        // A recall replaces a policy's own rule, so the two sides disagree on that rule if only one
        // has a recall.
        let is_same_rule = is_same_policy && self.recall.is_some() == other.recall.is_some();
        if self.policy.leaves_out() && !is_same_rule {
            safer.policy = Policy::Default;
        }
        safer
    }

    /// Whether the distance cutoff defers a target.
    pub fn is_too_far(&self, target: &AffectedTarget) -> bool {
        !target.always_runs && self.max_distance.is_some_and(|max| target.distance > max)
    }

    /// Whether what is deferred depends on recorded results, and so can differ between two jobs.
    pub fn depend_on_history(&self) -> bool {
        self.budget.is_some() || self.recall.is_some() || self.policy.leaves_out()
    }

    /// These limits without those that need recorded results.
    pub fn without_history(&self) -> Limits {
        Limits {
            max_distance: self.max_distance,
            ..Limits::default()
        }
    }
}

/// The greater of two limits. One that is not set is the loosest of all.
fn looser<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
    let (a, b) = a.zip(b)?;
    Some(if a < b { b } else { a })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(settings: &str) -> Limits {
        Limits::configured(&Config::parse(settings.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn the_safer_limits_defer_no_more_than_either_side() {
        for (head, base, expected) in [
            ("budget = '1m'", "budget = '1h'", "budget = '1h'"),
            ("recall = 0.99", "recall = 0.9", "recall = 0.99"),
            ("budget = '1m'", "recall = 0.9", ""),
            (
                "budget = '1h'\npolicy = 'longest'",
                "budget = '1h'",
                "policy = 'longest'",
            ),
            ("policy = 'trees:top=0.01'", "policy = 'trees'", ""),
            ("policy = 'pairs'", "policy = 'pairs'\nrecall = 0.99", ""),
            (
                "policy = 'pairs'\nmax_distance = 2",
                "policy = 'pairs'",
                "policy = 'pairs'",
            ),
        ] {
            assert_eq!(
                limits(head).safer(&limits(base)),
                limits(expected),
                "{head}"
            );
        }
    }
}
