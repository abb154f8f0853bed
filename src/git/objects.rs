//! Reads objects: from the repository, its submodules, the work tree and, in a partial clone, the remote.

use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use git2::{ObjectFormat, ObjectType, Odb, OdbLookupFlags};
use parking_lot::{Mutex, RwLock};
use thread_local::ThreadLocal;

use super::{Id, Listing, program};
use crate::error::{Context, Error, ErrorKind, Result};

pub struct Objects {
    format: ObjectFormat,
    git_dir: PathBuf,
    work_dir: Option<PathBuf>,
    folder: PathBuf,
    /// A handle is locked while it reads, so each thread has its own.
    handles: ThreadLocal<Option<Odb<'static>>>,
    /// Submodules and other repositories in the work tree, by their objects' folder.
    nested: RwLock<HashMap<PathBuf, Odb<'static>>>,
    listings: RwLock<Listings>,
    unsaved: RwLock<HashMap<Id, Unsaved>>,
    /// The remote that has what a partial clone lacks.
    promisor: Option<String>,
    /// The trees whose build files have been fetched. It is held while fetching.
    pub fetched: Mutex<HashSet<Id>>,
}

/// Each commit of a long run brings new folders, so those that can be read again are dropped at this many entries.
const MAX_KEPT_ENTRIES: usize = 2_000_000;

#[derive(Default)]
struct Listings {
    /// Folders that are looked up by path.
    kept: HashMap<Id, Arc<Listing>>,
    kept_entries: usize,
    /// Folders that exist only in the work tree.
    unsaved: HashMap<Id, Arc<Listing>>,
}

impl Listings {
    fn get(&self, id: &Id) -> Option<&Arc<Listing>> {
        self.kept.get(id).or_else(|| self.unsaved.get(id))
    }

    fn keep(&mut self, id: Id, listing: Arc<Listing>) {
        if self.kept_entries > MAX_KEPT_ENTRIES {
            (self.kept, self.kept_entries) = Default::default();
        }
        self.kept_entries += listing.len();
        self.kept.insert(id, listing);
    }
}

/// Content that is in no commit.
#[derive(Clone)]
pub enum Unsaved {
    File(PathBuf),
    Bytes(Vec<u8>),
}

pub fn configure() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: this runs once, before any other use of libgit2. Like git, it then trusts the ids in the repository.
    ONCE.call_once(|| unsafe {
        git2::opts::strict_hash_verification(false);
        git2::opts::enable_caching(false);
    });
}

impl Objects {
    pub fn new(repository: &git2::Repository, work_dir: Option<PathBuf>) -> Self {
        Self {
            format: repository.object_format(),
            git_dir: repository.path().to_owned(),
            work_dir,
            folder: repository.commondir().join("objects"),
            handles: ThreadLocal::new(),
            nested: RwLock::default(),
            listings: RwLock::default(),
            unsaved: RwLock::default(),
            promisor: promisor(repository),
            fetched: Mutex::default(),
        }
    }

