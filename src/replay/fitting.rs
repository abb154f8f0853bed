//! Fits the weights of relevance on the co-changes of one repository or several, for `tapsel fit`.
//!
//! A fit is judged on cases that it has not seen. With several repositories, each is left out in
//! turn. With one, the newest commits are.

use serde::Serialize;

use super::co_changes::{CaseQuality, OrderQuality, to_case};
use super::history::CommitRange;
use crate::error::{Error, Result};
use crate::risk::{CoChangeCase, RelevanceWeights};

/// A repository with fewer co-changes is refused, since they could not be split and still say much.
const MIN_CASES: usize = 10;
/// The share of a lone repository's cases, the newest, that its fit is judged on.
const HELD_OUT_SHARE: f64 = 0.3;

/// The co-changes of one repository, oldest first.
pub struct RepositoryCases {
    pub name: String,
    cases: Vec<CoChangeCase>,
}

/// The result of `tapsel fit`. The field names are those of its JSON.
#[derive(Serialize)]
pub struct Fitting {
    pub repositories: Vec<Validation>,
    /// The weights that were fitted on all cases.
    pub weights: RelevanceWeights,
}

/// How three orders do on the held-out cases of one repository.
#[derive(Serialize)]
pub struct Validation {
    pub repository: String,
    /// How many of its commits were judged.
    pub commits: usize,
    pub distance: OrderQuality,
    /// The order under the weights that were in use.
    pub current: OrderQuality,
    /// The order under weights that were fitted without these cases.
    pub fitted: OrderQuality,
}

impl RepositoryCases {
    /// Walks a range of commits, and keeps those that make a case.
    pub fn collect(name: String, range: &CommitRange) -> Result<Self> {
        let relevance = range.relevance();
        let mut cases = Vec::new();
        range.walk(|_, step| {
            if let Some(co_change) = relevance.co_change(step) {
                cases.push(to_case(&co_change));
            }
            Ok(())
        })?;
        if cases.len() < MIN_CASES {
            let message = format!(
                "a fit needs {MIN_CASES} commits that edit both code and a test of it, and {name} has {}",
                cases.len()
            );
            let hint = "raise --commits; a shallow clone needs `git fetch --unshallow` first";
            return Err(Error::request(message).hint(hint));
        }
        Ok(Self { name, cases })
    }
}

impl Fitting {
    /// Fits on all cases, and judges fits on parts of them against the `current` weights.
    pub fn new(repositories: &[RepositoryCases], current: &RelevanceWeights) -> Self {
        let all: Vec<&[CoChangeCase]> = repositories.iter().map(|one| &one.cases[..]).collect();
        let mut validations = Vec::new();
        for (index, repository) in repositories.iter().enumerate() {
            let mut training = all.clone();
            let mut held_out = training.remove(index);
            if training.is_empty() {
                let count = (held_out.len() as f64 * HELD_OUT_SHARE) as usize;
                let (older, newer) = held_out.split_at(held_out.len() - count);
                training.push(older);
                held_out = newer;
            }
            let fitted = RelevanceWeights::fit(&training);
            validations.push(Validation {
                repository: repository.name.clone(),
                commits: held_out.len(),
                distance: quality(held_out, CaseQuality::by_distance),
                current: quality(held_out, |case| CaseQuality::under(case, current)),
                fitted: quality(held_out, |case| CaseQuality::under(case, &fitted)),
            });
        }
        Self {
            repositories: validations,
            weights: RelevanceWeights::fit(&all),
        }
    }
}

/// Averages a measure over some cases.
fn quality(cases: &[CoChangeCase], measure: impl Fn(&CoChangeCase) -> CaseQuality) -> OrderQuality {
    OrderQuality::mean(&cases.iter().map(measure).collect::<Vec<_>>())
}
