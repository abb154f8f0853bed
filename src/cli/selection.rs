//! The flags that mean the same in every command that selects tests.

use crate::config::{self, Config};
use crate::problem::Result;
use crate::schedule::{Limits, Policy};

#[derive(clap::Args)]
pub struct Selection {
    /// Defer tests that are more than N edges from the change
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_DISTANCE", value_parser = clap::value_parser!(u32).range(1..))]
    max_distance: Option<u32>,
    /// Defer the least risky tests, so that the rest are expected to take this long in all, such as 20m
    #[arg(long, value_name = "TIME", env = "TAPSEL_BUDGET", value_parser = unless_empty(config::parse_budget))]
    budget: Option<Given<f64>>,
    /// Defer as much as still catches this share of the failures, such as 0.95
    #[arg(long, value_name = "SHARE", env = "TAPSEL_RECALL", value_parser = unless_empty(config::parse_recall))]
    recall: Option<Given<f64>>,
    /// How to order the tests [default: by chance of failure for each second]
    #[arg(long, value_name = "NAME", env = "TAPSEL_POLICY", value_parser = unless_empty(str::parse::<Policy>))]
    #[arg(long_help = policy_help())]
    policy: Option<Given<Policy>>,
}

/// Absent for an empty value, to which CI systems often set a variable.
type Given<T> = Option<T>;

fn unless_empty<T>(
    parse: impl Fn(&str) -> Result<T, String> + Clone,
) -> impl Fn(&str) -> Result<Given<T>, String> + Clone {
    move |text| (!text.trim().is_empty()).then(|| parse(text)).transpose()
}

fn policy_help() -> String {
    let names = Policy::ALL.map(|(name, _)| name).join(", ");
    format!("How to order the tests: {names}. Some take settings, as in last-failure:window=10")
}

impl Selection {
    pub fn limits(&self, config: &Config) -> Result<Limits> {
        let invalid = |why: String| Config::invalid(format!("policy: {why}"));
        let configured = config.policy.as_deref().map(str::parse).transpose().map_err(invalid)?;
        Ok(Limits {
            max_distance: self.max_distance.or(config.max_distance),
            budget: self.budget.flatten().or(config.budget),
            recall: self.recall.flatten().or(config.recall),
            policy: self.policy().or(configured).unwrap_or_default(),
        })
    }

    /// The one that a flag or a variable names.
    pub fn policy(&self) -> Option<Policy> {
        self.policy.flatten()
    }
}
