//! The impact of each changelist in a long run, each on its own graph, with no checkout.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::analysis::Extras;
use super::faults::Faults;
use super::open::is_workspace;
use super::settings::{ChangeSettings, Settings};
use super::{Analysis, Project, in_pool, window_start};
use crate::affected::{Change, Seeds, always_run};
use crate::error::{Error, Result};
use crate::git::{Changelist, Commit, Tree};
use crate::graph::{Graph, Graphs, IncrementalGraph, NodeId};
use crate::label::RepoPath;
use crate::pattern::Scope;
use crate::plan::AffectedTarget;
use crate::risk;

/// How many changelists are searched side by side, while the graphs of the next ones are made.
const LARGEST_BATCH: usize = 32;
/// A search may take memory for every node, so a large graph gets smaller batches.
const BATCH_NODES: usize = 8_000_000;

/// One changelist.
pub struct Step {
    pub commit: Commit,
    /// `Name <address>`. For a merge, the author of the merged branch's tip.
    pub author: String,
    /// The same for all the ways in which one person signs.
    pub identity: String,
    /// What `affected` makes of the commit and its first parent, except that a broken file is only a warning.
    /// Successive steps share one graph, and so its ids, for as long as no package changes.
    pub analysis: Analysis,
}

/// A commit's graph.
struct Stage {
    graph: Arc<Graph>,
    always: OnceLock<RoaringBitmap>,
}

/// The history behind a run, newest first.
struct Log {
    changelists: Vec<Changelist>,
    places: HashMap<Vec<u8>, usize>,
}

impl Step {
    /// The affected tests and wildcards, in no order.
    pub fn tests(&self) -> impl Iterator<Item = NodeId> {
        self.analysis
            .affected()
            .filter(|node| self.analysis.runs_by_default(*node))
    }

    /// One for each of them.
    pub fn picks(&self) -> impl Iterator<Item = AffectedTarget<'_>> {
        self.tests().filter_map(|test| self.analysis.pick(test))
    }
}

impl Project {
    /// Visits `commits` in order, each against the one before it and the first against `base`. Returns the last graph.
    pub fn walk(
        &self,
        base: &Commit,
        commits: &[Commit],
        visit: &mut (dyn FnMut(&Step) -> Result<()> + Send),
    ) -> Result<Arc<Graph>> {
        in_pool(|| {
            let line: Vec<&Commit> = [base].into_iter().chain(commits).collect();
            Tree::fetch_steps(&line.iter().map(|commit| &commit.tree).collect::<Vec<_>>())?;
            let start =
                || Graphs::new(&self.cache, &self.root, &self.models, &|| ()).succession(base);
            let (succession, log) = rayon::join(start, || self.log_behind(commits));
            let mut succession = succession.map_err(|problem| at(base, problem))?;
            let batch =
                (BATCH_NODES / succession.graph().id_count().max(1)).clamp(2, LARGEST_BATCH);
            let (mut stages, mut steps) = (vec![Stage::of(succession.graph())], Vec::new());
            // Each round makes the stages of one batch, searches the batch before, and visits the one before that.
            // `stages` starts at `line[searched]`.
            let mut searched = 0;
            while searched < commits.len() || !steps.is_empty() {
                let last = stages
                    .last()
                    .expect("the stages start with a parent")
                    .clone();
                let ahead = &commits[searched + stages.len() - 1..];
                let (visited, (next_stages, next_steps)) = rayon::join(
                    || steps.into_iter().try_for_each(|step| visit(&step)),
                    || {
                        rayon::join(
                            || advance(&mut succession, last, &ahead[..ahead.len().min(batch)]),
                            || self.steps(&line[searched..], &stages, &log),
                        )
                    },
                );
                visited?;
                searched += stages.len() - 1;
                (steps, stages) = (next_steps?, next_stages?);
            }
            Ok(succession.graph())
        })
    }

    /// The settings for the change from one commit to another.
    pub fn settings_between(&self, base: &Commit, head: &Commit) -> Result<ChangeSettings> {
        let current = Settings {
            config: self.config.clone(),
            models: self.models.clone(),
        };
        ChangeSettings::between(&current, &base.tree, &head.tree, RepoPath::new(&self.root))
    }

    fn steps(&self, line: &[&Commit], stages: &[Arc<Stage>], log: &Log) -> Result<Vec<Step>> {
        let step = |(commits, stages): (&[&Commit], &[Arc<Stage>])| {
            self.step([commits[0], commits[1]], &stages[0].graph, &stages[1], log)
                .map_err(|it| at(commits[1], it))
        };
        let steps: Vec<Result<Step>> = line
            .par_windows(2)
            .zip(stages.par_windows(2))
            .map(step)
            .collect();
        steps.into_iter().collect()
    }

