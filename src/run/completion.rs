//! Tells which wildcards and builds of a wave Bazel finished.
//!
//! A test's result shows that it ran. A wildcard or a target that is only built has no result of its
//! own, so a milestone needs this evidence to stop owing it.

use foldhash::HashSet;

use crate::bazel::{Exit, TestReport};
use crate::label::{Label, PackageId};
use crate::plan::waves::Wave;
use crate::results::Outcome;

/// The wave's wildcards and builds that Bazel saw through to the end, with nothing that failed to
/// build. `outcomes` are those of the report.
pub fn completed<'o>(
    wave: &Wave,
    report: &'o TestReport,
    outcomes: impl Iterator<Item = &'o Outcome>,
) -> Vec<String> {
    let progress = Progress::new(report, outcomes);
    let tests = wave.tests.iter().map(|task| Label::new(&task.label));
    let wildcards = tests.filter(|label| label.is_wildcard());
    let builds = wave.builds.iter().map(|label| Label::new(label));
    wildcards
        .chain(builds)
        .filter(|label| progress.is_completed(label))
        .map(ToString::to_string)
        .collect()
}

/// How far one invocation of Bazel got.
struct Progress<'r> {
    has_build_failed: bool,
    /// Whether Bazel gave up on some target before it had an outcome.
    is_cut_short: bool,
    /// The targets that were built, or skipped as incompatible.
    built: HashSet<&'r Label>,
    broken: HashSet<&'r Label>,
    /// The packages of `built`.
    built_packages: HashSet<&'r PackageId>,
    /// The packages of `broken`.
    broken_packages: HashSet<&'r PackageId>,
    /// The packages with a test that started and reached no verdict.
    unfinished_packages: HashSet<&'r PackageId>,
}

impl<'r> Progress<'r> {
    fn new(report: &'r TestReport, outcomes: impl Iterator<Item = &'r Outcome>) -> Self {
        let built: HashSet<&Label> = report.invocation.sound().map(Label::new).collect();
        let broken: HashSet<&Label> = report.invocation.broken().map(Label::new).collect();
        Self {
            has_build_failed: report.exit == Exit::BUILD_FAILED,
            is_cut_short: report.invocation.is_cut_short,
            built_packages: built.iter().map(|label| label.package()).collect(),
            broken_packages: broken.iter().map(|label| label.package()).collect(),
            unfinished_packages: outcomes
                .filter(|outcome| !outcome.status.is_answer())
                .map(|outcome| Label::new(&outcome.target).package())
                .collect(),
            built,
            broken,
        }
    }

    fn is_completed(&self, label: &Label) -> bool {
        let package = label.package();
        if label.is_wildcard() && self.unfinished_packages.contains(package) {
            return false;
        }
        if !self.has_build_failed {
            return !self.is_cut_short;
        }
        // After a failure, silence proves nothing: the package may not even have loaded.
        if label.is_wildcard() {
            !self.is_cut_short
                && self.built_packages.contains(package)
                && !self.broken_packages.contains(package)
        } else {
            self.built.contains(label) && !self.broken.contains(label)
        }
    }
}
