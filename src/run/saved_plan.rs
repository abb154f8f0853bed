//! The plan file, which one CI job writes and others run.
//!
//! Runners that each made their own plan could disagree, since their stores may differ. With one
//! file they all split the same job.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::Quarantine;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::plan::job::Job;
use crate::results::input;

/// The version of the format. It also covers the way in which a job is split into shards.
const VERSION: u32 = 1;

/// The content of a plan file. The field names are those of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPlan {
    version: u32,
    /// The commit that the change began at. Empty if the user named the changed files.
    pub base: String,
    /// The commit that the job is for, and must run at.
    pub commit: String,
    pub job: Job,
    /// The quarantine that holds for the change. A job that only runs the plan cannot work that out.
    #[serde(default, skip_serializing_if = "Quarantine::is_empty")]
    pub quarantine: Quarantine,
}

impl SavedPlan {
    pub fn new(base: String, commit: String, job: Job, quarantine: Quarantine) -> Self {
        Self {
            version: VERSION,
            base,
            commit,
            job,
            quarantine,
        }
    }

    /// Reads a plan file, and refuses one of another version.
    pub fn read(path: &Path) -> Result<Self> {
        let doing = format!("cannot read the plan {}", path.display());
        let text = input::open_text(path).context(ErrorKind::Io, &doing)?;
        let plan: Self = serde_json::from_reader(text)
            .context(ErrorKind::Input, doing)
            .map_err(|error| error.hint("write one with `tapsel test --write-plan`"))?;
        if plan.version != VERSION {
            let message = format!(
                "the plan {} is from another release of tapsel",
                path.display()
            );
            return Err(Error::input(message).hint("use one release in all jobs"));
        }
        Ok(plan)
    }
}
