//! Evaluates an expression on one graph.

use std::collections::BTreeSet;

use itertools::Itertools;
use roaring::RoaringBitmap;

use super::answer::Answer;
use super::mistake::{Mistake, Span};
use super::nodes::{is_certain, is_definition, is_in_package};
use super::patterns::{self, Origin};
use super::properties;
use super::set::{TargetSet, bitmap, nodes};
use super::syntax::{Call, Expression, Operator, Word};
use super::traverse::Traverser;
use crate::affected::suites_listing;
use crate::graph::{Graph, NodeId};
use crate::package::NodeKind;

/// The state of one evaluation.
pub struct Evaluator<'e, 'g> {
    graph: &'g Graph,
    /// The graph on the other side of a change. A pattern that names something only there is empty
    /// here, and no mistake.
    other_graph: Option<&'e Graph>,
    origin: &'e Origin,
    traverser: Traverser<'g>,
    /// The values of the `let`s that are open, the outermost first.
    variables: Vec<TargetSet>,
    /// The targets of other repositories at which `deps` has stopped.
    dead_ends: RoaringBitmap,
    /// The files that `rdeps` was asked about, and that define targets or repositories.
    definitions: RoaringBitmap,
}

impl<'e, 'g> Evaluator<'e, 'g> {
    pub fn new(graph: &'g Graph, other_graph: Option<&'e Graph>, origin: &'e Origin) -> Self {
        Self {
            graph,
            other_graph,
            origin,
            traverser: Traverser::new(graph),
            variables: Vec::new(),
            dead_ends: RoaringBitmap::new(),
            definitions: RoaringBitmap::new(),
        }
    }

    /// Evaluates a whole query.
    pub fn answer(mut self, query: &Expression) -> Result<Answer<'g>, Mistake> {
        let mut path = None;
        let targets = if let Expression::Call(_, call) = query
            && let Call::SomePath { from, to } = &**call
        {
            let (steps, targets) = self.some_path(from, to)?;
            path = Some(steps);
            targets
        } else {
            self.evaluate(query)?
        };
        Ok(Answer {
            graph: self.graph,
            targets,
            path,
            guesses: self.traverser.guesses.take(),
            dead_ends: self.dead_ends,
            definitions: self.definitions,
        })
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<TargetSet, Mistake> {
        match expression {
            Expression::Pattern(word) => self.pattern(word),
            Expression::Variable(index) => Ok(self.variables[*index].clone()),
            Expression::Let { value, body } => {
                let value = self.evaluate(value)?;
                self.variables.push(value);
                let result = self.evaluate(body);
                self.variables.pop();
                result
            }
            Expression::Operations(operations) => {
                let mut result = TargetSet::default();
                for (operator, operand) in operations {
                    result.apply(*operator, &self.evaluate(operand)?);
                }
                Ok(result)
            }
            Expression::Call(span, call) => self.call(span, call),
        }
    }

    fn pattern(&self, word: &Word) -> Result<TargetSet, Mistake> {
        let found = patterns::resolve(self.graph, self.origin, word);
        if found.is_err()
            && let Some(other) = self.other_graph
            && patterns::resolve(other, self.origin, word).is_ok()
        {
            return Ok(TargetSet::default());
        }
        found
    }

    fn call(&mut self, span: &Span, call: &Call) -> Result<TargetSet, Mistake> {
        let graph = self.graph;
        match call {
            Call::Deps { of, depth } => {
                let of = self.evaluate(of)?;
                let found = self.traverser.deps(&of, *depth);
                if depth.is_none() {
                    self.dead_ends
                        .extend(self.externals(&found).map(|node| node.0));
                }
                Ok(found)
            }
            Call::Rdeps {
                universe,
                of,
                depth,
            } => {
                let universe = universe.as_ref().map(|universe| self.evaluate(universe));
                let of = self.evaluate(of)?;
                // A wildcard has BUILD files too, but whoever wrote it did not ask about those.
                if let Ok(file) = nodes(&of.possible).exactly_one()
                    && is_definition(graph, file)
                {
                    self.definitions.insert(file.0);
                }
                let found = self.traverser.rdeps(&of, *depth);
                match universe {
                    Some(universe) => Ok(self.traverser.within(found, &universe?)),
                    None => Ok(found),
                }
            }
            Call::SomePath { from, to } => Ok(self.some_path(from, to)?.1),
            Call::Matching {
                property,
                regex,
                among,
            } => {
                let regex = properties::compile(regex)?;
                let among = self.evaluate(among)?;
                Ok(properties::matching(graph, *property, &regex, &among))
            }
            Call::Some { among, count } => {
                let among = self.evaluate(among)?;
                self.some(span, &among, *count)
            }
            Call::Tests(of) => {
                let of = self.evaluate(of)?;
                Ok(self.tests(&of))
            }
            Call::Siblings(of) => {
                let of = self.evaluate_in_tree(span, of)?;
                Ok(TargetSet {
                    possible: self.siblings(&of.possible),
                    sure: self.siblings(&of.sure),
                })
            }
            Call::SamePackageUsers(of) => {
                let of = self.evaluate_in_tree(span, of)?;
                Ok(self.users_in_same_package(&of))
            }
        }
    }

