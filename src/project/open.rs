//! Opens a project: resolves the revisions, and finds the workspace, its settings, the cache and
//! the store.
//!
//! No build file is evaluated here, so opening is quick, and commands that need no graph use it
//! too.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::request::{Request, check_base_is_named};
use super::settings::{ChangeSettings, FileSource, Models, Settings};
use super::workspace::WorkspaceFinder;
use crate::cache::Cache;
use crate::config::{self, BazelRun, Config};
use crate::error::Result;
use crate::facts::Facts;
use crate::git::{Commit, Id, Repository, Revisions, Tree};
use crate::label::{RepoPath, RepoPathBuf};
use crate::pattern::Scope;
use crate::risk::RelevanceWeights;
use crate::store::Location;

/// Settings that come from flags or the environment, and so win over `tapsel.toml`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The workspace's directory, absolute or from the root of the git repository.
    pub workspace: Option<String>,
    pub cache_dir: Option<PathBuf>,
    pub cache_megabytes: Option<u64>,
    pub no_cache: bool,
    /// Whether revisions that span no commit and no edit are accepted.
    pub allow_empty: bool,
    /// What is known of the Bazel run for which tests are selected.
    pub run: BazelRun,
    /// Where the store is. An error here stops only the work that needs a store.
    pub store: Option<Result<Location>>,
    /// The file that holds the facts of a sync, in place of the store.
    pub facts_file: Option<PathBuf>,
    /// The weights of relevance. The default has those that tapsel comes with.
    pub weights: RelevanceWeights,
}

/// A Bazel workspace in a git repository, and the change that is asked about.
pub struct Project {
    pub repository: Repository,
    pub request: Request,
    /// The commit that the change starts from. It is absent when files are named.
    pub base: Option<Commit>,
    pub head: Commit,
    /// Whether the changes in the work tree go on top of `head`.
    pub with_work_tree: bool,
    /// The workspace's directory, from the root of the git repository.
    pub root: RepoPathBuf,
    /// The directory that relative patterns start at, from the workspace's.
    pub directory: String,
    /// The current `tapsel.toml`.
    pub config: Config,
    /// The settings under which the request is analysed. They differ from the current ones if the
    /// change edits those.
    pub change_settings: ChangeSettings,
    /// The patterns that the user is asking about. A broken package that they do not need is no
    /// error.
    pub scope: Scope,
    /// See [`Options::run`]. [`Project::run_under`] adds what the settings say.
    pub run: BazelRun,
    /// Whether a walk shows what the current settings would have done. Otherwise it selects tests
    /// that are owed, and an entry of `ignore` holds only for the commits after the one that added
    /// it.
    pub tries_out_settings: bool,
    /// See [`Options::allow_empty`].
    pub(super) allows_empty: bool,
    pub store: Result<Location>,
    /// See [`Options::facts_file`].
    pub facts_file: Option<PathBuf>,
    /// The facts of the last sync, once they have been read.
    pub(super) facts: OnceLock<Result<Option<Arc<Facts>>>>,
    /// See [`Options::weights`].
    pub weights: RelevanceWeights,
    /// The user's current models.
    pub(crate) models: Models,
    pub(crate) cache: Cache,
    /// The work tree as the first analysis found it.
    pub(crate) work_tree: OnceLock<Tree>,
}

impl Project {
    /// Opens the project for a request. `user_directory` is where the user is, as a real path.
    pub fn open(
        repository: Repository,
        user_directory: &Path,
        request: Request,
        options: &Options,
    ) -> Result<Project> {
        let _span = tracing::info_span!("resolve the request").entered();
        let commits = Commits::resolve(&repository, &request, options)?;
        let user_directory = repository.relative(user_directory).unwrap_or_default();
        let finder = WorkspaceFinder {
            repository: &repository,
            tree: &commits.head.tree,
            with_work_tree: commits.with_work_tree,
        };
        let root = match &options.workspace {
            Some(path) => finder.named(path)?,
            None => finder.nearest(&user_directory)?,
        };
        let workspace = RepoPath::new(&root);
        let directory = match RepoPath::new(&user_directory).relative_to(workspace) {
            Some(inside) => inside.to_string(),
            None => String::new(),
        };

        let source = FileSource {
            work_dir: repository.work_dir.as_deref(),
            tree: &commits.head.tree,
        };
        let current = Settings::read(source, workspace)?;
        let change_settings =
            change_settings(&repository, &request, &commits, &current, workspace)?;
        Ok(Project {
            cache: options.cache(&repository, &current.config),
            store: options.store(&repository),
            facts_file: options.facts_file.clone(),
            facts: OnceLock::new(),
            weights: options.weights,
            repository,
            request,
            base: commits.base,
            head: commits.head,
            with_work_tree: commits.with_work_tree,
            root: workspace.to_owned(),
            directory,
            config: current.config,
            change_settings,
            scope: Scope::default(),
            run: options.run.clone(),
            tries_out_settings: false,
            allows_empty: options.allow_empty,
            models: current.models,
            work_tree: OnceLock::new(),
        })
    }

