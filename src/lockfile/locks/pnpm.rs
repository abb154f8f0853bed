//! Reads the packages of `pnpm-lock.yaml`, in versions 6 and 9, and the manifests beside it.
//!
//! Three kinds of thing become packages: each third-party package, each importer, and each direct
//! dependency of an importer. BUILD files get only the last kind, as links in `node_modules`.

use serde_json::{Map, Value as Json};
use yaml_rust2::Yaml;

use crate::label::RepoPath;
use crate::lockfile::packages::{LockedPackages, Requests};
use crate::lockfile::pnpm::{DEPENDENCY_SECTIONS, DEV_SECTION, last_document, load_yaml};
use crate::starlark::Digest;

/// The sections of a lock file that only say how the packages came to be chosen.
const RESOLUTION_SECTIONS: [&str; 5] = [
    "catalogs",
    "overrides",
    "packageExtensionsChecksum",
    "pnpmfileChecksum",
    "time",
];

/// The settings of pnpm that only say how to choose packages. The lock file has the outcome.
const RESOLUTION_SETTINGS: [&str; 5] = [
    "catalog",
    "catalogs",
    "overrides",
    "packageExtensions",
    "peerDependencyRules",
];

/// The name of the link for a direct dependency of the importer in a directory.
pub fn target_name(importer: &RepoPath, dependency: &str) -> String {
    format!("{importer}:{dependency}")
}

fn importer_key(directory: &RepoPath) -> String {
    format!("{directory}:")
}

/// Fills a lock from one YAML document.
struct Reader<'r> {
    /// The third-party packages, each with its dependencies.
    snapshots: &'r Yaml,
    lock_directory: &'r RepoPath,
    lock: LockedPackages,
}

pub fn parse_lock(text: &str, lock_directory: &RepoPath) -> Option<LockedPackages> {
    let document = load_yaml(str::from_utf8(last_document(text.as_bytes())).ok()?)?;
    let mut reader = Reader {
        // Before version 9, the packages' own section has their dependencies too.
        snapshots: match &document["snapshots"] {
            Yaml::BadValue => &document["packages"],
            snapshots => snapshots,
        },
        lock_directory,
        lock: LockedPackages::default(),
    };
    for (key, snapshot) in entries(reader.snapshots) {
        let without_peers = key.split('(').next()?;
        reader.add_package(key, snapshot, &document["packages"][without_peers]);
    }
    if document["importers"].is_badvalue() {
        reader.add_importer(lock_directory, &document);
    }
    for (path, importer) in entries(&document["importers"]) {
        reader.add_importer(&lock_directory.resolve(path)?, importer);
    }
    for (section, content) in entries(&document) {
        let is_read = matches!(section, "importers" | "packages" | "snapshots")
            || DEPENDENCY_SECTIONS.contains(&section);
        if !is_read && !RESOLUTION_SECTIONS.contains(&section) {
            reader.lock.add_setting((section, content));
        }
    }
    Some(reader.lock)
}

impl Reader<'_> {
    fn add_package(&mut self, key: &str, snapshot: &Yaml, resolution: &Yaml) {
        self.lock.package(key).add_to_digest((snapshot, resolution));
        for section in DEPENDENCY_SECTIONS {
            for (name, version) in entries(&snapshot[section]) {
                self.add_need(key, name, version, self.lock_directory);
            }
        }
    }

    fn add_importer(&mut self, directory: &RepoPath, importer: &Yaml) {
        let key = importer_key(directory);
        self.lock.package(&key);
        for section in DEPENDENCY_SECTIONS {
            for (name, entry) in entries(&importer[section]) {
                let link = target_name(directory, name);
                let package = self.lock.package(&link);
                package.add_to_digest((section, &importer["dependenciesMeta"][name]));
                package.targets.push(link.clone());
                self.add_need(&link, name, &entry["version"], directory);
                // Those who link a first-party package get its dependencies, but for these.
                if section != DEV_SECTION {
                    self.lock.package(&key).needs.insert(link);
                }
            }
        }
    }

    /// Records that `user` needs a version of a package. A `link:` in it starts at `directory`.
    fn add_need(&mut self, user: &str, name: &str, version: &Yaml, directory: &RepoPath) {
        let needed = version.as_str();
        match needed.and_then(|version| self.key_of(name, version, directory)) {
            Some(key) => {
                self.lock.package(user).needs.insert(key);
            }
            None => {
                self.lock.package(user).add_to_digest(version);
                self.lock.lacks_needs = true;
            }
        }
    }

    fn key_of(&self, name: &str, version: &str, directory: &RepoPath) -> Option<String> {
        if let Some(path) = version.strip_prefix("link:") {
            return Some(importer_key(&directory.resolve(path)?));
        }
        // The spellings of version 9, of version 6, and of an alias, whose version is a whole key.
        let candidates = [
            format!("{name}@{version}"),
            format!("/{name}@{version}"),
            version.to_owned(),
        ];
        let mut candidates = candidates.into_iter();
        candidates.find(|key| !self.snapshots[key.as_str()].is_badvalue())
    }
}

/// The entries of a mapping whose keys are strings. Any other value has none.
fn entries(mapping: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    let entries = mapping.as_hash().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.as_str()?, value)))
}

/// Reads `package.json`. rules_js takes only pnpm's settings from it, and all else from the lock file.
pub fn parse_package_json(text: &str) -> Option<Requests> {
    let manifest: Map<String, Json> = serde_json::from_str(text).ok()?;
    let mut settings = Vec::from_iter(
        manifest
            .get("pnpm")
            .and_then(Json::as_object)
            .into_iter()
            .flatten(),
    );
    settings.retain(|(name, _)| !RESOLUTION_SETTINGS.contains(&name.as_str()));
    Some(Requests {
        settings: Digest::of(settings),
        ..Requests::default()
    })
}

/// Reads `pnpm-workspace.yaml`.
pub fn parse_workspace(text: &str) -> Option<Requests> {
    let document = load_yaml(text)?;
    let mut sections = Vec::from_iter(entries(&document));
    sections.retain(|(name, _)| !RESOLUTION_SETTINGS.contains(name));
    Some(Requests {
        settings: Digest::of(sections),
        ..Requests::default()
    })
}
