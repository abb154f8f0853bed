//! Parses the values of `--compare`, such as `shortest`, `max-distance=6+svm` or `all`.

use std::str::FromStr;

use crate::config::{parse_budget, parse_recall};
use crate::plan::{Limits, Policy};

/// One value of `--compare`.
#[derive(Clone, Copy)]
pub enum Compared {
    /// Every policy, each under the limits of the selection flags.
    AllPolicies,
    /// One policy, under the limits of the selection flags.
    Policy(Policy),
    /// Limits of its own, which ignore the selection flags.
    Limits(Limits),
}

impl Compared {
    /// Returns the limits that this stands for, given those of the selection flags.
    pub fn to_limits(self, user_limits: Limits) -> Vec<Limits> {
        match self {
            Self::AllPolicies => Policy::ALL
                .map(|(_, policy)| Limits {
                    policy,
                    ..user_limits
                })
                .into(),
            Self::Policy(policy) => vec![Limits {
                policy,
                ..user_limits
            }],
            Self::Limits(limits) => vec![limits],
        }
    }
}

impl FromStr for Compared {
    type Err = String;

    /// Parses `all`, `affected`, or any limits and a policy joined by `+`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut limits = Limits::default();
        match text.trim() {
            "all" => return Ok(Self::AllPolicies),
            "affected" => return Ok(Self::Limits(limits)),
            _ => {}
        }
        for part in text.split('+') {
            let (name, value) = part.trim().split_once('=').unwrap_or((part.trim(), ""));
            match name {
                "max-distance" => limits.max_distance = Some(parse_distance(value)?),
                "budget" => limits.budget = Some(parse_budget(value)?),
                "recall" => limits.recall = Some(parse_recall(value)?),
                _ => limits.policy = part.parse()?,
            }
        }
        if limits.max_distance.is_some() || limits.budget.is_some() || limits.recall.is_some() {
            Ok(Self::Limits(limits))
        } else {
            Ok(Self::Policy(limits.policy))
        }
    }
}

/// Parses the number after `max-distance=`.
fn parse_distance(text: &str) -> Result<u32, String> {
    match text.parse() {
        Ok(distance @ 1..) => Ok(distance),
        _ => Err("write a whole number from 1, like max-distance=6".into()),
    }
}
