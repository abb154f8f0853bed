//! Guesses why tapsel and Bazel differ about a target.
//!
//! The cause tells the user what to do: commit a file, write a model, or add a trigger.

use std::collections::BTreeSet;

use super::graph_pair::{GraphPair, build_file_labels};
use crate::bazel::{self, Target};
use crate::label::{Label, RepoName};
use crate::package::ImplicitNode;

/// The likely reason for a difference.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Bazel reads a file that is in no commit and no status.
    Ignored,
    /// The package is unsure, for this reason.
    Unsure(String),
    /// A rule or macro that tapsel knows only by a model, or not at all.
    External {
        function: String,
        repositories: Vec<String>,
    },
    /// Such a macro, where it only adds targets that are no tests.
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

impl GraphPair<'_> {
    /// Guesses why tapsel's idea of a target is not Bazel's. `inputs` are those on which the two
    /// may differ.
    pub fn cause(&self, label: &str, inputs: &[impl AsRef<str>]) -> Cause {
        let package = Label::new(label).package();
        let loads: &[String] = match self.bazel.packages.get(package.as_str()) {
            Some(loads) => loads,
            None => &[],
        };
        let build_files = build_file_labels(package);
        if inputs.iter().any(|input| self.is_ignored(input.as_ref()))
            || loads
                .iter()
                .chain(&build_files)
                .any(|file| self.is_ignored(file))
        {
            return Cause::Ignored;
        }
        if let Some(note) = self.graph.note(package) {
            return Cause::Unsure(note.why);
        }
        let repos = &self.graph.workspace.repos;
        let mut loaded: BTreeSet<&str> = loads
            .iter()
            .filter_map(|file| repos.external_repo(Label::new(file)))
            .map(RepoName::as_str)
            .collect();
        // Bazel lists no loads for a package whose file is `BUILD.bazel`.
        let has_unlisted_loads = loads.is_empty()
            && self.bazel.without_loads.contains(package.as_str())
            && self.graph.is_approximate(package);
        if has_unlisted_loads && let Some(used) = self.used_repos.get(package) {
            loaded.extend(used.iter().map(|repo| repo.as_str()));
        }
        match self.rule_of(label) {
            Some(rule) if has_unlisted_loads || !loaded.is_empty() => Cause::External {
                function: rule.function.clone(),
                repositories: self.likely_sources(label, rule, loaded),
            },
            _ => Cause::Unexplained,
        }
    }

    /// Returns Bazel's target for a label, or for a generated file the rule that makes it.
    fn rule_of(&self, label: &str) -> Option<&Target> {
        let target = self.bazel.get(label)?;
        match target.kind {
            bazel::Kind::Generated => self.bazel.get(target.inputs.first()?),
            _ => Some(target),
        }
    }

    /// Chooses the repositories that a rule's function most likely came from, among those that its
    /// package `loaded`.
    ///
    /// Bazel also lists what rulesets load in turn, while tapsel's edges lead to those that the
    /// call came from.
    fn likely_sources(&self, label: &str, rule: &Target, loaded: BTreeSet<&str>) -> Vec<String> {
        let macro_label = format!("{}{}", Label::new(label).package(), rule.generator);
        let mut sources = loaded.clone();
        sources.retain(|repo| {
            self.uses_repository(label, repo) || self.uses_repository(&macro_label, repo)
        });
        if sources.is_empty() {
            sources = loaded;
        }
        // A canonical name is not one that the user could write.
        sources.retain(|repo| !repo.starts_with('@'));
        sources.into_iter().map(String::from).collect()
    }

    /// Whether tapsel has an edge from an external repository to a target.
    fn uses_repository(&self, label: &str, repo: &str) -> bool {
        match (
            self.graph
                .find_implicit(&ImplicitNode::repository(RepoName::new(repo))),
            self.graph.find(Label::new(label)),
        ) {
            (Some(repo), Some(user)) => self.has_edge(repo, user),
            _ => false,
        }
    }
}
