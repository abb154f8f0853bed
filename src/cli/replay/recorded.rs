//! `tapsel replay --results FILE`

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Args, Rival};
use crate::cli::context::Context;
use crate::cli::csv_options::CsvOptions;
use crate::cli::terminal::{self, Failure};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::plan::Limits;
use crate::project::in_pool;
use crate::replay::simulation::name;
use crate::replay::{Recorded, replay};
use crate::report::{replay as report, sheet};

#[derive(clap::Args)]
#[group(skip)]
pub struct Files {
    /// CSV that begins with commit,time,target,status,duration
    #[arg(long, value_name = "FILE")]
    pub results: Option<PathBuf>,
    /// CSV with commit,time,author,path
    #[arg(long, value_name = "FILE", requires = "results")]
    changes: Option<PathBuf>,
    #[command(flatten)]
    csv: CsvOptions,
}

pub fn run(context: &Context, args: &Args, results: &Path) -> Result<(), Failure> {
    let (limits, changes) = (
        limits(args)?,
        args.files.changes.as_ref().map(|path| context.path(path)),
    );
    let inputs = changes
        .as_deref()
        .into_iter()
        .chain([results])
        .filter_map(|it| dunce::canonicalize(it).ok())
        .collect_vec();
    for (flag, output) in [
        ("--decisions", &args.decisions),
        ("--html", &args.reporting.html),
    ] {
        if output.as_ref().is_some_and(|path| {
            dunce::canonicalize(context.path(path)).is_ok_and(|it| inputs.contains(&it))
        }) {
            return Err(Failure::Usage(
                Error::request(format!("{flag} would overwrite an input"))
                    .hint("name another file"),
            ));
        }
    }
    let Recorded {
        builds,
        mut warnings,
    } = Recorded::read(results, changes.as_deref(), &args.files.csv.options())?;
    let has_distances = builds
        .iter()
        .flat_map(|build| &build.tests)
        .any(|test| test.distance.is_some());
    if limits.iter().any(|limits| limits.max_distance.is_some()) && !has_distances {
        warnings.push("these results have no distances, so --max-distance defers nothing".into());
    }
    let outcome =
        terminal::with_progress(context.quiet, "replaying: {human_pos} builds", |tick| {
            args.with_decisions(context, |mut decisions| {
                in_pool(|| {
                    replay(&builds, args.warmup, &limits, &mut |build, plan| {
                        tick();
                        decisions
                            .as_mut()
                            .map_or(Ok(()), |write| write(build, plan))
                    })
                })
            })
        })?;
    let (comparison, source) = (
        report::Comparison::new(&outcome),
        results.file_name().unwrap_or_default(),
    );
    let mut page = report::page(&source.to_string_lossy(), &outcome, &comparison);
    page.warnings = warnings;
    args.reporting.write(context, &comparison, &page, |out| {
        sheet::wide(out, &comparison.policies)
    })
}

/// The selection flags' own come first. The files may be of any repository, so no `tapsel.toml` has a say.
fn limits(args: &Args) -> Result<Vec<Limits>> {
    let own = args.selection.limits(&Config::default())?;
    let is_open = args.selection.policy().is_none() && args.compare.is_empty();
    let others = if is_open {
        Rival::AllPolicies.beside(own)
    } else {
        args.rivals(own)
    };
    Ok([own].into_iter().chain(others).unique_by(name).collect())
}
