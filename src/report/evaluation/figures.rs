//! The figures of an evaluation, under the names that its JSON and CSV give them.

use serde::Serialize;

use crate::replay::advice::Advice;
use crate::replay::metrics::Summary;
use crate::replay::trial::{Evaluation, Trial};

/// The figures of an evaluation.
#[derive(Serialize)]
pub struct EvaluationReport {
    builds: usize,
    warmup_builds: usize,
    /// A row for each policy or setting that was asked for.
    pub policies: Vec<PolicyRow>,
    /// A row for each recall that was tried besides, for the advice.
    recalls: Vec<PolicyRow>,
    pub(super) advice: Advice,
}

/// How one policy did under one set of limits.
#[derive(Serialize)]
pub struct PolicyRow {
    policy: String,
    max_distance: Option<u32>,
    budget_seconds: Option<f64>,
    recall: Option<f64>,
    builds_without_promise: usize,
    builds_without_fit: usize,
    #[serde(flatten)]
    summary: Summary,
}

impl PolicyRow {
    /// Sums up a trial.
    pub fn new(trial: &Trial) -> Self {
        Self {
            policy: trial.limits.policy.to_string(),
            max_distance: trial.limits.max_distance,
            budget_seconds: trial.limits.budget,
            recall: trial.limits.recall,
            builds_without_promise: trial.builds_without_promise,
            builds_without_fit: trial.builds_without_fit,
            summary: trial.summary(),
        }
    }
}

impl EvaluationReport {
    /// Sums up an evaluation. Its first `asked_for` trials are the policies, and the first of those
    /// has the user's own flags.
    pub fn new(evaluation: &Evaluation, asked_for: usize) -> Self {
        let (policies, recalls) = evaluation.trials.split_at(asked_for);
        Self {
            builds: evaluation.total_builds,
            warmup_builds: evaluation.warmup_builds,
            policies: policies.iter().map(PolicyRow::new).collect(),
            recalls: recalls.iter().map(PolicyRow::new).collect(),
            advice: evaluation.advice(policies[0].limits.recall),
        }
    }
}
