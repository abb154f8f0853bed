//! Recent first-parent history: who changed which files, and when.

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use super::diff::{differing, folder};
use super::objects::Objects;
use super::{Commit, Extent, Id, Kind, Repository, Tree};
use crate::label;

/// A commit that touches more files is a sweep, which says nothing about any one of them.
const MAX_FILES: usize = 500;

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Changelist {
    pub id: Vec<u8>,
    parent: Vec<u8>,
    pub time: i64,
    /// `Name <address>`. For a merge, the author of the merged branch's tip.
    pub author: String,
    /// Each changed file's [`path_hash`].
    pub paths: Vec<u64>,
}

pub fn path_hash(path: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(path.as_bytes())
}

#[derive(Clone)]
pub(super) struct Header {
    pub tree: Id,
    pub parents: Vec<Id>,
    author: String,
    pub time: i64,
}

/// A commit on the way back.
enum Step<'k> {
    Known(&'k Changelist),
    /// Its id and header, and its parent's tree.
    New(Id, Header, Id),
}

impl Repository {
    /// At most `most` changelists from `head` back to the time `since`, newest first, and how many of them were not
    /// in `known`. It ends early where a shallow or treeless clone does, and never fetches.
    pub fn log(
        &self,
        head: &Commit,
        since: i64,
        most: usize,
        known: &[Changelist],
    ) -> (Vec<Changelist>, usize) {
        let objects = self.objects.as_ref();
        let known: HashMap<&[u8], &Changelist> = known
            .iter()
            .map(|changelist| (&changelist.id[..], changelist))
            .collect();
        let (mut steps, mut next, mut ahead) = (Vec::new(), Some(head.id), None);
        while let Some(id) = next.take().filter(|_| steps.len() < most) {
            let own = ahead.take();
            if let Some(&changelist) = known
                .get(id.as_bytes())
                .filter(|changelist| changelist.time >= since)
            {
                next = Id::from_bytes(&changelist.parent).ok();
                steps.push(Step::Known(changelist));
            } else if let Some(own) = own
                .or_else(|| header(objects, id))
                .filter(|own: &Header| own.time >= since)
                && let Some(parent) = own
                    .parents
                    .first()
                    .and_then(|parent| header(objects, *parent))
            {
                next = Some(own.parents[0]);
                steps.push(Step::New(id, own, parent.tree));
                ahead = Some(parent);
            }
        }
        let complete = |step: &Step| match step {
            Step::Known(changelist) => Some(Changelist::clone(changelist)),
            Step::New(id, own, before) => changelist(objects, *id, own, *before),
        };
        let found: Vec<Option<Changelist>> =
            steps.par_iter().with_min_len(64).map(complete).collect();
        let changelists: Vec<Changelist> = found.into_iter().map_while(|found| found).collect();
        let new = steps[..changelists.len()]
            .iter()
            .filter(|step| matches!(step, Step::New(..)))
            .count();
        (changelists, new)
    }

    /// As in a [`Changelist`].
    pub fn author(&self, commit: Id) -> String {
        header(&self.objects, commit)
            .map(|own| author(&self.objects, &own))
            .unwrap_or_default()
    }

    /// The author of a commit, and the sorted paths that differ from `base`, or from its first parent if that is empty.
    /// Both are ids, whole or shortened. Returns nothing if the clone lacks a part, and never fetches.
    pub fn local_change(&self, base: &str, commit: &str) -> Option<(String, Vec<String>)> {
        const SHORTEST_ID: usize = 7;
        const MAX_PATHS: usize = 20_000;
        let find = |id: &str| {
            let is_id = id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_id.then(|| {
                self.handle
                    .lock()
                    .find_commit_by_prefix(id)
                    .ok()
                    .map(|commit| commit.id())
            })?
        };
        let (objects, mut paths) = (self.objects.as_ref(), Vec::new());
        let own = header(objects, find(commit)?)?;
        let before = header(
            objects,
            if base.is_empty() {
                *own.parents.first()?
            } else {
                find(base)?
            },
        )?;
        changed_paths(
            objects,
            "",
            [Some(before.tree), Some(own.tree)],
            &Extent::default(),
            MAX_PATHS,
            &mut paths,
        )?;
        paths.sort();
        Some((author(objects, &own), paths))
    }

