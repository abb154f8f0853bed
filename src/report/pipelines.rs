//! Writes a milestone's shards as the jobs of a CI system: GitHub Actions or Buildkite.
//!
//! There is always at least one job, since GitHub rejects an empty matrix, and a job that waits for
//! none would never start.

use std::io::{Error, Result, Write};

use serde_json::json;

use super::json::write_json;
use crate::config::Lane;
use crate::plan::milestone::Milestone;

/// The exit status that Buildkite gives a job whose agent was lost.
const AGENT_LOST: i32 = -1;

/// GitHub's limit for the jobs of a matrix.
const MAX_GITHUB_JOBS: usize = 256;
/// Buildkite's limit for the steps of one upload.
const MAX_BUILDKITE_STEPS: usize = 500;

/// One CI job.
struct Part<'p> {
    lane: Option<&'p Lane>,
    /// As `--shard` takes it.
    shard: String,
}

/// Splits each lane into at most `max_shards` parts, and all of them into at most `max_jobs`. No
/// lane has more parts than tests.
fn parts(milestone: &Milestone, max_shards: u32, max_jobs: usize) -> Vec<Part<'_>> {
    let lanes = milestone.lanes.or_unnamed();
    let max_shards = (max_shards as usize).min(max_jobs / lanes.len());
    let count = milestone.job.tests.len().min(max_shards).max(1);
    let mut parts = Vec::new();
    for lane in lanes {
        for number in 1..=count {
            let shard = format!("{number}/{count}");
            parts.push(Part { lane, shard });
        }
    }
    parts
}

/// Writes a matrix for GitHub Actions. It is on one line, as `$GITHUB_OUTPUT` needs.
pub fn github(out: &mut impl Write, milestone: &Milestone, max_shards: u32) -> Result<()> {
    let mut jobs = Vec::new();
    for Part { lane, shard } in parts(milestone, max_shards, MAX_GITHUB_JOBS) {
        let mut job =
            json!({"milestone": milestone.id, "commit": milestone.commit, "shard": shard});
        if let Some(lane) = lane {
            job["lane"] = json!(lane);
        }
        jobs.push(job);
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
    for Part { lane, shard } in parts(milestone, max_shards, MAX_BUILDKITE_STEPS) {
        let mut label = format!("milestone {id}, shard {shard}");
        let mut run = format!("tapsel milestone run {id} --shard {shard}");
        if let Some(lane) = lane {
            label += &format!(" of {lane}");
            // A lane's name has no character that a shell reads.
            run += &format!(
                " --lane {lane}{}",
                bazel_flags.replace("{lane}", lane.as_str())
            );
        } else {
            run += &bazel_flags;
        }
        let mut step = json!({
            "label": label,
            "command": format!("git checkout --quiet {commit} && {run}"),
            "retry": {"automatic": [{"exit_status": AGENT_LOST, "limit": 2}]},
        });
        if let Some(lane) = lane {
            step["agents"] = json!({"queue": lane});
        }
        steps.push(step);
    }
    write_json(out, &json!({"steps": steps}))
}
