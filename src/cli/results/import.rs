//! `tapsel results import`

use std::path::PathBuf;

use crate::cli::context::Context;
use crate::cli::csv_options::CsvOptions;
use crate::cli::terminal::{self, Failure};
use crate::import::{self, Claims, Importer};
use crate::report::{count, results as report};
use crate::results::bep::Encoding;
use crate::store::Store;

/// Add results from build events, JUnit XML, bazel-testlogs folders or CSV. If one file is bad, none is added
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel results import events.json                what --build_event_json_file wrote
  tapsel results import bazel-testlogs             the last results of what is checked out
  tapsel results import report.xml --commit 9a1c0e
  tapsel results import history.csv.gz")]
pub struct Args {
    /// `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// [default: by each file's content]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The commit that was tested [default: the one that the events name, else HEAD]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// The branch that was tested
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The work tree had uncommitted changes, so the results must not count for the commit
    #[arg(long)]
    dirty: bool,
    /// The test that a JUnit file is about
    #[arg(long, value_name = "LABEL")]
    target: Option<String>,
    #[command(flatten)]
    csv: CsvOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csv,
    Junit,
    BepJson,
    BepBinary,
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    let format = args.format.map(|format| match format {
        Format::Csv => import::Format::Csv,
        Format::Junit => import::Format::Junit,
        Format::BepJson => import::Format::Events(Encoding::Json),
        Format::BepBinary => import::Format::Events(Encoding::Binary),
    });
    let Args {
        commit,
        branch,
        target,
        ..
    } = args;
    let (commit, branch, target) = (commit.clone(), branch.clone(), target.clone());
    let claims = Claims {
        format,
        commit,
        branch,
        is_dirty: args.dirty,
        target,
        csv: args.csv.options(),
    };
    let is_input = |path: &PathBuf| path.as_os_str() == "-";
    let input = args
        .paths
        .iter()
        .any(is_input)
        .then(standard_input)
        .transpose()?;
    let path = |path: &PathBuf| match &input {
        Some(input) if is_input(path) => input.to_path_buf(),
        _ => context.path(path),
    };
    let paths: Vec<PathBuf> = args.paths.iter().map(path).collect();

    let store = Store::open(&context.store()?, Store::LONG_WAIT)?;
    let (repository, project) = (context.repository().ok(), context.project_at(None));
    let mut importer = Importer::new(&claims, repository.as_ref(), &project);
    let counts =
        terminal::with_progress(context.quiet, "importing: {human_pos} results", |tick| {
            store.record(|recorder| importer.read(&paths, recorder, tick))
        })?;
    context.say(&report::imported(counts));
    if counts.added > 0 && importer.assumed > 0 {
        context.say("no commit was named, so they count for what is checked out");
    }
    if counts.added > 0 && importer.too_old > 0 {
        terminal::warn(&[format!(
            "the checkout has changed since {}, which will not count for the main line; import again with --commit to place them",
            count(importer.too_old as usize, "result")
        )]);
    }
    if counts.added > 0 {
        context.learn(&context.memory(&project));
    }
    Ok(())
}

#[cfg(unix)]
fn standard_input() -> Result<&'static std::path::Path, Failure> {
    Ok("/dev/stdin".as_ref())
}

/// Windows has no path for it, so this is a copy.
#[cfg(windows)]
fn standard_input() -> Result<tempfile::TempPath, Failure> {
    let copy = tempfile::NamedTempFile::with_prefix("stdin-").and_then(|mut file| {
        std::io::copy(&mut std::io::stdin(), &mut file).map(|_| file.into_temp_path())
    });
    Ok(crate::error::Context::context(
        copy,
        "cannot copy standard input to a temporary file",
    )?)
}
