//! Finds the repository, the revisions, the workspace and the settings.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Request;
use super::settings::{ChangeSettings, FileSource, Models, Settings};
use super::span::check_base_is_named;
use crate::config::{self, Config};
use crate::error::{Error, Result};
use crate::git::{Commit, Comparison, Kind, Repository, Revisions, Tree, name_of};
use crate::graph::Cache;
use crate::label::{self, RepoPath, RepoPathBuf};
use crate::loading::MARKERS;
use crate::pattern::Scope;
use crate::store::Location;

/// Settings that come from flags or the environment, and so win over `tapsel.toml`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The workspace's folder, from the root of the git repository.
    pub workspace: Option<String>,
    pub cache_dir: Option<PathBuf>,
    pub cache_megabytes: Option<u64>,
    pub no_cache: bool,
    /// Whether revisions that span no commit and no edit are accepted.
    pub allow_empty: bool,
    /// An error here stops only the work that needs a store.
    pub store: Option<Result<Location>>,
}

pub struct Project {
    pub repository: Repository,
    pub request: Request,
    /// Absent when files are named.
    pub base: Option<Commit>,
    pub head: Commit,
    /// Whether the changes in the work tree go on top of `head`.
    pub with_work_tree: bool,
    /// The workspace's folder, from the root of the git repository.
    pub root: String,
    /// The folder that relative patterns start at, from the workspace's.
    pub folder: String,
    /// The current `tapsel.toml`. The request is analysed under `change_settings`.
    pub config: Config,
    pub change_settings: ChangeSettings,
    /// The patterns that the user is asking about. A broken package that they do not need is no error.
    pub scope: Scope,
    pub(super) allows_empty: bool,
    pub store: Result<Location>,
    pub(crate) models: Models,
    pub(crate) cache: Cache,
    /// As the first analysis found it.
    pub(crate) work_tree: OnceLock<Tree>,
}

impl Project {
    /// `folder` is where the user is, as a real path.
    pub fn open(
        repository: Repository,
        folder: &Path,
        request: Request,
        options: &Options,
    ) -> Result<Project> {
        let (base, head, with_work_tree) = match &request {
            Request::Revisions(revisions) => {
                check_base_is_named(revisions, options.allow_empty)?;
                let Comparison {
                    base,
                    head,
                    with_work_tree,
                } = repository.compare(revisions)?;
                (Some(base), head, with_work_tree)
            }
            Request::Files(_) => (
                None,
                repository.head_or_nothing()?,
                repository.work_dir.is_some(),
            ),
        };
        let files = Files {
            disk: repository.work_dir.as_deref(),
            tree: &head.tree,
        };
        let folder = repository.relative(folder).unwrap_or_default();
        let chosen = options.workspace.as_deref().map(|path| {
            let inside = match Path::new(path).has_root() {
                true => dunce::canonicalize(path)
                    .ok()
                    .and_then(|real| repository.relative(&real)),
                false => name_of(Path::new(path)),
            };
            inside.ok_or_else(|| {
                Error::request(format!("the workspace {path} is outside the repository"))
                    .hint("use -C to go there")
            })
        });
        let root = files.workspace(chosen.transpose()?.as_deref(), &folder, with_work_tree)?;
        let workspace = RepoPath::new(&root);
        let source = FileSource {
            work_dir: repository.work_dir.as_deref(),
            tree: &head.tree,
        };
        let current = Settings::read(source, workspace)?;
        // A file that git ignores is the user's own, and no part of any change.
        let config_path = workspace.join(config::FILE_NAME);
        let is_private =
            head.tree.resolve(&config_path)?.is_none() && repository.is_ignored(&config_path);
        let change_settings = match (&request, &base) {
            (Request::Files(paths), _) => {
                let paths: Vec<_> = paths
                    .iter()
                    .cloned()
                    .map(RepoPathBuf::from_string)
                    .collect();
                ChangeSettings::of_named_files(&current, &paths, workspace)
            }
            (_, Some(base)) if with_work_tree && !is_private => {
                ChangeSettings::since(&current, &base.tree, workspace)?
            }
            (_, Some(base)) => {
                ChangeSettings::between(&current, &base.tree, &head.tree, workspace)?
            }
            (_, None) => ChangeSettings::unchanged(&current),
        };
        let Settings { config, models } = current;
        let cache_dir = options
            .cache_dir
            .clone()
            .unwrap_or_else(|| repository.common_dir.join("tapsel-cache"));
        let megabytes = options
            .cache_megabytes
            .or(config.cache_megabytes)
            .unwrap_or(Cache::DEFAULT_MEGABYTES);
        let cache = Cache::new((!options.no_cache).then_some(cache_dir), megabytes);
        let folder = label::below(&root, &folder).unwrap_or_default().to_owned();
        let store = options
            .store
            .clone()
            .unwrap_or_else(|| Ok(Location::inside(&repository.common_dir)));
        let work_tree = OnceLock::new();
        Ok(Project {
            repository,
            request,
            base,
            head,
            with_work_tree,
            root,
            folder,
            config,
            change_settings,
            scope: Scope::default(),
            allows_empty: options.allow_empty,
            store,
            models,
            cache,
            work_tree,
        })
    }