    fn externals(&self, among: &TargetSet) -> impl Iterator<Item = NodeId> + use<> {
        let is_external = |node: &NodeId| self.graph.kind(*node) == NodeKind::ExternalTarget;
        Vec::from_iter(nodes(&among.possible).filter(is_external)).into_iter()
    }

    /// Evaluates the argument of a function that looks into the packages of its targets.
    fn evaluate_in_tree(&mut self, span: &Span, of: &Expression) -> Result<TargetSet, Mistake> {
        let targets = self.evaluate(of)?;
        let externals = self.externals(&targets);
        let Some(label) = externals.map(|node| self.graph.label(node)).min() else {
            return Ok(targets);
        };
        let message = format!("tapsel cannot see the package of {label}, which is not in the tree");
        Err(Mistake::new(span, message).hint("keep to this repository with filter('^//', ...)"))
    }

    /// A path in its order, and as a set.
    fn some_path(
        &mut self,
        from: &Expression,
        to: &Expression,
    ) -> Result<(Vec<NodeId>, TargetSet), Mistake> {
        let from = self.evaluate(from)?;
        let to = self.evaluate(to)?;
        let (path, is_sure) = self.traverser.some_path(&from, &to);
        let mut targets = TargetSet::exactly(path.iter().copied());
        if !is_sure {
            targets.sure.clear();
        }
        Ok((path, targets))
    }

    /// The first few targets by label, with the sure ones before the others.
    fn some(&self, span: &Span, among: &TargetSet, count: u32) -> Result<TargetSet, Mistake> {
        if among.possible.is_empty() {
            return Err(Mistake::new(span, "`some` is given no target"));
        }
        let rank = |node: &NodeId| (!among.sure.contains(node.0), self.graph.label(*node));
        let ranked = nodes(&among.possible).sorted_by_key(rank);
        let mut chosen = TargetSet::exactly(ranked.take(count as usize));
        chosen.apply(Operator::Intersect, among);
        Ok(chosen)
    }

    /// The tests among some targets, and those that the suites among them hold.
    fn tests(&self, of: &TargetSet) -> TargetSet {
        let graph = self.graph;
        let mut candidates = of.clone();
        let suites = of.filter(|node| Some(graph.kind(node).is_suite()));
        if !suites.possible.is_empty() {
            let listed = self.traverser.deps(&suites, None);
            let under_possible = graph.first_holders(&suites.possible);
            let under_sure = graph.first_holders(&suites.sure);
            for node in nodes(&listed.possible) {
                let listing: Vec<NodeId> = suites_listing(graph, node).collect();
                if listing.iter().any(|it| under_possible.contains_key(it)) {
                    candidates.possible.insert(node.0);
                }
                let is_surely_held = listing.iter().any(|it| under_sure.contains_key(it));
                if is_surely_held && !graph.rule_info(node).has_unknown_tags {
                    candidates.sure.insert(node.0);
                }
            }
        }
        // What tapsel cannot see may be a suite of any test that it may depend on.
        let unknown_suites = candidates.filter(|node| Some(may_be_unknown_suite(graph, node)));
        if !unknown_suites.possible.is_empty() {
            candidates.possible |= self.traverser.deps(&unknown_suites, None).possible;
        }
        candidates.filter(|node| is_test(graph, node))
    }

    /// Every target of the packages that some targets are in.
    fn siblings(&self, targets: &RoaringBitmap) -> RoaringBitmap {
        let graph = self.graph;
        let packages = BTreeSet::from_iter(nodes(targets).map(|node| graph.package_of(node)));
        let in_packages = packages.into_iter().flat_map(|id| graph.nodes(id));
        bitmap(in_packages.filter(|node| is_in_package(graph, *node)))
    }

    fn users_in_same_package(&self, of: &TargetSet) -> TargetSet {
        let graph = self.graph;
        let mut found = TargetSet::default();
        for node in nodes(&of.possible) {
            let is_beside = |user: &NodeId| graph.package_of(*user) == graph.package_of(node);
            let users = self.traverser.direct_users(node).into_iter();
            found
                .possible
                .extend(users.filter(is_beside).map(|user| user.0));
            if of.sure.contains(node.0) {
                let users = graph.dependents(node).filter(is_beside);
                let certain = users.filter(|user| is_certain(graph, *user));
                found.sure.extend(certain.map(|user| user.0));
            }
        }
        found.sure &= &found.possible;
        found
    }
}

/// Whether a target is a test, if that is known.
fn is_test(graph: &Graph, node: NodeId) -> Option<bool> {
    let class = &graph.rule_info(node).class;
    match graph.kind(node) {
        NodeKind::ExternalTarget | NodeKind::Missing => None,
        // Bazel requires the name of a test rule to end so.
        NodeKind::UnknownRule if class.is_empty() || class.ends_with("_test") => None,
        kind => Some(kind.is_test()),
    }
}

fn may_be_unknown_suite(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.kind(node), NodeKind::UnknownRule | NodeKind::Missing)
        && matches!(graph.rule_info(node).class.as_str(), "" | "test_suite")
}
