//! A plan that one job writes and others run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, ErrorKind, Result};
use crate::plan::job::Job;
use crate::results::input;

/// Covers the way in which shards are worked out from a plan, too.
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPlan {
    version: u32,
    /// Empty when files were named.
    pub base: String,
    pub commit: String,
    pub job: Job,
}

impl SavedPlan {
    pub fn new(base: String, commit: String, job: Job) -> Self {
        Self {
            version: VERSION,
            base,
            commit,
            job,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let doing = format!("cannot read the plan {}", path.display());
        let plan = serde_json::from_reader(input::open_text(path).context(ErrorKind::Io, &doing)?)
            .context(ErrorKind::Io, doing);
        let plan: Self =
            plan.map_err(|problem| problem.hint("write one with `tapsel test --write-plan`"))?;
        if plan.version != VERSION {
            return Err(Error::request(format!(
                "the plan {} is from another release of tapsel",
                path.display()
            ))
            .hint("use one release in all jobs"));
        }
        Ok(plan)
    }
}
