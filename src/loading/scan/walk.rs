//! The walk over one tree's directories.
//!
//! A package is evaluated on the way back up, when the directories below it have given it their
//! files. A directory that was skipped gives none. If the package above it must be evaluated after
//! all, its directory is read a second time, only to list the files.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::outcome::{EarlierScan, Link, PackageScan, ScannedDirectory};
use super::source::PackageSource;
use crate::error::Result;
use crate::git::{Entry, Extent, Kind};
use crate::label::{BUILD_FILES, PackageId, RepoPath, RepoPathBuf};
use crate::loading::files::PackageFiles;
use crate::loading::loader::Loader;
use crate::repos::LocalRepo;
use crate::starlark::{Digest, Name};

/// A file with this name keeps `//...` out of the links beside it.
const NO_LINKS_MARKER: &str =
    "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN";

impl PackageScan {
    /// Scans each repository that is in the loader's tree. `on_package` is called before a package
    /// is evaluated.
    pub fn of(
        loader: &Arc<Loader>,
        earlier: Option<&dyn EarlierScan>,
        on_package: &(dyn Fn() + Sync),
    ) -> Result<PackageScan> {
        let found = Mutex::new(PackageScan::default());
        let extent = Extent::default();
        for repo in loader.repos.local_repos() {
            let walk = Walk {
                loader,
                repo,
                earlier,
                found: &found,
                extent: &extent,
                on_package,
            };
            walk.visit_root()?;
        }
        loader.reader.check()?;
        let mut scan = found.into_inner();
        scan.links.sort_unstable();
        scan.absent_submodules.sort_unstable();
        scan.absent_submodules.dedup();
        Ok(scan)
    }
}

/// The walk over one repository.
struct Walk<'w> {
    loader: &'w Loader,
    repo: &'w LocalRepo,
    earlier: Option<&'w dyn EarlierScan>,
    found: &'w Mutex<PackageScan>,
    /// Bounds the size of all walks together.
    extent: &'w Extent,
    on_package: &'w (dyn Fn() + Sync),
}

/// Why a directory is visited.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// To find and evaluate its packages.
    Scan,
    /// Only to list its files. It has been scanned already.
    ListFiles,
}

/// A directory on the way down.
struct Directory<'d> {
    /// Its path from the repository's root, which may lead through links.
    path: RepoPathBuf,
    /// Its path from the root of the git repository, with links resolved.
    real_path: RepoPathBuf,
    entry: Entry,
    parent: Option<&'d Directory<'d>>,
    /// Whether `//...` gets here.
    is_listed: bool,
}

/// What a directory holds directly.
#[derive(Default)]
struct Children<'d> {
    /// The files and the absent submodules.
    files: PackageFiles,
    /// The files whose names start like that of a BUILD file.
    build_files: Vec<Entry>,
    directories: Vec<Directory<'d>>,
    is_volatile: bool,
}

/// What a directory holds, down to its subpackages.
struct Contents {
    /// The files, unless some directory below was skipped.
    files: Option<PackageFiles>,
    build_file: Option<Entry>,
    /// A hash of the names of all those files.
    shape: u64,
    is_volatile: bool,
}

/// What the visit of a directory gives to its parent.
struct Visited {
    scanned: ScannedDirectory,
    files: VisibleFiles,
}

/// What the package around a directory can see of the files in it.
enum VisibleFiles {
    /// Nothing, since the directory is a package in every run of Bazel.
    Hidden,
    /// They have not been listed, since the directory or one below it was skipped.
    Skipped,
    Listed(PackageFiles),
}

impl Visited {
    /// `is_optional` says whether only some runs of Bazel take the directory for a package.
    fn new(scanned: ScannedDirectory, is_optional: bool, files: Option<PackageFiles>) -> Self {
        let files = match files {
            _ if scanned.is_package && !is_optional => VisibleFiles::Hidden,
            Some(files) => VisibleFiles::Listed(files),
            None => VisibleFiles::Skipped,
        };
        Self { scanned, files }
    }
}

