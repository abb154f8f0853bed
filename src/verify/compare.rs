//! The two comparisons, from asking Bazel to the outcome.

use std::collections::BTreeSet;
use std::path::Path;

use super::causes::Cause;
use super::graph_pair::GraphPair;
use super::oracle::{BazelCheckout, Oracle};
use super::outcome::{Compared, Findings, Outcome, Severity};
use super::{edges, selected, targets};
use crate::bazel::{Attributes, Expression, Targets};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::project::{Analysis, Project};

/// Compares the targets, tests and edges of the main repository.
pub fn graph(oracle: &Oracle, graph: &Graph) -> Result<Outcome> {
    let head = oracle.head()?;
    // The edges that a sync found through other repositories show only in a query as wide as its own.
    let scope = graph.facts.as_ref().map(|facts| facts.scope());
    let (bazel, _) = head.query_workspace(scope.unwrap_or_default())?;
    check_some_package_loaded(&bazel)?;

    let _span = tracing::info_span!("compare the graphs").entered();
    let pair = GraphPair::new(oracle.project, graph, &bazel, &head.directory)?;
    let mut findings = Findings::default();
    targets::compare(&pair, &mut findings);
    edges::compare(&pair, &mut findings);
    let own_targets = || bazel.starting_with("//").map(|(_, target)| target);
    let inputs = own_targets().flat_map(|target| &target.inputs);
    let compared = Compared::Graph {
        rules: own_targets().filter(|target| target.is_rule()).count(),
        tests: pair.runnable.len(),
        edges: inputs.filter(|input| input.starts_with("//")).count(),
    };
    let warnings = load_warnings(None, &bazel);
    Ok(Outcome::new(oracle.project, compared, findings, warnings))
}

/// Lists the targets that `graph` has wrong: the tests and dependencies that it misses, and the rules
/// that it makes up. `directory` is where Bazel gave its answer.
pub fn wrong_targets(
    project: &Project,
    graph: &Graph,
    bazel: &Targets,
    directory: &Path,
) -> Result<BTreeSet<String>> {
    let pair = GraphPair::new(project, graph, bazel, directory)?;
    let mut findings = Findings::default();
    targets::compare(&pair, &mut findings);
    edges::add_missing(&pair, &mut findings);
    let mut labels = BTreeSet::new();
    for (category, group) in findings.groups {
        if category.severity != Severity::Harmless && category.cause != Cause::Ignored {
            labels.extend(group.into_iter().map(|finding| finding.label));
        }
    }
    Ok(labels)
}

/// Compares tapsel's selection with the one that follows from Bazel's graphs.
pub fn selection(oracle: &Oracle, analysis: &Analysis) -> Result<Outcome> {
    let graph = &analysis.graph;
    let before = match &oracle.project.base {
        Some(base) => Some(query_local_repositories(&oracle.copy(base)?, graph)?),
        None => None,
    };
    let head = oracle.head()?;
    let after = query_local_repositories(&head, graph)?;

    let _span = tracing::info_span!("compare the selections").entered();
    let pair = GraphPair::new(oracle.project, graph, &after, &head.directory)?;
    let mut findings = Findings::default();
    let compared = selected::compare(&pair, analysis, before.as_ref(), &mut findings);
    let warnings = load_warnings(before.as_ref(), &after);
    Ok(Outcome::new(oracle.project, compared, findings, warnings))
}

fn check_some_package_loaded(targets: &Targets) -> Result<()> {
    if targets.packages.is_empty() {
        let error = Error::bazel("Bazel loaded no package, so there is nothing to compare with");
        let hint = "check that `bazel query //...` works in a fresh clone";
        return Err(error.detail(targets.errors.clone()).hint(hint));
    }
    Ok(())
}

/// Asks Bazel for every target of the main repository, and of the others whose files are in the
/// tree.
///
/// A path from a change can lead through such a repository. Parts of one need not load, so its
/// errors are dropped.
fn query_local_repositories(checkout: &BazelCheckout, graph: &Graph) -> Result<Targets> {
    let mut targets = checkout.query(&Expression::repositories([""]), Attributes::All)?;
    check_some_package_loaded(&targets)?;
    let others = &graph.workspace.repos.others;
    if !others.is_empty() {
        let names = others.iter().map(|repo| repo.name.as_str());
        let more = checkout.query(&Expression::repositories(names), Attributes::All)?;
        targets.by_label.extend(more.by_label);
        targets.packages.extend(more.packages);
    }
    Ok(targets)
}

/// Returns a warning for each revision in which Bazel could not load every package.
fn load_warnings(base: Option<&Targets>, head: &Targets) -> Vec<String> {
    let mut warnings = Vec::new();
    for (side, targets) in [(" of the base", base), ("", Some(head))] {
        if let Some(Targets { errors, .. }) = targets
            && !errors.is_empty()
        {
            warnings.push(format!(
                "Bazel cannot load some packages{side}, which go unchecked:\n{errors}"
            ));
        }
    }
    warnings
}
