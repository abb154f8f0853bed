//! Replaces the wildcards of a plan with the names that Bazel gives.
//!
//! tapsel selects an unsure package as `//pkg:all`, which can be neither ordered nor sharded. Bazel
//! can list such a package quickly. Wherever it cannot, the wildcard stays, so no test is lost.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::oracle::Oracle;
use crate::bazel::{self, Attributes, Expression, Targets};
use crate::error::{Error, Result};
use crate::label::Label;
use crate::package::NodeKind;
use crate::plan::milestone::Role;
use crate::plan::{AffectedTarget, Plan};
use crate::project::{AffectedTargets, Analysis, Filter, PlanInputs, in_pool};

impl Analysis {
    /// Plans the tests under the names that Bazel gives. Also returns warnings, about each wildcard
    /// that stays.
    pub fn plan_by_name(
        &self,
        filter: &Filter,
        inputs: &PlanInputs,
        oracle: &Oracle,
    ) -> Result<(Plan<'_>, Vec<String>)> {
        // The distance applies first, so that Bazel need not load the packages that are too far.
        let mut near = in_pool(|| Ok(self.plan(filter, inputs.limits.without_history())))?;
        let warnings = self.expand_wildcards(&mut near, filter, oracle)?;
        near.tests.sort_by(|a, b| a.label.cmp(&b.label));
        let mut plan = inputs.plan(AffectedTargets {
            tests: near.tests,
            builds: near.builds,
        })?;
        plan.deferred.extend(near.deferred);
        Ok((plan, warnings))
    }

    /// Replaces the wildcards among a plan's tests and builds, which loses their order. Returns
    /// warnings.
    fn expand_wildcards<'p>(
        &'p self,
        plan: &mut Plan<'p>,
        filter: &Filter,
        oracle: &Oracle,
    ) -> Result<Vec<String>> {
        let mut packages = Vec::new();
        for target in plan.tests.iter().chain(&plan.builds) {
            if let Some((package, _)) = self.why_unsure(&target.label) {
                packages.push(package);
            }
        }
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let bazel = match query_packages(oracle, packages) {
            Ok(targets) => targets,
            Err(error) => {
                bazel::check_interrupt()?;
                return Ok(vec![failed_query_warning(error)]);
            }
        };

        let mut expansion = Expansion {
            analysis: self,
            filter,
            bazel: &bazel,
            tests: BTreeMap::new(),
            builds: BTreeMap::new(),
            warnings: Vec::new(),
        };
        for test in plan.tests.drain(..) {
            expansion.add(test, Role::Test);
        }
        for build in plan.builds.drain(..) {
            expansion.add(build, Role::Build);
        }
        let Expansion {
            tests,
            builds,
            mut warnings,
            ..
        } = expansion;
        if !warnings.is_empty() && !bazel.errors.is_empty() {
            warnings.insert(0, format!("Bazel reports errors:\n{}", bazel.errors));
        }
        // A wildcard that is near can hold a target that was too far by its own path.
        plan.deferred.retain(|target| {
            !tests.contains_key(&*target.label) && !builds.contains_key(&*target.label)
        });
        plan.tests = tests.into_values().collect();
        plan.builds = builds.into_values().collect();
        Ok(warnings)
    }
}

fn query_packages(oracle: &Oracle, packages: Vec<&str>) -> Result<Targets> {
    oracle
        .head_in_place()?
        .query(&Expression::packages(packages), Attributes::Few)
}

fn failed_query_warning(error: Error) -> String {
    let lines = [
        format!("the wildcards stay, since {error}"),
        error.detail,
        error.hint,
    ];
    lines.iter().filter(|line| !line.is_empty()).join("\n")
}

/// Collects a plan's targets by label, with each wildcard replaced by what it stands for.
struct Expansion<'e, 'p> {
    analysis: &'e Analysis,
    filter: &'e Filter,
    /// Bazel's listing of the unsure packages.
    bazel: &'e Targets,
    tests: BTreeMap<String, AffectedTarget<'p>>,
    builds: BTreeMap<String, AffectedTarget<'p>>,
    warnings: Vec<String>,
}

