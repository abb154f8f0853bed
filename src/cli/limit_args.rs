//! The flags that mean the same in every command that selects tests.
//!
//! Each may also come from a variable or from `tapsel.toml`, which count in that order.

use crate::config::{self, Config};
use crate::error::Result;
use crate::plan::{Limits, Policy};

#[derive(clap::Args)]
pub struct LimitArgs {
    /// Defer (leave out) tests that are more than N dependency edges from the change
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_DISTANCE", value_parser = parse_distance)]
    max_distance: Option<u32>,
    /// Defer the least risky tests, so that the rest fit in this much total test time, such as 20m
    #[arg(long, value_name = "TIME", env = "TAPSEL_BUDGET", value_parser = config::parse_budget)]
    budget: Option<f64>,
    /// Defer as many tests as possible while catching this share of new failures, such as 0.95
    #[arg(long, value_name = "SHARE", env = "TAPSEL_RECALL", value_parser = config::parse_recall)]
    recall: Option<f64>,
    /// How to order the tests [default: by chance of failure for each second]
    #[arg(long, value_name = "NAME", env = "TAPSEL_POLICY", value_parser = str::parse::<Policy>)]
    #[arg(long_help = policy_help())]
    policy: Option<Policy>,
}

/// The long help of `--policy`, which lists the policies.
fn policy_help() -> String {
    let names = Policy::ALL.map(|(name, _)| name).join(", ");
    format!("How to order the tests: {names}. Some take settings, as in last-failure:window=10")
}

impl LimitArgs {
    /// Returns the limits that the flags give, with the settings for those that they leave open.
    pub fn limits(&self, config: &Config) -> Result<Limits> {
        let configured = Limits::configured(config)?;
        Ok(Limits {
            max_distance: self.max_distance.or(configured.max_distance),
            budget: self.budget.or(configured.budget),
            recall: self.recall.or(configured.recall),
            policy: self.policy.unwrap_or(configured.policy),
        })
    }

    /// The policy that a flag or a variable names, whatever the settings say.
    pub fn policy(&self) -> Option<Policy> {
        self.policy
    }
}

fn parse_distance(text: &str) -> Result<u32, &'static str> {
    match text.parse() {
        Ok(0) => Err("it must be at least 1, since 0 would defer every test"),
        Ok(distance) => Ok(distance),
        Err(_) => Err("it must be a whole number"),
    }
}
