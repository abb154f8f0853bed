//! The one form that every lock file is parsed into, and the comparison of two of them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::HashMap;

use crate::starlark::Digest;

/// The packages that a lock file pins, and what each needs.
#[derive(Debug, Default)]
pub struct LockedPackages {
    /// The packages, by a key that is unique in the file.
    pub packages: BTreeMap<String, LockedPackage>,
    /// A hash of all else in the file that can alter a package.
    pub settings: u64,
    /// Whether the file leaves out some of what its packages need, as bare requirements do.
    pub lacks_needs: bool,
    /// Whether a package is built according to what its users ask of it, as Cargo's features are.
    pub unifies_features: bool,
}

/// One pinned package.
#[derive(Debug, Default)]
pub struct LockedPackage {
    /// A hash of its version, its checksums and whatever else the file says of it.
    pub digest: u64,
    /// The keys of the packages that it needs.
    pub needs: BTreeSet<String>,
    /// The names under which BUILD files get it. See [`LockFormat::target_name`](super::LockFormat).
    pub targets: Vec<String>,
    /// Whether it is the workspace's own, and so is listed only for what it needs.
    pub is_local: bool,
}

/// What a manifest asks of its package manager.
#[derive(Debug, Default)]
pub struct Requests {
    /// A hash of what it asks of each package, by the package's key in the lock file.
    pub packages: BTreeMap<String, u64>,
    /// A hash of all else in it that can alter a package.
    pub settings: u64,
}

/// The outcome of comparing two versions of a lock file, by the names of targets.
#[derive(Debug, Default)]
pub struct MovedTargets {
    /// Whether any package differs, even one that has no target.
    pub has_changes: bool,
    /// The targets that may differ.
    pub moved: BTreeSet<String>,
    /// The targets of the new version, moved or not. Nothing is known of any other.
    pub known: BTreeSet<String>,
}

impl LockedPackage {
    /// Makes a value a part of the package's digest.
    pub fn add_to_digest(&mut self, value: impl Hash) {
        self.digest = Digest::of((self.digest, value));
    }
}

impl LockedPackages {
    /// The package with this key, which is added if it is new.
    pub fn package(&mut self, key: &str) -> &mut LockedPackage {
        self.packages.entry(key.to_owned()).or_default()
    }

    /// Makes a value a part of the settings.
    pub fn add_setting(&mut self, value: impl Hash) {
        self.settings = Digest::of((self.settings, value));
    }

    /// Compares this version with a `new` one. `requested` are the keys of packages that count as
    /// changed in any case. Returns `None` if any package may differ.
    pub fn compare(&self, new: &Self, requested: &BTreeSet<String>) -> Option<MovedTargets> {
        if self.settings != new.settings {
            return None;
        }
        let versions = [self, new];
        let mut changed: BTreeSet<&str> = requested.iter().map(String::as_str).collect();
        for key in self.packages.keys().chain(new.packages.keys()) {
            if self.definition(key) != new.definition(key) {
                changed.insert(key);
            }
        }
        if !changed.is_empty() && (self.lacks_needs || new.lacks_needs) {
            return None;
        }
        if new.unifies_features {
            // A crate that changes may ask other features of all that it needs.
            let mut asking = changed.clone();
            asking.retain(|key| {
                !new.packages
                    .get(*key)
                    .is_some_and(|package| package.is_local)
            });
            changed.extend(closure(asking, &edges(versions, Direction::ToNeeds)));
        }
        let moved = closure(changed, &edges(versions, Direction::ToUsers));

        let mut targets = MovedTargets {
            has_changes: !moved.is_empty(),
            ..MovedTargets::default()
        };
        for version in versions {
            for package in moved.iter().filter_map(|key| version.packages.get(*key)) {
                targets.moved.extend(package.targets.iter().cloned());
            }
        }
        for package in new.packages.values() {
            targets.known.extend(package.targets.iter().cloned());
        }
        Some(targets)
    }

    fn definition(&self, key: &str) -> Option<(u64, &BTreeSet<String>)> {
        let package = self.packages.get(key)?;
        Some((package.digest, &package.needs))
    }
}

/// Which way the edges between packages point.
#[derive(Clone, Copy)]
enum Direction {
    ToNeeds,
    ToUsers,
}

/// The edges of both versions together.
fn edges(versions: [&LockedPackages; 2], direction: Direction) -> HashMap<&str, Vec<&str>> {
    let mut edges = HashMap::<&str, Vec<&str>>::default();
    for (user, package) in versions.iter().flat_map(|version| &version.packages) {
        for needed in &package.needs {
            match direction {
                Direction::ToNeeds => edges.entry(user).or_default().push(needed),
                Direction::ToUsers => edges.entry(needed).or_default().push(user),
            }
        }
    }
    edges
}

/// Some keys, with all that the edges lead to from them.
fn closure<'k>(
    mut found: BTreeSet<&'k str>,
    edges: &HashMap<&'k str, Vec<&'k str>>,
) -> BTreeSet<&'k str> {
    let mut pending = Vec::from_iter(found.iter().copied());
    while let Some(key) = pending.pop() {
        for &next in edges.get(key).into_iter().flatten() {
            if found.insert(next) {
                pending.push(next);
            }
        }
    }
    found
}

impl Requests {
    /// Adds to what is asked of a package.
    pub fn add(&mut self, key: &str, request: impl Hash) {
        let digest = self.packages.entry(key.to_owned()).or_default();
        *digest = Digest::of((*digest, request));
    }
}

/// The keys whose value differs between two maps, or that only one of them has.
pub fn differing_keys(old: &BTreeMap<String, u64>, new: &BTreeMap<String, u64>) -> Vec<String> {
    let keys = old.keys().chain(new.keys());
    keys.filter(|key| old.get(*key) != new.get(*key))
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `app` needs `web`, and both `web` and `cli` need `core`.
    fn lock(web_version: u32) -> LockedPackages {
        let mut lock = LockedPackages::default();
        for (key, needs) in [
            ("app", "web"),
            ("web", "core"),
            ("cli", "core"),
            ("core", ""),
        ] {
            let package = lock.package(key);
            package.targets.push(key.into());
            package
                .needs
                .extend(needs.split_whitespace().map(String::from));
        }
        lock.package("web").add_to_digest(web_version);
        lock
    }

    fn moved(old: &LockedPackages, new: &LockedPackages) -> Option<Vec<String>> {
        Some(Vec::from_iter(old.compare(new, &BTreeSet::new())?.moved))
    }

    #[test]
    fn a_package_moves_with_all_that_needs_it() {
        assert_eq!(moved(&lock(1), &lock(2)).unwrap(), ["app", "web"]);
        assert_eq!(moved(&lock(1), &lock(1)).unwrap(), [""; 0]);
    }

    #[test]
    fn a_crate_also_moves_what_it_may_ask_features_of() {
        let mut new = lock(2);
        new.unifies_features = true;
        assert_eq!(
            moved(&lock(1), &new).unwrap(),
            ["app", "cli", "core", "web"]
        );
    }

    #[test]
    fn without_needs_any_change_may_move_anything() {
        let bare = |version: u32| LockedPackages {
            lacks_needs: true,
            ..lock(version)
        };
        assert_eq!(moved(&bare(1), &bare(2)), None);
        assert_eq!(moved(&bare(1), &bare(1)).unwrap(), [""; 0]);
    }
}
