//! Analyses each commit of a long series against the one before it, with no checkout.
//!
//! One graph is updated from commit to commit, which must be done in order. The searches are
//! independent, so the commits go through a pipeline in batches: while the graphs of one batch are
//! made, the batch before it is searched in parallel, and the caller visits the one before that.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::analysis::{Analysis, SearchInputs};
use super::faults::Faults;
use super::git_log::SeriesLog;
use super::model_versions::ModelledTarget;
use super::open::Project;
use super::pool::in_pool;
use super::saved_change::SavedChange;
use super::settings::ChangeSettings;
use super::workspace::is_workspace;
use crate::affected::{Change, always_run};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::git::{Commit, Tree};
use crate::graph::{Graph, GraphLoader, IncrementalGraph, NodeId};
use crate::pattern::Scope;
use crate::plan::AffectedTarget;
use crate::risk;

/// The most commits in a batch.
const MAX_BATCH: usize = 32;
/// A search may take memory for every node, so a large graph gets smaller batches, of about this
/// many nodes in all.
const MAX_BATCH_NODES: usize = 8_000_000;

/// One commit of a walk, and what it affects.
pub struct Step {
    pub commit: Commit,
    /// The commit before it in the walk.
    pub(super) parent: Commit,
    /// The author as `Name <address>`. For a merge, it is the author of the merged branch's tip.
    pub author: String,
    /// The author in a form that is the same for all the ways in which one person signs.
    pub identity: String,
    /// What `tapsel affected` makes of the commit and its first parent, except that a broken file
    /// is only a warning.
    ///
    /// Successive steps share one graph, and so its ids, for as long as no package changes.
    pub analysis: Analysis,
    pub(super) base_graph: Arc<Graph>,
    /// The settings that apply to the commit.
    config: Config,
    modelled: Vec<ModelledTarget>,
}

impl Step {
    /// The commit's change, in a form that outlasts the walk.
    pub fn save(&self) -> SavedChange {
        SavedChange {
            base: self.base_graph.clone(),
            graph: self.analysis.graph.clone(),
            change: self.analysis.change.clone(),
            config: self.config.clone(),
            run: self.analysis.run.clone(),
            modelled: self.modelled.clone(),
        }
    }

    /// The affected tests and wildcards, in no order.
    pub fn tests(&self) -> impl Iterator<Item = NodeId> {
        self.analysis
            .affected()
            .filter(|node| self.analysis.runs_by_default(*node))
    }

    /// The same as [`Step::tests`], each with how the commit affects it.
    pub fn affected_tests(&self) -> impl Iterator<Item = AffectedTarget<'_>> {
        self.tests()
            .filter_map(|test| self.analysis.affected_target(test))
    }
}

/// A commit whose graph has been made.
#[derive(Clone)]
struct LoadedCommit<'c> {
    commit: &'c Commit,
    graph: Arc<Graph>,
    /// The targets that always run under the current settings. Commits that share a graph share
    /// these too.
    always: Arc<OnceLock<RoaringBitmap>>,
}

impl<'c> LoadedCommit<'c> {
    fn new(commit: &'c Commit, graph: Arc<Graph>) -> Self {
        Self {
            commit,
            graph,
            always: Arc::default(),
        }
    }
}

impl Project {
    /// Visits `commits` in order, each against the one before it and the first against `base`.
    /// Returns the last graph.
    pub fn walk(
        &self,
        base: &Commit,
        commits: &[Commit],
        visit: &mut (dyn FnMut(&Step) -> Result<()> + Send),
    ) -> Result<Arc<Graph>> {
        let _span = tracing::info_span!("walk the commits", commits = commits.len()).entered();
        in_pool(|| {
            let mut trees = vec![&base.tree];
            trees.extend(commits.iter().map(|commit| &commit.tree));
            Tree::fetch_steps(&trees)?;
            let (graph, log) = rayon::join(
                || self.loader(&self.models, &|| ()).incremental(base),
                || SeriesLog::read(&self.repository, commits),
            );
            let mut graph = graph.map_err(|error| at_commit(base, error))?;
            let node_count = graph.graph().id_count().max(1);
            let mut batches = commits.chunks((MAX_BATCH_NODES / node_count).clamp(2, MAX_BATCH));

            // A batch to search starts with the parent of its first commit.
            let mut to_search = vec![LoadedCommit::new(base, graph.graph())];
            let mut to_visit: Vec<Step> = Vec::new();
            loop {
                let to_load = batches.next().unwrap_or_default();
                if to_load.is_empty() && to_search.len() == 1 && to_visit.is_empty() {
                    return Ok(graph.graph());
                }
                let parent = to_search.last().expect("a batch has a parent").clone();
                let (visited, (loaded, searched)) = rayon::join(
                    || visit_all(to_visit, visit),
                    || {
                        rayon::join(
                            || load_batch(&mut graph, parent, to_load),
                            || self.search_batch(&to_search, &log),
                        )
                    },
                );
                // The error of the oldest commit comes first.
                visited?;
                to_visit = searched?;
                to_search = loaded?;
            }
        })
    }

