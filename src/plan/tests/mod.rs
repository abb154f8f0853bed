//! What each policy and selection flag makes of small, made-up histories.

mod fastlane;
mod flags;
mod policies;

use super::{AffectedTarget, Limits, Note, Plan, Planner, Policy};
use crate::affected::Reason;
use crate::risk::tests::{build, learnt, made_up};
use crate::risk::{Build, Learner};

fn targets(build: &Build) -> Vec<AffectedTarget<'_>> {
    build
        .tests
        .iter()
        .map(|test| AffectedTarget::new(test.label.as_str(), 0, 1.0, Reason::Source, ""))
        .collect()
}

fn plan<'b>(learner: &Learner, limits: Limits, build: &'b Build) -> Plan<'b> {
    Planner::new(limits).plan(learner, &build.change, targets(build), Vec::new())
}

fn policy(name: &str) -> Limits {
    Limits {
        policy: name.parse().unwrap(),
        ..Limits::default()
    }
}

fn labels(targets: &[AffectedTarget]) -> String {
    targets
        .iter()
        .map(|target| &*target.label)
        .collect::<Vec<_>>()
        .join(" ")
}
