//! Loads and saves the learner, and keeps it in step with the store's results.
//!
//! The learner is saved in the store, so that a fresh runner need not train on every result, and in
//! the cache, so that it need not be fetched again. Both are copies: on any doubt it is rebuilt
//! from the results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use super::open::Project;
use super::training::{Checkpoint, Trainer, Visit};
use super::watch::{BRIEF_WAIT, Tick, Watched, crashed};
use crate::cache::{Cache, Stored};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::risk::Learner;
use crate::store::{Location, Store};

/// The size of the buffer that a checkpoint is first serialized into.
const EXPECTED_CHECKPOINT_BYTES: usize = 1 << 20;

/// Where the learner is kept.
#[derive(Clone)]
pub struct ModelStore {
    location: Result<Location>,
    cache: Cache,
    /// A directory of the git repository, if there is one. Training opens it on its own thread.
    repository_directory: Option<PathBuf>,
}

/// A checkpoint that covers all of the store's results.
struct UpToDate {
    checkpoint: Checkpoint,
    /// Whether the store is known to hold this very checkpoint.
    is_in_store: bool,
}

impl Project {
    /// The project's model store, which uses its cache.
    pub fn model_store(&self) -> ModelStore {
        ModelStore {
            cache: self.cache.clone(),
            ..ModelStore::new(self.store.clone(), Some(&self.repository))
        }
    }
}

impl ModelStore {
    /// Makes a model store with no cache, for where there is no workspace.
    pub fn new(location: Result<Location>, repository: Option<&Repository>) -> Self {
        let repository_directory = repository.map(|repository| match &repository.work_dir {
            Some(work_dir) => work_dir.clone(),
            None => repository.common_dir.clone(),
        });
        Self {
            location,
            cache: Cache::new(None, 0),
            repository_directory,
        }
    }

    /// Starts to load the learner, on a thread of its own. With no store it is empty. The store is
    /// not written.
    pub fn load(&self) -> Watched<Learner> {
        if let Ok(location) = &self.location
            && location.file().is_some_and(|file| !file.exists())
        {
            return Watched::ready(Learner::default());
        }
        let models = self.clone();
        Watched::start(move |tick| {
            let _span = tracing::info_span!("load the history").entered();
            match models.open(BRIEF_WAIT)? {
                Some(store) => Ok(models.catch_up(&store, tick)?.checkpoint.learner),
                None => Ok(Learner::default()),
            }
        })
    }

    /// Learns the results that were just recorded, and saves the learner in the store.
    ///
    /// Returns a warning if that fails or even panics, since it only leaves the work to the next
    /// command.
    pub fn update(&self, tick: Tick) -> Option<String> {
        let error = match catch_unwind(AssertUnwindSafe(|| self.try_update(tick))) {
            Ok(Ok(())) => return None,
            Ok(Err(error)) => error,
            Err(_) => crashed(),
        };
        Some(format!(
            "the results are recorded, but not yet learnt from: {error}"
        ))
    }

    fn try_update(&self, tick: Tick) -> Result<()> {
        let Some(store) = self.open(Store::SHORT_WAIT)? else {
            return Ok(());
        };
        let current = self.catch_up(&store, tick)?;
        if !current.is_in_store {
            save(&store, &current.checkpoint)?;
        }
        Ok(())
    }

    /// Learns every result anew, fits the models and saves the learner.
    ///
    /// `prepare` is told how many results there are, and returns what is to see each build before
    /// it is learnt.
    pub fn retrain<'v>(
        &self,
        tick: Tick,
        prepare: impl FnOnce(u64) -> Box<Visit<'v>>,
    ) -> Result<Learner> {
        let Some(store) = self.open(Store::LONG_WAIT)? else {
            return Err(self.no_results());
        };
        let result_count = self
            .catch_up(&store, tick)?
            .checkpoint
            .learner
            .history
            .results;
        if result_count == 0 {
            return Err(self.no_results());
        }
        let mut checkpoint = self.train(
            &store,
            Checkpoint::default(),
            tick,
            &mut prepare(result_count),
        )?;
        checkpoint.learner.refit();
        let (store_id, _) = store.state()?;
        self.cache
            .write(&cache_name(&store_id), &archive(&checkpoint));
        save(&store, &checkpoint)?;
        Ok(checkpoint.learner)
    }

    fn no_results(&self) -> Error {
        match &self.location {
            Ok(location) => Error::request(format!("{location} has no results to learn from"))
                .hint("`tapsel test` and `tapsel results import` record them"),
            Err(error) => error.clone(),
        }
    }

    /// Opens the store if it exists, and waits at most `max_wait` for its lock.
    fn open(&self, max_wait: Duration) -> Result<Option<Store>> {
        Store::open_existing(&self.location.clone()?, max_wait)
    }

    /// Takes the cache's checkpoint if it is current, and otherwise the store's, trained on any
    /// newer results.
    fn catch_up(&self, store: &Store, tick: Tick) -> Result<UpToDate> {
        let (store_id, revision) = store.state()?;
        let cache_name = cache_name(&store_id);
        if let Some(cached) = self.cache.read::<Checkpoint>(&cache_name)
            && cached.get().revision == revision
            && let Some(checkpoint) = restore(&cached)
        {
            return Ok(UpToDate {
                checkpoint,
                is_in_store: false,
            });
        }
        tracing::debug!(
            revision,
            "the cache has no learner for this revision of the store"
        );
        let mut checkpoint = read_saved(store)?.unwrap_or_default();
        let is_in_store = checkpoint.revision >= revision;
        if !is_in_store {
            checkpoint = self.train(store, checkpoint, tick, &mut |_, _| {})?;
        }
        if self.cache.is_on() {
            self.cache.write(&cache_name, &archive(&checkpoint));
        }
        Ok(UpToDate {
            checkpoint,
            is_in_store,
        })
    }

    fn train(
        &self,
        store: &Store,
        start: Checkpoint,
        tick: Tick,
        visit: &mut Visit,
    ) -> Result<Checkpoint> {
        let _span = tracing::info_span!("train on results", after = start.revision).entered();
        let repository = match &self.repository_directory {
            Some(directory) => Repository::discover(directory).ok(),
            None => None,
        };
        Trainer::new(store, repository.as_ref())?.train(start, tick, visit)
    }
}

/// The name of the checkpoint in the store. It holds the format, so that two releases can share a
/// store.
fn blob_name() -> String {
    format!("learner-{}", Learner::FORMAT)
}

fn cache_name(store_id: &str) -> String {
    Cache::prefix("learner", &store_id)
}

fn archive(checkpoint: &Checkpoint) -> Stored<Checkpoint> {
    Stored::new(checkpoint, EXPECTED_CHECKPOINT_BYTES)
}

fn restore(stored: &Stored<Checkpoint>) -> Option<Checkpoint> {
    rkyv::deserialize::<Checkpoint, rkyv::rancor::Error>(stored.get()).ok()
}

/// Reads the store's checkpoint. Returns `None` if it has none, or a damaged one.
fn read_saved(store: &Store) -> Result<Option<Checkpoint>> {
    let name = blob_name();
    let Some(blob) = store.blob(&name)? else {
        return Ok(None);
    };
    Ok(Stored::from_sealed(&name, &blob).and_then(|stored| restore(&stored)))
}

fn save(store: &Store, checkpoint: &Checkpoint) -> Result<()> {
    let name = blob_name();
    store.put_blob(
        &name,
        checkpoint.revision,
        &archive(checkpoint).sealed(&name),
    )
}