    /// Opens the project at one commit, or with no `revision` at the work tree.
    pub fn at(
        repository: Repository,
        user_directory: &Path,
        revision: Option<&str>,
        options: &Options,
    ) -> Result<Project> {
        let request = match revision {
            Some(name) => Request::Revisions(Revisions::Between(name.into(), name.into())),
            None => Request::Files(Vec::new()),
        };
        Self::open(repository, user_directory, request, options)
    }

    /// The workspace's directory on disk. A bare repository has none.
    pub fn work_dir(&self) -> Option<PathBuf> {
        Some(self.repository.work_dir.as_ref()?.join(&self.root))
    }

    /// The tree at the end of the change, with the work tree's edits once those have been read.
    pub fn head_tree(&self) -> &Tree {
        self.work_tree.get().unwrap_or(&self.head.tree)
    }

    /// The id of the commit that the change starts from, unless files are named.
    pub fn base_id(&self) -> Option<Id> {
        self.base.as_ref().map(|base| base.id)
    }

    /// The id of the commit that the change ends at, unless it ends at the work tree.
    pub fn head_id(&self) -> Option<Id> {
        if self.with_work_tree {
            None
        } else {
            Some(self.head.id)
        }
    }

    /// What is known of the Bazel run, with these settings for what the options leave open.
    pub fn run_under(&self, config: &Config) -> BazelRun {
        let mut run = self.run.clone();
        if run.configs.is_none() {
            run.configs = config.configs.clone();
        }
        run
    }

    /// The settings for the change from one commit to another.
    pub fn settings_between(&self, base: &Commit, head: &Commit) -> Result<ChangeSettings> {
        let current = Settings {
            config: self.config.clone(),
            models: self.models.clone(),
        };
        ChangeSettings::between(&current, &base.tree, &head.tree, &self.root)
    }
}

impl Options {
    /// The cache that these options choose. By default it is in the git directory.
    fn cache(&self, repository: &Repository, config: &Config) -> Cache {
        let directory = match &self.cache_dir {
            _ if self.no_cache => None,
            Some(directory) => Some(directory.clone()),
            None => Some(repository.common_dir.join("tapsel-cache")),
        };
        let megabytes = self.cache_megabytes.or(config.cache_megabytes);
        Cache::new(directory, megabytes.unwrap_or(Cache::DEFAULT_MEGABYTES))
    }

    /// The store that these options choose. By default it is in the git directory.
    fn store(&self, repository: &Repository) -> Result<Location> {
        match &self.store {
            Some(location) => location.clone(),
            None => Ok(Location::inside(&repository.common_dir)),
        }
    }
}

/// The commits that a request stands for. The fields are those of [`Project`].
struct Commits {
    base: Option<Commit>,
    head: Commit,
    with_work_tree: bool,
}

impl Commits {
    fn resolve(repository: &Repository, request: &Request, options: &Options) -> Result<Self> {
        let Request::Revisions(revisions) = request else {
            return Ok(Self {
                base: None,
                head: repository.head_or_nothing()?,
                with_work_tree: repository.work_dir.is_some(),
            });
        };
        check_base_is_named(revisions, options.allow_empty)?;
        let comparison = repository.compare(revisions)?;
        Ok(Self {
            base: Some(comparison.base),
            head: comparison.head,
            with_work_tree: comparison.with_work_tree,
        })
    }
}

/// Combines the `current` settings with those on the two sides of the requested change.
fn change_settings(
    repository: &Repository,
    request: &Request,
    commits: &Commits,
    current: &Settings,
    root: &RepoPath,
) -> Result<ChangeSettings> {
    if let Request::Files(paths) = request {
        let paths: Vec<_> = paths
            .iter()
            .cloned()
            .map(RepoPathBuf::from_string)
            .collect();
        return Ok(ChangeSettings::of_named_files(current, &paths, root));
    }
    let Some(base) = &commits.base else {
        return Ok(ChangeSettings::unchanged(current));
    };
    let head = &commits.head.tree;
    // A file that git ignores is the user's own, and no part of any change.
    let config_path = root.join(config::FILE_NAME);
    let is_private = head.resolve(&config_path)?.is_none() && repository.is_ignored(&config_path);
    if commits.with_work_tree && !is_private {
        ChangeSettings::since(current, &base.tree, root)
    } else {
        ChangeSettings::between(current, &base.tree, head, root)
    }
}