    /// The project at one commit, or at the work tree.
    pub fn at(
        repository: Repository,
        folder: &Path,
        revision: Option<&str>,
        options: &Options,
    ) -> Result<Project> {
        let commit = revision.map(|revision| {
            Request::Revisions(Revisions::Between(revision.into(), revision.into()))
        });
        Self::open(
            repository,
            folder,
            commit.unwrap_or(Request::Files(Vec::new())),
            options,
        )
    }

    /// The workspace's folder on disk.
    pub fn work_dir(&self) -> Option<PathBuf> {
        Some(self.repository.work_dir.as_ref()?.join(&self.root))
    }
}

pub(crate) fn is_workspace(tree: &Tree, folder: &str) -> bool {
    let mut found = MARKERS
        .iter()
        .filter_map(|marker| tree.resolve(&label::join(folder, marker)).ok()?);
    found.any(|(_, entry)| entry.kind.is_file())
}

/// The work tree, and the head commit for what a sparse or bare clone does not have on disk.
struct Files<'f> {
    disk: Option<&'f Path>,
    tree: &'f Tree,
}

impl Files<'_> {
    fn is_workspace(&self, folder: &str, with_work_tree: bool) -> bool {
        let is_on_disk = |disk: &Path| {
            MARKERS
                .iter()
                .any(|marker| disk.join(folder).join(marker).is_file())
        };
        is_workspace(self.tree, folder) || with_work_tree && self.disk.is_some_and(is_on_disk)
    }

    /// The nearest workspace at or above `folder`.
    fn workspace(
        &self,
        chosen: Option<&str>,
        folder: &str,
        with_work_tree: bool,
    ) -> Result<String> {
        let start = chosen.unwrap_or(folder);
        let mut around =
            label::ancestors(start).take(if chosen.is_some() { 1 } else { usize::MAX });
        if let Some(root) = around.find(|folder| self.is_workspace(folder, with_work_tree)) {
            return Ok(root.to_owned());
        }
        let mut below = Vec::new();
        if let Some((_, entry)) = self
            .tree
            .resolve(start)?
            .filter(|(_, entry)| entry.kind == Kind::Folder)
        {
            let listing = self.tree.listing(entry.id)?;
            let folders = listing
                .iter()
                .filter(|entry| entry.kind == Kind::Folder)
                .map(|entry| label::join(start, &entry.name));
            below.extend(folders.filter(|folder| self.is_workspace(folder, false)));
        }
        let place = if start.is_empty() {
            "the repository's root"
        } else {
            start
        };
        let problem = Error::request(format!(
            "no Bazel workspace at {place}: there is no MODULE.bazel, REPO.bazel or WORKSPACE file"
        ));
        Err(match &below[..] {
            [] => problem
                .hint("run tapsel inside a Bazel workspace, or name its folder with --workspace"),
            _ => problem.hint(format!("choose one with --workspace: {}", below.join(", "))),
        })
    }
}