impl<'p> Expansion<'_, 'p> {
    /// Adds a target, or what it stands for if it is a wildcard that Bazel could list.
    fn add(&mut self, target: AffectedTarget<'p>, role: Role) {
        if let Some((package, _)) = self.analysis.why_unsure(&target.label) {
            let (tests, is_complete) = self.bazel.runnable(package);
            if is_complete && self.bazel.has_loaded(package) {
                self.add_members(&target, role, tests);
                return;
            }
            let warning = format!("{} stays, since Bazel cannot list it in full", target.label);
            self.warnings.push(warning);
        }
        self.insert(target, role);
    }

    /// Adds the wanted ones of a wildcard's `tests` and of its package's other rules, each affected
    /// as the wildcard is.
    fn add_members(&mut self, wildcard: &AffectedTarget<'p>, role: Role, tests: BTreeSet<&str>) {
        let package = Label::new(&wildcard.label).package();
        let has_suite = self.has_suite_in_scope(package);
        let member = |label: &str| AffectedTarget {
            label: label.to_owned().into(),
            ..wildcard.clone()
        };
        if role == Role::Test {
            for test in tests {
                if !self.is_known_test(test) && self.is_wanted(test, has_suite) {
                    self.insert(member(test), Role::Test);
                }
            }
        }
        if self.filter.builds {
            for (label, target) in self.bazel.starting_with(package) {
                let is_built = target.kind == bazel::Kind::Rule && !target.has_tag("manual");
                if is_built && self.is_wanted(label, has_suite) {
                    self.insert(member(label), Role::Build);
                }
            }
        }
    }

    /// Adds one target. One that comes twice keeps the nearer cause and the higher score.
    fn insert(&mut self, target: AffectedTarget<'p>, role: Role) {
        let targets = match role {
            Role::Test => &mut self.tests,
            Role::Build => &mut self.builds,
        };
        let Some(kept) = targets.get_mut(&*target.label) else {
            targets.insert(target.label.to_string(), target);
            return;
        };
        let score = kept.score.max(target.score);
        let always_runs = kept.always_runs || target.always_runs;
        if (target.distance, target.reason) < (kept.distance, kept.reason) {
            *kept = target;
        }
        kept.score = score;
        kept.always_runs = always_runs;
    }

    /// Whether the patterns cover a suite that is in the package, or that lists unknown tests in
    /// it.
    fn has_suite_in_scope(&self, package: &str) -> bool {
        let mut targets = self.bazel.starting_with(package);
        targets.any(|(label, target)| {
            target.kind == bazel::Kind::Suite && self.filter.scope.contains(label)
        }) || self
            .filter
            .lists_unknown_tests(&self.analysis.graph, package)
    }

    /// Whether the filter wants one of Bazel's targets. A suite in scope stands for its tests,
    /// whatever their own labels.
    fn is_wanted(&self, label: &str, has_suite: bool) -> bool {
        let Some(target) = self.bazel.get(label) else {
            return false;
        };
        let is_in_scope =
            self.filter.scope.contains(label) || has_suite && !self.is_excluded(label);
        is_in_scope
            && self
                .filter
                .tags
                .passes_any(|tag| target.has_tag_or_size(tag))
    }

    /// Whether the last pattern that matches a label takes it away.
    fn is_excluded(&self, label: &str) -> bool {
        let matching = self
            .filter
            .scope
            .patterns()
            .filter(|(_, pattern)| pattern.matches(label));
        matching.last().is_some_and(|(adds, _)| !adds)
    }

    /// Whether a label is a plain test in a package that tapsel knows in full. Such a test is
    /// selected only if it is affected itself, whichever suite lists it.
    fn is_known_test(&self, label: &str) -> bool {
        let graph = &self.analysis.graph;
        let package = Label::new(label).package();
        let is_sure = graph.note(package).is_none() && graph.wildcard(package).is_none();
        is_sure
            && graph
                .find(Label::new(label))
                .is_some_and(|node| graph.kind(node) == NodeKind::Test)
    }
}
