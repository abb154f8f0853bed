//! Keeps what was learnt in step with the store's results.
//!
//! The learner is saved in the store, so that a fresh runner need not fold every result, and in the cache, so that it
//! need not be fetched again. Both are copies: on any doubt it is rebuilt from the results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::Project;
use super::lessons::{self, Tick, Visit};
use super::watch::Watched;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::graph::{Cache, Stored};
use crate::risk::Learner;
use crate::store::{Location, Revision, Store};

/// A command that is here to select tests does not stand in line for the store.
const BRIEF_WAIT: Duration = Duration::from_secs(3);
/// The name of a blob with a hash of each commit whose plan was cut short, the newest last.
const CUT_SHORT: &str = "cut-short";
const MAX_CUT_SHORT: usize = 20_000;

#[derive(Clone)]
pub struct ModelStore {
    location: Result<Location>,
    cache: Cache,
    /// A folder in the repository, if there is one. It tells what each run's change was.
    folder: Option<PathBuf>,
}

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Saved {
    /// It covers the results up to this one.
    revision: Revision,
    learner: Learner,
}

impl Project {
    pub fn memory(&self) -> ModelStore {
        ModelStore {
            cache: self.cache.clone(),
            ..ModelStore::new(self.store.clone(), Some(&self.repository))
        }
    }
}

impl ModelStore {
    /// With no cache, for where there is no workspace.
    pub fn new(location: Result<Location>, repository: Option<&Repository>) -> Self {
        let folder = repository.map(|it| it.work_dir.as_ref().unwrap_or(&it.common_dir).clone());
        Self {
            location,
            cache: Cache::new(None, 0),
            folder,
        }
    }

    /// Starts to load the learner, on a thread of its own. With no store it is empty. The store is not written.
    pub fn recall(&self) -> Watched<Learner> {
        if self
            .location
            .as_ref()
            .is_ok_and(|it| it.file().is_some_and(|file| !file.exists()))
        {
            return Watched::ready(Learner::default());
        }
        let memory = self.clone();
        Watched::start(move |tick| {
            let store = memory.open(BRIEF_WAIT)?;
            store.map_or(Ok(Learner::default()), |store| {
                memory.catch_up(&store, tick).map(|(it, _)| it.learner)
            })
        })
    }

    /// For after results were recorded. Returns a warning if it fails, which only leaves the work to the next command.
    pub fn update(&self, tick: Tick) -> Option<String> {
        let update = || {
            let Some(store) = self.open(Store::SHORT_WAIT)? else {
                return Ok(());
            };
            let (saved, is_in_store) = self.catch_up(&store, tick)?;
            if is_in_store {
                Ok(())
            } else {
                put(&store, &saved)
            }
        };
        let outcome = catch_unwind(AssertUnwindSafe(update))
            .unwrap_or_else(|_| Err(Error::request("tapsel crashed")));
        outcome
            .err()
            .map(|problem| format!("the results are recorded, but not yet learnt from: {problem}"))
    }

    /// Learns everything anew, fits and saves. `prepare` is told how many results there are to learn from, and gives
    /// what sees each build before it is learnt.
    pub fn retrain<'v>(
        &self,
        tick: Tick,
        prepare: impl FnOnce(u64) -> Box<Visit<'v>>,
    ) -> Result<Learner> {
        let empty = || {
            let store = self
                .location
                .as_ref()
                .map_or(String::new(), Location::to_string);
            Error::request(format!("{store} has no results to learn from"))
                .hint("`tapsel test` and `tapsel results import` record them")
        };
        let store = self.open(Store::LONG_WAIT)?.ok_or_else(empty)?;
        let results = Some(self.catch_up(&store, tick)?.0.learner.history.results)
            .filter(|results| *results > 0);
        let mut saved = self.fold(
            &store,
            Saved::default(),
            tick,
            &mut prepare(results.ok_or_else(empty)?),
        )?;
        saved.learner.refit();
        self.cache
            .write(&cache_name(&store.state()?.0), &archive(&saved));
        put(&store, &saved).map(|()| saved.learner)
    }

    /// Notes that tests were left out at a commit for looking safe, so that its results cannot vouch for a recall.
    /// Returns a warning if that fails.
    pub fn note_cut_short(&self, commit: &str) -> Option<String> {
        let (memory, mark) = (self.clone(), xxh3_64(commit.as_bytes()));
        let noted = Watched::start(move |_| {
            let Some(store) = memory.open(BRIEF_WAIT)? else {
                return Ok(());
            };
            store.edit_blob(CUT_SHORT, |bytes| {
                let mark = mark.to_le_bytes();
                let others = bytes
                    .as_chunks()
                    .0
                    .iter()
                    .rev()
                    .filter(|other| **other != mark)
                    .take(MAX_CUT_SHORT - 1);
                Vec::from_iter(others)
                    .into_iter()
                    .rev()
                    .chain([&mark])
                    .flatten()
                    .copied()
                    .collect()
            })
        });
        let warning = |problem| {
            format!(
                "cannot note that tests were skipped, so this run may flatter later recalls: {problem}"
            )
        };
        noted.wait().err().map(warning)
    }

    fn open(&self, patience: Duration) -> Result<Option<Store>> {
        Store::open_existing(&self.location.clone()?, patience)
    }

    /// Also returns whether the store is known to hold it as it is.
    fn catch_up(&self, store: &Store, tick: Tick) -> Result<(Saved, bool)> {
        let (id, revision) = store.state()?;
        let cached = self.cache.read::<Saved>(&cache_name(&id));
        if let Some(saved) = cached
            .filter(|it| it.get().revision == revision)
            .and_then(restore)
        {
            return Ok((saved, false));
        }
        let blob = store
            .blob(&blob_name())?
            .and_then(|blob| Stored::<Saved>::from_sealed(&blob_name(), &blob));
        let saved = blob.and_then(restore).unwrap_or_default();
        let is_current = saved.revision >= revision;
        let saved = if is_current {
            saved
        } else {
            self.fold(store, saved, tick, &mut |_, _| {})?
        };
        if self.cache.is_on() {
            self.cache.write(&cache_name(&id), &archive(&saved));
        }
        Ok((saved, is_current))
    }

    fn fold(&self, store: &Store, saved: Saved, tick: Tick, visit: &mut Visit) -> Result<Saved> {
        let repository = self
            .folder
            .as_ref()
            .and_then(|folder| Repository::discover(folder).ok());
        let source = lessons::Source::new(store, repository.as_ref(), cut_short(store)?);
        let (learner, revision) = source.teach(saved.learner, saved.revision, tick, visit)?;
        Ok(Saved { revision, learner })
    }
}

fn blob_name() -> String {
    format!("learner-{}", Learner::FORMAT)
}

fn cache_name(store: &str) -> String {
    Cache::prefix("learner", &store)
}

fn archive(saved: &Saved) -> Stored<Saved> {
    Stored::new(saved, 1 << 20)
}

fn restore(stored: Stored<Saved>) -> Option<Saved> {
    rkyv::deserialize::<Saved, rkyv::rancor::Error>(stored.get()).ok()
}

fn put(store: &Store, saved: &Saved) -> Result<()> {
    store.put_blob(
        &blob_name(),
        saved.revision,
        &archive(saved).sealed(&blob_name()),
    )
}

fn cut_short(store: &Store) -> Result<Vec<u64>> {
    let bytes = store.blob(CUT_SHORT)?.unwrap_or_default();
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .map(|mark| u64::from_le_bytes(*mark))
        .collect())
}