impl Walk<'_> {
    fn visit_root(&self) -> Result<()> {
        let tree = &self.loader.reader.tree;
        let Some((real_path, entry)) = tree.resolve(&self.repo.directory)? else {
            return Ok(());
        };
        let real_path = RepoPathBuf::from_string(real_path);
        if entry.kind == Kind::Submodule {
            self.found.lock().absent_submodules.push(real_path);
        } else if entry.kind == Kind::Folder {
            let root = Directory {
                path: RepoPathBuf::default(),
                real_path,
                entry,
                parent: None,
                is_listed: self.repo.name.is_main(),
            };
            self.visit(&root, Pass::Scan)?;
        }
        Ok(())
    }

    fn visit(&self, directory: &Directory, pass: Pass) -> Result<Visited> {
        let repos = &self.loader.repos;
        let id = self.repo.name.package(&directory.path);
        let key = id.subpackage_prefix();
        let is_optional = repos.optional_packages.contains(&id);
        let before = self.earlier.and_then(|earlier| earlier.directory(&key));
        if let Some(before) = before
            && before.is_same_as(&directory.entry)
            && before.is_listed == directory.is_listed
        {
            if pass == Pass::Scan {
                self.found.lock().skipped.push(key);
                return Ok(Visited::new(before, is_optional, None));
            }
            if before.is_package && !is_optional {
                return Ok(Visited::new(before, is_optional, None));
            }
        }

        let mut contents = self.read(directory, pass)?;
        if repos.given_build_file(&id).is_some() {
            // Only the name counts, since the package reads the file from where it is given.
            contents.build_file = Some(Entry {
                name: BUILD_FILES[0].into(),
                ..directory.entry.clone()
            });
        }
        // A path with a colon can have no label.
        if directory.path.contains(':') || repos.deleted_packages.contains(&id) {
            contents.build_file = None;
        }
        let scanned = contents.summarize(directory);
        if pass == Pass::Scan {
            if let Some(build_file) = &contents.build_file {
                let has_same_shape = before.is_some_and(|before| before.shape == scanned.shape);
                if has_same_shape {
                    self.found.lock().reused.push(id);
                } else if is_optional {
                    self.evaluate(directory, &id, build_file, contents.files.clone())?;
                } else {
                    self.evaluate(directory, &id, build_file, contents.files.take())?;
                }
            }
            self.found.lock().directories.push((key, scanned));
        }
        Ok(Visited::new(scanned, is_optional, contents.files))
    }

    /// Evaluates the package in a directory. Its files are listed again if they are not given.
    fn evaluate(
        &self,
        directory: &Directory,
        id: &PackageId,
        build_file: &Entry,
        mut files: Option<PackageFiles>,
    ) -> Result<()> {
        if files.is_none() {
            files = self.read(directory, Pass::ListFiles)?.files;
        }
        (self.on_package)();
        let source = PackageSource {
            build_file: build_file.clone(),
            files: files.unwrap_or_default(),
            is_listed: directory.is_listed,
        };
        let package = source.evaluate(self.loader, id);
        self.found.lock().packages.push(package);
        Ok(())
    }

    /// Lists a directory, and visits those in it in parallel.
    fn read(&self, directory: &Directory, pass: Pass) -> Result<Contents> {
        let children = self.list(directory, pass)?;
        let visits: Vec<Visited> = children
            .directories
            .par_iter()
            .map(|child| self.visit(child, pass))
            .collect::<Result<_>>()?;

        let mut files = children.files;
        let mut is_volatile = children.is_volatile;
        let mut has_all_files = true;
        let mut shape = Digest::default();
        shape.add((&files.files, &files.absent_submodules));
        for (child, visited) in children.directories.iter().zip(visits) {
            let name = Name::from(child.path.file_name());
            is_volatile |= visited.scanned.is_volatile;
            let visible_shape = match visited.files {
                VisibleFiles::Hidden => None,
                _ => Some(visited.scanned.shape),
            };
            shape.add((&name, visible_shape));
            if visited.scanned.is_package {
                files.subpackages.push(name.clone());
            }
            match visited.files {
                VisibleFiles::Hidden => {}
                VisibleFiles::Skipped => has_all_files = false,
                VisibleFiles::Listed(inner) => files.add_directory(&name, inner),
            }
        }
        let build_file = BUILD_FILES
            .iter()
            .find_map(|name| children.build_files.iter().find(|file| file.name == *name));
        Ok(Contents {
            files: if has_all_files { Some(files) } else { None },
            build_file: build_file.cloned(),
            shape: shape.finish_and_reset(),
            is_volatile,
        })
    }

    /// Sorts the entries of a directory by what they are, once links are followed.
    fn list<'d>(&self, directory: &'d Directory, pass: Pass) -> Result<Children<'d>> {
        let listing = self.loader.reader.tree.listing(directory.entry.id)?;
        if pass == Pass::Scan {
            self.extent.enter(&directory.path, listing.len())?;
        }
        let lists_links = listing.find(NO_LINKS_MARKER).is_none();
        let mut children = Children::default();
        for listed in listing.iter() {
            if listed.kind.is_file() {
                children.add_file(&listed.name, listed);
                continue;
            }
            children.is_volatile |= matches!(listed.kind, Kind::Link | Kind::Submodule);
            let Some((real_path, entry)) = self.follow(directory, listed, pass)? else {
                continue;
            };
            if !matches!(entry.kind, Kind::Folder | Kind::Submodule) {
                children.add_file(&listed.name, &entry);
                continue;
            }
            let path = directory.path.join(&listed.name);
            if self.repo.ignores(&path) {
                children.is_volatile = true;
            } else if entry.kind == Kind::Submodule {
                children.files.absent_submodules.push(listed.name.clone());
                self.found.lock().absent_submodules.push(real_path);
            } else {
                let is_listed = directory.is_listed
                    && (lists_links || listed.kind != Kind::Link)
                    && !self.repo.unlisted.contains(&path);
                children.directories.push(Directory {
                    path,
                    real_path,
                    entry,
                    parent: Some(directory),
                    is_listed,
                });
            }
        }
        Ok(children)
    }

    /// Returns the real path and the entry that a link, a submodule or a directory leads to.
    ///
    /// A link that dangles leads nowhere. Nor does one that leads back up, but it is still
    /// recorded, since a label may pass through it.
    fn follow(
        &self,
        directory: &Directory,
        listed: &Entry,
        pass: Pass,
    ) -> Result<Option<(RepoPathBuf, Entry)>> {
        let path = directory.real_path.join(&listed.name);
        let Some((real_path, entry)) = self.loader.reader.tree.follow(&path, listed)? else {
            return Ok(None);
        };
        let real_path = RepoPathBuf::from_string(real_path);
        if listed.kind == Kind::Link {
            if pass == Pass::Scan {
                let path = self.repo.directory.join(&directory.path).join(&listed.name);
                let target = real_path.clone();
                self.found.lock().links.push(Link { path, target });
            }
            if directory.was_reached_through(&real_path) {
                return Ok(None);
            }
        }
        Ok(Some((real_path, entry)))
    }
}

impl Directory<'_> {
    /// Whether this directory, or one on the way down to it, is at or below a real path.
    fn was_reached_through(&self, real_path: &RepoPath) -> bool {
        let mut way_up = std::iter::successors(Some(self), |directory| directory.parent);
        way_up.any(|directory| directory.real_path.is_within(real_path))
    }
}

impl Children<'_> {
    /// Adds a file. `entry` has its contents, and another name if `name` is a link.
    fn add_file(&mut self, name: &Name, entry: &Entry) {
        self.files.files.push(name.clone());
        if name.starts_with("BUILD") {
            self.build_files.push(Entry {
                name: name.clone(),
                ..entry.clone()
            });
        }
    }
}

impl Contents {
    /// Returns what the scan keeps of the directory that has these contents.
    fn summarize(&self, directory: &Directory) -> ScannedDirectory {
        let build_file = self.build_file.as_ref();
        let build_file = build_file.map(|file| (&file.name, file.fingerprint()));
        ScannedDirectory {
            fingerprint: directory.entry.fingerprint(),
            shape: Digest::of((self.shape, build_file, directory.is_listed)),
            is_package: build_file.is_some(),
            is_listed: directory.is_listed,
            is_volatile: self.is_volatile,
        }
    }
}
