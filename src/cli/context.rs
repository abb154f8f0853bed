//! The options that every command shares, and those that say what changed.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::terminal::{self, Failure};
use crate::error::{Context as _, Error, ErrorKind, Result};
use crate::git::{Repository, Revisions, listed_paths, name_of};
use crate::graph::Graph;
use crate::plan::Limits;
use crate::project::{Analysis, ModelStore, Options, PlanInputs, Project, Request};
use crate::store::Location;

const LOADING: &str = "loading packages: {human_pos}";

#[derive(clap::Args)]
pub struct Context {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// The workspace's folder, from the repository's root [default: the nearest one above the current folder]
    #[arg(long, global = true, env = "TAPSEL_WORKSPACE", value_name = "FOLDER")]
    workspace: Option<String>,
    /// Where to keep what can be recomputed [default: tapsel-cache in the git directory]
    #[arg(long, global = true, env = "TAPSEL_CACHE_DIR", value_name = "FOLDER")]
    cache_dir: Option<std::ffi::OsString>,
    /// The most that the cache may hold [default: 512]
    #[arg(long, global = true, env = "TAPSEL_CACHE_MEGABYTES", value_name = "N")]
    cache_megabytes: Option<u64>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Where results are kept: a path or a postgres:// URL [default: tapsel-store in the git directory]
    #[arg(
        long,
        global = true,
        env = "TAPSEL_STORE",
        hide_env_values = true,
        value_name = "PATH|URL"
    )]
    store: Option<String>,
    /// Show no progress and no summary
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Show where the time goes and why the cache misses, on standard error. Give it twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Default, clap::Args)]
pub struct Files {
    /// Act as if these files had changed, in place of REVS. `-` reads paths from standard input
    #[arg(long, num_args = 1.., value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Accept revisions that span no commit and no edit. Without it they are an error, except for a plain HEAD
    #[arg(long)]
    allow_empty: bool,
}

impl Context {
    pub const LEARNING: &str = "learning: {human_pos} results";

    /// Writes a summary, unless asked to be quiet.
    pub fn say(&self, text: &str) {
        if !self.quiet {
            terminal::tell(text);
        }
    }

