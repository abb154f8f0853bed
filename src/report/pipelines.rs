//! Writes a milestone's shards as the jobs of a CI system: GitHub Actions or Buildkite.
//!
//! There is always at least one job, since GitHub rejects an empty matrix, and a job that waits for
//! none would never start.

use std::io::{Error, Result, Write};

use serde_json::json;

use super::json::write_json;
use crate::plan::milestone::Milestone;

/// The exit status that Buildkite gives a job whose agent was lost.
const AGENT_LOST: i32 = -1;

/// Names the shards as `--shard` takes them. There are no more of them than tests.
fn shards(milestone: &Milestone, max_shards: u32) -> Vec<String> {
    let count = milestone.job.tests.len().min(max_shards as usize).max(1);
    (1..=count)
        .map(|number| format!("{number}/{count}"))
        .collect()
}

/// Writes a matrix for GitHub Actions. It is on one line, as `$GITHUB_OUTPUT` needs.
pub fn github(out: &mut impl Write, milestone: &Milestone, max_shards: u32) -> Result<()> {
    let mut jobs = Vec::new();
    for shard in shards(milestone, max_shards) {
        jobs.push(json!({"milestone": milestone.id, "commit": milestone.commit, "shard": shard}));
    }
    writeln!(out, "{}", json!({"include": jobs}))
}

/// Writes the steps for `buildkite-agent pipeline upload`. Each passes `flags` on to Bazel.
pub fn buildkite(
    out: &mut impl Write,
    milestone: &Milestone,
    max_shards: u32,
    flags: &[String],
) -> Result<()> {
    let mut bazel_flags = String::new();
    if !flags.is_empty() {
        let quoted = shlex::try_join(flags.iter().map(String::as_str)).map_err(Error::other)?;
        // The upload would put a variable's value in place of `$NAME`.
        bazel_flags = format!(" -- {}", quoted.replace('$', "$$"));
    }
    let Milestone { id, commit, .. } = milestone;
    let mut steps = Vec::new();
    for shard in shards(milestone, max_shards) {
        let run = format!("tapsel milestone run {id} --shard {shard}{bazel_flags}");
        steps.push(json!({
            "label": format!("milestone {id}, shard {shard}"),
            "command": format!("git checkout --quiet {commit} && {run}"),
            "retry": {"automatic": [{"exit_status": AGENT_LOST, "limit": 2}]},
        }));
    }
    write_json(out, &json!({"steps": steps}))
}
