//! tapsel's graph and Bazel's for one revision, with the questions that every comparison asks of
//! them.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::bazel::{self, Targets};
use crate::error::Result;
use crate::git::Tree;
use crate::graph::{Graph, NodeId};
use crate::label::{BUILD_FILES, Label, PackageId, RepoNameBuf, RepoPath};
use crate::package::{ImplicitNode, NodeKind};
use crate::project::Project;

/// An edge of tapsel's graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub input: NodeId,
    /// The node that depends on the input.
    pub user: NodeId,
}

/// Both graphs of the head revision.
pub struct GraphPair<'p> {
    pub project: &'p Project,
    /// tapsel's graph.
    pub graph: &'p Graph,
    /// Bazel's graph.
    pub bazel: &'p Targets,
    /// The tests that `bazel test //...` runs.
    pub runnable: BTreeSet<&'p str>,
    /// Where Bazel saw the root of the git repository.
    pub directory: &'p Path,
    /// Every edge of tapsel's graph.
    pub edges: HashSet<Edge>,
    /// The external repositories that each package uses in tapsel's graph.
    pub used_repos: HashMap<&'p PackageId, BTreeSet<RepoNameBuf>>,
    /// The files that tapsel saw.
    tree: Tree,
}

impl<'p> GraphPair<'p> {
    pub fn new(
        project: &'p Project,
        graph: &'p Graph,
        bazel: &'p Targets,
        directory: &'p Path,
    ) -> Result<Self> {
        let tree = if project.with_work_tree {
            project.repository.work_tree(&project.head.tree)?
        } else {
            project.head.tree.clone()
        };
        let mut edges = HashSet::default();
        let mut used_repos: HashMap<&PackageId, BTreeSet<RepoNameBuf>> = HashMap::default();
        for input in graph.nodes("") {
            edges.extend(graph.dependents(input).map(|user| Edge { input, user }));
            if let Some(ImplicitNode::Repository(repo)) = graph.key(input).implicit() {
                for user in graph.dependents(input) {
                    let repos = used_repos.entry(graph.package_of(user)).or_default();
                    repos.insert(repo.clone());
                }
            }
        }
        let (runnable, _) = bazel.runnable("//");
        Ok(Self {
            project,
            graph,
            bazel,
            runnable,
            directory,
            edges,
            used_repos,
            tree,
        })
    }

    /// Returns the node of a target that tapsel saw declared.
    pub fn declared(&self, label: &str) -> Option<NodeId> {
        let node = self.graph.find(Label::new(label))?;
        match self.graph.kind(node) {
            NodeKind::Missing | NodeKind::Wildcard => None,
            _ => Some(node),
        }
    }

    /// Whether tapsel has an edge from one node straight to another.
    pub fn has_edge(&self, input: NodeId, user: NodeId) -> bool {
        self.edges.contains(&Edge { input, user })
    }

    /// Returns the path of a file's label from the root of the git repository, unless it lies
    /// outside.
    pub fn path_of(&self, label: &str) -> Option<String> {
        let path = self.graph.workspace.repos.path_of(Label::new(label))?;
        RepoPath::ROOT.resolve(&path).map(String::from)
    }

    /// Whether Bazel's answer shows what this label's package holds. It has nothing on one that
    /// failed to load.
    pub fn is_checked(&self, label: &str) -> bool {
        self.bazel.errors.is_empty() || self.bazel.has_loaded(label)
    }

    /// Whether a label is a source file that is on disk, and that git ignores.
    pub fn is_ignored(&self, label: &str) -> bool {
        let target = self.bazel.get(label);
        if target.is_some_and(|target| target.kind != bazel::Kind::Source) {
            return false;
        }
        let Some(path) = self.path_of(label) else {
            return false;
        };
        matches!(self.tree.resolve(&path), Ok(None)) && self.directory.join(path).exists()
    }
}

/// The labels that a package's build file may have.
pub fn build_file_labels(package: &str) -> [String; BUILD_FILES.len()] {
    BUILD_FILES.map(|name| format!("{package}{name}"))
}
