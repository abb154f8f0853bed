//! Trains a learner on the store's results.
//!
//! The results come oldest first, and are grouped into builds. The store does not know what each
//! build's change was, so its paths and its author are read from git.

use super::skipped::SkippedRuns;
use super::watch::Tick;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::risk::{Build, BuildAssembler, Learner, Observation};
use crate::store::{Query, Revision, Store};

/// Sees each build, with the learner as it was before that build.
pub type Visit<'v> = dyn FnMut(&Learner, &Build) + 'v;

/// Gives the identity of an author, which is the same for all the ways in which one person signs.
type IdentityOf = Box<dyn Fn(&str) -> String>;

/// A learner, and how far into the store's results it has got.
#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Checkpoint {
    /// The learner has seen the results up to this revision of the store.
    pub revision: Revision,
    pub learner: Learner,
}

/// Feeds a store's builds to a learner.
pub struct Trainer<'t> {
    store: &'t Store,
    repository: Option<&'t Repository>,
    /// Absent if there is no repository, or its head cannot be read.
    identity_of: Option<IdentityOf>,
    skipped: SkippedRuns,
}

impl<'t> Trainer<'t> {
    /// Makes a trainer. Without a repository, builds are learnt without their changes.
    pub fn new(store: &'t Store, repository: Option<&'t Repository>) -> Result<Self> {
        let mut identity_of: Option<IdentityOf> = None;
        if let Some(repository) = repository
            && let Ok(head) = repository.head_or_nothing()
        {
            identity_of = Some(Box::new(repository.identities(&head.tree)));
        }
        Ok(Self {
            store,
            repository,
            identity_of,
            skipped: SkippedRuns::read(store)?,
        })
    }

    /// Learns the results that were recorded after a checkpoint. `tick` is called for each.
    ///
    /// A learner takes results in the order of time, so if the new ones are too old for it,
    /// training starts anew.
    pub fn train(&self, start: Checkpoint, tick: Tick, visit: &mut Visit) -> Result<Checkpoint> {
        let mut learner = start.learner;
        let mut assembler = BuildAssembler::default();
        // The first result is the oldest, so it is the only one to check.
        let mut must_check_time = start.revision > 0;
        let mut is_out_of_order = false;
        let query = Query {
            after: start.revision,
            ..Query::default()
        };
        let revision = self.store.results(&query, &mut |run, outcome| {
            tick();
            let time = outcome.time.as_second();
            if must_check_time && learner.is_too_late(time) {
                // The error only ends the query.
                is_out_of_order = true;
                return Err(Error::store("results came out of order"));
            }
            must_check_time = false;
            let observation = Observation::new(outcome.target.as_str().into(), run, outcome);
            if let Some(build) = assembler.push(run, time, observation) {
                self.learn(&mut learner, build, visit);
            }
            Ok(())
        });
        if is_out_of_order {
            tracing::debug!("the new results are older than those learnt, so training starts anew");
            return self.train(Checkpoint::default(), tick, visit);
        }
        let revision = revision?;
        if let Some(build) = assembler.finish() {
            self.learn(&mut learner, build, visit);
        }
        Ok(Checkpoint { revision, learner })
    }

    /// Completes a build with what git and the store's notes know of it, and learns it.
    fn learn(&self, learner: &mut Learner, mut build: Build, visit: &mut Visit) {
        build.is_cut_short = self.skipped.contains(&build.run.commit);
        if let Some(repository) = self.repository {
            self.add_change(repository, &mut build);
            let is_later = |commit: &str, other: &str| repository.is_later(commit, other);
            learner.history.order_by_commits(&mut build, is_later);
        }
        visit(learner, &build);
        learner.learn(&build);
    }

    /// Fills in the paths and the author of a build's change, if git has its commits.
    fn add_change(&self, repository: &Repository, build: &mut Build) {
        let run = &build.run;
        // Uncommitted edits are not on record, and the last commit need have nothing to do with
        // them.
        if run.is_dirty() && run.base.is_empty() {
            return;
        }
        let Some((author, paths)) = repository.local_change(&run.base, &run.commit) else {
            return;
        };
        build.change.author = match &self.identity_of {
            Some(identity_of) if !paths.is_empty() => identity_of(&author),
            _ => String::new(),
        };
        build.change.paths = paths;
    }
}
