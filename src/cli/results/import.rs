//! `tapsel results import`: adds results that were not run through tapsel.
//!
//! All files go into the store in one transaction. The models then learn from what was added.

use std::path::{Path, PathBuf};

use crate::cli::context::Context;
use crate::cli::csv_options::CsvOptions;
use crate::cli::terminal::{self, Failure};
use crate::config::Lane;
use crate::error::Result;
use crate::import::{self, ImportNotes, ImportOptions, Importer};
use crate::report::{count, results as report};
use crate::results::bep::Encoding;
use crate::store::Store;

/// Add results from build events, JUnit XML, bazel-testlogs directories or CSV. If one file is bad, none is added
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tapsel results import events.json                what --build_event_json_file wrote
  tapsel results import bazel-testlogs             the last results of what is checked out
  tapsel results import report.xml --commit 9a1c0e
  tapsel results import history.csv.gz")]
pub struct Args {
    /// The files or directories to import. `-` is standard input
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
    /// The lane of the milestones that the results are of
    #[arg(long, value_name = "NAME")]
    lane: Option<Lane>,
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

impl Args {
    fn import_options(&self) -> ImportOptions {
        let format = self.format.map(|format| match format {
            Format::Csv => import::Format::Csv,
            Format::Junit => import::Format::Junit,
            Format::BepJson => import::Format::Events(Encoding::Json),
            Format::BepBinary => import::Format::Events(Encoding::Binary),
        });
        ImportOptions {
            format,
            commit: self.commit.clone(),
            branch: self.branch.clone(),
            is_dirty: self.dirty,
            lane: self.lane.clone(),
            target: self.target.clone(),
            csv: self.csv.options(),
        }
    }
}

pub fn run(context: &Context, args: &Args) -> Result<(), Failure> {
    // On Windows this is a temporary file, which must outlive the import.
    let mut stdin = None;
    if args.paths.iter().any(|path| is_stdin(path)) {
        stdin = Some(stdin_path()?);
    }
    let mut paths = Vec::new();
    for path in &args.paths {
        match &stdin {
            Some(stdin) if is_stdin(path) => paths.push(stdin.to_path_buf()),
            _ => paths.push(context.path(path)),
        }
    }

    let options = args.import_options();
    let store = Store::open(&context.store()?, Store::LONG_WAIT)?;
    let repository = context.repository().ok();
    let project = context.project_at(None);
    let mut notes = ImportNotes::default();
    let counts =
        terminal::with_progress(context.quiet, "importing: {human_pos} results", |tick| {
            let mut importer =
                Importer::new(&options, repository.as_ref(), project.as_ref().ok(), tick);
            let counts = store.record(|recorder| importer.read(&paths, recorder));
            notes = importer.notes;
            counts
        })?;

    terminal::warn(&notes.warnings);
    context.say(&report::imported(counts));
    if counts.added > 0 {
        explain_assumed_commit(context, &notes);
        context.learn(&context.memory(&project));
    }
    Ok(())
}

/// Says what became of the results for which nothing named a commit.
fn explain_assumed_commit(context: &Context, notes: &ImportNotes) {
    if notes.assumed > 0 {
        context.say("no commit was named, so they count for what is checked out");
    }
    if notes.too_old > 0 {
        let results = count(notes.too_old as usize, "result");
        terminal::warn(&[format!(
            "the checkout has changed since {results}, which will not count for the main line; \
             import again with --commit to place them"
        )]);
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns a path from which standard input can be read.
#[cfg(unix)]
fn stdin_path() -> Result<&'static Path> {
    Ok(Path::new("/dev/stdin"))
}

/// Returns the path of a copy of standard input, since Windows has no path for it.
#[cfg(windows)]
fn stdin_path() -> Result<tempfile::TempPath> {
    use crate::error::{Context as _, ErrorKind};

    let doing = "cannot copy standard input to a temporary file";
    let mut file = tempfile::NamedTempFile::with_prefix("stdin-").context(ErrorKind::Io, doing)?;
    std::io::copy(&mut std::io::stdin(), &mut file).context(ErrorKind::Io, doing)?;
    Ok(file.into_temp_path())
}