    /// Analyses each commit of a batch but the first, against the one before it.
    fn search_batch(&self, batch: &[LoadedCommit], log: &SeriesLog) -> Result<Vec<Step>> {
        let steps: Vec<Result<Step>> = batch
            .par_windows(2)
            .map(|pair| {
                let step = self.step(&pair[0], &pair[1], log);
                step.map_err(|error| at_commit(pair[1].commit, error))
            })
            .collect();
        // Collecting in parallel would give any of the errors, and not the first.
        steps.into_iter().collect()
    }

    /// Analyses one commit against its parent.
    fn step(&self, parent: &LoadedCommit, child: &LoadedCommit, log: &SeriesLog) -> Result<Step> {
        let commit = child.commit;
        let settings = self.settings_between(parent.commit, commit)?;
        let load =
            |loader: &mut GraphLoader| self.load_between(loader, parent.commit, &commit.tree);
        let modelled = self.search_model_versions(&settings, load)?;

        let mut base_graph = parent.graph.clone();
        let mut head = child.clone();
        if !settings.model_versions.is_empty() {
            // A commit that edits a model needs graphs of its own, in which that model is not
            // trusted.
            let own = load(&mut self.loader(&settings.models, &|| ()))?;
            base_graph = Arc::new(own.base.expect("a commit's graph was loaded"));
            head = LoadedCommit::new(commit, Arc::new(own.head));
        }

        let mut ignore = settings.config.ignore.clone();
        if !self.tries_out_settings {
            ignore.retain(|entry| settings.ignored_by_base.contains(entry));
        }
        let change = Change::between(&parent.commit.tree, &commit.tree, &self.root)?;
        let identity_of = self.repository.identities(&commit.tree);
        let faults = Faults::find(&base_graph, &head.graph, &change, &Scope::default());
        let mut analysis = Analysis::search(SearchInputs {
            base: Some(parent.commit.id),
            head: Some(commit.id),
            base_graph: Some(&base_graph),
            always: self.always_run_at(&head, &settings),
            graph: head.graph,
            risks: risk::assess(&change.paths, log.as_of(commit), &identity_of),
            change,
            run: self.run_under(&settings.config),
            triggers: &settings.config.triggers,
            current_triggers: &self.config.triggers,
            ignore: &ignore,
            modelled: &modelled,
            warnings: [&settings.warnings[..], &faults.warnings].concat(),
        });
        if !is_workspace(&commit.tree, &self.root) {
            let warning =
                "this commit has no MODULE.bazel or WORKSPACE file, so Bazel cannot test it";
            analysis.warnings.push(warning.into());
        }
        let author = self.repository.author(commit.id);
        Ok(Step {
            commit: commit.clone(),
            parent: parent.commit.clone(),
            identity: identity_of(&author),
            author,
            analysis,
            base_graph,
            config: settings.config,
            modelled,
        })
    }

    /// The targets that always run at a commit. Finding them reads the whole graph, so the usual
    /// answer is kept.
    fn always_run_at(&self, loaded: &LoadedCommit, settings: &ChangeSettings) -> RoaringBitmap {
        let tags = &settings.config.always_run_tags;
        if *tags != self.config.always_run_tags {
            return always_run(&loaded.graph, tags);
        }
        loaded
            .always
            .get_or_init(|| always_run(&loaded.graph, tags))
            .clone()
    }
}

/// Advances the graph through `commits`. Returns `parent`, and then each of them with its graph.
fn load_batch<'c>(
    graph: &mut IncrementalGraph,
    parent: LoadedCommit<'c>,
    commits: &'c [Commit],
) -> Result<Vec<LoadedCommit<'c>>> {
    let mut trees = vec![&parent.commit.tree];
    trees.extend(commits.iter().map(|commit| &commit.tree));
    graph.read_ahead(&trees);

    let mut batch = vec![parent.clone()];
    let mut latest = parent;
    for commit in commits {
        graph
            .advance(&commit.tree)
            .map_err(|error| at_commit(commit, error))?;
        if Arc::ptr_eq(&latest.graph, &graph.graph()) {
            latest.commit = commit;
        } else {
            latest = LoadedCommit::new(commit, graph.graph());
        }
        batch.push(latest.clone());
    }
    Ok(batch)
}

/// Visits the steps in order, and frees each as soon as it has been seen.
fn visit_all(steps: Vec<Step>, visit: &mut (dyn FnMut(&Step) -> Result<()> + Send)) -> Result<()> {
    for step in steps {
        visit(&step)?;
    }
    Ok(())
}

/// Says at which commit an error arose.
fn at_commit(commit: &Commit, error: Error) -> Error {
    error.during(format!("at commit {:.10}", commit.id.to_string()))
}
