//! The flags that mean the same in every command that selects tests.

use crate::config::Config;
use crate::schedule::Limits;

#[derive(clap::Args)]
pub struct Selection {
    /// Defer tests that are more than N edges from the change
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_DISTANCE", value_parser = clap::value_parser!(u32).range(1..))]
    max_distance: Option<u32>,
}

impl Selection {
    pub fn limits(&self, config: &Config) -> Limits {
        Limits { max_distance: self.max_distance.or(config.max_distance) }
    }
}
