//! Reads the content behind an id, wherever it is.
//!
//! Most objects are in the repository. Others are in a submodule, or only in the work tree, or still
//! at the remote of a partial clone. [`Objects`] hides the difference, so a tree can mix them all.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use git2::{ObjectFormat, ObjectType};
use parking_lot::{Mutex, RwLock};

use super::database::Database;
use super::entry::{Id, Listing};
use super::{open, program};
use crate::error::{Error, Result};
use crate::label::RepoPath;

/// The cache of listings is emptied at this many entries, since each commit of a long run adds more.
const MAX_CACHED_ENTRIES: usize = 2_000_000;

/// All objects that a repository's trees can refer to.
pub struct Objects {
    /// Whether ids are SHA-1 or SHA-256.
    format: ObjectFormat,
    git_dir: PathBuf,
    work_dir: Option<PathBuf>,
    /// The repository's own objects.
    databases: Vec<Database>,
    /// The objects of submodules and other repositories in the work tree, by their directory.
    nested_databases: RwLock<HashMap<PathBuf, Database>>,
    listings: RwLock<Listings>,
    /// Files whose content is in no commit.
    unsaved_files: RwLock<HashMap<Id, Unsaved>>,
    /// The remote that has what a partial clone lacks.
    promisor: Option<String>,
    /// The root trees whose build files have been fetched.
    ///
    /// Its lock is also held during a fetch, so that threads do not ask for the same object at once.
    pub prefetched_roots: Mutex<HashSet<Id>>,
}

/// The directories that are held in memory.
#[derive(Default)]
struct Listings {
    /// Directories that can be read again, but are often looked up by path.
    cached: HashMap<Id, Arc<Listing>>,
    /// How many entries the directories in `cached` have in all.
    cached_entries: usize,
    /// Directories that are in no commit, and so must never be dropped.
    unsaved: HashMap<Id, Arc<Listing>>,
}

impl Listings {
    fn get(&self, id: Id) -> Option<Arc<Listing>> {
        self.cached
            .get(&id)
            .or_else(|| self.unsaved.get(&id))
            .cloned()
    }

    fn cache(&mut self, id: Id, listing: Arc<Listing>) {
        if self.cached_entries > MAX_CACHED_ENTRIES {
            self.cached = HashMap::default();
            self.cached_entries = 0;
        }
        self.cached_entries += listing.len();
        self.cached.insert(id, listing);
    }
}

