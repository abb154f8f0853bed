//! Loads the graphs on the two sides of a change, and the diff between them.
//!
//! A commit's graph can come from the cache. That of the work tree is derived from the graph of the
//! commit below it.

use std::thread;

use tracing::info_span;

use super::model_versions::ModelledTarget;
use super::open::Project;
use super::pool::in_pool;
use super::request::Request;
use super::settings::{ChangeSettings, Models};
use super::workspace::is_workspace;
use crate::affected::Change;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{Commit, Tree};
use crate::graph::{Graph, GraphLoader};

/// A change, with the graphs before and after it.
pub struct ChangeGraphs {
    /// The graph before the change. It is absent if it is the same as `head`.
    pub base: Option<Graph>,
    pub head: Graph,
    pub change: Change,
}

impl ChangeGraphs {
    /// The graph before the change.
    pub fn base(&self) -> &Graph {
        self.base.as_ref().unwrap_or(&self.head)
    }
}

/// The end of a change: the head commit, with the work tree's edits if they count.
struct Head {
    tree: Tree,
    graph: Graph,
}

impl Project {
    /// Loads the graph of the head alone. `on_package` is called for each package that is
    /// evaluated.
    pub fn graph(&self, on_package: &(dyn Fn() + Sync)) -> Result<Graph> {
        let mut loader = self.loader(&self.models, on_package);
        let (head, _) = in_pool(|| self.load_head(&mut loader, None))?;
        Ok(head.graph)
    }

    /// Loads the graph of the head commit as it is without a sync.
    pub fn graph_without_facts(&self) -> Result<Graph> {
        let mut loader = GraphLoader::new(&self.cache, &self.root, &self.models, None, &|| ());
        in_pool(|| loader.of_commit(&self.head))
    }

    /// Returns a loader of this workspace's graphs under some version of the user's models.
    pub(super) fn loader<'l>(
        &'l self,
        models: &'l Models,
        on_package: &'l (dyn Fn() + Sync),
    ) -> GraphLoader<'l> {
        GraphLoader::new(&self.cache, &self.root, models, self.facts(), on_package)
    }

    /// Loads the change that was requested.
    pub(super) fn load_request(&self, loader: &mut GraphLoader) -> Result<ChangeGraphs> {
        match &self.request {
            Request::Files(paths) => self.load_named_files(loader, paths),
            Request::Revisions(_) => self.load_revisions(loader),
        }
    }

    /// Loads the change from a commit to any tree.
    pub(super) fn load_between(
        &self,
        loader: &mut GraphLoader,
        base: &Commit,
        head: &Tree,
    ) -> Result<ChangeGraphs> {
        let base_graph = loader.of_commit(base)?;
        Ok(ChangeGraphs {
            head: loader.of_tree(head, &base_graph)?,
            base: Some(base_graph),
            change: Change::between(&base.tree, head, &self.root)?,
        })
    }

    /// Lists what a change affects under each version of the models that it edits. `load` loads the
    /// change.
    pub(super) fn search_model_versions(
        &self,
        settings: &ChangeSettings,
        load: impl Fn(&mut GraphLoader) -> Result<ChangeGraphs>,
    ) -> Result<Vec<ModelledTarget>> {
        let mut targets = Vec::new();
        for models in &settings.model_versions {
            let _span = info_span!("search under a version of the models").entered();
            match load(&mut self.loader(models, &|| ())) {
                Ok(graphs) => targets.extend(ModelledTarget::find_all(
                    graphs.base(),
                    &graphs.head,
                    &graphs.change,
                    &settings.config,
                    &self.run_under(&settings.config),
                )),
                // An old model that does not evaluate knew no dependencies, and this change may be
                // the one that mends it.
                Err(error) if error.kind == ErrorKind::Workspace && *models != self.models => {}
                Err(error) => return Err(error),
            }
        }
        Ok(targets)
    }

    fn load_named_files(&self, loader: &mut GraphLoader, paths: &[String]) -> Result<ChangeGraphs> {
        let (head, _) = self.load_head(loader, None)?;
        let (change, base_tree) = Change::named(paths.to_vec(), &head.tree)?;
        let mut base = None;
        if base_tree.root != head.tree.root {
            base = Some(loader.of_tree(&base_tree, &head.graph)?);
        }
        Ok(ChangeGraphs {
            base,
            head: head.graph,
            change,
        })
    }

    fn load_revisions(&self, loader: &mut GraphLoader) -> Result<ChangeGraphs> {
        let base = self.base.as_ref().unwrap_or(&self.head);
        // The diff comes first because it also fetches, in one request, what a partial clone lacks
        // for the base.
        let mut change = self.diff(base, &self.head.tree)?;
        let (head, base_graph) = self.load_head(loader, Some(base))?;
        if head.tree.root != self.head.tree.root {
            change = self.diff(base, &head.tree)?;
        }
        Ok(ChangeGraphs {
            base: base_graph,
            head: head.graph,
            change,
        })
    }

    fn diff(&self, base: &Commit, head: &Tree) -> Result<Change> {
        let _span = info_span!("diff the trees").entered();
        Change::between(&base.tree, head, &self.root)
    }

    /// Loads the head, and the graph of `base` if one is given.
    ///
    /// Reading a large work tree is slow, so git does that while the graphs of the commits are
    /// loaded.
    fn load_head(
        &self,
        loader: &mut GraphLoader,
        base: Option<&Commit>,
    ) -> Result<(Head, Option<Graph>)> {
        let span = info_span!("load the graphs").entered();
        let span: &tracing::Span = &span;
        thread::scope(|scope| {
            let mut reader = None;
            if self.with_work_tree {
                let read = || span.in_scope(|| self.repository.work_tree(&self.head.tree));
                reader = Some(scope.spawn(read));
            }
            let mut head = Head {
                graph: loader.of_commit(&self.head)?,
                tree: self.head.tree.clone(),
            };
            let base_graph = match base {
                Some(base) => Some(loader.of_commit(base)?),
                None => None,
            };
            if let Some(reader) = reader {
                let work_tree = reader
                    .join()
                    .expect("reading the work tree does not panic")?;
                head = self.apply_work_tree(loader, head, work_tree)?;
            }
            Ok((head, base_graph))
        })
    }

    /// Puts the work tree's edits on top of the head commit.
    fn apply_work_tree(
        &self,
        loader: &mut GraphLoader,
        committed: Head,
        tree: Tree,
    ) -> Result<Head> {
        self.work_tree.get_or_init(|| tree.clone());
        if is_workspace(&committed.tree, &self.root) && !is_workspace(&tree, &self.root) {
            let message = "the work tree has lost its MODULE.bazel or WORKSPACE file";
            return Err(Error::workspace(message).hint("restore it, or compare commits with A..B"));
        }
        let mut graph = committed.graph;
        if tree.root != committed.tree.root {
            graph = loader.of_tree(&tree, &graph)?;
        }
        Ok(Head { tree, graph })
    }
}