    /// Tells people apart by their address in `.mailmap`.
    pub fn identities(&self, head: &Tree) -> impl Fn(&str) -> String + use<> {
        let file = head
            .resolve(".mailmap")
            .ok()
            .flatten()
            .and_then(|(_, entry)| self.objects.local_file(entry.id, 1 << 24));
        let mailmap = file.and_then(|text| git2::Mailmap::from_buffer(&text.to_str_lossy()).ok());
        move |author| {
            let (name, address) = author
                .trim_end_matches('>')
                .rsplit_once('<')
                .unwrap_or(("", author));
            let mapped = mailmap.as_ref().and_then(|mailmap| {
                mailmap
                    .resolve_signature(
                        &git2::Signature::new(name, address, &git2::Time::new(0, 0)).ok()?,
                    )
                    .ok()
            });
            mapped
                .as_ref()
                .map_or(address.as_bytes(), git2::Signature::email_bytes)
                .to_str_lossy()
                .to_lowercase()
        }
    }
}

pub(super) fn header(objects: &Objects, id: Id) -> Option<Header> {
    objects.local(id, |data| {
        let lines = || data.lines().take_while(|line| !line.is_empty());
        let values =
            |key: &'static str| lines().filter_map(move |line| line.strip_prefix(key.as_bytes()));
        let time = values("committer ")
            .next()?
            .rsplit_str(" ")
            .nth(1)?
            .to_str()
            .ok()?
            .parse()
            .ok()?;
        Some(Header {
            tree: objects.parse_id(values("tree ").next()?)?,
            parents: values("parent ")
                .filter_map(|hex| objects.parse_id(hex))
                .collect(),
            author: values("author ")
                .next()?
                .rsplitn_str(3, " ")
                .last()?
                .to_str_lossy()
                .into_owned(),
            time,
        })
    })?
}

fn author(objects: &Objects, own: &Header) -> String {
    let merged = own.parents.get(1).and_then(|tip| header(objects, *tip));
    merged.map_or_else(|| own.author.clone(), |tip| tip.author)
}

fn changelist(objects: &Objects, id: Id, own: &Header, before: Id) -> Option<Changelist> {
    let mut paths = Vec::new();
    changed_paths(
        objects,
        "",
        [Some(before), Some(own.tree)],
        &Extent::default(),
        MAX_FILES,
        &mut paths,
    )?;
    if paths.len() > MAX_FILES {
        paths.clear();
    }
    let paths = paths.iter().map(|path| path_hash(path)).collect();
    Some(Changelist {
        id: id.as_bytes().into(),
        parent: own.parents[0].as_bytes().into(),
        time: own.time,
        author: author(objects, own),
        paths,
    })
}

/// Stops when it has more than `most`.
fn changed_paths(
    objects: &Objects,
    path: &str,
    folders: [Option<Id>; 2],
    extent: &Extent,
    most: usize,
    paths: &mut Vec<String>,
) -> Option<()> {
    extent.enter(path, 0).ok()?;
    let [old, new] =
        folders.map(|id| id.map_or(Some(None), |id| objects.local_listing(id).map(Some)));
    for (name, old, new) in differing(&old?, &new?) {
        let path = label::join(path, name);
        if paths.len() > most {
            break;
        } else if old
            .into_iter()
            .chain(new)
            .any(|entry| entry.kind == Kind::Folder)
        {
            changed_paths(
                objects,
                &path,
                [folder(old), folder(new)],
                extent,
                most,
                paths,
            )?;
        } else {
            paths.push(path);
        }
    }
    Some(())
}
