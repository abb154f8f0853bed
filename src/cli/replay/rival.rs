//! The value of `--compare`.

use std::str::FromStr;

use crate::config::{parse_budget, parse_recall};
use crate::plan::{Limits, Policy};

#[derive(Clone, Copy)]
pub enum Rival {
    AllPolicies,
    /// Under the limits of the selection flags.
    Policy(Policy),
    Limits(Limits),
}

impl Rival {
    /// `own` is what the selection flags say.
    pub fn beside(self, own: Limits) -> Vec<Limits> {
        match self {
            Self::AllPolicies => Policy::ALL
                .map(|(_, policy)| Limits { policy, ..own })
                .into(),
            Self::Policy(policy) => vec![Limits { policy, ..own }],
            Self::Limits(limits) => vec![limits],
        }
    }
}

impl FromStr for Rival {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut limits = Limits::default();
        for part in text.split('+') {
            match part.trim().split_once('=').unwrap_or((part.trim(), "")) {
                ("all", "") if part == text => return Ok(Self::AllPolicies),
                ("affected", "") if part == text => return Ok(Self::Limits(limits)),
                ("max-distance", most) => {
                    let most = most.parse().ok().filter(|most| *most > 0);
                    limits.max_distance =
                        Some(most.ok_or("write a whole number from 1, like max-distance=6")?);
                }
                ("budget", time) => limits.budget = Some(parse_budget(time)?),
                ("recall", share) => limits.recall = Some(parse_recall(share)?),
                _ => limits.policy = part.parse()?,
            }
        }
        let has_limit =
            limits.max_distance.is_some() || limits.budget.is_some() || limits.recall.is_some();
        Ok(if has_limit {
            Self::Limits(limits)
        } else {
            Self::Policy(limits.policy)
        })
    }
}
