//! Finds the symbols whose model Bazel contradicts.

use std::collections::{BTreeMap, BTreeSet};

use super::answer::Answer;
use crate::error::Result;
use crate::facts::Symbol;
use crate::graph::Graph;
use crate::label::{Label, PackageIdBuf};
use crate::loading::Evaluation;
use crate::project::Project;
use crate::verify;

/// Blames a symbol for each target that `graph` has wrong. `evaluations` are those of its packages.
///
/// That is the macro which Bazel names, or else the rule that tapsel saw. If neither is a symbol, as
/// behind a macro of the workspace's own, it may be any modelled one that the package loads.
pub fn contradicted_symbols(
    project: &Project,
    graph: &Graph,
    answer: &Answer,
    evaluations: &BTreeMap<PackageIdBuf, Evaluation>,
) -> Result<BTreeSet<Symbol>> {
    let mut contradicted = BTreeSet::new();
    for label in verify::wrong_targets(project, graph, &answer.main, &answer.directory)? {
        let label = Label::new(&label);
        let Some(Evaluation { modelled, .. }) = evaluations.get(label.package()) else {
            continue;
        };
        let function = answer.main.get(label).map(|target| &target.function);
        let class = graph.find(label).map(|node| &graph.rule_info(node).class);
        let is_symbol = |name: &&String| modelled.iter().any(|symbol| symbol.name == **name);
        let culprit = function.into_iter().chain(class).find(is_symbol);
        for symbol in modelled {
            if culprit.is_none_or(|name| symbol.name == *name) {
                tracing::debug!("{label} contradicts {} of @{}", symbol.name, symbol.repo);
                contradicted.insert(symbol.clone());
            }
        }
    }
    Ok(contradicted)
}