    fn open(&self, folder: &Path) -> Option<Odb<'static>> {
        let handle = Odb::new_ext(self.format).ok()?;
        handle
            .add_disk_alternate(folder.to_str()?)
            .ok()
            .map(|()| handle)
    }

    fn handle(&self) -> Option<&Odb<'static>> {
        let open = || {
            let handle = self.open(&self.folder)?;
            // In a pre-receive hook, the objects being pushed are in a folder apart.
            let apart = ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"]
                .into_iter()
                .filter_map(env::var_os);
            for folder in apart.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()) {
                handle.add_disk_alternate(&folder.to_string_lossy()).ok();
            }
            Some(handle)
        };
        self.handles.get_or(open).as_ref()
    }

    /// Looks at an object that is on this machine.
    pub fn local<T>(&self, id: Id, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if let Some(object) = self.handle().and_then(|handle| handle.read(id).ok()) {
            return Some(look(object.data()));
        }
        let nested = self.nested.read();
        nested
            .values()
            .find_map(|handle| handle.read(id).ok())
            .map(|object| look(object.data()))
    }

    /// At most `limit` bytes of a file that is on this machine.
    pub fn local_file(&self, id: Id, limit: usize) -> Option<Vec<u8>> {
        let unsaved = self.unsaved.read().get(&id).cloned();
        match unsaved {
            Some(Unsaved::Bytes(bytes)) => Some(bytes),
            Some(Unsaved::File(path)) => {
                let mut bytes = Vec::new();
                std::fs::File::open(path)
                    .ok()?
                    .take(limit as u64)
                    .read_to_end(&mut bytes)
                    .ok()
                    .map(|_| bytes)
            }
            None => self.local(id, |data| data[..data.len().min(limit)].to_vec()),
        }
    }

    pub fn local_listing(&self, id: Id) -> Option<Arc<Listing>> {
        let kept = self.listings.read().get(&id).cloned();
        kept.or_else(|| {
            self.local(id, |data| Listing::parse(data, id.as_bytes().len()))?
                .map(Arc::new)
        })
    }

    pub fn listing(&self, id: Id) -> Result<Arc<Listing>> {
        if let Some(listing) = self.local_listing(id) {
            return Ok(listing);
        }
        let _fetching = self.fetched.lock();
        self.fetch(&[id])?;
        self.local_listing(id)
            .ok_or_else(|| missing("a folder", id))
    }

    /// For a folder that is likely to be read again.
    pub fn kept_listing(&self, id: Id) -> Result<Arc<Listing>> {
        if let Some(listing) = self.listings.read().get(&id) {
            return Ok(listing.clone());
        }
        let listing = self.listing(id)?;
        self.listings.write().keep(id, listing.clone());
        Ok(listing)
    }

    pub fn keep_folder(&self, listing: Listing) -> Id {
        let entries: Vec<_> = listing
            .iter()
            .map(|entry| (&entry.name, entry.kind, entry.id))
            .collect();
        let id = self.hash(format!("{entries:?}").as_bytes());
        self.listings.write().unsaved.insert(id, Arc::new(listing));
        id
    }

    pub fn keep_file(&self, id: Id, content: Unsaved) -> Id {
        self.unsaved.write().insert(id, content);
        id
    }

    pub fn hash(&self, bytes: &[u8]) -> Id {
        Id::hash_object_ext(ObjectType::Blob, bytes, self.format).expect("any bytes can be hashed")
    }

    pub fn hash_file(&self, path: &Path) -> Option<Id> {
        Id::hash_file_ext(ObjectType::Blob, path, self.format).ok()
    }

    pub fn parse_id(&self, hex: &[u8]) -> Option<Id> {
        Id::from_str_ext(std::str::from_utf8(hex).ok()?, self.format).ok()
    }

    /// Makes the objects of a repository inside the work tree readable.
    pub fn adopt(&self, folder: &Path) -> Option<git2::Repository> {
        let repository = git2::Repository::open(folder).ok()?;
        let objects = repository.commondir().join("objects");
        if !self.nested.read().contains_key(&objects) {
            let handle = self.open(&objects)?;
            self.nested.write().insert(objects, handle);
        }
        Some(repository)
    }

    /// The root folder of a submodule, if it is checked out and has that commit.
    pub fn submodule_root(&self, path: &str, commit: Id) -> Option<Id> {
        let repository = self.adopt(
            &self
                .work_dir
                .as_ref()?
                .join(crate::label::normalize("", path)?),
        )?;
        let root = repository.find_commit(commit).ok()?.tree_id();
        self.local(root, |_| root)
    }

    pub fn is_partial(&self) -> bool {
        self.promisor.is_some()
    }

    /// Fetches those of the objects that a partial clone lacks, in one request.
    pub fn fetch(&self, ids: &[Id]) -> Result<()> {
        let (Some(remote), Some(handle)) = (&self.promisor, self.handle()) else {
            return Ok(());
        };
        handle
            .refresh()
            .context(ErrorKind::Git, "cannot read the repository's objects")?;
        let lacking = ids
            .iter()
            .filter(|id| !handle.exists_ext(**id, OdbLookupFlags::NO_REFRESH));
        let wanted: String = lacking
            .filter(|id| !self.unsaved.read().contains_key(id))
            .map(|id| format!("{id}\n"))
            .collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let mut command = program::git(
            &self.git_dir,
            &[
                "-c",
                "fetch.negotiationAlgorithm=noop",
                "--git-dir=.",
                "fetch",
            ],
        );
        command.args([
            "--no-tags",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--no-auto-gc",
        ]);
        command.args(["--filter=blob:none", "--stdin", "--", remote]);
        program::output(
            program::with_input(command, &wanted)?,
            "fetch the objects that this partial clone lacks",
        )
        .map(drop)
        .map_err(|problem| problem.hint(format!("check that `git fetch {remote}` works")))
    }
}

fn promisor(repository: &git2::Repository) -> Option<String> {
    let config = repository.config().ok()?;
    let remotes = repository.remotes().ok()?;
    let mut names = remotes.iter().flatten();
    let marked = names.find(|name| {
        config
            .get_bool(&format!("remote.{name}.promisor"))
            .unwrap_or(false)
    });
    marked
        .map(str::to_owned)
        .or_else(|| config.get_string("extensions.partialclone").ok())
}

pub fn missing(what: &str, id: Id) -> Error {
    Error::git(format!(
        "cannot read {what}: git object {id} is missing or damaged"
    ))
    .hint("run `git fsck`, or fetch the repository again")
}
