//! `tapsel test`: selects the tests for a change and runs them.
//!
//! The plan is made here or read from a file. It is then either written to a file for other CI
//! jobs, or cut down to one shard and run.

use std::path::PathBuf;

use super::context::Context;
use super::poison::catch_crash;
use super::running::{self, Running};
use super::selection_args::SelectionArgs;
use super::terminal::{self, Failure};
use crate::config::Quarantine;
use crate::error::{Error, ErrorKind};
use crate::label::{self, Label};
use crate::plan::job::Job;
use crate::plan::shards::Shard;
use crate::project::{ExpectedRun, Project};
use crate::report::{affected, count, markdown, write_json};
use crate::run::{SavedPlan, Work, everything, wildcard_filter};

/// Run the affected tests through Bazel, riskiest first, and record the results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel test main                            what a branch and the work tree affect
  tapsel test main -- --config=ci             with flags for Bazel
  tapsel test main --shard 2/4                one of four parallel jobs
  tapsel test main --write-plan plan.json     in one job, and then in each of four:
  tapsel test --plan plan.json --shard 2/4    a part that is balanced by duration
  tapsel test main --max-distance 4 --shadow  what a cutoff would save and miss")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Run part K of N, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the plan to this file for other jobs, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["shard", "plan", "dry_run", "shadow"])]
    write_plan: Option<PathBuf>,
    /// Run a plan that --write-plan wrote. The selection flags that count are those that it was written with
    #[arg(long, value_name = "FILE", conflicts_with_all = ["revs", "files", "tags"])]
    plan: Option<PathBuf>,
    /// If no selection can be made, as when the clone lacks the base, warn and run everything
    #[arg(long, env = "TAPSEL_ALL_ON_ERROR", value_parser = clap::builder::FalseyValueParser::new())]
    all_on_error: bool,
    #[command(flatten)]
    running: Running,
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let BazelArguments { patterns, flags } = BazelArguments::split(&args.flags);
    let mut shard = args.shard;
    let (project, plan) = match &args.plan {
        None => match catch_crash(|| make_plan(context, args, &patterns, &flags)) {
            Err(Failure::Error(error)) if args.all_on_error && is_mended_by_running_all(&error) => {
                // The other shards may have their selections, and leave any test to this one.
                shard = None;
                plan_everything(context, args, &patterns, &error)?
            }
            planned => planned?,
        },
        Some(path) if patterns.is_empty() => {
            let project = context.project_at(None)?;
            (project, SavedPlan::read(&context.path(path))?)
        }
        Some(_) => {
            let error = Error::usage("a plan already says which tests run")
                .hint("give patterns with --write-plan");
            return Err(Failure::Usage(error));
        }
    };
    if let Some(path) = &args.write_plan {
        context.write(path, |out| write_json(out, &plan))?;
        let tests = count(plan.job.tests.len(), "test");
        context.say(&format!("wrote a plan of {tests} to {}", path.display()));
        return Ok(());
    }

    let checkout = project.checkout()?;
    if !args.running.dry_run {
        checkout.check_at(&plan.commit)?;
        let covers_work_tree = args.plan.is_none() && project.with_work_tree;
        if checkout.is_dirty() && !covers_work_tree {
            terminal::warn(&[
                "Bazel tests the work tree, whose uncommitted changes select no tests here".into(),
            ]);
        }
    }
    let job = match shard {
        Some(shard) if args.plan.is_some() => plan.job.shard_by_duration(shard),
        Some(shard) => plan.job.shard_by_label(shard),
        None => plan.job,
    };
    let work = Work {
        project: &project,
        checkout: &checkout,
        job: &job,
        base: &plan.base,
        flags: &flags,
        quarantine: &plan.quarantine,
        lane: None,
    };
    let part = shard.map(|shard| format!("shard {shard}"));
    let summary = args
        .running
        .run(context, &work, &part.unwrap_or_default())?;
    running::outcome(summary.exit)
}

