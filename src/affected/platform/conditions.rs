//! Evaluates the conditions of `select` for one platform.
//!
//! An answer is `None` where it is not known. That is so for every flag, and for most targets of
//! external repositories.

use std::cell::RefCell;

use foldhash::HashMap;

use super::constraints::{Constraint, Constraints};
use super::external::WellKnown;
use crate::config::BazelRun;
use crate::graph::Graph;
use crate::label::{Label, LabelBuf};
use crate::package::{Branch, Choice, ChoiceBranch, ConstraintData};

/// The platform for which a run's own targets are built.
pub struct TargetPlatform<'g> {
    pub(super) graph: &'g Graph,
    constraints: Constraints,
    /// The conditions that have been evaluated.
    answers: RefCell<HashMap<LabelBuf, Option<bool>>>,
}

impl<'g> TargetPlatform<'g> {
    /// Returns the run's platform, unless it can be any or tapsel cannot read it.
    pub fn of(graph: &'g Graph, run: &BazelRun) -> Option<Self> {
        let mut constraints = Constraints::of(graph, &run.target_platform()?)?;
        if !run.named_labels().is_empty() {
            constraints.allow_other_host();
        }
        Some(Self {
            graph,
            constraints,
            answers: RefCell::default(),
        })
    }

    /// Whether a branch of a `select` is taken. A condition that holds may still lose to a more
    /// specific one, so only a default branch is ever known to be.
    pub(super) fn takes(&self, branch: &Branch) -> Option<bool> {
        match branch {
            Branch::When(condition) => match self.holds(condition) {
                Some(false) => Some(false),
                _ => None,
            },
            Branch::Unless(conditions) => Some(!self.any_holds(conditions)?),
        }
    }

    /// Whether all the labels of the branch that a `select` takes hold.
    pub(super) fn choice_holds(&self, choice: &Choice) -> Option<bool> {
        let mut answers = self
            .possible_branches(choice)
            .map(|branch| self.all_hold(&branch.labels));
        let first = answers.next()?;
        if answers.all(|answer| answer == first) {
            first
        } else {
            None
        }
    }

    fn possible_branches<'c>(&self, choice: &'c Choice) -> impl Iterator<Item = &'c ChoiceBranch> {
        let conditions = choice.iter().filter_map(|branch| branch.condition.as_ref());
        let has_match = self.any_holds(conditions) == Some(true);
        choice.iter().filter(move |branch| match &branch.condition {
            Some(condition) => self.holds(condition) != Some(false),
            None => !has_match,
        })
    }

    /// Whether a condition or a constraint holds.
    fn holds(&self, label: &Label) -> Option<bool> {
        if let Some(answer) = self.answers.borrow().get(label) {
            return *answer;
        }
        // This stands while the condition is evaluated, and so ends a cycle.
        self.answers.borrow_mut().insert(label.to_owned(), None);
        let answer = self.evaluate(label);
        self.answers.borrow_mut().insert(label.to_owned(), answer);
        answer
    }

    fn evaluate(&self, label: &Label) -> Option<bool> {
        let graph = self.graph;
        if let Some(constraint) = Constraint::of(graph, label) {
            return self.constraints.has(graph, &constraint);
        }
        match WellKnown::of(label, &graph.workspace.repos) {
            Some(WellKnown::Incompatible) => return Some(false),
            Some(WellKnown::OnSystem { system, tests_more }) => {
                let is_on_system = self.constraints.has(graph, &Constraint::system(system));
                return unless_more_is_tested(is_on_system, tests_more);
            }
            _ => {}
        }
        match graph.constraint_definition(label)? {
            ConstraintData::AllOf {
                conditions,
                tests_flags,
            } => unless_more_is_tested(self.all_hold(&conditions), tests_flags),
            ConstraintData::AnyOf(conditions) => self.any_holds(&conditions),
            ConstraintData::Alias(choice) => self.choice_holds(&choice),
            _ => None,
        }
    }

    fn all_hold(&self, labels: &[LabelBuf]) -> Option<bool> {
        Some(!self.any_is(false, labels)?)
    }

    fn any_holds<'l>(&self, labels: impl IntoIterator<Item = &'l LabelBuf>) -> Option<bool> {
        self.any_is(true, labels)
    }

    /// Whether some condition has the `wanted` answer.
    fn any_is<'l>(
        &self,
        wanted: bool,
        labels: impl IntoIterator<Item = &'l LabelBuf>,
    ) -> Option<bool> {
        let mut found = Some(false);
        for label in labels {
            match self.holds(label) {
                Some(answer) if answer == wanted => return Some(true),
                Some(_) => {}
                None => found = None,
            }
        }
        found
    }
}

/// The answer for a condition, given that for the part of it which is known.
fn unless_more_is_tested(known_part: Option<bool>, tests_more: bool) -> Option<bool> {
    match known_part {
        Some(true) if tests_more => None,
        answer => answer,
    }
}
