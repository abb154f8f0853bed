//! The arguments that `affected` and `test` share: which change is meant, and which tests are wanted.
//!
//! From them comes a [`Selection`], which has all that is needed to make a plan.

use std::mem::ManuallyDrop;

use super::context::Context;
use super::files::Files;
use super::limit_args::LimitArgs;
use super::pattern_args::{Positionals, check_scope, take_bazel_flags};
use super::poison::catch_crash;
use super::run_args::{RunArgs, warn_of_unused};
use super::terminal::{self, Failure};
use crate::error::Error;
use crate::pattern::{Scope, TagFilter};
use crate::plan::Plan;
use crate::project::{Analysis, ExpectedRun, Filter, PlanInputs, Project, check_tags};

// A doc comment here would replace the help of each command that takes these arguments.
#[derive(clap::Args)]
pub struct SelectionArgs {
    /// The change: A..B, A...B, or REV for all since its merge base with HEAD, uncommitted edits included [default: the remote's default branch]
    revs: Option<String>,
    /// Keep only targets that match. Put `--` before a pattern that starts with `-`
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    run: RunArgs,
    /// Keep only targets with one of these tags, and none of those that start with `-`
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(alias = "test_tag_filters")]
    tags: Vec<String>,
    /// Warn of each changed file that reaches no target
    #[arg(long, env = "TAPSEL_WARN_UNUSED", value_parser = clap::builder::FalseyValueParser::new())]
    warn_unused: bool,
}

/// What a change affects, and which part of that the arguments ask for.
pub struct Selection {
    pub project: Project,
    pub analysis: ManuallyDrop<Analysis>,
    pub filter: Filter,
    pub plan_inputs: ManuallyDrop<PlanInputs>,
    /// Whether the limits defer tests by their recorded results, even if those could not be read.
    pub depends_on_history: bool,
}

impl SelectionArgs {
    /// Analyzes the change, and checks the patterns and tags against its graph.
    ///
    /// `more_patterns` are added to those of the arguments, and `bazel_flags` to the flags among them.
    /// `expected` says how Bazel is going to run the tests. `with_builds` says whether
    /// targets that are not tests are wanted too.
    pub fn select(
        &self,
        context: &Context,
        more_patterns: &[String],
        bazel_flags: &[String],
        expected: &ExpectedRun,
        with_builds: bool,
    ) -> Result<Selection, Failure> {
        let mut positionals = Positionals::split(self.revs.as_deref(), &self.patterns);
        positionals.patterns.extend_from_slice(more_patterns);
        let flags = take_bazel_flags(&mut positionals.patterns)?;
        warn_of_unused(&flags);

        let mut project = context.project(positionals.revisions, &self.files)?;
        let filter = self.filter(&positionals.patterns, &project, with_builds)?;
        project.scope = filter.scope.clone();
        project.run = self.run.with_flags(&[bazel_flags, &flags].concat());
        terminal::warn(project.expect_run(expected).as_slice());
        let limits = self.limits.limits(&project.change_settings.config)?;
        let (analysis, plan_inputs) = context.analyze_for_plan(&project, limits)?;
        check_scope(&analysis.graph, &filter.scope)?;
        terminal::warn(&check_tags(&analysis.graph, &filter.tags)?);
        // The analysis has already warned of files that were named.
        if self.warn_unused && !analysis.change.is_named {
            let warning = |path| format!("{path} reaches no target");
            terminal::warn(&Vec::from_iter(analysis.idle_paths.iter().map(warning)));
        }
        Ok(Selection {
            project,
            analysis,
            filter,
            plan_inputs,
            depends_on_history: limits.depend_on_history(),
        })
    }

    fn filter(
        &self,
        patterns: &[String],
        project: &Project,
        builds: bool,
    ) -> Result<Filter, Failure> {
        Ok(Filter {
            scope: Scope::parse(patterns, &project.directory).map_err(Failure::Usage)?,
            tags: TagFilter::new(self.tags.iter().map(String::as_str)),
            builds,
        })
    }

    /// The targets that the arguments ask about, whatever has changed.
    pub fn wanted_targets(
        &self,
        context: &Context,
        project: &Project,
        more_patterns: &[String],
    ) -> Result<Filter, Failure> {
        let mut patterns = Positionals::split(self.revs.as_deref(), &self.patterns).patterns;
        patterns.extend_from_slice(more_patterns);
        take_bazel_flags(&mut patterns)?;
        let filter = self.filter(&patterns, project, true)?;
        // A mistyped tag would leave Bazel nothing to run, which passes.
        if !filter.admits_all()
            && let Ok(graph) = catch_crash(|| Ok(context.graph(project)?))
        {
            check_scope(&graph, &filter.scope)?;
            check_tags(&graph, &filter.tags)?;
        }
        Ok(filter)
    }
}

impl Selection {
    /// Orders the wanted targets, and defers those that the limits leave out.
    pub fn plan(&self) -> Result<Plan<'_>, Error> {
        let _span = tracing::info_span!("make the plan").entered();
        let targets = self.analysis.sorted_targets(&self.filter);
        self.plan_inputs.plan(targets)
    }
}
