//! Brings the ledger forward through new changelists.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::MilestoneStore;
use super::evidence::Line;
use crate::affected::Reason;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::graph::{Graph, Lookups, NodeId};
use crate::label;
use crate::loading::Kind;
use crate::plan::AffectedTarget;
use crate::plan::ledger::{Ledger, Position};
use crate::plan::milestone::Milestone;
use crate::project::{Filter, Project};
use crate::store::Revision;

/// The ledger at the project's head.
pub struct Reckoning {
    pub ledger: Ledger,
    /// The ids of the new changelists, and the position of the last.
    pub commits: Vec<String>,
    pub position: Position,
    pub graph: Arc<Graph>,
    /// All that they changed.
    pub paths: BTreeSet<String>,
    /// The highest score that one of them gave a test, and which one that was.
    pub riskiest: Option<(f64, String)>,
    pub red: Vec<String>,
    pub revision: Revision,
    pub warnings: Vec<String>,
}

impl MilestoneStore<'_> {
    /// The last milestone's commit, and the changelists from there to the head.
    pub(super) fn news(&self, line: &Line) -> Result<(Commit, Vec<Commit>)> {
        const CURE: &str = "if the branch was rewritten, `tapsel milestone start REV` carries all that is owed over to it";
        let (
            Project {
                repository, head, ..
            },
            last,
        ) = (self.project, self.last());
        let covered = line
            .position(&head.id.to_string())
            .filter(|position| *position < last.position);
        if let Some(marker) =
            covered.and_then(|position| self.cuts().filter(|it| it.position >= position).last())
        {
            return Err(Error::request(format!(
                "{:.10} is older than milestone {}",
                head.id.to_string(),
                marker.id
            ))
            .hint(format!("fetch, and name a newer commit; {CURE}")));
        }
        let base = repository.commit(&last.commit).map_err(|_| {
            Error::request(format!(
                "this clone lacks {:.10}, where the ledger ends",
                last.commit
            ))
            .hint(format!(
                "fetch the whole history, as with `git fetch --unshallow`; {CURE}"
            ))
        })?;
        let commits = repository.changelists(base.id, head.id);
        Ok((
            base,
            commits.map_err(|problem| Error {
                hint: format!("{}\n{CURE}", problem.hint),
                ..problem
            })?,
        ))
    }

    pub(super) fn reckon(
        &self,
        last: &Milestone,
        line: &Line,
        (base, commits): (Commit, Vec<Commit>),
        filter: &Filter,
        now: Timestamp,
    ) -> Result<Reckoning> {
        let ids: Vec<String> = commits.iter().map(|commit| commit.id.to_string()).collect();
        let line = Line::new([&line.commits[..], &ids].concat());
        let revision = self.store.state()?.1;
        let (evidence, mut ledger) = (self.evidence(last, &line)?, last.ledger.clone());
        ledger.settle(|label| evidence.proof(label));
        if !last.is_baseline() {
            ledger.age();
        }
        let (mut position, mut paths, mut warnings) = (last.position, BTreeSet::new(), Vec::new());
        let (mut riskiest, mut places): (Option<(f64, String)>, _) = (None, Lookups::default());
        let graph = self.project.walk(&base, &commits, &mut |step| {
            position += 1;
            let mut risk: f64 = 0.0;
            step.analysis.for_each_pick(filter, |node, pick, is_test| {
                let place = places.get(&step.analysis.graph, node, || {
                    ledger.place(&pick.label, now)
                });
                ledger.owe_at(place, &pick, is_test, position);
                risk = if is_test { risk.max(pick.score) } else { risk };
            });
            if riskiest.as_ref().is_none_or(|(most, _)| risk > *most) {
                riskiest = Some((risk, step.commit.id.to_string()));
            }
            paths.extend(step.analysis.change.paths.iter().cloned());
            // What a later commit has mended is no news.
            warnings.clone_from(&step.analysis.warnings);
            Ok(())
        })?;
        ledger.remap_labels(|label, debt| heirs(&graph, filter, label, debt.is_test));
        ledger.settle(|label| evidence.proof(label));
        let is_declared = |node: &NodeId| graph.kind(*node) != Kind::Missing;
        let is_unwanted = |label: &str| {
            !filter.admits_all()
                && graph
                    .find(label)
                    .filter(is_declared)
                    .is_some_and(|it| !filter.admits(&graph, it))
        };
        let dropped = ledger
            .iter()
            .filter(|(label, _)| is_unwanted(label))
            .count();
        if dropped > 0 {
            warnings.push(format!(
                "--only and --tags take {dropped} of the targets that were owed out of the ledger"
            ));
            ledger.remap_labels(|label, _| is_unwanted(label).then(Vec::new));
        }
        let red = self
            .failing(&evidence, &line)?
            .into_iter()
            .map(|failing| failing.label)
            .filter(|it| !is_unwanted(it));
        let red = red.filter(|label| {
            heirs(&graph, filter, label, true).is_none_or(|heirs| heirs.iter().any(|it| it.1))
        });
        Ok(Reckoning {
            red: red.collect(),
            ledger,
            commits: ids,
            position,
            graph,
            paths,
            riskiest,
            revision,
            warnings,
        })
    }
}

