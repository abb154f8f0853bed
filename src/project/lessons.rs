//! Teaches a learner the store's results, each build with its change from git.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::git::Repository;
use crate::risk::{Build, BuildAssembler, Learner, Observation};
use crate::store::{Query, Revision, Store};

/// Called for each result.
pub type Tick<'t> = &'t (dyn Fn() + Sync);
/// Sees each build, with the learner as it was before.
pub type Visit<'v> = dyn FnMut(&Learner, &Build) + 'v;

pub struct Source<'s> {
    store: &'s Store,
    repository: Option<&'s Repository>,
    identity: Box<dyn Fn(&str) -> String>,
    cut_short: HashSet<u64>,
}

impl<'s> Source<'s> {
    /// `cut_short` has a hash of each commit at which tests were left out.
    pub fn new(store: &'s Store, repository: Option<&'s Repository>, cut_short: Vec<u64>) -> Self {
        let identities =
            repository.and_then(|it| Some(it.identities(&it.head_or_nothing().ok()?.tree)));
        let identity = Box::new(move |author: &str| {
            identities.as_ref().map_or(String::new(), |it| it(author))
        });
        Self {
            store,
            repository,
            identity,
            cut_short: cut_short.into_iter().collect(),
        }
    }

    /// Adds the results after a revision, or starts anew if they come too late. Returns the revision that it covers.
    pub fn teach(
        &self,
        mut learner: Learner,
        after: Revision,
        tick: Tick,
        visit: &mut Visit,
    ) -> Result<(Learner, Revision)> {
        let (mut assembler, mut is_first, mut is_late) =
            (BuildAssembler::default(), after > 0, false);
        let revision = self.store.results(
            &Query {
                after,
                ..Query::default()
            },
            &mut |run, outcome| {
                tick();
                let time = outcome.time.as_second();
                // The first is the oldest.
                if std::mem::take(&mut is_first) && learner.is_too_late(time) {
                    is_late = true;
                    return Err(Error::request("results came out of order"));
                }
                let finished = assembler.push(
                    run,
                    time,
                    Observation::new(outcome.target.as_str().into(), run, outcome),
                );
                finished
                    .into_iter()
                    .for_each(|build| self.add(&mut learner, build, visit));
                Ok(())
            },
        );
        if is_late {
            return self.teach(Learner::default(), 0, tick, visit);
        }
        let revision = revision?;
        assembler
            .finish()
            .into_iter()
            .for_each(|build| self.add(&mut learner, build, visit));
        Ok((learner, revision))
    }

    fn add(&self, learner: &mut Learner, mut build: Build, visit: &mut Visit) {
        let run = &build.run;
        // Uncommitted edits are not on record, and the last commit need have nothing to do with them.
        let repository = self
            .repository
            .filter(|_| !run.is_dirty() || !run.base.is_empty());
        if let Some((author, paths)) =
            repository.and_then(|it| it.local_change(&run.base, &run.commit))
        {
            build.change.author = if paths.is_empty() {
                String::new()
            } else {
                (self.identity)(&author)
            };
            build.change.paths = paths;
        }
        build.is_cut_short = self
            .cut_short
            .contains(&xxh3_64(build.run.commit.as_bytes()));
        if let Some(repository) = self.repository {
            let is_later = |commit: &str, other: &str| repository.is_later(commit, other);
            learner.history.order_by_commits(&mut build, is_later);
        }
        visit(learner, &build);
        learner.learn(&build);
    }
}
