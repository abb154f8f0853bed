//! The differences that a comparison with Bazel found.
//!
//! The types that are serialized are part of the JSON of `tapsel verify`, so the names of their
//! fields are public.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::causes::Cause;
use crate::git::Id;
use crate::project::Project;

/// The result of one comparison.
pub struct Outcome {
    pub compared: Compared,
    pub base: Option<Id>,
    /// The commit that was compared. It is absent for the work tree.
    pub head: Option<Id>,
    /// The differences, the gravest first.
    pub groups: BTreeMap<Category, BTreeSet<Finding>>,
    /// Whether Bazel loaded every package. Those that it did not are left out.
    pub is_complete: bool,
    pub warnings: Vec<String>,
}

/// What was compared, and how much of it.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Compared {
    /// The graphs. The numbers are what Bazel has in the main repository.
    Graph {
        rules: usize,
        tests: usize,
        edges: usize,
    },
    /// The tests that a change affects.
    Selection {
        /// The tests that Bazel's graphs call for.
        affected: usize,
        /// The tests that only an edit to the `.bzl` files behind a rule may call for.
        doubtful: usize,
        /// The tests that tapsel selects.
        selected: usize,
        /// All tests that are not manual.
        tests: usize,
    },
}

/// What the differences of one group have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Category {
    pub severity: Severity,
    pub kind: FindingKind,
    pub cause: Cause,
}

/// How much a difference matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Only Bazel has it, so a breakage could get through.
    Missing,
    /// Only tapsel has it, which costs time.
    Extra,
    /// tapsel leaves it out, for a reason that loses no test.
    Harmless,
}

/// What it is that only one side has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingKind {
    Test,
    Target,
    Edge,
}

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub label: String,
    /// What the target depends on, each through the one before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
}

/// Collects the differences while a comparison runs.
#[derive(Default)]
pub(super) struct Findings {
    pub groups: BTreeMap<Category, BTreeSet<Finding>>,
}

impl Findings {
    /// Adds a difference about `label`. See [`Finding::path`].
    pub fn add(
        &mut self,
        severity: Severity,
        kind: FindingKind,
        cause: Cause,
        label: &str,
        path: &[&str],
    ) {
        let category = Category {
            severity,
            kind,
            cause,
        };
        self.groups.entry(category).or_default().insert(Finding {
            label: label.into(),
            path: path.iter().map(ToString::to_string).collect(),
        });
    }
}

impl Outcome {
    /// Makes the outcome. There is one of the `warnings` for each revision that Bazel could not
    /// load in full.
    pub(super) fn new(
        project: &Project,
        compared: Compared,
        findings: Findings,
        warnings: Vec<String>,
    ) -> Self {
        Self {
            compared,
            base: project.base_id(),
            head: project.head_id(),
            groups: findings.groups,
            is_complete: warnings.is_empty(),
            warnings,
        }
    }

    /// How many differences have a severity.
    pub fn count(&self, severity: Severity) -> usize {
        let groups = self
            .groups
            .iter()
            .filter(|(category, _)| category.severity == severity);
        groups.map(|(_, findings)| findings.len()).sum()
    }
}
