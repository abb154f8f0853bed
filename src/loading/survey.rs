//! Walks a tree for packages, and evaluates those that an earlier walk did not see as they are now.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rkyv::{Archive, Deserialize, Serialize};

use super::files::Files;
use super::{Loader, LocalRepo, Package, build_file};
use crate::error::Result;
use crate::git::{Entry, Extent, Kind};
use crate::label;
use crate::starlark::{Digest, Name};

const NO_LINKS_MARKER: &str =
    "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN";

#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub struct Folder {
    fingerprint: u64,
    /// A hash of all that the enclosing package can see of it: names, and the BUILD file.
    shape: u64,
    is_package: bool,
    is_listed: bool,
    /// Whether it holds a link, a submodule or an ignored folder. It can then change while its id stays.
    is_volatile: bool,
}

impl Folder {
    /// What the labels below a package's folder start with, such as `//net/`.
    pub fn key(package: &str) -> String {
        let path = package.trim_end_matches(':');
        [path, if path.ends_with('/') { "" } else { "/" }].concat()
    }

    /// Whether all below it is surely the same in `entry`.
    pub fn is_still(&self, entry: &Entry) -> bool {
        !self.is_volatile && self.fingerprint == entry.fingerprint()
    }
}

/// A symbolic link, and the real path that it leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: String,
    pub target: String,
}

/// What an earlier walk found.
pub trait Earlier: Sync {
    fn folder(&self, key: &str) -> Option<Folder>;
    /// Whether a package whose name starts with this read a file that has changed since.
    fn is_stale(&self, prefix: &str) -> bool;
}

#[derive(Default)]
pub struct PackageScan {
    /// The folders that were read, by key.
    pub folders: Vec<(String, Folder)>,
    /// The keys of folders that are as before, with all below them.
    pub skipped: Vec<String>,
    /// Packages in `folders` that are as before.
    pub reused: Vec<String>,
    pub packages: Vec<Package>,
    pub links: Vec<Link>,
    /// Submodules that are not checked out.
    pub unlisted: Vec<String>,
}

struct Walk<'w> {
    loader: &'w Arc<Loader>,
    site: &'w LocalRepo,
    earlier: Option<&'w dyn Earlier>,
    found: &'w Mutex<PackageScan>,
    extent: &'w Extent,
    on_package: &'w (dyn Fn() + Sync),
}

/// A folder on the way down.
struct Stop<'s> {
    /// From the site's folder, through links.
    path: String,
    /// From the root of the git repository, with links resolved.
    real: String,
    entry: Entry,
    above: Option<&'s Stop<'s>>,
    /// Whether `//...` gets here.
    is_listed: bool,
}

struct Visited {
    folder: Folder,
    /// Absent for a package that no run deletes, and where a part was skipped.
    files: Option<Files>,
}

impl PackageScan {
    pub fn of(
        loader: &Arc<Loader>,
        earlier: Option<&dyn Earlier>,
        on_package: &(dyn Fn() + Sync),
    ) -> Result<PackageScan> {
        let (found, extent) = (Mutex::new(PackageScan::default()), Extent::default());
        for site in &loader.layout.sites {
            match loader.tree.resolve(&site.folder)? {
                Some((real, entry)) if entry.kind == Kind::Folder => {
                    let walk = Walk {
                        loader,
                        site,
                        earlier,
                        found: &found,
                        extent: &extent,
                        on_package,
                    };
                    walk.visit(
                        &Stop {
                            path: String::new(),
                            real,
                            entry,
                            above: None,
                            is_listed: site.repository.is_empty(),
                        },
                        false,
                    )?;
                }
                Some((
                    real,
                    Entry {
                        kind: Kind::Submodule,
                        ..
                    },
                )) => found.lock().unlisted.push(real),
                _ => {}
            }
        }
        loader.check()?;
        let mut survey = found.into_inner();
        survey.links.sort_unstable();
        survey.unlisted.sort_unstable();
        survey.unlisted.dedup();
        Ok(survey)
    }
}

