//! A milestone's shards as the jobs of a CI system. There is always one, since GitHub rejects an empty matrix and a
//! job that waits for none would never start.

use std::io::{Result, Write};

use itertools::Itertools;
use serde_json::json;

use super::write_json;
use crate::plan::milestone::Milestone;

fn shards(milestone: &Milestone, most: u32) -> impl Iterator<Item = String> {
    let count = most
        .min(milestone.job.tests.len().try_into().unwrap_or(u32::MAX))
        .max(1);
    (1..=count).map(move |number| format!("{number}/{count}"))
}

/// On one line, as `$GITHUB_OUTPUT` wants it.
pub fn github(out: &mut impl Write, milestone: &Milestone, most_shards: u32) -> Result<()> {
    let job = |shard: String| json!({"milestone": milestone.id, "commit": milestone.commit, "shard": shard});
    writeln!(
        out,
        "{}",
        json!({"include": shards(milestone, most_shards).map(job).collect_vec()})
    )
}

/// For `buildkite-agent pipeline upload`. `flags` are for Bazel.
pub fn buildkite(
    out: &mut impl Write,
    milestone: &Milestone,
    most_shards: u32,
    flags: &[String],
) -> Result<()> {
    let flags = shlex::try_join(flags.iter().map(String::as_str)).map_err(std::io::Error::other)?;
    // The upload would put a variable's value in place of `$NAME`.
    let flags = if flags.is_empty() {
        flags
    } else {
        format!(" -- {}", flags.replace('$', "$$"))
    };
    let Milestone { id, commit, .. } = milestone;
    let step = |shard: String| {
        json!({
            "label": format!("milestone {id}, shard {shard}"),
            "command": format!("git checkout --quiet {commit} && tapsel milestone run {id} --shard {shard}{flags}"),
            // Buildkite's code for an agent that was lost.
            "retry": {"automatic": [{"exit_status": -1, "limit": 2}]},
        })
    };
    write_json(
        out,
        &json!({"steps": shards(milestone, most_shards).map(step).collect_vec()}),
    )
}
