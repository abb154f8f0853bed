//! What a scan finds, and what the next one needs to know of it.

use rkyv::{Archive, Deserialize, Serialize};

use crate::git::Entry;
use crate::label::{PackageIdBuf, RepoPathBuf};
use crate::package::Package;

/// The packages of a tree, as far as they differ from those of an earlier scan.
///
/// A directory's *key* is what the labels below it start with: the
/// [`subpackage_prefix`](crate::label::PackageId::subpackage_prefix) that it would have as a
/// package.
#[derive(Default)]
pub struct PackageScan {
    /// The directories that were read, each with its key.
    pub directories: Vec<(String, ScannedDirectory)>,
    /// The keys of the directories that are as before, with all below them.
    pub skipped: Vec<String>,
    /// The packages in `directories` whose own files are as before.
    pub reused: Vec<PackageIdBuf>,
    /// The packages that were evaluated.
    pub packages: Vec<Package>,
    /// The symbolic links in `directories`, sorted.
    pub links: Vec<Link>,
    /// The submodules that are not checked out, sorted.
    pub absent_submodules: Vec<RepoPathBuf>,
}

/// What a scan keeps of a directory, to tell later whether it needs to be read again.
#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub struct ScannedDirectory {
    /// A hash of its id in git, which changes with the contents of any file below it.
    pub(super) fingerprint: u64,
    /// A hash of all that a package can see of it: the names in it, and its BUILD file.
    pub(super) shape: u64,
    pub(super) is_package: bool,
    /// Whether `//...` gets here.
    pub(super) is_listed: bool,
    /// Whether it holds a link, a submodule or an ignored directory. It can then change while its
    /// id stays the same.
    pub(super) is_volatile: bool,
}

impl ScannedDirectory {
    /// Whether all below it is surely the same in `entry`.
    pub fn is_same_as(&self, entry: &Entry) -> bool {
        !self.is_volatile && self.fingerprint == entry.fingerprint()
    }
}

/// A symbolic link, and the real path that it leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: RepoPathBuf,
    pub target: RepoPathBuf,
}

/// The results of an earlier scan, of a tree with the same repositories.
pub trait EarlierScan: Sync {
    /// Returns the directory with this key, if there was one.
    fn directory(&self, key: &str) -> Option<ScannedDirectory>;
}
