//! The options that say for which Bazel run tests are selected.

use super::context::Context;
use super::terminal::Failure;
use crate::config::{BazelRun, ConfigNames, Platform};
use crate::project::Project;

// A doc comment here would replace the help of each command that takes these options.
#[derive(Default, clap::Args)]
#[group(skip)]
pub struct RunArgs {
    /// The only --configs that can be in use, besides those that the rc files turn on, such as ci,asan or none [default: any]
    #[arg(long, value_name = "LIST", env = "TAPSEL_CONFIGS")]
    configs: Option<ConfigNames>,
    #[command(flatten)]
    target: PlatformArg,
}

// The part of `RunArgs` that milestones take.
#[derive(Default, clap::Args)]
#[group(skip)]
pub struct PlatformArg {
    /// Select for this target platform: host, a label, or names in @platforms such as linux/x86_64 [default: any]
    #[arg(long, value_name = "PLATFORM", env = "TAPSEL_PLATFORM")]
    platform: Option<Platform>,
}

impl PlatformArg {
    /// Opens the project at a revision, to select for this platform.
    pub fn project_at(&self, context: &Context, revision: &str) -> Result<Project, Failure> {
        let mut project = context.project_at(Some(revision))?;
        project.run.platform.clone_from(&self.platform);
        Ok(project)
    }
}

impl RunArgs {
    /// The run that the options describe, with these flags for Bazel.
    pub fn with_flags(&self, flags: &[String]) -> BazelRun {
        BazelRun {
            configs: self.configs.clone(),
            flags: flags.to_vec(),
            platform: self.target.platform.clone(),
        }
    }
}