impl Walk<'_> {
    /// With `relist`, the folder has been visited, and only its files are wanted.
    fn visit(&self, stop: &Stop, relist: bool) -> Result<Visited> {
        let name = label::canonical(&self.site.repository, &stop.path, "");
        let key = Folder::key(&name);
        let is_optional = self.loader.layout.optional_packages.contains(&name);
        let before = self.earlier.and_then(|earlier| earlier.folder(&key));
        let is_fresh = |prefix: &str| {
            self.earlier
                .is_some_and(|earlier| !earlier.is_stale(prefix))
        };
        if let Some(folder) = before
            .filter(|before| before.is_still(&stop.entry) && before.is_listed == stop.is_listed)
        {
            if !relist && is_fresh(&key) && is_fresh(&name) {
                self.found.lock().skipped.push(key);
                return Ok(Visited {
                    folder,
                    files: None,
                });
            } else if relist && folder.is_package && !is_optional {
                return Ok(Visited {
                    folder,
                    files: None,
                });
            }
        }
        let contents = self.read(stop, relist)?;
        let build_file = contents.build_file.as_ref().filter(|_| {
            !stop.path.contains(':') && !self.loader.layout.deleted_packages.contains(&name)
        });
        let folder = Folder {
            fingerprint: stop.entry.fingerprint(),
            is_listed: stop.is_listed,
            shape: Digest::of((
                contents.shape,
                build_file.map(|file| (&file.name, file.fingerprint())),
                stop.is_listed,
            )),
            is_package: build_file.is_some(),
            is_volatile: contents.is_volatile,
        };
        let (Some(build_file), false) = (build_file, relist) else {
            if !relist {
                self.found.lock().folders.push((key, folder));
            }
            let hides_files = folder.is_package && !is_optional;
            return Ok(Visited {
                folder,
                files: if hides_files { None } else { contents.files },
            });
        };
        let shared_files = if is_optional {
            contents.files.clone()
        } else {
            None
        };
        let package =
            if before.is_some_and(|before| before.shape == folder.shape) && is_fresh(&name) {
                None
            } else {
                let files = contents.files.map_or_else(
                    || self.read(stop, true).map(|again| again.files),
                    |files| Ok(Some(files)),
                )?;
                (self.on_package)();
                Some(build_file::evaluate(
                    self.loader,
                    &name,
                    build_file,
                    files.unwrap_or_default(),
                    stop.is_listed,
                ))
            };
        let mut found = self.found.lock();
        found.folders.push((key, folder));
        match package {
            Some(package) => found.packages.push(package),
            None => found.reused.push(name),
        }
        Ok(Visited {
            folder,
            files: shared_files,
        })
    }

    fn read(&self, stop: &Stop, relist: bool) -> Result<Contents> {
        let listing = self.loader.tree.listing(stop.entry.id)?;
        if !relist {
            self.extent.enter(&stop.path, listing.len())?;
        }
        let follows_links = listing.find(NO_LINKS_MARKER).is_none();
        let (mut files, mut build_files, mut inner, mut is_volatile) =
            (Files::default(), Vec::new(), Vec::new(), false);
        for listed in listing.iter() {
            is_volatile |= matches!(listed.kind, Kind::Link | Kind::Submodule);
            let Some((real, entry)) = self.follow(stop, listed, relist)? else {
                continue;
            };
            match entry.kind {
                Kind::Folder | Kind::Submodule
                    if self.site.ignores(&label::join(&stop.path, &listed.name)) =>
                {
                    is_volatile = true
                }
                Kind::Folder => {
                    let path = label::join(&stop.path, &listed.name);
                    let is_listed = stop.is_listed
                        && (follows_links || listed.kind != Kind::Link)
                        && !self.site.unlisted.contains(&path);
                    inner.push(Stop {
                        path,
                        real,
                        entry,
                        above: Some(stop),
                        is_listed,
                    });
                }
                Kind::Submodule => {
                    files.unlisted.push(listed.name.clone());
                    self.found.lock().unlisted.push(real);
                }
                _ => {
                    files.files.push(listed.name.clone());
                    if listed.name.starts_with("BUILD") {
                        build_files.push(Entry {
                            name: listed.name.clone(),
                            ..entry
                        });
                    }
                }
            }
        }
        let visited: Vec<Visited> = inner
            .par_iter()
            .map(|stop| self.visit(stop, relist))
            .collect::<Result<_>>()?;
        let (mut shape, mut is_whole) = (Digest::default(), true);
        shape.add((&files.files, &files.unlisted));
        for (
            stop,
            Visited {
                folder,
                files: inside,
            },
        ) in inner.iter().zip(visited)
        {
            let name = label::file_name(&stop.path).into();
            is_volatile |= folder.is_volatile;
            let hides_files = folder.is_package && !self.is_optional(&stop.path);
            shape.add((&name, (!hides_files).then_some(folder.shape)));
            if folder.is_package {
                files.subpackages.push(Name::clone(&name));
            }
            match inside {
                _ if hides_files => {}
                Some(inside) => files.add_folder(&name, inside),
                None => is_whole = false,
            }
        }
        let build_file = label::BUILD_FILES
            .iter()
            .find_map(|name| build_files.iter().find(|file| file.name == *name))
            .cloned();
        Ok(Contents {
            files: is_whole.then_some(files),
            build_file,
            shape: shape.finish_and_reset(),
            is_volatile,
        })
    }

    /// Whether only some runs of Bazel delete the package at a path from the site's directory.
    fn is_optional(&self, path: &str) -> bool {
        let optional = &self.loader.layout.optional_packages;
        !optional.is_empty()
            && optional.contains(&label::canonical(&self.site.repository, path, ""))
    }

    /// Drops a link that dangles. One that leads back up is not entered, but a label may still pass through it.
    fn follow(&self, stop: &Stop, listed: &Entry, relist: bool) -> Result<Option<(String, Entry)>> {
        if listed.kind.is_file() {
            return Ok(Some((String::new(), listed.clone())));
        }
        let mut followed = self
            .loader
            .tree
            .follow(&label::join(&stop.real, &listed.name), listed)?;
        if listed.kind == Kind::Link {
            let path = label::join(&label::join(&self.site.folder, &stop.path), &listed.name);
            let link = followed.as_ref().filter(|_| !relist).map(|(real, _)| Link {
                path,
                target: real.clone(),
            });
            self.found.lock().links.extend(link);
            let mut stops = std::iter::successors(Some(stop), |stop| stop.above);
            followed = followed
                .filter(|(real, _)| stops.all(|stop| label::below(real, &stop.real).is_none()));
        }
        Ok(followed)
    }
}

struct Contents {
    files: Option<Files>,
    build_file: Option<Entry>,
    shape: u64,
    is_volatile: bool,
}
