//! Reads what the store knows about one test's latest breakage.
//!
//! That gives the ends of the range to search, and how far a single failure can be trusted.

use foldhash::HashMap;

use crate::error::Result;
use crate::label::Label;
use crate::project::{Project, main_line};
use crate::results::{Outcome, Run, Status, TransitionKind};
use crate::store::{Query, Store};

/// One test's recorded results, summed up. The default is that of a test with none.
#[derive(Default)]
pub struct TestHistory {
    /// The commit of the last pass before the latest breakage. Absent if none is recorded.
    pub last_pass: Option<String>,
    /// The commit of that breakage's first failure. Absent if the test has never broken.
    pub first_failure: Option<String>,
    pub flake_rate: f64,
    /// By commit, the first failure of the whole test on a clean work tree.
    pub failures: HashMap<String, Status>,
}

impl TestHistory {
    /// Follows the test along the first-parent line that ends at the revision `tip`.
    pub fn load(project: &Project, label: &Label, tip: &str) -> Result<TestHistory> {
        let _span = tracing::info_span!("read results").entered();
        let mut history = TestHistory::default();
        let Some(store) = Store::open_existing(&project.store.clone()?, Store::LONG_WAIT)? else {
            return Ok(history);
        };
        let targets = [label.to_string()];
        let query = Query {
            targets: Some(&targets),
            ..Query::default()
        };
        let note_failure = |run: &Run, outcome: &Outcome| {
            if outcome.status.is_failure() && !run.is_dirty() && !run.is_partial() {
                let entry = history.failures.entry(run.commit.clone());
                entry.or_insert(outcome.status);
            }
        };
        let verdicts = store.verdicts(&query, |_| true, note_failure)?;
        if let Some(flake) = verdicts.flakes().first() {
            history.flake_rate = flake.rate;
        }

        let transitions = verdicts.transitions(&main_line(Some(&project.repository), Some(tip))?);
        // A test that is red now comes first. Otherwise the question is about a breakage that has been fixed since.
        if let Some(red) = transitions.red.first() {
            history.last_pass = red.last_pass.map(String::from);
            history.first_failure = Some(red.first_failure.into());
        } else if let Some(breakage) = transitions
            .all
            .iter()
            .rfind(|transition| transition.kind == TransitionKind::Breakage)
        {
            history.last_pass = Some(breakage.after.into());
            history.first_failure = Some(breakage.commit.into());
        }
        Ok(history)
    }
}
