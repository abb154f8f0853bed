//! The global options, and the steps that most commands take with them.
//!
//! A [`Context`] finds the repository, the project and the store that the options name. It also wraps
//! the slow steps of a project, so that every command shows the same progress and warnings.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::files::Files;
use super::terminal::{self, Failure};
use crate::error::{Context as _, Error, ErrorKind, Result};
use crate::git::{Repository, Revisions};
use crate::graph::Graph;
use crate::plan::Limits;
use crate::project::{Analysis, ModelStore, Options, PlanInputs, Project, Request};
use crate::risk::RelevanceWeights;
use crate::store::Location;

/// The text beside the spinner while packages load.
pub const LOADING: &str = "loading packages: {human_pos}";

// The global options. A doc comment here would replace the program's own help.
#[derive(clap::Args)]
pub struct Context {
    /// Run as if started in this directory
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// The workspace's directory, from the repository's root [default: the nearest one above the current directory]
    #[arg(long, global = true, env = "TAPSEL_WORKSPACE", value_name = "DIR")]
    workspace: Option<String>,
    /// Where to keep what can be recomputed [default: tapsel-cache in the git directory]
    #[arg(long, global = true, env = "TAPSEL_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<OsString>,
    /// The most that the cache may hold [default: 512]
    #[arg(long, global = true, env = "TAPSEL_CACHE_MEGABYTES", value_name = "N")]
    cache_megabytes: Option<u64>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Where results are kept: a path or a postgres:// URL [default: tapsel-store in the git directory]
    #[arg(long, global = true, value_name = "PATH|URL")]
    // `--help` would otherwise show the URL, with its password.
    #[arg(env = "TAPSEL_STORE", hide_env_values = true)]
    store: Option<String>,
    /// The file for what `tapsel sync` saves [default: the store]
    #[arg(long, global = true, env = "TAPSEL_FACTS", value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Order tests by weights that `tapsel fit` wrote [default: those that tapsel comes with]
    #[arg(long, global = true, env = "TAPSEL_WEIGHTS", value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Show no progress and no summary
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Show where the time goes and why the cache misses, on standard error. Give it twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

impl Context {
    /// The text beside the spinner while a model learns.
    pub const LEARNING: &str = "learning: {human_pos} results";

    /// Writes a summary to standard error, unless `--quiet` was given.
    pub fn say(&self, text: &str) {
        if !self.quiet {
            terminal::tell(text);
        }
    }

    /// Resolves a path that was given as an argument, which is relative to `-C`.
    pub fn path(&self, path: &Path) -> PathBuf {
        match &self.directory {
            Some(directory) => directory.join(path),
            None => path.into(),
        }
    }

    /// Creates a file that was named as an argument, and lets `write` fill it.
    pub fn write(
        &self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.write_with(File::options().write(true).truncate(true), path, write)
    }

    /// Does what [`Context::write`] does, but adds to what the file holds.
    pub fn append(
        &self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.write_with(File::options().append(true), path, write)
    }

    fn write_with(
        &self,
        options: &mut fs::OpenOptions,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.path(path);
        let doing = format!("cannot write {}", path.display());
        let file = options.create(true).open(&path);
        let mut file = BufWriter::new(file.context(ErrorKind::Io, &doing)?);
        write(&mut file).context(ErrorKind::Io, &doing)?;
        file.flush().context(ErrorKind::Io, &doing)
    }

    /// Returns the canonical path of the directory that tapsel acts in.
    fn current_directory(&self) -> Result<PathBuf> {
        let directory = self.directory.as_deref().unwrap_or(Path::new("."));
        let doing = format!("cannot enter {}", directory.display());
        dunce::canonicalize(directory).context(ErrorKind::Io, doing)
    }

    /// Opens the git repository around the current directory.
    pub fn repository(&self) -> Result<Repository> {
        Repository::discover(&self.current_directory()?)
    }

    /// The text of `--store` or its variable, unless it is blank.
    fn store_text(&self) -> Option<&str> {
        self.store.as_deref().filter(|text| !text.trim().is_empty())
    }

    /// Says where the store is. One that the user named needs no repository.
    pub fn store(&self) -> Result<Location> {
        if let Some(text) = self.store_text() {
            return Location::parse(text, &self.current_directory()?);
        }
        let hint = "run tapsel inside a clone, or name a store with --store or TAPSEL_STORE";
        let repository = self.repository().map_err(|error| error.hint(hint))?;
        Ok(Location::inside(&repository.common_dir))
    }

    /// Reads the weights that `--weights` names, or else gives those that tapsel comes with.
    pub fn weights(&self) -> Result<RelevanceWeights> {
        let Some(path) = &self.weights else {
            return Ok(RelevanceWeights::default());
        };
        let doing = format!("cannot read the weights in {}", path.display());
        let text = fs::read_to_string(self.path(path)).context(ErrorKind::Io, &doing)?;
        RelevanceWeights::from_toml(&text).map_err(|why| {
            Error::input(doing)
                .detail(why)
                .hint("`tapsel fit --output FILE` writes such a file")
        })
    }

