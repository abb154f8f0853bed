//! The steps of one sync, in order.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::answer::Answer;
use super::contradictions::contradicted_symbols;
use super::difference::Comparison;
use super::earlier::keep_earlier;
use super::evaluate::{Evaluated, evaluate};
use super::external::ExternalPaths;
use super::generalize::generalize;
use super::left_out::{LeftOut, unusable_packages};
use super::needs::find_needs;
use super::origins::Origins;
use crate::bazel::check_interrupt;
use crate::error::Result;
use crate::facts::{Document, PackageFacts, QueryScope, Symbol};
use crate::graph::Graph;
use crate::label::{LabelBuf, PackageId, PackageIdBuf};
use crate::loading::Workspace;
use crate::package::Package;
use crate::project::{Project, SyncStatus, in_pool};
use crate::verify::Oracle;

/// What a sync found.
pub struct Summary {
    pub status: SyncStatus,
    /// How many of the exact packages are unsure without the sync.
    pub cured: usize,
    /// The packages for which Bazel gave no usable answer.
    pub left_out: BTreeMap<PackageIdBuf, LeftOut>,
    /// The symbols whose model Bazel contradicted.
    pub contradicted: BTreeSet<Symbol>,
    /// What Bazel said, if it could not load or fetch everything.
    pub errors: String,
    /// The size of what was kept.
    pub bytes: usize,
}

/// Whether a sync of this scope would add nothing to the facts behind a graph.
pub fn is_up_to_date(graph: &Graph, scope: QueryScope) -> bool {
    let (Some(facts), Some(status)) = (&graph.facts, SyncStatus::of(graph)) else {
        return false;
    };
    let unchanged = &graph.workspace.repos.unchanged_definitions;
    status.stale() == 0
        && status.scope >= scope
        && facts.external().definitions.is_subset(unchanged)
}

/// Asks Bazel about the project's head commit, and replaces the project's facts by its answer.
pub fn sync(project: &Project, oracle: &Oracle, scope: QueryScope) -> Result<Summary> {
    // This comes first, so that a workspace which tapsel cannot load costs no query.
    let graph = project.graph_without_facts()?;
    let workspace =
        in_pool(|| Workspace::load(&project.head.tree, &project.root, &project.models))?;
    let evaluated = in_pool(|| evaluate(project, &workspace, &BTreeSet::new()))?;
    let answer = Answer::ask(oracle, scope, &evaluated, &workspace.info.repos)?;
    let (document, left_out) =
        in_pool(|| compare(project, &graph, &answer, &workspace, evaluated))?;
    let bytes = tracing::info_span!("encode the facts").in_scope(|| document.encode())?;
    check_interrupt()?;
    project.set_facts(Some(&bytes))?;

    let is_exact =
        |id: &PackageId| document.packages.contains_key(id) && !left_out.contains_key(id);
    let packages = graph.coverages().count();
    Ok(Summary {
        status: SyncStatus {
            commit: document.commit.clone(),
            scope: answer.scope,
            packages,
            exact: packages - left_out.len(),
            left_out: left_out.len(),
        },
        cured: graph.notes().iter().filter(|(id, _)| is_exact(id)).count(),
        left_out,
        contradicted: document.workspace.contradicted,
        errors: answer.main.errors,
        bytes: bytes.len(),
    })
}

/// Turns Bazel's answer into facts. Also returns the packages that have none.
fn compare(
    project: &Project,
    graph: &Graph,
    answer: &Answer,
    workspace: &Workspace,
    mut evaluated: Evaluated,
) -> Result<(Document, BTreeMap<PackageIdBuf, LeftOut>)> {
    let _span = tracing::info_span!("compare with Bazel").entered();
    let left_out = unusable_packages(project, graph, answer, &evaluated.packages)?;
    let mut contradicted = contradicted_symbols(project, graph, answer, &evaluated.evaluations)?;
    // A package that Bazel cannot load this time may be the one that contradicted a model.
    if let Some(earlier) = project.facts()
        && !answer.main.errors.is_empty()
    {
        contradicted.extend(earlier.workspace().contradicted.iter().cloned());
    }
    if !contradicted.is_empty() {
        evaluated = evaluate(project, workspace, &contradicted)?;
    }

    let mut origins = Origins::new(answer, workspace, &project.head.tree)?;
    let paths = ExternalPaths::new(answer, &origins);
    let mut document = Document {
        version: Document::VERSION,
        commit: project.head.id.to_string(),
        scope: answer.scope,
        external: paths.facts(answer, &origins),
        needs: find_needs(answer, &mut origins, &paths, workspace, &project.head.tree)?,
        ..Document::default()
    };
    let mut packages = evaluated.packages;
    packages.retain(|package| !left_out.contains_key(&package.id));
    let differences: Vec<PackageFacts> = packages
        .par_iter()
        .map(|package| Comparison::new(package, answer, &origins, &paths).facts())
        .collect();
    for (package, mut facts) in packages.iter().zip(differences) {
        facts.key = evaluated.evaluations[&package.id].key;
        add_loads(&mut facts, package, answer, &mut origins, workspace)?;
        generalize(
            package,
            &facts,
            &workspace.info.repos,
            &mut document.external,
        );
        document.packages.insert(package.id.clone(), facts);
    }
    for id in left_out.keys() {
        let facts = PackageFacts {
            key: evaluated.evaluations[id].key,
            definitions: origins.definitions_of(std::iter::empty()),
            is_left_out: true,
            ..PackageFacts::default()
        };
        document.packages.insert(id.clone(), facts);
    }
    document.workspace = origins.facts;
    document.workspace.contradicted = contradicted;
    if let Some(earlier) = project.facts() {
        keep_earlier(&mut document, earlier, !answer.main.errors.is_empty());
    }
    Ok((document, left_out))
}

/// Makes a package's facts rest on the definitions of all that Bazel loaded for it.
fn add_loads(
    facts: &mut PackageFacts,
    package: &Package,
    answer: &Answer,
    origins: &mut Origins,
    workspace: &Workspace,
) -> Result<()> {
    let loads = &answer.main.packages[package.id.as_str()];
    facts.definitions = origins.definitions_of(loads.iter().map(String::as_str));
    let in_tree = loads
        .iter()
        .filter(|file| origins.origin_of(file).is_none());
    let files: Vec<LabelBuf> = in_tree.filter_map(|file| origins.own_label(file)).collect();
    for file in files {
        let path = workspace.info.repos.path_of(&file);
        if path.is_some_and(|path| package.inputs.iter().all(|input| input.path != path)) {
            facts.hidden_loads.insert(file);
        }
    }
    if !facts.hidden_loads.is_empty() {
        let digest = origins.define_files(&facts.hidden_loads)?;
        facts.definitions.insert(digest);
    }
    Ok(())
}
