//! Compares tapsel's answers with real Bazel's.

mod ask;
mod causes;
mod edges;
mod expected;
mod oracle;
mod selection;
mod targets;

use std::collections::{BTreeMap, BTreeSet};

pub use causes::Cause;
use causes::Judge;
use serde::Serialize;

use crate::bazel::{Attributes, Expression, Targets};
use crate::error::{Error, Result};
use crate::git::Id;
use crate::graph::Graph;
use crate::project::Analysis;
pub use oracle::Oracle;
use oracle::Site;

pub struct Outcome {
    pub compared: Compared,
    pub base: Option<Id>,
    /// Absent for the work tree.
    pub head: Option<Id>,
    /// The gravest first.
    pub groups: BTreeMap<(Verdict, Subject, Cause), BTreeSet<Finding>>,
    /// Whether Bazel loaded every package. Those that it did not are left out.
    pub is_complete: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Compared {
    /// What Bazel has in the main repository.
    Graph {
        rules: usize,
        tests: usize,
        edges: usize,
    },
    Selection {
        /// The tests that Bazel's graphs call for.
        affected: usize,
        /// Those that only an edit to the `.bzl` files behind a rule may call for.
        doubtful: usize,
        selected: usize,
        tests: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A breakage could get through.
    Missing,
    /// It costs time.
    Extra,
    /// tapsel leaves it out, for a reason that loses no test.
    Harmless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Test,
    Target,
    Edge,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub label: String,
    /// What it depends on, each through the one before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
}

/// Compares the targets, tests and edges of the main repository.
pub fn graph(oracle: &Oracle, graph: &Graph) -> Result<Outcome> {
    let head = oracle.head()?;
    let bazel = main_repository(&head, Attributes::Few)?;
    let judge = Judge::new(oracle.project, graph, &bazel, &head.folder)?;
    let compared = Compared::Graph {
        rules: bazel
            .by_label
            .values()
            .filter(|target| target.is_rule())
            .count(),
        tests: bazel.runnable("//").0.len(),
        edges: bazel
            .by_label
            .values()
            .flat_map(|it| &it.inputs)
            .filter(|input| input.starts_with("//"))
            .count(),
    };
    let mut outcome = Outcome::new(oracle, compared, [("", &bazel)]);
    targets::compare(&judge, &mut outcome);
    edges::compare(&judge, &mut outcome);
    Ok(outcome)
}

/// Compares the selection with the one that follows from Bazel's graphs.
pub fn selection(oracle: &Oracle, analysis: &Analysis) -> Result<Outcome> {
    let load = |checkout: &Site| {
        let mut targets = main_repository(checkout, Attributes::All)?;
        let others = &analysis.graph.setup.layout.sites[1..];
        // A path from a change can lead through a repository in the tree, though parts of one need not load.
        if !others.is_empty() {
            let expression =
                Expression::repositories(others.iter().map(|site| site.repository.as_str()));
            let more = checkout.query(&expression, Attributes::All)?;
            targets.by_label.extend(more.by_label);
            targets.packages.extend(more.packages);
        }
        Ok::<_, Error>(targets)
    };
    let before = oracle
        .project
        .base
        .as_ref()
        .map(|base| load(&oracle.copy(base)?))
        .transpose()?;
    let head = oracle.head()?;
    let after = load(&head)?;
    let judge = Judge::new(oracle.project, &analysis.graph, &after, &head.folder)?;
    let compared = Compared::Selection {
        affected: 0,
        doubtful: 0,
        selected: 0,
        tests: 0,
    };
    let answers = before
        .iter()
        .map(|before| (" of the base", before))
        .chain([("", &after)]);
    let mut outcome = Outcome::new(oracle, compared, answers);
    selection::compare(&judge, analysis, before.as_ref(), &mut outcome);
    Ok(outcome)
}

fn main_repository(checkout: &Site, attributes: Attributes) -> Result<Targets> {
    let targets = checkout.query(&Expression::repositories([""]), attributes)?;
    if targets.packages.is_empty() {
        return Err(
            Error::bazel("Bazel loaded no package, so there is nothing to compare with")
                .detail(targets.errors)
                .hint("check that `bazel query //...` works in a fresh clone"),
        );
    }
    Ok(targets)
}

impl Outcome {
    fn new<'t>(
        oracle: &Oracle,
        compared: Compared,
        answers: impl IntoIterator<Item = (&'t str, &'t Targets)>,
    ) -> Self {
        let project = oracle.project;
        let failed = answers
            .into_iter()
            .filter(|(_, targets)| !targets.errors.is_empty());
        let warnings: Vec<_> = failed
            .map(|(side, it)| {
                format!(
                    "Bazel cannot load some packages{side}, which go unchecked:\n{}",
                    it.errors
                )
            })
            .collect();
        Self {
            compared,
            base: project.base.as_ref().map(|base| base.id),
            head: (!project.with_work_tree).then_some(project.head.id),
            groups: BTreeMap::new(),
            is_complete: warnings.is_empty(),
            warnings,
        }
    }

    fn add(
        &mut self,
        verdict: Verdict,
        subject: Subject,
        cause: Cause,
        label: &str,
        path: &[&str],
    ) {
        let finding = Finding {
            label: label.into(),
            path: path.iter().map(|step| step.to_string()).collect(),
        };
        self.groups
            .entry((verdict, subject, cause))
            .or_default()
            .insert(finding);
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.groups
            .iter()
            .filter(|((other, ..), _)| *other == verdict)
            .map(|(_, findings)| findings.len())
            .sum()
    }
}
