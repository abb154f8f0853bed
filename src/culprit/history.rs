//! Reads what the store knows about the latest breakage of some tests.
//!
//! That gives the ends of the range to search, and how far a single failure can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::error::Result;
use crate::project::Project;
use crate::results::{MainLine, Outcome, Run, Status, TransitionKind};
use crate::store::{Query, Store};

/// One test's recorded results, summed up. The default is that of a test with none.
#[derive(Default)]
pub struct TestHistory {
    /// The commit of the last pass before the latest breakage. Absent if none is recorded.
    pub last_pass: Option<String>,
    /// The commit of that breakage's first failure. Absent if the test has never broken.
    pub first_failure: Option<String>,
    /// Whether that breakage still stands.
    pub is_red: bool,
    pub flake_rate: f64,
    /// By commit, the first failure of the whole test on a clean work tree.
    pub failures: HashMap<String, Status>,
    /// The commits that earlier bisections have proven to break it.
    pub proven: Vec<String>,
}

/// The histories of tests, by their names.
pub type Histories = BTreeMap<String, TestHistory>;

/// Follows one test along a line, or with no `label` each test that has ever failed.
pub fn load(project: &Project, label: Option<&str>, line: &MainLine) -> Result<Histories> {
    let _span = tracing::info_span!("read results").entered();
    let mut histories = Histories::new();
    let Some(store) = Store::open_existing(&project.store.clone()?, Store::LONG_WAIT)? else {
        return Ok(histories);
    };
    let targets = match label {
        Some(label) => vec![label.to_owned()],
        None => tests_that_failed(&store)?,
    };
    let query = Query {
        targets: Some(&targets),
        ..Query::default()
    };
    let note_failure = |run: &Run, outcome: &Outcome| {
        if outcome.status.is_failure() && !run.is_dirty() && !run.is_partial() {
            let failures = &mut histories
                .entry(outcome.target.clone())
                .or_default()
                .failures;
            failures.entry(run.commit.clone()).or_insert(outcome.status);
        }
    };
    let verdicts = store.verdicts(&query, |_| true, note_failure)?;
    for flake in verdicts.flakes() {
        histories.entry(flake.target.into()).or_default().flake_rate = flake.rate;
    }
    for (label, commits) in store.culprits()? {
        histories.entry(label).or_default().proven = commits;
    }

    // Each replaces the one before. So a test that is red now is asked about that, and any other about its last breakage.
    let transitions = verdicts.transitions(line);
    for transition in transitions.all {
        if transition.kind == TransitionKind::Breakage {
            let history = histories.entry(transition.target.into()).or_default();
            history.last_pass = Some(transition.after.into());
            history.first_failure = Some(transition.commit.into());
        }
    }
    for red in transitions.red {
        let history = histories.entry(red.target.into()).or_default();
        history.last_pass = red.last_pass.map(String::from);
        history.first_failure = Some(red.first_failure.into());
        history.is_red = true;
    }
    Ok(histories)
}

fn tests_that_failed(store: &Store) -> Result<Vec<String>> {
    let query = Query {
        statuses: Some(&Status::FAILURES),
        ..Query::default()
    };
    let mut tests = BTreeSet::new();
    store.results(&query, &mut |_, outcome| {
        tests.insert(outcome.target.clone());
        Ok(())
    })?;
    Ok(Vec::from_iter(tests))
}
