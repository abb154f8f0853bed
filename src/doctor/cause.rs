//! Puts a path that is not all declared dependencies down to one cause.
//!
//! A path can have several steps that no BUILD file declares. The one to blame is the widest, since
//! that is where a few targets become many.

use serde::Serialize;

use crate::explain::{RcFlags, name_of};
use crate::graph::{Graph, NodeId};
use crate::label::RepoPath;
use crate::lockfile::is_lock_file;
use crate::package::NodeKind;

/// Why a test is selected that no declared dependency leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub kind: CauseKind,
    /// The config, file, target, package or repository that the kind speaks of.
    pub name: String,
}

/// The kinds of cause. They are serialized in the command's JSON, so their names are public.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// A flag under a config is edited, or names something that changed.
    Config,
    /// An edit to a file changes Bazel's flags, version or launcher.
    Flags,
    /// A flag names a target or a repository.
    FlagInput,
    /// An edit to a file defines external repositories anew.
    Dependencies,
    /// An edit to a lock file or a manifest changes external packages.
    LockFile,
    /// A target, a repository or a file is part of a toolchain or a platform.
    Toolchain,
    /// An external repository or an extension may be made from files in the tree.
    RepositoryRule,
    /// The macros of a repository have no model.
    UnknownMacro,
    /// A package is unsure for another reason.
    UnsurePackage,
    /// No target that tapsel knows has a label, or a target has a label that it cannot work out.
    UnknownLabel,
}

impl CauseKind {
    /// Whether `ignore` may be a cure, because the path to the tests may not be real. The other
    /// kinds are edits that can alter the tests which they select, or have `configs` for a cure.
    pub fn is_guess(self) -> bool {
        !matches!(
            self,
            Self::Config | Self::Flags | Self::Dependencies | Self::LockFile
        )
    }

    fn of(self, name: impl ToString) -> Cause {
        let name = name.to_string();
        Cause { kind: self, name }
    }
}

/// How many tests a step that is no declared dependency tends to lead to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Package,
    Repository,
    Toolchain,
    Flags,
}

/// The width of a node, unless it is an ordinary target or file.
fn width_of(graph: &Graph, node: NodeId) -> Option<Width> {
    match graph.kind(node) {
        NodeKind::Settings => Some(Width::Flags),
        NodeKind::Toolchain | NodeKind::ToolchainType => Some(Width::Toolchain),
        NodeKind::External | NodeKind::ExternalTarget => Some(Width::Repository),
        NodeKind::UnknownRule => Some(Width::Package),
        kind if !kind.adds_distance() => Some(Width::Package),
        _ => None,
    }
}

/// Whether a node stands for something other than a dependency that a BUILD file declares.
pub fn is_undeclared(graph: &Graph, node: NodeId) -> bool {
    width_of(graph, node).is_some()
}

/// Whether a node stands for targets or inputs that tapsel cannot see.
pub fn is_unknown(graph: &Graph, node: NodeId) -> bool {
    width_of(graph, node) == Some(Width::Package)
}

/// The position of the first of the widest steps of a path.
pub fn widest_step(graph: &Graph, path: &[NodeId]) -> usize {
    let positions = (0..path.len()).rev();
    let widest = positions.max_by_key(|position| width_of(graph, path[*position]));
    widest.unwrap_or(0)
}

impl Cause {
    /// The cause of a path that starts at the changed file `file`.
    pub fn of(graph: &Graph, flags: RcFlags, file: &RepoPath, path: &[NodeId]) -> Self {
        let (before, rest) = path.split_at(widest_step(graph, path));
        if let Some(node) = graph.key(rest[0]).implicit()
            && let Some(flag) = flags.behind(&node, file, before.is_empty())
            && let Some(config) = &flag.scope.config
        {
            return CauseKind::Config.of(format!("--config={config}"));
        }
        let passes_target = before.iter().any(|node| !is_undeclared(graph, *node));
        if !passes_target && let Some(kind) = kind_of_definition(graph, file, path[0]) {
            return kind.of(file);
        }
        let input = before.iter().rev().find_map(|node| name_of(graph, *node));
        match (width_of(graph, rest[0]), input) {
            (Some(Width::Flags), Some(input)) => CauseKind::FlagInput.of(input),
            (Some(Width::Flags), None) => CauseKind::Flags.of(file),
            (Some(Width::Toolchain), Some(input)) => CauseKind::Toolchain.of(input),
            (Some(Width::Toolchain), None) => CauseKind::Toolchain.of(file),
            (Some(Width::Repository), input) => {
                let mut implicit = rest.iter().take_while(|node| is_undeclared(graph, **node));
                let repository = implicit.find_map(|node| name_of(graph, *node));
                match repository.or(input) {
                    Some(name) => CauseKind::RepositoryRule.of(name),
                    None => CauseKind::Dependencies.of(file),
                }
            }
            _ => cause_of_unknown(graph, rest),
        }
    }
}

/// The kind of cause, if the changed file is one of those that define the implicit node at which
/// the search started.
fn kind_of_definition(graph: &Graph, file: &RepoPath, seed: NodeId) -> Option<CauseKind> {
    if width_of(graph, seed) <= Some(Width::Package) {
        None
    } else if graph.kind(seed) == NodeKind::Settings {
        Some(CauseKind::Flags)
    } else if is_lock_file(file) {
        Some(CauseKind::LockFile)
    } else if graph.workspace.is_defined_by(file) {
        Some(CauseKind::Dependencies)
    } else {
        None
    }
}

/// The cause of the rest of a path that starts with something unknown.
fn cause_of_unknown(graph: &Graph, path: &[NodeId]) -> Cause {
    let is_labelled = |node: &&NodeId| !graph.is_range(**node) && !graph.key(**node).is_implicit();
    let node = *path.iter().find(is_labelled).expect("a test ends the path");
    let package = graph.package_of(node);
    let is_unseen = is_undeclared(graph, node) || graph.kind(node) == NodeKind::Missing;
    let Some(note) = graph.note(package) else {
        return CauseKind::UnknownLabel.of(graph.label(node));
    };
    match note.macros.first() {
        _ if !is_unseen => CauseKind::UnknownLabel.of(graph.label(node)),
        Some(first) => CauseKind::UnknownMacro.of(format!("@{}", first.repo)),
        None => CauseKind::UnsurePackage.of(package.without_colon()),
    }
}
