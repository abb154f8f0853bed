//! Gets Bazel's answer about the project's head commit, and never about anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::evaluate::Evaluated;
use super::loads::add_missing_loads;
use crate::bazel::{self, RecordedInput, Target, Targets};
use crate::error::{Error, Result};
use crate::facts::QueryScope;
use crate::repos::RepoTable;
use crate::verify::Oracle;

/// All that Bazel said. Labels are spelt as it printed them.
pub struct Answer {
    /// How much it answered, which may be less than it was asked.
    pub scope: QueryScope,
    /// The targets of the main repository.
    pub main: Targets,
    /// The targets of other repositories that those depend on.
    pub others: BTreeMap<String, Target>,
    /// Each repository that a label names, by the name in the label.
    pub repos: BTreeMap<String, FetchedRepo>,
    /// Where Bazel saw the root of the git repository.
    pub directory: PathBuf,
    /// Whether that is the work tree, which may hold files that git ignores.
    pub is_in_place: bool,
}

/// An external repository that Bazel used.
pub struct FetchedRepo {
    pub canonical_name: String,
    /// What its rule read in the main repository.
    pub inputs: Vec<RecordedInput>,
}

impl Answer {
    /// Runs Bazel: in the work tree if that is exactly the commit, and otherwise in a copy.
    pub fn ask(
        oracle: &Oracle,
        scope: QueryScope,
        evaluated: &Evaluated,
        table: &RepoTable,
    ) -> Result<Self> {
        let checkout = oracle.head_in_place()?;
        let (mut main, scope) = checkout.query_workspace(scope)?;
        if main.packages.is_empty() {
            let error = Error::bazel("Bazel loaded no package, so there is nothing to keep");
            let hint = "check that `bazel query //...` works in a fresh clone";
            return Err(error.detail(main.errors).hint(hint));
        }
        add_missing_loads(&mut main, &checkout, evaluated, table)?;
        let repositories = checkout.bazel.repositories(&main)?;
        if checkout.is_work_tree && !oracle.is_head_checked_out() {
            let error = Error::request("the work tree changed while Bazel was reading it");
            return Err(error.hint("run `tapsel sync` again"));
        }

        // `@` sorts after `/`.
        let others = main.by_label.split_off("@");
        let mut repos = BTreeMap::new();
        for name in named_repos(&main, &others) {
            let canonical_name = match repositories.canonical_names.get(name) {
                Some(canonical) => canonical,
                None => name.trim_start_matches('@'),
            };
            let repo = FetchedRepo {
                inputs: repositories.inputs_of(canonical_name),
                canonical_name: canonical_name.to_owned(),
            };
            repos.insert(name.to_owned(), repo);
        }
        Ok(Self {
            scope,
            main,
            others,
            repos,
            directory: checkout.directory.clone(),
            is_in_place: checkout.is_work_tree,
        })
    }

    /// A target of any repository.
    pub fn get(&self, label: &str) -> Option<&Target> {
        self.main.get(label).or_else(|| self.others.get(label))
    }

    /// Whether a label is that of a package group.
    pub fn is_group(&self, label: &str) -> bool {
        let target = self.get(label);
        target.is_some_and(|target| target.kind == bazel::Kind::Group)
    }
}

/// The name of the repository in a label that Bazel printed. A canonical one keeps one `@`.
pub fn repo_name(label: &str) -> &str {
    let (repo, _) = label.split_once("//").unwrap_or_default();
    repo.strip_prefix('@').unwrap_or(repo)
}

/// The names of the other repositories in all labels of an answer.
fn named_repos<'a>(main: &'a Targets, others: &'a BTreeMap<String, Target>) -> BTreeSet<&'a str> {
    let targets = main.by_label.values().chain(others.values());
    let inputs = targets.flat_map(|target| &target.inputs);
    let labels = inputs.chain(main.packages.values().flatten());
    let mut names = BTreeSet::new();
    for label in labels.chain(others.keys()) {
        if !label.starts_with("//") {
            names.insert(repo_name(label));
        }
    }
    names
}
