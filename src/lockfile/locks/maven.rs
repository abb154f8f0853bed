//! Reads rules_jvm_external's `maven_install.json`.
//!
//! All packagings and classifiers of an artifact count as one package, whose key is `group:artifact`.

use serde_json::{Map, Value as Json};

use crate::lockfile::packages::LockedPackages;

/// The key of the artifact with some coordinates, such as `org.a:one:jar:sources:1.0`.
pub fn artifact_key(coordinates: &str) -> &str {
    match coordinates.match_indices(':').nth(1) {
        Some((second_colon, _)) => &coordinates[..second_colon],
        None => coordinates,
    }
}

/// The name of the target for some coordinates.
fn target_name(coordinates: &str) -> String {
    coordinates.replace(['.', '-', ':', '$'], "_")
}

pub fn parse_lock(text: &str) -> Option<LockedPackages> {
    let file: Map<String, Json> = serde_json::from_str(text).ok()?;
    let mut lock = LockedPackages::default();
    for (section, content) in &file {
        match section.as_str() {
            "artifacts" => add_artifacts(&mut lock, content.as_object()?)?,
            "dependencies" => add_dependencies(&mut lock, content.as_object()?)?,
            "packages" | "services" | "conflict_resolution" => {
                for (coordinates, value) in content.as_object()? {
                    let package = lock.package(artifact_key(coordinates));
                    package.add_to_digest((section, coordinates, value));
                }
            }
            "repositories" => {
                for (url, artifacts) in content.as_object()? {
                    mark_each(&mut lock, artifacts, url)?;
                }
            }
            "skipped" => mark_each(&mut lock, content, section)?,
            // Hashes of the rest of the file, and of the arguments that it was made from.
            _ if section.starts_with("__") => {}
            // This includes the whole of the format's first version.
            _ => lock.add_setting((section, content)),
        }
    }
    Some(lock)
}

fn add_artifacts(lock: &mut LockedPackages, artifacts: &Map<String, Json>) -> Option<()> {
    for (coordinates, artifact) in artifacts {
        let key = artifact_key(coordinates);
        let package = lock.package(key);
        package.add_to_digest((coordinates, artifact));
        package.targets.push(target_name(key));
        let classifiers = artifact["shasums"].as_object()?.keys().map(String::as_str);
        for suffix in classifiers.chain(artifact["version"].as_str()) {
            package
                .targets
                .push(target_name(&format!("{key}:{suffix}")));
        }
    }
    Some(())
}

fn add_dependencies(lock: &mut LockedPackages, dependencies: &Map<String, Json>) -> Option<()> {
    for (coordinates, needs) in dependencies {
        let package = lock.package(artifact_key(coordinates));
        package.add_to_digest((coordinates, needs));
        for needed in needs.as_array()? {
            package
                .needs
                .insert(artifact_key(needed.as_str()?).to_owned());
        }
    }
    Some(())
}

/// Makes it a part of each artifact's digest that it is in a list.
fn mark_each(lock: &mut LockedPackages, artifacts: &Json, list_name: &str) -> Option<()> {
    for coordinates in artifacts.as_array()? {
        let package = lock.package(artifact_key(coordinates.as_str()?));
        package.add_to_digest((list_name, coordinates));
    }
    Some(())
}
