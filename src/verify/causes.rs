//! Guesses why tapsel and Bazel differ.

use std::path::Path;

use foldhash::HashSet;
use itertools::Itertools;

use crate::bazel::{self, Targets};
use crate::error::Result;
use crate::git::Tree;
use crate::graph::{Graph, NodeId};
use crate::label;
use crate::loading::{Kind, hubs};
use crate::project::Project;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Bazel reads a file that is in no commit and no status.
    Ignored,
    /// Why the package is unsure.
    Unsure(String),
    /// A rule or macro that tapsel knows only by a model, or not at all.
    External {
        function: String,
        repositories: Vec<String>,
    },
    /// The same, where it only adds targets.
    Helper {
        function: String,
        repositories: Vec<String>,
    },
    /// tapsel names a target that Bazel does not have.
    Absent,
    /// A trigger or a tag in `tapsel.toml`.
    Configured,
    /// A flag, a toolchain or an external repository changed, for which `bazel query` has no edge.
    BeyondQuery,
    /// A definition changed in a way that no rule's inputs show.
    Definition,
    /// Only the text of the `.bzl` files behind a rule changed.
    RuleText,
    /// tapsel has an edge that Bazel does not.
    WiderGraph,
    Unexplained,
}

/// Both graphs of the head revision.
pub struct Judge<'j> {
    pub project: &'j Project,
    pub graph: &'j Graph,
    pub bazel: &'j Targets,
    /// Where Bazel saw the root of the git repository.
    pub folder: &'j Path,
    /// tapsel's, each as a node and one that names it.
    pub edges: HashSet<(NodeId, NodeId)>,
    tree: Tree,
}

impl<'j> Judge<'j> {
    pub fn new(
        project: &'j Project,
        graph: &'j Graph,
        bazel: &'j Targets,
        folder: &'j Path,
    ) -> Result<Self> {
        let tree = &project.head.tree;
        let tree = if project.with_work_tree {
            project.repository.work_tree(tree)?
        } else {
            tree.clone()
        };
        let edges = graph
            .nodes("")
            .flat_map(|node| graph.dependents(node).map(move |user| (node, user)))
            .collect();
        Ok(Self {
            project,
            graph,
            bazel,
            folder,
            edges,
            tree,
        })
    }

    /// The node of a target that tapsel saw declared.
    pub fn declared(&self, label: &str) -> Option<NodeId> {
        self.graph
            .find(label)
            .filter(|node| !matches!(self.graph.kind(*node), Kind::Missing | Kind::Wildcard))
    }

    /// From the root of the git repository.
    pub fn path_of(&self, label: &str) -> Option<String> {
        label::normalize("", &self.graph.setup.layout.path_of(label)?)
    }

    /// Whether Bazel's answer shows what this label's package holds. It has nothing on one that failed to load.
    pub fn is_checked(&self, label: &str) -> bool {
        self.bazel.errors.is_empty() || self.bazel.has_loaded(label)
    }

    pub fn is_ignored(&self, file: &str) -> bool {
        self.bazel
            .get(file)
            .is_none_or(|target| target.kind == bazel::Kind::Source)
            && self.path_of(file).is_some_and(|path| {
                self.tree.resolve(&path).is_ok_and(|found| found.is_none())
                    && self.folder.join(path).exists()
            })
    }

    /// Why tapsel's idea of a target is not Bazel's. `inputs` are those that it lacks.
    pub fn cause(&self, label: &str, inputs: &[impl AsRef<str>]) -> Cause {
        let package = label::package_of(label);
        let loads = self
            .bazel
            .packages
            .get(package)
            .map_or(&[][..], Vec::as_slice);
        let build_files = label::BUILD_FILES.map(|name| [package, name].concat());
        let mut files = inputs
            .iter()
            .map(AsRef::as_ref)
            .chain(loads.iter().chain(&build_files).map(String::as_str));
        if files.any(|file| self.is_ignored(file)) {
            return Cause::Ignored;
        }
        if let Some(note) = self.graph.note(package) {
            return Cause::Unsure(note.why);
        }
        let layout = &self.graph.setup.layout;
        let loaded = loads
            .iter()
            .filter_map(|file| layout.external(file))
            .sorted()
            .dedup()
            .collect_vec();
        let rule = self.bazel.get(label).and_then(|target| match target.kind {
            bazel::Kind::Generated => self.bazel.get(target.inputs.first()?),
            _ => Some(target),
        });
        let Some(rule) = rule.filter(|_| !loaded.is_empty()) else {
            return Cause::Unexplained;
        };
        // Bazel also lists what rulesets load in turn, while tapsel's edges lead to those that the call came from.
        let users = [
            self.graph.find(label),
            self.graph.find(&[package, &rule.generator].concat()),
        ];
        let is_used = |name: &&&str| {
            let hub = self.graph.find(&hubs::repository(name));
            users.iter().any(|user| {
                hub.zip(*user)
                    .is_some_and(|edge| self.edges.contains(&edge))
            })
        };
        let used = loaded.iter().filter(is_used).copied().collect_vec();
        let named = if used.is_empty() { loaded } else { used };
        let repositories = named
            .into_iter()
            .filter(|name| !name.starts_with('@'))
            .map(String::from)
            .collect();
        Cause::External {
            function: rule.function.clone(),
            repositories,
        }
    }
}
