//! Replaces the wildcards of a plan with the names that Bazel gives.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::bazel::{self, Attributes, Expression, Target, Targets};
use crate::error::Result;
use crate::label;
use crate::loading::Kind;
use crate::plan::{AffectedTarget, Plan};
use crate::project::{Analysis, Filter, PlanInputs, in_pool};
use crate::verify::Oracle;

impl Analysis {
    /// The outlook's plan for the tests that Bazel names. A wildcard stays wherever it cannot, and gets a warning.
    pub fn plan_by_name(
        &self,
        filter: &Filter,
        outlook: &PlanInputs,
        oracle: &Oracle,
    ) -> Result<(Plan<'_>, Vec<String>)> {
        let mut near = in_pool(|| Ok(self.plan(filter, outlook.limits.without_history())))?;
        let warnings = self.resolve(&mut near, filter, oracle)?;
        near.tests.sort_by(|a, b| a.label.cmp(&b.label));
        let mut plan = outlook.plan(crate::project::AffectedTargets {
            tests: near.tests,
            builds: near.builds,
        })?;
        plan.deferred.extend(near.deferred);
        Ok((plan, warnings))
    }

    /// Leaves the plan in no order.
    fn resolve<'p>(
        &'p self,
        plan: &mut Plan<'p>,
        filter: &Filter,
        oracle: &Oracle,
    ) -> Result<Vec<String>> {
        let is_wildcard = |pick: &AffectedTarget| self.why_unsure(&pick.label).is_some();
        let wildcards = plan
            .tests
            .iter()
            .chain(&plan.builds)
            .filter(|pick| is_wildcard(pick));
        let packages = wildcards
            .map(|pick| label::package_of(&pick.label))
            .collect_vec();
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let expression = Expression::packages(packages);
        let targets = match oracle
            .nearest_head()
            .and_then(|head| head.query(&expression, Attributes::Few))
        {
            Ok(targets) => targets,
            Err(problem) => {
                bazel::check_interrupt()?;
                let lines = [
                    format!("the wildcards stay, since {problem}"),
                    problem.detail,
                    problem.hint,
                ];
                return Ok(vec![
                    lines.iter().filter(|line| !line.is_empty()).join("\n"),
                ]);
            }
        };

        let (mut tests, mut builds, mut warnings) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let picks = plan
            .tests
            .drain(..)
            .map(|pick| (pick, true))
            .chain(plan.builds.drain(..).map(|pick| (pick, false)));
        for (pick, is_test) in picks {
            let package = label::package_of(&pick.label);
            let named = |label: &str| AffectedTarget {
                label: label.to_owned().into(),
                ..pick.clone()
            };
            // A suite in scope stands for its tests, whatever their own labels.
            let is_chosen_suite = |(label, target): (&str, &Target)| {
                target.kind == bazel::Kind::Suite && filter.scope.contains(label)
            };
            let has_suite = is_wildcard(&pick)
                && (targets.starting_with(package).any(is_chosen_suite)
                    || filter.lists_unknown_tests(&self.graph, package));
            let is_wanted = |label: &&str| {
                (filter.scope.contains(label) || has_suite && !is_excluded(filter, label))
                    && has_tags(filter, &targets, label)
            };
            match is_wildcard(&pick).then(|| targets.runnable(package)) {
                Some((runnable, true)) if targets.has_loaded(package) => {
                    let needed = runnable
                        .into_iter()
                        .filter(|test| is_test && !self.is_judged(test));
                    needed
                        .filter(is_wanted)
                        .for_each(|test| merge(&mut tests, named(test)));
                    let rules = targets.starting_with(package).filter(|(_, target)| {
                        filter.builds
                            && target.kind == bazel::Kind::Rule
                            && !target.has_tag("manual")
                    });
                    rules
                        .map(|(rule, _)| rule)
                        .filter(is_wanted)
                        .for_each(|rule| merge(&mut builds, named(rule)));
                }
                answer => {
                    warnings.extend(answer.map(|_| {
                        format!("{} stays, since Bazel cannot list it in full", pick.label)
                    }));
                    merge(if is_test { &mut tests } else { &mut builds }, pick);
                }
            }
        }
        if !warnings.is_empty() && !targets.errors.is_empty() {
            warnings.insert(0, format!("Bazel reports errors:\n{}", targets.errors));
        }
        plan.deferred
            .retain(|pick| !tests.contains_key(&*pick.label) && !builds.contains_key(&*pick.label));
        [plan.tests, plan.builds] = [tests, builds].map(|picks| picks.into_values().collect());
        Ok(warnings)
    }

    /// A plain test in a package that tapsel knows in full is selected on its own merits, whichever suite lists it.
    fn is_judged(&self, test: &str) -> bool {
        let (graph, package) = (&self.graph, label::package_of(test));
        let is_sure = graph.note(package).is_none() && graph.wildcard(package).is_none();
        is_sure
            && graph
                .find(test)
                .is_some_and(|node| graph.kind(node) == Kind::Test)
    }
}

/// Whether the last pattern that matches a label takes it away.
fn is_excluded(filter: &Filter, label: &str) -> bool {
    let matching = filter.scope.patterns().filter(|(_, it)| it.matches(label));
    matching.last().is_some_and(|(adds, _)| !adds)
}

fn has_tags(filter: &Filter, targets: &Targets, label: &str) -> bool {
    targets.get(label).is_some_and(|it| {
        filter
            .tags
            .passes_any(|tag| it.has_tag(tag) || it.size == tag)
    })
}

/// A target that is picked twice keeps the nearer cause and the higher score.
fn merge<'p>(picks: &mut BTreeMap<String, AffectedTarget<'p>>, pick: AffectedTarget<'p>) {
    let kept = picks
        .entry(pick.label.to_string())
        .or_insert_with(|| pick.clone());
    let (score, always_runs) = (
        kept.score.max(pick.score),
        kept.always_runs || pick.always_runs,
    );
    if (pick.distance, pick.reason) < (kept.distance, kept.reason) {
        *kept = pick;
    }
    (kept.score, kept.always_runs) = (score, always_runs);
}
