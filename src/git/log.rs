//! Reads recent first-parent history: who changed which files, and when.
//!
//! The history only helps to order tests, so it is never worth a fetch or an error. It simply ends
//! where a shallow or treeless clone does.

use foldhash::HashMap;
use rayon::prelude::*;

use super::entry::{Entry, Id, Listing, differences};
use super::extent::Extent;
use super::header::Header;
use super::objects::Objects;
use super::repository::{Commit, Repository};
use crate::label::{RepoPath, RepoPathBuf};

/// A commit that touches more files is a sweep, which says nothing about any one of them.
const MAX_FILES_IN_CHANGELIST: usize = 500;
/// [`Repository::local_change`] stops listing paths after about this many.
const MAX_FILES_IN_CHANGE: usize = 20_000;
/// Fewer digits than this are more likely a name than a shortened id.
const MIN_ID_DIGITS: usize = 7;
/// Comparing a commit with its parent is quick, so a thread takes at least this many at a time.
const MIN_COMMITS_A_THREAD: usize = 64;

/// One commit of the first-parent line, in the form that the cache keeps.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Changelist {
    /// The bytes of the commit's id.
    pub id: Vec<u8>,
    /// The bytes of its first parent's id.
    parent: Vec<u8>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// `Name <address>`. For a merge, the author of the merged branch's tip.
    pub author: String,
    /// The [`path_hash`] of each changed file. It is empty for a sweep.
    pub paths: Vec<u64>,
}

/// The number that stands for a path in a [`Changelist`].
pub fn path_hash(path: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(path.as_bytes())
}

/// The directories that were the old side of a comparison. Going back through history, each is the
/// new side of the next comparison at its path, and so is read only once.
type OlderDirectories = HashMap<Id, Vec<u8>>;

/// A commit that the walk back through history has met.
enum Step<'k> {
    /// Its changelist was already known.
    Known(&'k Changelist),
    /// Its changed files are still to be listed.
    New {
        id: Id,
        header: Header,
        parent_tree: Id,
    },
}

impl Repository {
    /// Lists at most `max_count` changelists from `head` back to the time `since`, newest first.
    ///
    /// Those in `known` are not read again. Also returns how many of the listed ones were new.
    pub fn log(
        &self,
        head: &Commit,
        since: i64,
        max_count: usize,
        known: &[Changelist],
    ) -> (Vec<Changelist>, usize) {
        let _span = tracing::info_span!("read the git log").entered();
        let objects = self.objects.as_ref();
        let steps = walk_back(objects, head.id, since, max_count, known);
        let completed: Vec<Option<Changelist>> = steps
            .par_iter()
            .with_min_len(MIN_COMMITS_A_THREAD)
            .map_init(OlderDirectories::default, |older, step| {
                step.changelist(objects, older)
            })
            .collect();
        let mut changelists = Vec::with_capacity(steps.len());
        let mut new_count = 0;
        for (step, changelist) in steps.iter().zip(completed) {
            // The history ends at the first commit whose trees the clone lacks.
            let Some(changelist) = changelist else {
                break;
            };
            changelists.push(changelist);
            if matches!(step, Step::New { .. }) {
                new_count += 1;
            }
        }
        (changelists, new_count)
    }

    /// Returns the author of a commit, and the sorted paths in which it differs from `base`.
    ///
    /// Both are ids, whole or shortened, and an empty `base` means the first parent. Returns `None`
    /// if the clone lacks a part.
    pub fn local_change(&self, base: &str, commit: &str) -> Option<(String, Vec<String>)> {
        let objects = self.objects.as_ref();
        let header = Header::read(objects, self.commit_with_id(commit)?)?;
        let base = if base.is_empty() {
            *header.parents.first()?
        } else {
            self.commit_with_id(base)?
        };
        let base_tree = Header::read(objects, base)?.tree;
        let mut paths = changed_paths(
            objects,
            [base_tree, header.tree],
            MAX_FILES_IN_CHANGE,
            &mut OlderDirectories::default(),
        )?;
        paths.sort();
        let paths = paths.into_iter().map(String::from).collect();
        Some((header.change_author(objects), paths))
    }

    /// Whether the first commit is known to come after the second. Each is an id, whole or shortened.
    pub fn is_later(&self, commit: &str, other: &str) -> bool {
        match (self.commit_with_id(commit), self.commit_with_id(other)) {
            (Some(commit), Some(other)) => self.is_ancestor(other, commit),
            _ => false,
        }
    }

    /// Finds a commit by its id, whole or shortened. No other kind of revision is accepted.
    fn commit_with_id(&self, hex: &str) -> Option<Id> {
        if hex.len() < MIN_ID_DIGITS || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let handle = self.handle.lock();
        let commit = handle.find_commit_by_prefix(hex).ok()?;
        Some(commit.id())
    }
}

