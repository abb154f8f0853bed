//! `tapsel affected`

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anstream::eprintln;

use super::bazel::Program;
use super::context::{Context, Files};
use super::selection::Selection;
use super::terminal::{self, Failure};
use crate::loading::Kind;
use crate::pattern::{Scope, TagFilter, TargetPattern};
use crate::problem::Problem;
use crate::report::affected as report;
use crate::selector::{Analysis, Filter};

/// Bazel rejects this as a pattern, so a pipeline that ignores tapsel's exit code still fails.
const POISON: &str = "//tapsel:failed:see-its-error-message";

/// List the tests that a change can affect, in the order worth running
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel affected HEAD~3                  the last three commits and the work tree
  tapsel affected main...HEAD             a branch since it forked
  tapsel affected --files base/strings.h  what editing a file would reach
  tapsel affected main -- //net/... -//net/slow/...")]
pub struct Args {
    /// REV (since its merge base with HEAD, with the work tree), A..B or A...B [default: the remote's default branch]
    revs: Option<String>,
    /// Keep only targets that match. Put `--` before a pattern that starts with `-`
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    #[command(flatten)]
    files: Files,
    /// [default: table at a terminal, else labels]
    #[arg(long, value_enum, env = "TAPSEL_FORMAT")]
    format: Option<Format>,
    #[command(flatten)]
    selection: Selection,
    /// Keep only targets with one of these tags, and none of those that start with `-`
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, alias = "test_tag_filters")]
    tags: Vec<String>,
    /// Also list affected targets that are not tests, since they can stop compiling
    #[arg(long)]
    builds: bool,
    /// Replace the wildcard of each unsure package with its tests, by one `bazel query`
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
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = args.format.unwrap_or(if terminal::stdout_is_terminal() { Format::Table } else { Format::Labels });
    let crashed = || Problem::new("tapsel crashed").hint("run every test for now, and report the message above");
    let outcome = catch_unwind(AssertUnwindSafe(|| list(context, args, format)));
    outcome.unwrap_or_else(|_| Err(crashed().into())).inspect_err(|_| {
        if format == Format::Labels {
            terminal::print(|out| writeln!(out, "{POISON}"), false).ok();
        }
    })
}

/// The format is not known when the arguments do not parse, so this goes by their look.
pub fn guard_after_bad_usage() {
    let has = |wanted: &[&str]| std::env::args_os().any(|word| wanted.iter().any(|wanted| word == *wanted));
    if has(&["affected"])
        && !has(&["json", "--format=json", "table", "--format=table"])
        && !terminal::stdout_is_terminal()
    {
        println!("{POISON}");
    }
}

fn list(context: &Context, args: &Args, format: Format) -> Result<(), Failure> {
    let (revisions, patterns) = split_patterns(args.revs.as_deref(), &args.patterns);
    let project = context.project(revisions, &args.files)?;
    let scope = Scope::parse(&patterns, &project.folder).map_err(Failure::Usage)?;
    let filter = Filter { scope, tags: TagFilter::new(args.tags.iter().map(String::as_str)), builds: args.builds };
    let analysis = context.analyze(&project)?;
    check_scope(&analysis, &filter.scope)?;
    let limits = args.selection.limits(&project.config);
    let mut plan = crate::selector::in_pool(|| Ok(analysis.plan(&filter, limits)))?;
    if args.ask_bazel {
        let warnings = args.bazel.ask(context, &project, |oracle| analysis.resolve(&mut plan, &filter, oracle))?;
        terminal::warn(&warnings);
    }
    match format {
        Format::Table => terminal::print(|out| report::table(out, &analysis, &plan), true),
        Format::Labels => terminal::print(|out| report::labels(out, &plan), false),
        Format::Json => terminal::print(|out| report::json(out, &analysis, &plan, args.builds), false),
    }?;
    if !context.quiet {
        eprintln!("{}", report::summary(&analysis, &plan));
    }
    Ok(())
}

/// The revisions may be left out, and then the first word is a pattern. No revision looks like one.
pub fn split_patterns<'a>(first: Option<&'a str>, rest: &[String]) -> (Option<&'a str>, Vec<String>) {
    let is_pattern = |word: &&str| {
        word.starts_with(['/', ':', '-']) && !word.starts_with(":/") || *word == "..." || word.ends_with("/...")
    };
    let patterns = first.filter(is_pattern).map(String::from).into_iter().chain(rest.iter().cloned());
    (first.filter(|word| !is_pattern(word)), patterns.collect())
}

/// A mistyped pattern must not pass for an empty selection.
fn check_scope(analysis: &Analysis, scope: &Scope) -> Result<(), Problem> {
    let graph = &analysis.graph;
    for pattern in scope.included() {
        let is_match = |node| graph.kind(node) != Kind::Missing && pattern.matches(graph.label(node));
        let may_exist = matches!(pattern, TargetPattern::Target(label) if graph.wildcard(crate::label::package_of(label)).is_some());
        if !may_exist && !graph.nodes(&pattern.prefix()).any(is_match) {
            return Err(Problem::new(format!("no target matches {pattern}")).hint("`tapsel graph` lists the targets"));
        }
    }
    Ok(())
}
