//! Finds the targets that a word of a query stands for: a target pattern, or a file's path.
//!
//! As in `bazel query`, a wildcard holds manual targets too.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::mistake::Mistake;
use super::nodes::{is_in_package, is_rule, is_stand_in, is_target};
use super::set::{TargetSet, bitmap};
use super::syntax::Word;
use crate::git::name_of;
use crate::graph::{Graph, NodeId};
use crate::label::{Label, PackageId, PackageIdBuf, RepoName, RepoPath, RepoPathBuf};
use crate::package::NodeKind;
use crate::pattern::TargetPattern;

/// Where the user is, which relative patterns and paths start from.
#[derive(Default)]
pub struct Origin {
    /// From the workspace's root.
    pub directory: String,
    /// The workspace's root on disk, if there is a work tree.
    pub work_dir: Option<PathBuf>,
}

/// The targets that a word stands for. It is a mistake if it names nothing.
pub fn resolve(graph: &Graph, origin: &Origin, word: &Word) -> Result<TargetSet, Mistake> {
    let resolver = Resolver { graph, word };
    let text = word.text.as_str();
    let is_absolute_path = Path::new(text).is_absolute() && !text.starts_with("//");
    let is_pattern = text.starts_with(['/', '@']) || text.contains(':') || text.ends_with("...");
    if is_absolute_path || !is_pattern {
        return resolver.path(origin);
    }
    let pattern = TargetPattern::parse(text, &origin.directory);
    let pattern = pattern.map_err(|error| resolver.mistake(error.message).hint(error.hint))?;
    match pattern {
        TargetPattern::Target(label) => {
            let package = resolver.package(label.repo(), label.package().path());
            resolver.target(&package.label(label.name()))
        }
        TargetPattern::Package(package) => {
            resolver.package_wildcard(&resolver.package(package.repo(), package.path()))
        }
        TargetPattern::Below(repo, directory) => {
            resolver.below(&resolver.package(&repo, &directory))
        }
    }
}

struct Resolver<'r> {
    graph: &'r Graph,
    word: &'r Word,
}

