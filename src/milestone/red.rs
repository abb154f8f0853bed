//! Judges which tests are red.
//!
//! Each lane has a history of its own, so that nothing which happens in one can end a failure in another. A test is red
//! if it fails at the end of any of them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use roaring::RoaringBitmap;

use super::evidence::Evidence;
use super::lanes::settles;
use super::line::Line;
use super::line_results::LineResults;
use crate::config::{Lane, Quarantine};
use crate::error::Result;
use crate::label::{Label, LabelBuf};
use crate::plan::milestone::Position;
use crate::results::{Run, Status, Verdicts};

/// A test that fails at its newest result.
pub struct RedTest {
    pub label: LabelBuf,
    /// The commit of its last pass. Absent if it has never been seen to pass.
    pub last_pass: Option<String>,
    /// The commit and the time of the first failure since then.
    pub first_failure: String,
    pub since: Timestamp,
    /// The lanes in which it fails. The other fields are those of the one in which it failed first.
    pub lanes: Vec<Lane>,
    /// Whether its last failure in some lane was a failure to build.
    does_not_build: bool,
}

/// Where a test last failed in one history.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct LastFailure {
    position: Position,
    is_of_build: bool,
}

/// The results of the tests that may be red, along one line.
struct Histories<'h> {
    results: &'h LineResults<'h>,
    line: &'h Line,
    tests: RoaringBitmap,
}

impl RedTest {
    /// Whether the quarantine keeps the failure from counting. A test must still build.
    pub fn is_forgiven(&self, quarantine: &Quarantine) -> bool {
        !self.does_not_build && quarantine.contains(&self.label)
    }
}

/// The tests that fail at the end of `line`, by label.
pub fn red_tests(
    results: &mut LineResults,
    evidence: &Evidence,
    line: &Line,
) -> Result<Vec<RedTest>> {
    if evidence.maybe_red.is_empty() {
        return Ok(Vec::new());
    }
    let tests = results.read_tests(evidence.maybe_red.iter().map(|label| &**label))?;
    let histories = Histories {
        results,
        line,
        tests,
    };
    let mut in_each_history = Vec::new();
    for lane in evidence.lanes.or_unnamed() {
        for (mut test, _) in histories.red(|run| settles(run, lane), lane.is_some()) {
            test.lanes.extend(lane.cloned());
            in_each_history.push(test);
        }
    }
    // Nothing may ever run outside the lanes again, so a failure there also ends once all lanes have moved past it.
    if !evidence.lanes.is_empty() {
        for (test, last_failure) in histories.red(|run| run.lane().is_none(), false) {
            let is_outdated = |lane| histories.has_result_after(&test.label, lane, last_failure);
            if !evidence.lanes.iter().all(is_outdated) {
                in_each_history.push(test);
            }
        }
    }

    in_each_history.sort_by_key(|test| line.position(&test.first_failure));
    let mut by_label: BTreeMap<LabelBuf, RedTest> = BTreeMap::new();
    for test in in_each_history {
        if let Some(earlier) = by_label.get_mut(&test.label) {
            earlier.lanes.extend(test.lanes);
            earlier.does_not_build |= test.does_not_build;
        } else {
            by_label.insert(test.label.clone(), test);
        }
    }
    Ok(by_label.into_values().collect())
}

impl Histories<'_> {
    /// The tests that are red by the runs that `is_included` accepts, each with the position of its last failure.
    fn red(
        &self,
        is_included: impl Fn(&Run) -> bool,
        is_one_lane: bool,
    ) -> Vec<(RedTest, Position)> {
        let mut verdicts = Verdicts::default();
        let mut last_failures: HashMap<&Label, LastFailure> = HashMap::default();
        for (position, run) in self.results.runs_on(self.line) {
            let inputs = &run.stored.run;
            if !is_included(inputs) {
                continue;
            }
            // Without its lane's name, a configuration that is not known is empty again.
            let inputs = if is_one_lane {
                &inputs.in_lane(None)
            } else {
                inputs
            };
            self.results.add_to(&mut verdicts, run, inputs, &self.tests);
            for failure in run.failures() {
                let is_of_build = failure.status == Status::FailedToBuild;
                let last = last_failures
                    .entry(self.results.label(failure.test))
                    .or_default();
                *last = LastFailure {
                    position,
                    is_of_build,
                }
                .max(*last);
            }
        }

        let mut red_tests = Vec::new();
        for red in verdicts.transitions(&self.line.to_main_line()).red {
            let label = Label::new(red.target);
            let last_failure = last_failures.get(label).copied().unwrap_or_default();
            let test = RedTest {
                label: label.into(),
                last_pass: red.last_pass.map(String::from),
                first_failure: red.first_failure.into(),
                since: red.since,
                lanes: Vec::new(),
                does_not_build: last_failure.is_of_build,
            };
            red_tests.push((test, last_failure.position));
        }
        red_tests
    }

    /// Whether a lane has a result of a test at a later position than `earlier`.
    fn has_result_after(&self, label: &Label, lane: &Lane, earlier: Position) -> bool {
        let Some(test) = self.results.test_id(label) else {
            return false;
        };
        self.results.runs_on(self.line).any(|(position, run)| {
            position > earlier
                && settles(&run.stored.run, Some(lane))
                && run.answered.contains(test)
        })
    }
}