/// Follows first parents from `head`, and reads only the headers of the commits that are not known.
fn walk_back<'k>(
    objects: &Objects,
    head: Id,
    since: i64,
    max_count: usize,
    known: &'k [Changelist],
) -> Vec<Step<'k>> {
    let known: HashMap<&[u8], &Changelist> = known
        .iter()
        .map(|changelist| (&changelist.id[..], changelist))
        .collect();
    let mut steps = Vec::new();
    let mut id = head;
    // The header of `id`, if the last step read it as its parent's.
    let mut read_ahead = None;
    while steps.len() < max_count {
        let header = read_ahead.take();
        if let Some(&changelist) = known.get(id.as_bytes())
            && changelist.time >= since
        {
            steps.push(Step::Known(changelist));
            let Ok(parent) = Id::from_bytes(&changelist.parent) else {
                break;
            };
            id = parent;
        } else if let Some(header) = header.or_else(|| Header::read(objects, id))
            && header.time >= since
            && let Some(&parent) = header.parents.first()
            && let Some(parent_header) = Header::read(objects, parent)
        {
            steps.push(Step::New {
                id,
                header,
                parent_tree: parent_header.tree,
            });
            id = parent;
            read_ahead = Some(parent_header);
        } else {
            break;
        }
    }
    steps
}

impl Step<'_> {
    /// The commit's changelist, or `None` if the clone lacks one of its trees.
    fn changelist(&self, objects: &Objects, older: &mut OlderDirectories) -> Option<Changelist> {
        let (id, header, parent_tree) = match self {
            Step::Known(changelist) => return Some(Changelist::clone(changelist)),
            Step::New {
                id,
                header,
                parent_tree,
            } => (id, header, *parent_tree),
        };
        let roots = [parent_tree, header.tree];
        let mut paths = changed_paths(objects, roots, MAX_FILES_IN_CHANGELIST, older)?;
        if paths.len() > MAX_FILES_IN_CHANGELIST {
            paths.clear();
        }
        Some(Changelist {
            id: id.as_bytes().into(),
            parent: header.parents[0].as_bytes().into(),
            time: header.time,
            author: header.change_author(objects),
            paths: paths.iter().map(|path| path_hash(path)).collect(),
        })
    }
}

/// Lists the paths that differ between two root directories, and stops once it has more than `limit`.
///
/// Unlike `Tree::changes_to`, it enters no submodule, and gives `None` where it would have to fetch.
fn changed_paths(
    objects: &Objects,
    [old, new]: [Id; 2],
    limit: usize,
    older: &mut OlderDirectories,
) -> Option<Vec<RepoPathBuf>> {
    let mut diff = LocalDiff {
        objects,
        older,
        extent: Extent::default(),
        limit,
        paths: Vec::new(),
    };
    diff.compare(RepoPath::ROOT, Some(old), Some(new))?;
    Some(diff.paths)
}

/// The state of [`changed_paths`].
struct LocalDiff<'o> {
    objects: &'o Objects,
    older: &'o mut OlderDirectories,
    extent: Extent,
    limit: usize,
    paths: Vec<RepoPathBuf>,
}

impl LocalDiff<'_> {
    /// Adds the paths that differ below a directory, which one side may lack.
    fn compare(&mut self, directory: &RepoPath, old: Option<Id>, new: Option<Id>) -> Option<()> {
        self.extent.enter(directory, 0).ok()?;
        let id_length = old.or(new)?.as_bytes().len();
        let old_object = self.object(old)?;
        let new_object = self.object(new)?;
        let [old_listing, new_listing] =
            Listing::parse_differing(&old_object, &new_object, id_length)?;
        if let Some(old) = old {
            self.older.insert(old, old_object);
        }
        for difference in differences(Some(&old_listing), Some(&new_listing)) {
            if self.paths.len() > self.limit {
                break;
            }
            let path = directory.join(difference.name);
            let old_directory = difference.old.and_then(Entry::directory_id);
            let new_directory = difference.new.and_then(Entry::directory_id);
            if old_directory.is_some() || new_directory.is_some() {
                self.compare(&path, old_directory, new_directory)?;
            } else {
                self.paths.push(path);
            }
        }
        Some(())
    }

    /// Reads a directory's object. One that does not exist is empty, and one that the clone lacks
    /// is `None`.
    fn object(&mut self, directory: Option<Id>) -> Option<Vec<u8>> {
        match directory {
            Some(id) if let Some(object) = self.older.remove(&id) => Some(object),
            Some(id) => self.objects.read_local(id, <[u8]>::to_vec),
            None => Some(Vec::new()),
        }
    }
}
