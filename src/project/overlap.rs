//! Finds whether two branches can affect a common target once both are merged.
//!
//! Their own lists of affected targets do not tell, since one branch may add an edge to a file that
//! the other edits. So each branch is also searched as a change to the other. A target that one
//! branch then leaves alone is, after both, just as it was tested with the other.

use std::collections::BTreeSet;

use super::open::Project;
use super::pool::in_pool;
use super::settings::{ChangeSettings, Settings};
use crate::affected::{Change, Costs, Reach, Seeds, ignored_nodes};
use crate::error::Result;
use crate::git::{Merged, Revisions, Tree};
use crate::graph::Graph;
use crate::label::{LabelBuf, RepoPathBuf};
use crate::query::label_of;

/// What two branches have in common.
pub enum Overlap {
    /// They cannot be merged, with the base or with each other, at these paths.
    Conflicts(Vec<RepoPathBuf>),
    /// One edits a model, so what either affects is not known.
    EditedModel,
    /// The targets that both affect, which may be none.
    Targets(BTreeSet<LabelBuf>),
}

impl Overlap {
    /// Whether the branches must be tested together.
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Targets(targets) if targets.is_empty())
    }
}

/// A tree and its graph.
struct State {
    tree: Tree,
    graph: Graph,
}

impl Project {
    /// Compares two branches that are to be merged into the project's head. `on_package` is called
    /// for each package that is evaluated.
    pub fn overlap(&self, branches: [&str; 2], on_package: &(dyn Fn() + Sync)) -> Result<Overlap> {
        let first = self.merge_branch(branches[0])?;
        let second = self.merge_branch(branches[1])?;
        let both = self.head.tree.merge(&first.tree, &second.tree)?;
        let conflicts = [first.conflicts, second.conflicts, both.conflicts].concat();
        if !conflicts.is_empty() {
            let distinct = BTreeSet::from_iter(conflicts);
            return Ok(Overlap::Conflicts(Vec::from_iter(distinct)));
        }
        in_pool(|| {
            let mut loader = self.loader(&self.models, on_package);
            let base = State {
                graph: loader.of_commit(&self.head)?,
                tree: self.head.tree.clone(),
            };
            self.check_platform(&base.graph)?;
            let load = |tree: Tree| -> Result<State> {
                let graph = loader.of_tree(&tree, &base.graph)?;
                Ok(State { tree, graph })
            };
            let first = load(first.tree)?;
            let second = load(second.tree)?;
            let both = load(both.tree)?;

            let by_first = self.affected_by([(&base, &first), (&second, &both)])?;
            let by_second = self.affected_by([(&base, &second), (&first, &both)])?;
            Ok(match by_first.zip(by_second) {
                Some((by_first, by_second)) => Overlap::Targets(&by_first & &by_second),
                None => Overlap::EditedModel,
            })
        })
    }

    /// Merges a branch into the head, which may have moved on since it forked.
    fn merge_branch(&self, branch: &str) -> Result<Merged> {
        let revisions = Revisions::Branch(self.head.id.to_string(), branch.into());
        let fork = self.repository.compare(&revisions)?;
        fork.base.tree.merge(&self.head.tree, &fork.head.tree)
    }

    /// The rules that some changes affect, unless one of them edits a model. A test that runs for
    /// every change does not count for that.
    fn affected_by(&self, changes: [(&State, &State); 2]) -> Result<Option<BTreeSet<LabelBuf>>> {
        let current = Settings {
            config: self.config.clone(),
            models: self.models.clone(),
        };
        let mut labels = BTreeSet::new();
        for (base, head) in changes {
            let settings = ChangeSettings::between(&current, &base.tree, &head.tree, &self.root)?;
            if settings.models != self.models {
                return Ok(None);
            }
            let config = &settings.config;
            let change = Change::between(&base.tree, &head.tree, &self.root)?;
            let run = self.run_under(config);
            let graph = &head.graph;
            let mut seeds = Seeds::new(&base.graph, graph, &change, &config.triggers, &run);
            seeds.barriers = ignored_nodes(&base.graph, graph, &config.ignore);
            let (reach, _) = Reach::search(&seeds, &Costs::default());
            for (node, _) in reach.nodes() {
                if graph.kind(node).is_rule() {
                    labels.insert(label_of(graph, node).into_owned());
                }
            }
        }
        Ok(Some(labels))
    }
}
