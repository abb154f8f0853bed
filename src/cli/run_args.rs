//! The options that say for which Bazel run tests are selected.

use super::context::Context;
use super::terminal::{self, Failure};
use crate::bazelrc;
use crate::config::{BazelRun, ConfigNames, Platform};
use crate::project::Project;

// A doc comment here would replace the help of each command that takes these options.
#[derive(Default, clap::Args)]
#[group(skip)]
pub struct RunArgs {
    /// The Bazel configs that your test runs pass, such as ci,asan or none. The flags of other configs select no test, unless an rc file turns them on [default: any]
    #[arg(long, value_name = "LIST", env = "TAPSEL_CONFIGS")]
    configs: Option<ConfigNames>,
    /// Select for this target platform: host, a label, or names in @platforms such as linux/x86_64 [default: any]
    #[arg(long, value_name = "PLATFORM", env = "TAPSEL_PLATFORM")]
    platform: Option<Platform>,
}

impl RunArgs {
    /// Opens the project at a revision, to select for this run.
    pub fn project_at(&self, context: &Context, revision: &str) -> Result<Project, Failure> {
        let mut project = context.project_at(Some(revision))?;
        project.run = self.with_flags(&[]);
        Ok(project)
    }

    /// The run that the options describe, with these flags for Bazel.
    pub fn with_flags(&self, flags: &[String]) -> BazelRun {
        let run = BazelRun {
            configs: self.configs.clone(),
            platform: self.platform.clone(),
            ..BazelRun::default()
        };
        run.with_flags(flags)
    }
}

/// Warns of each flag for Bazel that says nothing of which tests to select.
pub fn warn_of_unused(flags: &[String]) {
    let mut warnings = Vec::new();
    for flag in bazelrc::parse_command_line(flags) {
        let is_read = matches!(flag.name.as_str(), "config" | "platforms" | "lockfile_mode");
        if !is_read && flag.named_labels().is_empty() {
            warnings.push(format!(
                "`{flag}` is a flag for Bazel, and plays no part in the selection"
            ));
        }
    }
    terminal::warn(&warnings);
}
