//! The options that several milestone commands share.
//!
//! `due` asks about the cut that `cut` would make, so the two must be given the same ones.

use jiff::SignedDuration;

use crate::cli::pattern_args::check_scope;
use crate::cli::run_args::RunArgs;
use crate::cli::terminal::{self, Failure};
use crate::config;
use crate::milestone::parse_filter;
use crate::plan::milestone::{MaxWait, TargetFilter};
use crate::project::{Filter, Project, check_tags};

// The options on which `cut` and `due` must agree.
#[derive(clap::Args)]
pub struct CutArgs {
    /// The commit to cut at
    #[arg(default_value = "HEAD")]
    pub rev: String,
    /// Plan only targets that match, and defer the rest. Repeat it for more, and start one with `-` to take targets away
    #[arg(long = "only", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<String>,
    /// Plan only targets with one of these tags, and none of those that start with `-`
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(alias = "test_tag_filters")]
    tags: Vec<String>,
    /// A test is deferred at most this many times in a row [default: 5]
    #[arg(long, value_name = "N", env = "TAPSEL_MAX_WAIT_MILESTONES")]
    max_wait_milestones: Option<u32>,
    /// A test is not deferred again once it has waited this long [default: 24h]
    #[arg(long, value_name = "TIME", env = "TAPSEL_MAX_WAIT", value_parser = config::duration)]
    max_wait: Option<SignedDuration>,
    #[command(flatten)]
    pub bazel_run: RunArgs,
}

impl CutArgs {
    pub fn filter(&self, project: &Project) -> Result<TargetFilter, Failure> {
        checked_filter(&self.patterns, &self.tags, project)
    }

    /// The options, or where they are not given the settings.
    pub fn max_wait(&self, project: &Project) -> MaxWait {
        let configured = MaxWait::from(&project.config.milestone);
        MaxWait {
            milestones: self.max_wait_milestones.unwrap_or(configured.milestones),
            time: self.max_wait.unwrap_or(configured.time),
        }
    }
}

/// Reads the values of `--only` and `--tags`, and refuses those that match no target, which are probably mistyped.
pub fn checked_filter(
    patterns: &[String],
    tags: &[String],
    project: &Project,
) -> Result<TargetFilter, Failure> {
    let filter = parse_filter(patterns, tags, &project.directory).map_err(Failure::Usage)?;
    if !filter.admits_all() {
        let graph = project.graph(&|| {})?;
        let parsed = Filter::of_milestone(&filter)?;
        check_scope(&graph, &parsed.scope)?;
        terminal::warn(&check_tags(&graph, &parsed.tags)?);
    }
    Ok(filter)
}
