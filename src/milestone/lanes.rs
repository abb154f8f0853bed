//! Says which lane a result counts for.
//!
//! Each lane owes every target, and only its own results settle that debt. A lane that skips a test as incompatible has
//! done its part, and so the test is left to the lanes that can run it. A failure outside all lanes still counts.

use crate::config::{Lane, Lanes};
use crate::error::{Error, Result};
use crate::plan::milestone::Milestone;
use crate::results::Run;

/// Whether a run's results settle what `lane` owes. A ledger with no lanes takes any run's.
pub fn settles(run: &Run, lane: Option<&Lane>) -> bool {
    lane.is_none_or(|lane| run.lane() == Some(lane.as_str()))
}

/// Whether a run's failures count. Those of a lane that has been given up do not.
pub fn counts_failures(run: &Run, lanes: &Lanes) -> bool {
    lanes.is_empty() || run.lane().is_none() || lanes.iter().any(|lane| settles(run, Some(lane)))
}

/// Fails unless a run in this lane can settle what the milestone owes.
pub fn check_lane(milestone: &Milestone, lane: Option<&Lane>) -> Result<()> {
    let Milestone { id, lanes, .. } = milestone;
    let error = match lane {
        None if lanes.is_empty() => return Ok(()),
        Some(lane) if lanes.contains(lane) => return Ok(()),
        None => Error::request(format!(
            "milestone {id} is owed in each of the lanes {lanes}"
        ))
        .hint("say which this is, with --lane or TAPSEL_LANE"),
        Some(_) if lanes.is_empty() => Error::request(format!("milestone {id} has no lanes"))
            .hint("list them as `lanes` under [milestone] in tapsel.toml, and cut again"),
        Some(lane) => Error::request(format!("milestone {id} has no lane {lane}"))
            .hint(format!("its lanes are {lanes}")),
    };
    Err(error)
}
