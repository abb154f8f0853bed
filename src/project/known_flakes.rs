//! Finds the tests that have flaked lately, for a run that retries them or reports on them.
//!
//! A run can do without the store, so the reading is given up on if it stalls.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};

use super::open::Project;
use super::watch::{BRIEF_WAIT, Watched};
use crate::error::Result;
use crate::label::Label;
use crate::results::Status;
use crate::store::{Query, Store};

/// A flake that is older than this is forgotten.
const FLAKE_MEMORY: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The statuses of which a test that flaked has had at least one.
const SIGNS_OF_FLAKE: [Status; 4] = [
    Status::Flaky,
    Status::Failed,
    Status::Timeout,
    Status::FailedToBuild,
];

impl Project {
    /// The tests among `labels`, or inside their wildcards, that have flaked within
    /// [`FLAKE_MEMORY`], each with how often.
    pub fn known_flakes<'l>(
        &self,
        labels: impl Iterator<Item = &'l str>,
        now: Timestamp,
    ) -> Result<BTreeMap<String, u32>> {
        let labels: HashSet<String> = labels.map(String::from).collect();
        let mut flakes = BTreeMap::new();
        if labels.is_empty() {
            return Ok(flakes);
        }
        let location = self.store.clone()?;
        let reading = Watched::start(move |tick| {
            let _span = tracing::info_span!("find known flakes").entered();
            let Some(store) = Store::open_existing(&location, BRIEF_WAIT)? else {
                return Ok(flakes);
            };
            let mut wanted = store.test_names()?;
            wanted.retain(|name| {
                let mut covering = Label::new(name).with_wildcards();
                covering.any(|label| labels.contains(label.as_str()))
            });
            let recent = Query {
                since: Some(now - FLAKE_MEMORY),
                ..Query::default()
            };
            // Most results are passes of tests that never fail, and the database can pass over those.
            let signs = Query {
                targets: Some(&wanted),
                statuses: Some(&SIGNS_OF_FLAKE),
                ..recent
            };
            let mut candidates = HashSet::default();
            store.results(&signs, &mut |_, outcome| {
                tick();
                candidates.insert(outcome.target.clone());
                Ok(())
            })?;
            if candidates.is_empty() {
                return Ok(flakes);
            }
            let candidates = Vec::from_iter(candidates);
            let all_results = Query {
                targets: Some(&candidates),
                ..recent
            };
            let verdicts = store.verdicts(&all_results, |_| true, |_, _| tick())?;
            for flake in verdicts.flakes() {
                flakes.insert(flake.target.to_owned(), flake.flaked);
            }
            Ok(flakes)
        });
        reading.wait()
    }
}