    fn step(
        &self,
        [parent, commit]: [&Commit; 2],
        before: &Graph,
        stage: &Stage,
        log: &Log,
    ) -> Result<Step> {
        let settings = self.settings_between(parent, commit)?;
        let load = |graphs: &mut Graphs| {
            let before = graphs.of_commit(parent)?;
            let after = graphs.near(&before, &commit.tree)?;
            let change = Change::between(&parent.tree, &commit.tree, &self.root)?;
            Ok((Some(before), after, change))
        };
        let modelled = self.search_model_versions(&settings, load)?;
        // A commit that edits a model needs graphs of its own, in which that model is not trusted.
        let mut own_graphs = None;
        if !settings.model_versions.is_empty() {
            let mut graphs = Graphs::new(&self.cache, &self.root, &settings.models, &|| ());
            let (before, after, _) = load(&mut graphs)?;
            own_graphs = before.map(|before| (before, Stage::of(Arc::new(after))));
        }
        let (before, stage) = match &own_graphs {
            Some((before, stage)) => (before, &**stage),
            None => (before, stage),
        };
        let graph = &stage.graph;
        let change = Change::between(&parent.tree, &commit.tree, &self.root)?;
        let (author, identities) = (
            self.repository.author(commit.id),
            self.repository.identities(&commit.tree),
        );
        let risks = risk::assess(&change.paths, log.as_of(commit), &identities);
        let tags = &settings.config.always_run_tags;
        let always = if *tags == self.config.always_run_tags {
            stage.always.get_or_init(|| always_run(graph, tags)).clone()
        } else {
            always_run(graph, tags)
        };
        let extras = Extras {
            config: &settings.config,
            always,
            modelled: &modelled,
        };
        let judge = |seeds: &Seeds, change: &Change| {
            let mut warnings = settings.warnings.clone();
            warnings.extend(Faults::find(before, graph, change, &Scope::default()).warnings);
            warnings.extend_from_slice(&seeds.warnings);
            if !is_workspace(&commit.tree, &self.root) {
                warnings.push(
                    "this commit has no MODULE.bazel or WORKSPACE file, so Bazel cannot test it"
                        .into(),
                );
            }
            Ok(warnings)
        };
        let mut analysis = Analysis::of(
            self,
            Some(before),
            graph.clone(),
            change,
            risks,
            extras,
            judge,
        )?;
        (analysis.base, analysis.head) = (Some(parent.id), Some(commit.id));
        Ok(Step {
            commit: commit.clone(),
            identity: identities(&author),
            author,
            analysis,
        })
    }

    fn log_behind(&self, commits: &[Commit]) -> Log {
        let since = commits.iter().map(window_start).min().unwrap_or_default();
        let most = commits.len() + risk::MAX_CHANGELISTS;
        let changelists = commits
            .last()
            .map(|last| self.repository.log(last, since, most, &[]).0)
            .unwrap_or_default();
        Log {
            places: changelists
                .iter()
                .map(|changelist| changelist.id.clone())
                .zip(0..)
                .collect(),
            changelists,
        }
    }
}

impl Stage {
    fn of(graph: Arc<Graph>) -> Arc<Stage> {
        Arc::new(Stage {
            graph,
            always: OnceLock::new(),
        })
    }
}

impl Log {
    /// What `affected` reads at this commit.
    fn as_of(&self, commit: &Commit) -> &[Changelist] {
        let earlier = self
            .places
            .get(commit.id.as_bytes())
            .map_or(&[][..], |place| &self.changelists[*place..]);
        let recent = earlier.iter().take(risk::MAX_CHANGELISTS);
        &earlier[..recent
            .take_while(|changelist| changelist.time >= window_start(commit))
            .count()]
    }
}

/// `last`, then the stage of each commit.
fn advance(
    succession: &mut IncrementalGraph,
    mut last: Arc<Stage>,
    commits: &[Commit],
) -> Result<Vec<Arc<Stage>>> {
    let mut stages = vec![last.clone()];
    for commit in commits {
        succession
            .advance(&commit.tree)
            .map_err(|problem| at(commit, problem))?;
        if !Arc::ptr_eq(&last.graph, &succession.graph()) {
            last = Stage::of(succession.graph());
        }
        stages.push(last.clone());
    }
    Ok(stages)
}

fn at(commit: &Commit, problem: Error) -> Error {
    Error {
        message: format!(
            "at commit {:.10}: {}",
            commit.id.to_string(),
            problem.message
        ),
        ..problem
    }
}
