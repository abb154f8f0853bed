//! Finds the facts of the last sync, in the store or in a file, and says how much of them holds.
//!
//! Facts that cannot be read are a warning and never an error, since selection can do without.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::open::Project;
use super::watch::{BRIEF_WAIT, Watched};
use crate::cache::Cache;
use crate::error::{Context, ErrorKind, Result};
use crate::facts::{Facts, QueryScope};
use crate::graph::Graph;
use crate::label::RepoPath;
use crate::package::Coverage;
use crate::store::{Location, Store};

/// The sync behind a graph, and how much of it holds there. The fields are part of the JSON.
#[derive(Clone, Serialize)]
pub struct SyncStatus {
    /// The commit that Bazel was asked about.
    pub commit: String,
    pub scope: QueryScope,
    /// How many packages the main repository has.
    pub packages: usize,
    /// Those for which Bazel's answer holds.
    pub exact: usize,
    /// Those that are as they were, and for which Bazel gave no usable answer.
    pub left_out: usize,
}

impl SyncStatus {
    /// Describes the sync behind a graph, if there is one.
    pub fn of(graph: &Graph) -> Option<Self> {
        let facts = graph.facts.as_ref()?;
        let mut status = Self {
            commit: facts.commit().to_owned(),
            scope: facts.scope(),
            packages: 0,
            exact: 0,
            left_out: 0,
        };
        for coverage in graph.coverages() {
            status.packages += 1;
            match coverage {
                Coverage::Exact => status.exact += 1,
                Coverage::LeftOut => status.left_out += 1,
                Coverage::Stale => {}
            }
        }
        Some(status)
    }

    /// How many packages are new, or have changed since the sync.
    pub fn stale(&self) -> usize {
        self.packages - self.exact - self.left_out
    }
}

impl Project {
    /// The facts of the last sync. They are read once, so that all graphs of a run share them.
    pub fn facts(&self) -> Option<&Arc<Facts>> {
        self.read_facts().as_ref().ok()?.as_ref()
    }

    /// Tells the user why there are no facts, if they could not be read.
    pub fn facts_warning(&self) -> Option<String> {
        let error = self.read_facts().as_ref().err()?;
        Some(format!(
            "selecting without the facts of `tapsel sync`: {error}"
        ))
    }

    fn read_facts(&self) -> &Result<Option<Arc<Facts>>> {
        self.facts.get_or_init(|| {
            let _span = tracing::info_span!("read the facts").entered();
            let facts = match &self.facts_file {
                Some(path) => Some(read_file(path, &self.cache)?),
                None => read_store(self.store.clone()?, &self.root, &self.cache)?,
            };
            Ok(facts.map(Arc::new))
        })
    }

    /// Replaces the facts by an encoded document, or with `None` removes them. A reader sees the old
    /// ones or the new, whenever this is stopped.
    pub fn set_facts(&self, document: Option<&[u8]>) -> Result<()> {
        match &self.facts_file {
            Some(path) => write_file(path, document)
                .context(ErrorKind::Io, format!("cannot write {}", path.display())),
            None => {
                Store::open(&self.store.clone()?, Store::LONG_WAIT)?.set_facts(&self.root, document)
            }
        }
    }
}

fn read_file(path: &Path, cache: &Cache) -> Result<Facts> {
    let doing = format!("cannot read {}", path.display());
    let bytes = std::fs::read(path).context(ErrorKind::Io, &doing)?;
    Facts::from_bytes(&bytes, cache).map_err(|error| error.during(doing))
}

fn read_store(location: Location, workspace: &RepoPath, cache: &Cache) -> Result<Option<Facts>> {
    if location.file().is_some_and(|file| !file.exists()) {
        return Ok(None);
    }
    let workspace = workspace.to_owned();
    let cache = cache.clone();
    let reading = Watched::start(move |tick| {
        let Some(store) = Store::open_existing(&location, BRIEF_WAIT)? else {
            return Ok(None);
        };
        let Some(id) = store.facts_id(&workspace)? else {
            return Ok(None);
        };
        if let Some(facts) = Facts::from_cache(&id, &cache) {
            return Ok(Some(facts));
        }
        tick();
        let document = store.facts(&workspace)?;
        tick();
        let facts = document.map(|bytes| Facts::from_bytes(&bytes, &cache));
        facts.transpose()
    });
    reading.wait()
}

fn write_file(path: &Path, document: Option<&[u8]>) -> io::Result<()> {
    let Some(document) = document else {
        return match std::fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        };
    };
    // `make_in` gives the file the usual permissions.
    let directory = path.parent().unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().make_in(directory, |path| std::fs::File::create_new(path))?;
    file.write_all(document)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
