//! `tapsel affected`: lists the tests that a change can affect.
//!
//! It makes the plan that `tapsel test` would run, and prints it in one of several formats. With
//! `--targets`, it lists the affected ones among the targets of a query.

use std::io::Write;

use super::bazel::Program;
use super::context::Context;
use super::poison;
use super::selection_args::SelectionArgs;
use super::terminal::{self, Failure, Output};
use crate::error::Error;
use crate::query::Query;
use crate::report::affected::{self as report, Extras};
use crate::report::{lists, markdown, query};
use crate::run::wildcard_filter;

/// List the tests that a change can affect, likeliest failure first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel affected HEAD~3                  the last three commits and the work tree
  tapsel affected main...HEAD             a branch since it forked
  tapsel affected --files base/strings.h  what editing a file would reach
  tapsel affected main -- //net/... -//net/slow/...
  tapsel affected v1.2..HEAD --targets 'kind(oci_push, //...)'")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// [default: table at a terminal, else labels]
    #[arg(long, value_enum, env = "TAPSEL_FORMAT")]
    format: Option<Format>,
    /// Also list affected targets that are not tests, since they can stop compiling
    #[arg(long)]
    builds: bool,
    /// List the affected ones among the targets of this query, tests or not, manual or not. No limit defers any
    #[arg(long, value_name = "EXPR")]
    targets: Option<String>,
    /// If the change reaches every rule, print this in place of the labels, the packages or the JSON list
    #[arg(long, value_name = "TEXT")]
    everything: Option<String>,
    /// Run one `bazel query` to name the tests that would be listed as //pkg:all
    #[arg(long, env = "TAPSEL_ASK_BAZEL", value_parser = clap::builder::FalseyValueParser::new())]
    ask_bazel: bool,
    #[command(flatten)]
    bazel: Program,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    /// One label a line, for --target_pattern_file
    Labels,
    Json,
    /// The JSON of bazel-diff, with targetDistance and packageDistance
    BazelDiff,
    /// One package a line, for a merge queue
    Packages,
    /// A JSON array of labels on one line, for a merge queue or a job matrix
    JsonList,
    /// A summary for a job's page or a pull request
    Markdown,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = match args.format {
        Some(format) => format,
        None if terminal::stdout_is_terminal() => Format::Table,
        None => Format::Labels,
    };
    let prints_lines = matches!(format, Format::Labels | Format::Packages);
    if args.everything.is_some() && !prints_lines && format != Format::JsonList {
        let error = Error::usage("--everything stands in place of a plain list")
            .hint("add --format labels, packages or json-list");
        return Err(Failure::Usage(error));
    }
    poison::on_failure(prints_lines, || list(context, args, format))
}

/// Makes the plan, and prints it with its warnings and its summary.
fn list(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    let query = args.targets.as_deref().map(Query::parse).transpose();
    let query = query.map_err(Failure::Usage)?;
    let selection =
        args.selection
            .select(context, &[], &[], &args.bazel.expected_run(), args.builds)?;
    let analysis = &selection.analysis;
    let mut extras = Extras {
        with_builds: args.builds,
        deleted: None,
    };
    let plan = if let Some(query) = &query {
        let project = &selection.project;
        let queried = project.queried(analysis, query, &selection.filter)?;
        terminal::warn(&query::warnings(&queried.answer));
        if args.ask_bazel {
            let warning = "--ask-bazel plays no part with --targets; `tapsel sync` does its job";
            terminal::warn(&[warning.into()]);
        }
        extras.with_builds = true;
        extras.deleted = Some(queried.deleted);
        queried.plan
    } else if args.ask_bazel {
        let (plan, warnings) = args.bazel.ask(context, &selection.project, |oracle| {
            analysis.plan_by_name(&selection.filter, &selection.plan_inputs, oracle)
        })?;
        terminal::warn(&warnings);
        plan
    } else {
        selection.plan()?
    };
    terminal::warn(&selection.project.note_plan(&plan, true));
    let filter = wildcard_filter(&analysis.graph, &selection.filter, &plan);
    terminal::warn(report::unchecked_tags(&filter).as_slice());

    let mut everything = None;
    if analysis.reaches_every_rule() {
        everything = args.everything.as_deref();
    }
    let write = |out: &mut Output| match format {
        Format::Labels | Format::Packages if let Some(text) = everything => writeln!(out, "{text}"),
        Format::Packages => lists::packages(out, &plan),
        Format::JsonList => lists::json_list(out, &plan, everything),
        Format::Table => report::table(out, analysis, &plan, &filter),
        Format::Labels => report::labels(out, &plan, &filter),
        Format::Json => report::json(out, analysis, &plan, &filter, &extras),
        Format::Markdown => markdown::selection(out, analysis, &plan, &selection.filter),
        Format::BazelDiff => report::bazel_diff(out, analysis, &plan),
    };
    terminal::print(write, format == Format::Table)?;
    context.say(&report::summary(analysis, &plan, &selection.filter));
    if let Some(line) = report::deletions(&extras) {
        context.say(&line);
    }
    if let Some(hint) = report::doctor_hint(analysis, &plan) {
        context.say(&hint);
    }
    Ok(())
}
