//! Reads `Cargo.lock`, and the dependencies in `Cargo.toml`.
//!
//! All versions of a crate count as one package, since a label names a crate without its version.

use std::collections::BTreeSet;

use serde::Deserialize;
use toml::{Table, Value as Toml};

use crate::lockfile::cargo::DependencyKind;
use crate::lockfile::packages::{LockedPackages, Requests};
use crate::starlark::Digest;

#[derive(Deserialize)]
struct LockFile {
    package: Vec<Crate>,
    /// Before version 2 of the format, this has the checksums.
    metadata: Option<Table>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    /// The registry or the git repository. A crate in the tree has none.
    source: Option<String>,
    checksum: Option<String>,
    /// Each is a name, which a version follows if the lock file has several.
    #[serde(default)]
    dependencies: Vec<String>,
}

pub fn parse_lock(text: &str) -> Option<LockedPackages> {
    let file: LockFile = toml::from_str(text).ok()?;
    let mut lock = LockedPackages {
        unifies_features: true,
        ..LockedPackages::default()
    };
    lock.add_setting(file.metadata.map(|table| table.to_string()));
    let mut direct = BTreeSet::new();
    for locked in &file.package {
        let package = lock.package(&locked.name);
        package.add_to_digest((&locked.version, &locked.source, &locked.checksum));
        package.add_to_digest(&locked.dependencies);
        package.is_local = locked.source.is_none();
        for dependency in &locked.dependencies {
            let name = dependency.split(' ').next()?;
            package.needs.insert(name.to_owned());
            if package.is_local {
                direct.insert(name);
            }
        }
    }
    // Only a direct dependency has a label. Any other name is one that a manifest gave a crate.
    for locked in &file.package {
        if direct.contains(locked.name.as_str()) {
            let targets = &mut lock.package(&locked.name).targets;
            targets.push(locked.name.clone());
            targets.push(format!("{}-{}", locked.name, locked.version));
        }
    }
    Some(lock)
}

pub fn parse_manifest(text: &str) -> Option<Requests> {
    let mut manifest: Table = text.parse().ok()?;
    let mut requests = Requests::default();
    take_dependencies(&mut manifest, "", &mut requests)?;
    if let Some(Toml::Table(workspace)) = manifest.get_mut("workspace") {
        take_dependencies(workspace, "workspace", &mut requests)?;
        remove_version(workspace);
    }
    if let Some(Toml::Table(platforms)) = manifest.get_mut("target") {
        for (platform, tables) in platforms.iter_mut() {
            take_dependencies(tables.as_table_mut()?, platform, &mut requests)?;
        }
    }
    remove_version(&mut manifest);
    requests.settings = Digest::of(manifest.to_string());
    Some(requests)
}

/// Removes a crate's own version, which alters none of its dependencies.
fn remove_version(section: &mut Table) {
    if let Some(Toml::Table(package)) = section.get_mut("package") {
        package.remove("version");
    }
}

/// Moves the tables of dependencies out of a section of a manifest, into the requests.
fn take_dependencies(section: &mut Table, place: &str, requests: &mut Requests) -> Option<()> {
    let mut names: Vec<String> = section.keys().cloned().collect();
    names.retain(|name| DependencyKind::from_table_name(name).is_some());
    for table_name in names {
        let table = section.remove(&table_name)?;
        for (name, entry) in table.as_table()? {
            let renamed = entry.get("package").and_then(Toml::as_str);
            let request = (place, &table_name, name, entry.to_string());
            requests.add(renamed.unwrap_or(name), request);
        }
    }
    Some(())
}
