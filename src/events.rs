//! Fits what Bazel reports to the project that it ran in.
//!
//! Bazel spells a label of another repository with that repository's canonical name, as in
//! `@@mod+//:t`. The graph, the plans and the ledger use the name that the main repository gives
//! it, as in `@mod//:t`. Results are respelt before they are recorded, so that they meet the tests
//! that they are about.

use std::cell::OnceCell;

use crate::label::RepoName;
use crate::project::Project;
use crate::repos::RepoTable;
use crate::results::bep::Invocation;

/// Translates the results of one project.
pub struct Translator<'p> {
    project: &'p Project,
    /// Loaded when the first canonical label comes. Absent if the workspace cannot be loaded.
    repos: OnceCell<Option<RepoTable>>,
}

impl<'p> Translator<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            project,
            repos: OnceCell::new(),
        }
    }

    /// Respells the invocation's labels, and disregards the test arguments that the settings vouch
    /// for.
    pub fn translate(&self, invocation: &mut Invocation) {
        invocation.rename_targets(|label| self.local_label(label));
        let whole_test_args = &self.project.config.whole_test_args;
        invocation.filters.allow_arguments(whole_test_args);
    }

    /// The graph's spelling of a canonical label in a repository whose files are in the tree.
    /// Returns nothing for any other name.
    pub fn local_label(&self, label: &str) -> Option<String> {
        let (canonical, target) = label.strip_prefix("@@")?.split_once("//")?;
        let repos = self.repos.get_or_init(|| {
            let graph = self.project.graph(&|| {}).ok()?;
            Some(RepoTable::clone(&graph.workspace.repos))
        });
        let repos = repos.as_ref()?;
        // A module is `module+`, and a repository of an extension is
        // `module++extension+repository`. Bazel 7 has `~` for `+`. A repository of a WORKSPACE file
        // has its plain name.
        let repo = match canonical.rsplit_once(['+', '~']) {
            Some((module, "")) => repos.repo_of_module(module),
            Some((_, repo)) => RepoName::new(repo),
            None => RepoName::new(canonical),
        };
        if repo.is_main() || repos.local_repo(repo).is_none() {
            return None;
        }
        Some(format!("@{repo}//{target}"))
    }
}
