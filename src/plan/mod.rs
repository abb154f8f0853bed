//! From affected tests to the order in which to run them, and what to leave for later.

pub mod bisect;
mod cuts;
pub mod due;
pub mod job;
mod judge;
pub mod ledger;
pub mod milestone;
mod note;
mod planner;
mod policy;
pub mod shards;
#[cfg(test)]
mod tests;
pub mod waves;
pub mod wildcard_filter;

use std::borrow::Cow;

pub use note::Note;
pub use planner::Planner;
pub use policy::{Asml, Policy};

use crate::affected::Reason;
use crate::config::Config;
use crate::error::Result;
use crate::risk::{Candidate, Changeset, Learner};

/// An affected target.
#[derive(Clone, Debug, serde::Serialize)]
pub struct AffectedTarget<'p> {
    pub label: Cow<'p, str>,
    /// Zero in recorded results that have none.
    pub distance: u32,
    /// From the graph and the git log. A plan that is ordered by anything else gives its priority against the first's.
    pub score: f64,
    pub reason: Reason,
    /// The changed path that is nearest to it.
    pub cause: &'p str,
    /// Whether no selection flag may leave it out.
    #[serde(skip)]
    pub always_runs: bool,
    /// Whether its own source or definition changed, which its reason does not show if a broader one is as near.
    #[serde(skip)]
    pub is_edited: bool,
    /// How long it is expected to run, if it has run before.
    #[serde(skip)]
    pub seconds: Option<f64>,
    /// How many changed files reach it, if they were counted.
    #[serde(skip)]
    pub reached_by: Option<u32>,
    /// How many milestones have passed it over. Each doubles its priority.
    #[serde(skip)]
    pub waited: u32,
    /// In a plan, where it stood among the picks that the plan was made of.
    #[serde(skip)]
    pub place: usize,
    /// Under the policy `timeouts`, the seconds past which it nearly always fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
}

/// The selection flags. With none, nothing affected is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub max_distance: Option<u32>,
    /// In seconds of expected test time, summed over the tests.
    pub budget: Option<f64>,
    /// The share of failures that must still be caught.
    pub recall: Option<f64>,
    pub policy: Policy,
}

impl<'p> AffectedTarget<'p> {
    pub fn new(
        label: impl Into<Cow<'p, str>>,
        distance: u32,
        score: f64,
        reason: Reason,
        cause: &'p str,
    ) -> Self {
        let (label, seconds, reached_by, timeout) = (label.into(), None, None, None);
        Self {
            label,
            distance,
            score,
            reason,
            cause,
            always_runs: false,
            is_edited: false,
            seconds,
            reached_by,
            waited: 0,
            place: 0,
            timeout,
        }
    }

    /// Whether the test's own source or definition changed, or may have.
    pub fn is_changed(&self) -> bool {
        self.is_edited || self.distance == 1 && self.reason <= Reason::Rule
    }

    pub fn candidate(&self, place: usize) -> Candidate<'_> {
        let distance = Some(self.distance).filter(|distance| *distance > 0);
        Candidate {
            label: &self.label,
            distance,
            reached_by: self.reached_by,
            place: place as u32,
        }
    }
}

impl Limits {
    /// Those of `tapsel.toml`.
    pub fn configured(config: &Config) -> Result<Limits> {
        let policy = config.policy.as_deref().map(str::parse).transpose();
        let policy = policy
            .map_err(|why: String| Config::invalid(format!("policy: {why}")))?
            .unwrap_or_default();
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

    /// Limits that are at least as loose as both these and `other`. The order stays this one's, where that is safe.
    pub fn safer(&self, other: &Limits) -> Limits {
        /// A limit that is not set is the loosest of all.
        fn looser<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
            let (a, b) = a.zip(b)?;
            Some(if a < b { b } else { a })
        }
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
        // A recall replaces a policy's own rule, so that rule is common to both only if neither has a recall.
        let is_same_rule = is_same_policy && self.recall.is_some() == other.recall.is_some();
        if self.policy.leaves_out() && !is_same_rule {
            safer.policy = Policy::Default;
        }
        safer
    }

    pub fn is_too_far(&self, pick: &AffectedTarget) -> bool {
        self.max_distance.is_some_and(|most| pick.distance > most) && !pick.always_runs
    }

    /// Whether what is left out depends on recorded results, and so can differ between two jobs.
    pub fn depend_on_history(&self) -> bool {
        self.budget.is_some() || self.recall.is_some() || self.policy.leaves_out()
    }

    /// Only those that need no recorded results.
    pub fn without_history(&self) -> Limits {
        Limits {
            max_distance: self.max_distance,
            ..Limits::default()
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan<'p> {
    pub tests: Vec<AffectedTarget<'p>>,
    pub deferred: Vec<AffectedTarget<'p>>,
    /// Affected targets that are no tests, if they were asked for.
    pub builds: Vec<AffectedTarget<'p>>,
    pub notes: Vec<Note>,
    /// Whether a budget, a recall or the policy deferred a test.
    pub is_cut_short: bool,
}

impl<'p> Plan<'p> {
    /// The plan with no recorded results. A [`Planner`] uses them.
    pub fn new(
        tests: Vec<AffectedTarget<'p>>,
        builds: Vec<AffectedTarget<'p>>,
        limits: Limits,
    ) -> Self {
        Planner::new(limits).plan(&Learner::default(), &Changeset::default(), tests, builds)
    }
}
