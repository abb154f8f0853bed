//! `tapsel test`

use std::path::PathBuf;

use super::context::Context;
use super::running::{self, Running, Work};
use super::selection_args::SelectionArgs;
use super::terminal::{self, Failure};
use crate::error::Error;
use crate::plan::job::Job;
use crate::plan::shards::Shard;
use crate::project::Project;
use crate::report::{affected, count, write_json};
use crate::run::SavedPlan;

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
    question: SelectionArgs,
    /// Run part K of N, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the plan to this file for other jobs, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["shard", "plan", "dry_run", "shadow"])]
    write_plan: Option<PathBuf>,
    /// Run a plan that --write-plan wrote. The selection flags that count are those that it was written with
    #[arg(long, value_name = "FILE", conflicts_with_all = ["revs", "files", "tags"])]
    plan: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
    /// Flags for `bazel test`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let is_pattern =
        |word: &String| word.starts_with("-//") || word.starts_with("-@") || word.starts_with("-:");
    let (patterns, flags): (Vec<String>, Vec<String>) =
        args.flags.iter().cloned().partition(is_pattern);
    let (project, plan) = match &args.plan {
        Some(_) if !patterns.is_empty() => {
            return Err(Failure::Usage(
                Error::request("a plan already says which tests run")
                    .hint("give patterns with --write-plan"),
            ));
        }
        Some(path) => (
            context.project_at(None)?,
            SavedPlan::read(&context.path(path))?,
        ),
        None => make_plan(context, args, &patterns)?,
    };
    if let Some(path) = &args.write_plan {
        context.write(path, |out| write_json(out, &plan))?;
        context.say(&format!(
            "wrote a plan of {} to {}",
            count(plan.job.tests.len(), "test"),
            path.display()
        ));
        return Ok(());
    }
    let checkout = project.checkout()?;
    if !args.running.dry_run {
        checkout.check_at(&plan.commit)?;
        if checkout.is_dirty() && (args.plan.is_some() || !project.with_work_tree) {
            terminal::warn(&[
                "Bazel tests the work tree, whose uncommitted changes select no tests here".into(),
            ]);
        }
    }
    let job = match args.shard {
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
    };
    running::outcome(args.running.run(context, &work)?.exit)
}

fn make_plan(
    context: &Context,
    args: &Args,
    patterns: &[String],
) -> Result<(Project, SavedPlan), Failure> {
    let answer = args.question.answer(context, patterns, true)?;
    let is_split = args.shard.is_some_and(|shard| shard.count > 1);
    if is_split && answer.depends_on_history && !args.running.shadow {
        return Err(Failure::Usage(
            Error::request("this selection depends on recorded results, so a test could fall between two shards")
                .hint("write a plan in one job with --write-plan FILE, and run it with --plan FILE --shard K/N"),
        ));
    }
    // The counts are recorded with the results.
    answer.analysis.count_files();
    let (plan, analysis) = (answer.plan()?, &answer.analysis);
    terminal::warn(
        &answer
            .project
            .announce(&plan, !args.running.shadow && !args.running.dry_run),
    );
    context.say(&affected::summary(analysis, &plan));
    let job = Job::new(&plan, |label| analysis.graph.may_hold_tests(label));
    let base = analysis.base.map(|id| id.to_string()).unwrap_or_default();
    let commit = answer.project.head.id.to_string();
    Ok((answer.project, SavedPlan::new(base, commit, job)))
}
