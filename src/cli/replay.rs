//! `tapsel replay`

use std::fs::File;
use std::path::PathBuf;

use super::context::Context;
use super::csv_options::CsvOptions;
use super::selection::Selection;
use super::terminal::{self, Failure};
use crate::config::{Config, parse_share};
use crate::problem::{Context as _, Problem};
use crate::replay::{Recorded, replay};
use crate::report::replay as report;
use crate::schedule::{Limits, Policy};

/// Compare policies on recorded results, each build knowing only those before it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel replay --results ci.csv --changes changes.csv                 every policy
  tapsel replay --results ci.csv --policy default --recall 0.95        what a recall saves, and whether it is kept
  tapsel replay --results ci.csv --policy svm --compare trees:cost=20  two policies")]
pub struct Args {
    /// CSV that begins with commit,time,target,status,duration
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    /// CSV with commit,time,author,path
    #[arg(long, value_name = "FILE")]
    changes: Option<PathBuf>,
    /// The share of the builds, at the start, to learn from and not to judge
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = warmup)]
    warmup: f64,
    #[command(flatten)]
    selection: Selection,
    /// A policy to show beside that of --policy [default: all, unless --policy is given]
    #[arg(long, value_name = "NAME")]
    compare: Vec<Policy>,
    /// Write the first policy's order and choices to this file, as commit,target,selected
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    #[command(flatten)]
    csv: CsvOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

fn warmup(text: &str) -> Result<f64, String> {
    Some(parse_share(text)?).filter(|share| *share < 1.0).ok_or("that would leave no build to judge".into())
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let limits = args.limits()?;
    let (results, changes) = (context.path(&args.results), args.changes.as_ref().map(|path| context.path(path)));
    let decisions = args.decisions.as_ref().map(|path| context.path(path));
    let real = |path: &PathBuf| path.canonicalize().ok();
    if decisions
        .as_ref()
        .and_then(real)
        .is_some_and(|it| changes.iter().chain([&results]).filter_map(real).any(|input| input == it))
    {
        return Err(Failure::Usage(Problem::new("--decisions would overwrite an input").hint("name another file")));
    }
    let recorded = Recorded::read(&results, changes.as_deref(), &args.csv.options())?;
    terminal::warn(&recorded.warnings);
    if limits[0].max_distance.is_some()
        && recorded.builds.iter().flat_map(|it| &it.tests).all(|it| it.distance.is_none())
    {
        terminal::warn(&["these results have no distances, so --max-distance defers nothing".into()]);
    }

    let writing = format!("cannot write {}", decisions.clone().unwrap_or_default().display());
    let writer = decisions.map(|path| File::create(path).and_then(report::Decisions::new));
    let mut writer = writer.transpose().context(&writing)?;
    let outcome = terminal::with_progress(context.quiet, "replaying: {human_pos} builds", |tick| {
        crate::selector::in_pool(|| {
            replay(&recorded.builds, args.warmup, &limits, &mut |build, plan| {
                tick();
                writer.as_mut().map_or(Ok(()), |writer| writer.write(build, plan)).context(&writing)
            })
        })
    })?;
    writer.map_or(Ok(()), report::Decisions::finish).context(&writing)?;
    match args.format {
        Format::Table => terminal::print(|out| report::table(out, &outcome), true),
        Format::Json => terminal::print(|out| report::json(out, &outcome), false),
    }
}

impl Args {
    /// One for each policy. The files may be of any repository, so no `tapsel.toml` has a say.
    fn limits(&self) -> Result<Vec<Limits>, Problem> {
        let first = self.selection.limits(&Config::default())?;
        let is_open = self.selection.policy().is_none() && self.compare.is_empty();
        let others = if is_open { Policy::ALL.map(|(_, policy)| policy).to_vec() } else { self.compare.clone() };
        let others = others.into_iter().filter(|policy| *policy != first.policy);
        Ok([first].into_iter().chain(others.map(|policy| Limits { policy, ..first })).collect())
    }
}