impl Resolver<'_> {
    fn mistake(&self, message: String) -> Mistake {
        Mistake::new(&self.word.span, message)
    }

    /// A package, as the graph spells it.
    fn package(&self, repo: &RepoName, path: &RepoPath) -> PackageIdBuf {
        self.graph
            .workspace
            .repos
            .mapped_in_main(repo)
            .package(path)
    }

    fn target(&self, label: &Label) -> Result<TargetSet, Mistake> {
        if let Some(found) = self.find(label) {
            return Ok(found);
        }
        let graph = self.graph;
        if let Some(repo) = graph.workspace.repos.external_repo(label) {
            let message = format!("no target uses {label}, and tapsel cannot see into @{repo}");
            return Err(self.mistake(message).hint(external_hint(repo)));
        }
        let mistake = self.mistake(format!("there is no target {label}"));
        Err(mistake.hint(graph.suggest_target(label)))
    }

    /// The target with a label, or the unknown targets of its package, one of which may have it.
    fn find(&self, label: &Label) -> Option<TargetSet> {
        let graph = self.graph;
        if let Some(node) = graph.find_key(label.key())
            && is_target(graph, node)
            && (graph.kind(node) != NodeKind::Missing || graph.is_approximate(label.package()))
        {
            return Some(TargetSet::exactly([node]));
        }
        let in_package = graph.nodes(label.package());
        let stand_ins = bitmap(in_package.filter(|node| is_stand_in(graph, *node)));
        if stand_ins.is_empty() {
            return None;
        }
        Some(TargetSet {
            possible: stand_ins,
            ..TargetSet::default()
        })
    }

    fn package_wildcard(&self, package: &PackageId) -> Result<TargetSet, Mistake> {
        let graph = self.graph;
        self.check_in_tree(package)?;
        // A target with a name such as `all` takes the place of the wildcard.
        let name = self.word.text.rsplit(':').next().unwrap_or_default();
        if let Some(node) = graph.find(&package.label(name))
            && is_in_package(graph, node)
        {
            return Ok(TargetSet::exactly([node]));
        }
        if !graph.has_package(package) {
            let name = package.without_colon();
            let mistake = self.mistake(format!("there is no package {name}"));
            return Err(mistake.hint(graph.suggest_directory(name)));
        }
        Ok(self.listed(graph.nodes(package)))
    }

    /// The targets of the packages at and below the directory of `top`.
    fn below(&self, top: &PackageId) -> Result<TargetSet, Mistake> {
        let graph = self.graph;
        self.check_in_tree(top)?;
        let mut prefixes = vec![top.subpackage_prefix()];
        if !top.starts_with(&prefixes[0]) {
            prefixes.push(top.to_string());
        }
        let nodes = || prefixes.iter().flat_map(|prefix| graph.nodes(prefix));
        if nodes().all(|node| graph.kind(node) == NodeKind::Missing) {
            let name = top.without_colon();
            let mistake = self.mistake(format!("there is no package at or below {name}"));
            return Err(mistake.hint(graph.suggest_directory(name)));
        }
        let mut targets = self.listed(nodes());
        let local_repo = graph.workspace.repos.local_repo(top.repo());
        for directory in local_repo.iter().flat_map(|repo| &repo.unlisted) {
            if !top.path().is_within(directory) {
                let is_listed = |node| !graph.package_of(node).path().is_within(directory);
                targets = targets.filter(|node| Some(is_listed(node)));
            }
        }
        Ok(targets)
    }

    /// Those of some nodes that the word's wildcard lists: all targets, or only the rules.
    fn listed(&self, nodes: impl Iterator<Item = NodeId>) -> TargetSet {
        let graph = self.graph;
        let text = &self.word.text;
        let lists_files = text.ends_with(":*") || text.ends_with(":all-targets");
        let wanted = nodes.filter(|node| lists_files || is_rule(graph, *node));
        TargetSet::exactly(wanted.filter(|node| is_in_package(graph, *node)))
    }

    fn check_in_tree(&self, package: &PackageId) -> Result<(), Mistake> {
        let repo = package.repo();
        if self.graph.workspace.repos.local_repo(repo).is_some() {
            return Ok(());
        }
        let message =
            format!("tapsel cannot list the targets of @{repo}, which is not in the tree");
        Err(self.mistake(message).hint(external_hint(repo)))
    }

    /// The target at a path: a package's default target, or a target of the nearest package. With a
    /// file come the directories around it that are used as sources, since their users read it too.
    fn path(&self, origin: &Origin) -> Result<TargetSet, Mistake> {
        let graph = self.graph;
        let text = &self.word.text;
        let Some(path) = self.path_in_repository(origin) else {
            return Err(self.mistake(format!("{text} is outside the repository")));
        };
        // A repository in the tree may lie inside another.
        let repos = graph.workspace.repos.local_repos();
        for repo in repos.sorted_by_key(|repo| Reverse(repo.directory.len())) {
            let Some(path) = path.relative_to(&repo.directory) else {
                continue;
            };
            let mut labels = Vec::new();
            for directory in path.ancestors() {
                let package = repo.name.package(directory);
                if graph.has_package(&package) {
                    labels.push(match path.relative_to(directory) {
                        Some(name) if !name.is_root() => package.label(name),
                        _ => package.label(path.file_name()),
                    });
                }
            }
            if let Some(mut found) = labels.iter().find_map(|label| self.find(label)) {
                let directories = labels
                    .iter()
                    .flat_map(|label| self.directories_around(label));
                let directories = bitmap(directories);
                found.possible |= &directories;
                found.sure |= directories;
                return Ok(found);
            }
        }
        let message = format!("no package has a file or a target at `{text}`");
        Err(self
            .mistake(message)
            .hint("for the packages in a directory, write DIRECTORY/..."))
    }

    /// The word as a path from the root of the git repository.
    fn path_in_repository(&self, origin: &Origin) -> Option<RepoPathBuf> {
        let root = &self.graph.workspace.repos.main.directory;
        let written = Path::new(&self.word.text);
        if written.is_absolute() {
            let inside = written.strip_prefix(origin.work_dir.as_ref()?).ok()?;
            return Some(root.join(&name_of(inside)?));
        }
        root.join(&origin.directory).resolve(&self.word.text)
    }

    fn directories_around(&self, file: &Label) -> Vec<NodeId> {
        let graph = self.graph;
        let mut directories = Vec::new();
        for directory in RepoPath::new(file.name()).ancestors().skip(1) {
            for spelling in [directory, &directory.join(".")] {
                directories.extend(graph.find(&file.package().label(spelling)));
            }
        }
        directories.retain(|node| graph.kind(*node) == NodeKind::Source);
        directories
    }
}

fn external_hint(repo: &RepoName) -> String {
    format!("filter('^@{repo}//', deps(//...)) lists those of its targets that are used")
}