/// Whether a node is a test that runs, or else a target that is built. Nothing if it is neither.
fn role(graph: &Graph, filter: &Filter, node: NodeId) -> Option<bool> {
    filter.runs(graph, node).then_some(true).or(matches!(
        graph.kind(node),
        Kind::Rule | Kind::Suite
    )
    .then_some(false))
}

/// The label under which a node is owed, and whether as a test. Nothing if it is neither run nor built.
fn owed_as(graph: &Graph, filter: &Filter, node: NodeId) -> Option<(String, bool)> {
    let label = graph.label(node);
    if graph.kind(node) == Kind::StandaloneHelper {
        return Some((graph.wildcard_label(label::package_of(label)), false));
    }
    Some((label.to_owned(), role(graph, filter, node)?))
}

/// What stands for a label in this graph, as [`Ledger::remap_labels`] wants it.
pub fn heirs(
    graph: &Graph,
    filter: &Filter,
    label: &str,
    is_test: bool,
) -> Option<Vec<(String, bool)>> {
    let package = label::package_of(label);
    let heir = |node: NodeId| owed_as(graph, filter, node);
    let is_standalone = |node: NodeId| graph.kind(node) == Kind::StandaloneHelper;
    let is_unlisted = |path: String| {
        graph
            .unlisted
            .iter()
            .any(|folder| label::below(folder, &path).is_some())
    };
    match graph
        .find(label)
        .filter(|node| !matches!(graph.kind(*node), Kind::Missing | Kind::Hidden))
    {
        Some(node) if graph.kind(node) == Kind::Wildcard => None,
        Some(node) if graph.kind(node).is_helper() => Some(heir(node).into_iter().collect()),
        Some(node) if !label::is_wildcard(label) => {
            (role(graph, filter, node) != Some(is_test)).then(|| heir(node).into_iter().collect())
        }
        // A submodule that this clone has not checked out may well still hold it.
        _ if graph.setup.layout.path_of(label).is_some_and(is_unlisted) => None,
        _ if let Some(wildcard) = graph.wildcard(package) => {
            Some(vec![(graph.label(wildcard).to_owned(), is_test)])
        }
        // The wildcard is still the only way to build the package's helpers.
        None if label::is_wildcard(label)
            && !is_test
            && graph.nodes(package).any(is_standalone) =>
        {
            None
        }
        _ if label::is_wildcard(label) => Some(graph.nodes(package).filter_map(heir).collect()),
        _ => Some(Vec::new()),
    }
}

/// For a commit about which nothing is known.
pub fn owe_everything(ledger: &mut Ledger, graph: &Graph, position: Position, now: Timestamp) {
    for node in graph.nodes("//") {
        if graph.kind(node) != Kind::Suite
            && let Some((label, is_test)) = owed_as(graph, &Filter::default(), node)
        {
            ledger.owe(
                &AffectedTarget::new(&label, 1, 0.0, Reason::Global, ""),
                is_test,
                position,
                now,
            );
        }
    }
}