/// Selects the tests, and says how many there are. `patterns` and `flags` came after `--`.
fn make_plan(
    context: &Context,
    args: &Args,
    patterns: &[String],
    flags: &[String],
) -> Result<(Project, SavedPlan), Failure> {
    // A plan is run by other jobs, whose machines and rc files are not known here.
    let expected = ExpectedRun {
        is_here: args.write_plan.is_none(),
        ..args.running.expected_run()
    };
    let selection = args
        .selection
        .select(context, patterns, flags, &expected, true)?;
    let is_split = args.shard.is_some_and(|shard| shard.count > 1);
    if is_split && selection.depends_on_history && !args.running.shadow {
        let error = Error::usage(
            "this selection depends on recorded results, so a test could fall between two shards",
        )
        .hint(
            "write a plan in one job with --write-plan FILE, \
             and run it with --plan FILE --shard K/N",
        );
        return Err(Failure::Usage(error));
    }
    let analysis = &selection.analysis;
    // Each result is recorded with the number of changed files that reach its test.
    analysis.count_files();
    let plan = selection.plan()?;
    let skips_deferred = !args.running.shadow && !args.running.dry_run;
    terminal::warn(&selection.project.note_plan(&plan, skips_deferred));
    context.say(&affected::summary(analysis, &plan, &selection.filter));
    args.running.add_markdown(context, |out| {
        markdown::selection(out, analysis, &plan, &selection.filter)
    });

    let mut job = Job::new(&plan, |label| {
        analysis.graph.may_hold_tests(Label::new(label))
    });
    job.filter = wildcard_filter(&analysis.graph, &selection.filter, &plan);
    let base = analysis.base.map(|id| id.to_string()).unwrap_or_default();
    let commit = selection.project.head.id.to_string();
    let quarantine = selection.project.change_settings.config.quarantine.clone();
    let plan = SavedPlan::new(base, commit, job, quarantine);
    Ok((selection.project, plan))
}

/// Whether an error is about the change or the clone. A mistake in the command or in the settings
/// would go unnoticed for good if it only made runs slower.
fn is_mended_by_running_all(error: &Error) -> bool {
    !matches!(error.kind, ErrorKind::Usage | ErrorKind::Config)
}

/// Plans every target that the patterns and tags admit, since `cause` stopped the selection.
fn plan_everything(
    context: &Context,
    args: &Args,
    patterns: &[String],
    cause: &Error,
) -> Result<(Project, SavedPlan), Failure> {
    let project = context.project_at(None)?;
    let filter = args.selection.wanted_targets(context, &project, patterns)?;
    let warning = format!(
        "everything runs, since selection failed: {cause}
{}",
        cause.hint
    );
    terminal::warn(&[warning.trim_end().into()]);
    args.running
        .add_markdown(context, |out| markdown::no_selection(out, &cause.message));
    // With no base, nothing shows that a test was in quarantine before this change.
    let quarantine = Quarantine::default();
    let commit = project.head.id.to_string();
    let plan = SavedPlan::new(String::new(), commit, everything(&filter), quarantine);
    Ok((project, plan))
}

/// The words after `--`, which may mix target patterns with flags as Bazel's own command line does.
#[derive(Default)]
struct BazelArguments {
    /// The patterns, which narrow the selection.
    patterns: Vec<String>,
    /// The flags and their values, which go to Bazel.
    flags: Vec<String>,
}

impl BazelArguments {
    /// A label that follows a flag with no `=` may be its value, so it stays with the flags. If it is
    /// not, Bazel tests it besides the selection.
    fn split(words: &[String]) -> BazelArguments {
        let mut arguments = BazelArguments::default();
        let mut may_be_value = false;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "--" {
                arguments.patterns.extend(words.cloned());
                break;
            }
            let is_pattern = match word.strip_prefix('-') {
                Some(rest) => label::looks_like_label(rest) || is_recursive(rest),
                None => !may_be_value && (label::looks_like_label(word) || is_recursive(word)),
            };
            if is_pattern {
                arguments.patterns.push(word.clone());
            } else {
                arguments.flags.push(word.clone());
            }
            may_be_value = !is_pattern && word.starts_with('-') && !word.contains('=');
        }
        arguments
    }
}

/// Whether a word is a pattern such as `...` or `net/...`.
fn is_recursive(word: &str) -> bool {
    !word.starts_with('-') && (word == "..." || word.ends_with("/..."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_told_from_flags_and_their_values() {
        let text = "//... --platforms //p:linux -k -//a:t b/... --x=c/... -- c:t";
        let words: Vec<String> = text.split(' ').map(String::from).collect();
        let arguments = BazelArguments::split(&words);
        assert_eq!(arguments.patterns, ["//...", "-//a:t", "b/...", "c:t"]);
        assert_eq!(
            arguments.flags,
            ["--platforms", "//p:linux", "-k", "--x=c/..."]
        );
    }
}