    /// The options as a project takes them. Relative paths start at `directory`.
    fn project_options(&self, directory: &Path) -> Result<Options> {
        let cache_dir = self.cache_dir.as_ref().filter(|path| !path.is_empty());
        Ok(Options {
            weights: self.weights()?,
            workspace: self.workspace.clone(),
            cache_dir: cache_dir.map(|path| directory.join(path)),
            cache_megabytes: self.cache_megabytes,
            no_cache: self.no_cache,
            facts_file: self.facts.as_ref().map(|path| directory.join(path)),
            store: self
                .store_text()
                .map(|text| Location::parse(text, directory)),
            ..Options::default()
        })
    }

    /// Opens the project for the change that the revisions or `--files` describe.
    pub fn project(&self, revisions: Option<&str>, files: &Files) -> Result<Project, Failure> {
        if let Some(revisions) = revisions
            && !files.is_empty()
        {
            let message = format!("`{revisions}` and --files both say what changed");
            return Err(Failure::Usage(
                Error::request(message).hint("give only one"),
            ));
        }
        let directory = self.current_directory()?;
        let repository = Repository::discover(&directory)?;
        let request = if files.is_empty() {
            Request::Revisions(Revisions::parse(revisions))
        } else {
            Request::Files(files.paths(&repository, &directory)?)
        };
        // A `git diff` that fails in front of the pipe leaves an empty list.
        if matches!(&request, Request::Files(paths) if paths.is_empty()) && !files.allow_empty {
            let hint = "check the command that lists them; if an empty selection is fine, add --allow-empty";
            return Err(Error::request("--files names no file").hint(hint).into());
        }
        let mut options = self.project_options(&directory)?;
        options.allow_empty = files.allow_empty;
        Ok(Project::open(repository, &directory, request, &options)?)
    }

    /// Opens the project with no change, at a revision or else at the work tree.
    pub fn project_at(&self, revision: Option<&str>) -> Result<Project> {
        self.project_in(Path::new("."), revision)
    }

    /// Does what [`Context::project_at`] does, for a directory that was given as an argument.
    pub fn project_in(&self, directory: &Path, revision: Option<&str>) -> Result<Project> {
        let doing = format!("cannot enter {}", directory.display());
        let directory = self.current_directory()?.join(directory);
        let directory = dunce::canonicalize(directory).context(ErrorKind::Io, doing)?;
        let repository = Repository::discover(&directory)?;
        let options = self.project_options(&directory)?;
        Project::at(repository, &directory, revision, &options)
    }

    /// Loads the project's graph.
    pub fn graph(&self, project: &Project) -> Result<Graph> {
        terminal::with_progress(self.quiet, LOADING, |tick| project.graph(tick))
    }

    /// Finds what the project's change affects, and prints the warnings.
    ///
    /// The result is never dropped. The process ends soon after, which frees its memory faster.
    pub fn analyze(&self, project: &Project) -> Result<ManuallyDrop<Analysis>> {
        let analysis = terminal::with_progress(self.quiet, LOADING, |tick| project.analyze(tick))?;
        terminal::warn(&analysis.warnings);
        Ok(ManuallyDrop::new(analysis))
    }

    /// Does what [`Context::analyze`] does, and also reads what a plan needs from the store.
    pub fn analyze_for_plan(
        &self,
        project: &Project,
        limits: Limits,
    ) -> Result<(ManuallyDrop<Analysis>, ManuallyDrop<PlanInputs>)> {
        let (analysis, inputs) = terminal::with_progress(self.quiet, LOADING, |tick| {
            project.analyze_for_plan(limits, tick)
        })?;
        terminal::warn(&analysis.warnings);
        terminal::warn(inputs.warning.as_slice());
        Ok((ManuallyDrop::new(analysis), ManuallyDrop::new(inputs)))
    }

    /// Returns the project's store of models, or if no project could be opened, one without it.
    ///
    /// Learning needs no workspace, and no repository either if a store is named.
    pub fn memory(&self, project: &Result<Project>) -> ModelStore {
        match project {
            Ok(project) => project.model_store(),
            Err(_) => ModelStore::new(self.store(), self.repository().ok().as_ref()),
        }
    }

    /// Brings the model up to date after results were recorded. A failure is only a warning.
    pub fn learn(&self, models: &ModelStore) {
        let _span = tracing::info_span!("learn from the new results").entered();
        let warning =
            terminal::with_progress(self.quiet, Self::LEARNING, |tick| models.update(tick));
        terminal::warn(warning.as_slice());
    }
}