    /// A path that was given as an argument.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.folder
            .as_ref()
            .map_or(path.into(), |folder| folder.join(path))
    }

    /// Writes a file that was named as an argument.
    pub fn write(
        &self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let file = File::create(self.path(path)).map(BufWriter::new);
        let written = file.and_then(|mut file| write(&mut file).and_then(|()| file.flush()));
        written.context(
            ErrorKind::Io,
            format!("cannot write {}", self.path(path).display()),
        )
    }

    fn folder(&self) -> Result<PathBuf> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        dunce::canonicalize(folder)
            .context(ErrorKind::Io, format!("cannot enter {}", folder.display()))
    }

    pub fn repository(&self) -> Result<Repository> {
        Repository::discover(&self.folder()?)
    }

    fn named_store(&self) -> Option<Result<Location>> {
        let text = self.store.as_ref().filter(|text| !text.trim().is_empty())?;
        Some(
            self.folder()
                .and_then(|folder| Location::parse(text, &folder)),
        )
    }

    /// One that is named needs no repository.
    pub fn store(&self) -> Result<Location> {
        let default = || {
            self.repository()
                .map(|repository| Location::inside(&repository.common_dir))
        };
        let hint = "run tapsel inside a clone, or name a store with --store or TAPSEL_STORE";
        self.named_store()
            .unwrap_or_else(|| default().map_err(|problem| problem.hint(hint)))
    }

    fn locate(&self) -> Result<(Repository, PathBuf, Options)> {
        let folder = self.folder()?;
        let options = Options {
            workspace: self.workspace.clone(),
            cache_dir: self
                .cache_dir
                .as_ref()
                .filter(|path| !path.is_empty())
                .map(|path| folder.join(path)),
            cache_megabytes: self.cache_megabytes,
            no_cache: self.no_cache,
            allow_empty: false,
            store: self.named_store(),
        };
        Ok((Repository::discover(&folder)?, folder, options))
    }

    pub fn project(&self, revisions: Option<&str>, files: &Files) -> Result<Project, Failure> {
        if let (Some(revisions), [_, ..]) = (revisions, &files.files[..]) {
            return Err(Failure::Usage(
                Error::request(format!("`{revisions}` and --files both say what changed"))
                    .hint("give only one"),
            ));
        }
        let (repository, folder, mut options) = self.locate()?;
        options.allow_empty = files.allow_empty;
        let request = match files.files.is_empty() {
            true => Request::Revisions(Revisions::parse(revisions)),
            false => Request::Files(files.paths(&repository, &folder)?),
        };
        Ok(Project::open(repository, &folder, request, &options)?)
    }

    pub fn project_at(&self, revision: Option<&str>) -> Result<Project> {
        let (repository, folder, options) = self.locate()?;
        Project::at(repository, &folder, revision, &options)
    }

    /// The process ends soon after, which frees the result faster than dropping it would.
    pub fn analyze(&self, project: &Project) -> Result<ManuallyDrop<Analysis>> {
        let analysis = terminal::with_progress(self.quiet, LOADING, |tick| project.analyze(tick))?;
        terminal::warn(&analysis.warnings);
        Ok(ManuallyDrop::new(analysis))
    }

    pub fn look_ahead(
        &self,
        project: &Project,
        limits: Limits,
    ) -> Result<(ManuallyDrop<Analysis>, ManuallyDrop<PlanInputs>)> {
        let (analysis, outlook) =
            terminal::with_progress(self.quiet, LOADING, |tick| project.look_ahead(limits, tick))?;
        terminal::warn(&analysis.warnings);
        terminal::warn(outlook.warning.as_slice());
        Ok((ManuallyDrop::new(analysis), ManuallyDrop::new(outlook)))
    }

    /// It needs no workspace, and no repository if a store is named.
    pub fn memory(&self, project: &Result<Project>) -> ModelStore {
        project.as_ref().map_or_else(
            |_| ModelStore::new(self.store(), self.repository().ok().as_ref()),
            Project::memory,
        )
    }

    /// For after results were recorded.
    pub fn learn(&self, memory: &ModelStore) {
        terminal::warn(
            terminal::with_progress(self.quiet, Self::LEARNING, |tick| memory.update(tick))
                .as_slice(),
        );
    }

    pub fn graph(&self, project: &Project) -> Result<Graph> {
        terminal::with_progress(self.quiet, LOADING, |tick| project.graph(tick))
    }
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn paths(&self, repository: &Repository, folder: &Path) -> Result<Vec<String>> {
        let root = repository.work_dir.as_deref().unwrap_or(folder);
        let mut paths = Vec::new();
        for file in &self.files {
            if file.as_os_str() == "-" {
                let mut list = Vec::new();
                io::stdin()
                    .read_to_end(&mut list)
                    .context(ErrorKind::Io, "cannot read standard input")?;
                listed_paths(&list).iter().try_for_each(|path| {
                    inside(root, &root.join(path)).map(|path| paths.push(path))
                })?;
            } else {
                paths.push(inside(root, &folder.join(file))?);
            }
        }
        Ok(paths)
    }
}

/// A path on disk as git names it.
fn inside(root: &Path, path: &Path) -> Result<String> {
    // The way to the repository may lead through a link, as /tmp does on macOS.
    let entrance = path.ancestors().find(|above| *above == root).or_else(|| {
        path.ancestors()
            .find(|above| dunce::canonicalize(above).is_ok_and(|real| real == root))
    });
    let within = entrance.and_then(|entrance| path.strip_prefix(entrance).ok());
    within.and_then(name_of).ok_or_else(|| {
        Error::request(format!("{} is outside the repository", path.display()))
            .hint("name files inside it")
    })
}
