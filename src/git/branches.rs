//! Branches, and small questions about HEAD and other commits.

use bstr::ByteSlice;

use super::{Id, Repository};

impl Repository {
    /// The name of the branch that is checked out, or nothing.
    pub fn branch(&self) -> String {
        let handle = self.handle.lock();
        let head = handle.head().ok().filter(git2::Reference::is_branch);
        head.map(|head| String::from_utf8_lossy(head.shorthand_bytes()).into())
            .unwrap_or_default()
    }

    /// The remote's default branch, else a local one with a usual name, else what is checked out.
    pub fn main_branch(&self) -> String {
        let (remote, own) = (self.default_branch(), self.branch());
        let handle = self.handle.lock();
        let resolved = |name: &str| {
            let reference = handle
                .find_reference(name)
                .and_then(|reference| reference.resolve())
                .ok()?;
            Some(String::from_utf8_lossy(reference.shorthand_bytes()).into_owned())
        };
        let local = || {
            ["main", "master", "trunk"]
                .into_iter()
                .find_map(|name| resolved(&format!("refs/heads/{name}")))
        };
        resolved(&format!("refs/remotes/{remote}"))
            .or_else(local)
            .unwrap_or(if own.is_empty() { remote } else { own })
    }

    /// When HEAD last moved, or a tracked file other than those named `except` was last written, in seconds since 1970.
    pub fn last_touched(&self, except: &str) -> Option<i64> {
        let (handle, folder) = (self.handle.lock(), self.work_dir.as_ref()?);
        let moved = handle
            .reflog("HEAD")
            .ok()
            .and_then(|log| Some(log.get(0)?.committer().when().seconds()));
        let index = handle.index().ok();
        let paths = index
            .iter()
            .flat_map(git2::Index::iter)
            .map(|entry| folder.join(entry.path.to_path_lossy()));
        let written = paths
            .filter(|path| !path.ends_with(except))
            .filter_map(|path| path.symlink_metadata().ok()?.modified().ok());
        written
            .filter_map(|time| Some(jiff::Timestamp::try_from(time).ok()?.as_second()))
            .chain(moved)
            .max()
    }

    /// Whether `commit` is `ancestor` or comes after it.
    pub fn descends(&self, commit: Id, ancestor: Id) -> bool {
        commit == ancestor
            || self
                .handle
                .lock()
                .graph_descendant_of(commit, ancestor)
                .unwrap_or(false)
    }

    /// The first line of its message.
    pub fn subject(&self, commit: Id) -> String {
        let handle = self.handle.lock();
        let commit = handle.find_commit(commit).ok();
        String::from_utf8_lossy(
            commit
                .as_ref()
                .and_then(|commit| commit.summary_bytes())
                .unwrap_or_default(),
        )
        .into()
    }
}
