//! The facts of a sync in a form that opens without being parsed.
//!
//! A warm run evaluates few packages or none. So each part stays text in one mapped file of the
//! cache, and is parsed when it is first needed.

use std::sync::OnceLock;

use rkyv::{Archive, Serialize};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::document::{Document, ExternalFacts, PackageFacts, QueryScope, WorkspaceFacts};
use super::needs::Needs;
use crate::cache::{Cache, Stored, unarchive};
use crate::error::Result;
use crate::label::PackageId;
use crate::package::StringTable;

/// A [`Document`] whose parts are each a JSON text.
#[derive(Archive, Serialize)]
struct Parts {
    commit: String,
    scope: QueryScope,
    workspace: String,
    external: String,
    needs: String,
    /// The ids of the packages, sorted.
    package_ids: StringTable,
    packages: StringTable,
}

/// The facts of one sync, open for reading.
pub struct Facts {
    id: String,
    parts: Stored<Parts>,
    workspace: OnceLock<WorkspaceFacts>,
    external: OnceLock<ExternalFacts>,
}

impl Facts {
    /// The name of the facts with this encoded document.
    pub fn id_of(bytes: &[u8]) -> String {
        format!("{:032x}", xxh3_128(bytes))
    }

    /// Opens the facts with an id, if the cache has them.
    pub fn from_cache(id: &str, cache: &Cache) -> Option<Self> {
        Some(Self::open(id.to_owned(), cache.read(&cache_name(id))?))
    }

    /// Opens an encoded document, and keeps it in the cache.
    pub fn from_bytes(bytes: &[u8], cache: &Cache) -> Result<Self> {
        let id = Self::id_of(bytes);
        if let Some(facts) = Self::from_cache(&id, cache) {
            return Ok(facts);
        }
        let document = Document::decode(bytes)?;
        let parts = Parts {
            workspace: to_json(&document.workspace),
            external: to_json(&document.external),
            needs: to_json(&document.needs),
            package_ids: document.packages.keys().collect(),
            packages: document.packages.values().map(to_json).collect(),
            commit: document.commit,
            scope: document.scope,
        };
        let parts = Stored::new(&parts, parts.packages.byte_count() + (1 << 16));
        cache.write(&cache_name(&id), &parts);
        Ok(Self::open(id, parts))
    }

    fn open(id: String, parts: Stored<Parts>) -> Self {
        Self {
            id,
            parts,
            workspace: OnceLock::new(),
            external: OnceLock::new(),
        }
    }

    /// A name that no other facts have.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The commit that Bazel was asked about.
    pub fn commit(&self) -> &str {
        &self.parts.get().commit
    }

    pub fn scope(&self) -> QueryScope {
        unarchive(&self.parts.get().scope)
    }

    pub fn workspace(&self) -> &WorkspaceFacts {
        self.workspace
            .get_or_init(|| from_json(&self.parts.get().workspace))
    }

    pub fn external(&self) -> &ExternalFacts {
        self.external
            .get_or_init(|| from_json(&self.parts.get().external))
    }

    pub fn needs(&self) -> Vec<Needs> {
        from_json(&self.parts.get().needs)
    }

    /// The facts of a package, whether or not they still hold.
    pub fn package(&self, id: &PackageId) -> Option<PackageFacts> {
        let parts = self.parts.get();
        let index = parts.package_ids.find(id, parts.package_ids.indexes())?;
        Some(from_json(parts.packages.get(index)))
    }
}

fn cache_name(id: &str) -> String {
    Cache::prefix("facts", &id) + "parts"
}

fn to_json(part: &impl serde::Serialize) -> String {
    serde_json::to_string(part).expect("what was read from JSON can be written as JSON")
}

fn from_json<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_str(text).expect("this build wrote the text, and the cache has checked it")
}
