//! Learns from one package what a rule or a macro may do in others.
//!
//! A package that is new or has changed has no facts of its own. But a dependency that external code
//! added unasked in one package, it is likely to add in the next.

use crate::facts::{ExternalFacts, PackageFacts};
use crate::label::{Label, LabelBuf};
use crate::package::{ImplicitNode, NodeKey, Package};
use crate::repos::RepoTable;

/// Adds what a package's `facts` show of the rule classes and macros that it uses.
pub fn generalize(
    package: &Package,
    facts: &PackageFacts,
    repos: &RepoTable,
    external: &mut ExternalFacts,
) {
    let mut of_macros = Vec::from_iter(facts.hidden_loads.iter().cloned());
    for target in &facts.targets {
        let labels = target.inputs.iter().filter_map(|key| key.label());
        let Some(index) = package.names.find(&target.name) else {
            let unasked = labels.filter(|label| is_unasked(label, package));
            let unasked = unasked
                .filter(|label| repos.external_repo(label).is_none() || leads_on(label, external));
            of_macros.extend(unasked.map(LabelBuf::from));
            continue;
        };
        let class = &package.rule_infos[package.nodes[index].rule_info as usize].class;
        for label in labels {
            if !class.is_empty() && leads_on(label, external) {
                let of_class = external.classes.entry(class.clone()).or_default();
                of_class.insert(label.to_owned());
            }
        }
    }
    if of_macros.is_empty() {
        return;
    }
    for key in package.foreign_keys.iter() {
        if let Some(ImplicitNode::RepositorySymbols(repo)) = NodeKey::new(key).implicit() {
            let of_repo = external.macros.entry(repo).or_default();
            of_repo.extend(of_macros.iter().cloned());
        }
    }
}

/// Whether a label is of another package, and nothing in this one names it.
fn is_unasked(label: &Label, package: &Package) -> bool {
    label.package() != &*package.id && package.foreign_keys.iter().all(|key| key != label.as_str())
}

/// Whether an external target has a path to the tree, or to a repository of the workspace's.
fn leads_on(label: &Label, external: &ExternalFacts) -> bool {
    let ends = external.targets.get(label);
    ends.is_some_and(|ends| !ends.is_empty())
}