/// The content of a file that is in no commit.
#[derive(Clone)]
pub enum Unsaved {
    /// It is read from this path when it is needed.
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Objects {
    pub fn new(repository: &git2::Repository, work_dir: Option<PathBuf>) -> Self {
        Self {
            format: repository.object_format(),
            git_dir: repository.path().to_owned(),
            work_dir,
            databases: open_databases(repository),
            nested_databases: RwLock::default(),
            listings: RwLock::default(),
            unsaved_files: RwLock::default(),
            promisor: find_promisor(repository),
            prefetched_roots: Mutex::default(),
        }
    }

    /// Calls `read` on the bytes of an object, or returns `None` if it is not on this machine.
    pub fn read_local<T>(&self, id: Id, read: impl Fn(&[u8]) -> T) -> Option<T> {
        for database in &self.databases {
            if let Some(outcome) = database.read(id, &read) {
                return Some(outcome);
            }
        }
        let nested = self.nested_databases.read();
        nested
            .values()
            .find_map(|database| database.read(id, &read))
    }

    /// Reads at most `limit` bytes of a file, or returns `None` if it is not on this machine.
    pub fn local_file(&self, id: Id, limit: usize) -> Option<Vec<u8>> {
        let unsaved = self.unsaved_files.read().get(&id).cloned();
        match unsaved {
            Some(Unsaved::Bytes(bytes)) => Some(bytes),
            Some(Unsaved::File(path)) => {
                let mut bytes = Vec::new();
                let file = File::open(path).ok()?;
                file.take(limit as u64).read_to_end(&mut bytes).ok()?;
                Some(bytes)
            }
            None => self.read_local(id, |data| data[..data.len().min(limit)].to_vec()),
        }
    }

    /// Reads a directory, or returns `None` if it is not on this machine.
    pub fn local_listing(&self, id: Id) -> Option<Arc<Listing>> {
        if let Some(listing) = self.listings.read().get(id) {
            return Some(listing);
        }
        let parsed = self.read_local(id, |data| Listing::parse(data, id.as_bytes().len()))?;
        parsed.map(Arc::new)
    }

    /// Reads a directory, and fetches it first if a partial clone lacks it.
    pub fn listing(&self, id: Id) -> Result<Arc<Listing>> {
        if let Some(listing) = self.local_listing(id) {
            return Ok(listing);
        }
        let _fetching = self.prefetched_roots.lock();
        self.fetch(&[id])?;
        self.local_listing(id)
            .ok_or_else(|| missing("a directory", id))
    }

    /// Reads a directory that is likely to be read again, and keeps it in memory.
    pub fn cached_listing(&self, id: Id) -> Result<Arc<Listing>> {
        if let Some(listing) = self.listings.read().get(id) {
            return Ok(listing);
        }
        let listing = self.listing(id)?;
        self.listings.write().cache(id, listing.clone());
        Ok(listing)
    }

    /// Does what [`Objects::cached_listing`] does, but returns `None` in place of fetching.
    pub fn cached_local_listing(&self, id: Id) -> Option<Arc<Listing>> {
        if let Some(listing) = self.listings.read().get(id) {
            return Some(listing);
        }
        let listing = self.local_listing(id)?;
        self.listings.write().cache(id, listing.clone());
        Some(listing)
    }

    /// The size in bytes of one of the repository's own objects, if it is on this machine.
    pub fn stored_size(&self, id: Id) -> Option<usize> {
        self.databases.iter().find_map(|database| database.size(id))
    }

    /// Adds a directory that is in no commit, and returns an id that depends only on its entries.
    pub fn keep_folder(&self, listing: Listing) -> Id {
        let entries: Vec<_> = listing
            .iter()
            .map(|entry| (&entry.name, entry.kind, entry.id))
            .collect();
        let id = self.hash(format!("{entries:?}").as_bytes());
        self.listings.write().unsaved.insert(id, Arc::new(listing));
        id
    }

    /// Adds a file that is in no commit.
    pub fn add_unsaved_file(&self, id: Id, content: Unsaved) {
        self.unsaved_files.write().insert(id, content);
    }

    /// The id that git would give a file with these bytes.
    pub fn hash(&self, bytes: &[u8]) -> Id {
        Id::hash_object_ext(ObjectType::Blob, bytes, self.format).expect("any bytes can be hashed")
    }

    /// The id of a file's bytes on disk, or `None` if it cannot be read.
    pub fn hash_file(&self, path: &Path) -> Option<Id> {
        Id::hash_file_ext(ObjectType::Blob, path, self.format).ok()
    }

    /// The id of a file's content. That of a file in the work tree may be only a stand-in.
    pub fn real_id(&self, id: Id) -> Id {
        match self.unsaved_files.read().get(&id) {
            Some(Unsaved::File(path)) => self.hash_file(path).unwrap_or(id),
            _ => id,
        }
    }

    pub fn parse_id(&self, hex: &[u8]) -> Option<Id> {
        Id::from_str_ext(std::str::from_utf8(hex).ok()?, self.format).ok()
    }

    /// Makes the objects of a repository inside the work tree readable. Returns whether it could.
    pub fn add_nested(&self, repository: &git2::Repository) -> bool {
        let objects_dir = repository.commondir().join("objects");
        if self.nested_databases.read().contains_key(&objects_dir) {
            return true;
        }
        let Some(database) = Database::open(&objects_dir, self.format) else {
            return false;
        };
        self.nested_databases.write().insert(objects_dir, database);
        true
    }

    /// The root directory of a submodule's commit, if the submodule is checked out and has it.
    pub fn submodule_root(&self, path: &RepoPath, commit: Id) -> Option<Id> {
        // A tree may have an entry named `..`, which must not lead out of the work tree.
        let path = RepoPath::ROOT.resolve(path)?;
        let repository = open::open_nested(&self.work_dir.as_ref()?.join(&path)).ok()?;
        if !self.add_nested(&repository) {
            return None;
        }
        let root = repository.find_commit(commit).ok()?.tree_id();
        self.read_local(root, |_| root)
    }

    /// Whether this is a partial clone, which may lack objects that a remote has.
    pub fn is_partial(&self) -> bool {
        self.promisor.is_some()
    }

    /// Fetches those of the objects that a partial clone lacks, in one request.
    pub fn fetch(&self, ids: &[Id]) -> Result<()> {
        let Some(remote) = &self.promisor else {
            return Ok(());
        };
        let mut missing = ids.to_vec();
        missing.retain(|id| !self.unsaved_files.read().contains_key(id));
        for database in &self.databases {
            database.retain_missing(&mut missing);
        }
        let wanted: String = missing.iter().map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let _span = tracing::info_span!("fetch missing objects").entered();
        // These are the options with which git itself fetches a missing object.
        let arguments = [
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "--git-dir=.",
            "fetch",
            "--no-tags",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--no-auto-gc",
            "--filter=blob:none",
            "--stdin",
            "--",
            remote,
        ];
        let command = program::with_input(program::git(&self.git_dir, &arguments), &wanted)?;
        program::output(command, "fetch the objects that this partial clone lacks")
            .map_err(|error| error.hint(format!("check that `git fetch {remote}` works")))?;
        Ok(())
    }
}

/// Opens the directories that hold a repository's own objects.
fn open_databases(repository: &git2::Repository) -> Vec<Database> {
    let mut directories = vec![repository.commondir().join("objects")];
    // In a pre-receive hook, the objects being pushed are in a directory apart.
    for variable in ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"] {
        if let Some(list) = env::var_os(variable) {
            directories.extend(env::split_paths(&list));
        }
    }
    let open = |directory: &PathBuf| Database::open(directory, repository.object_format());
    directories.iter().filter_map(open).collect()
}

/// The remote that promises to supply a partial clone's missing objects.
fn find_promisor(repository: &git2::Repository) -> Option<String> {
    let config = repository.config().ok()?;
    for name in repository.remotes().ok()?.iter().flatten() {
        if config
            .get_bool(&format!("remote.{name}.promisor"))
            .unwrap_or(false)
        {
            return Some(name.to_owned());
        }
    }
    // Older versions of git record it here.
    config.get_string("extensions.partialclone").ok()
}

/// The error for an object that cannot be read. `what` is a file's name, or like "a commit".
pub fn missing(what: &str, id: Id) -> Error {
    Error::git(format!(
        "cannot read {what}: git object {id} is missing or damaged"
    ))
    .hint("run `git fsck`, or fetch the repository again")
}
