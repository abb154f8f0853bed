//! `pnpm-lock.yaml`, which alone says how the npm packages of a workspace use each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, Yaml, YamlLoader};

use crate::label;
use crate::loading::build_file::Build;
use crate::starlark::{Result, Value, budget};

/// Folders are from the root of the git repository.
pub struct Importers {
    dependencies: BTreeMap<String, Vec<Dependency>>,
    /// The folders that third-party packages depend on, as peers or through overrides.
    peers: BTreeSet<String>,
}

struct Dependency {
    name: String,
    /// Where it is in the tree, if it is first-party.
    folder: Option<String>,
    is_dev: bool,
}

/// For each npm package that `package` links, the Bazel packages that its content comes from: its own and those of
/// its dependencies. There are none for a third-party one.
pub fn packages(build: &mut Build, repository: &str, package: &str) -> Result<Value> {
    let Some(importers) = importers(build, repository) else {
        return Ok(Value::None);
    };
    let root = &build.loader.layout.sites[0].folder;
    let linked = importers
        .of(&label::join(root, package))
        .iter()
        .map(|dependency| {
            let folders = importers.closure(dependency.folder.as_deref());
            budget::charge_steps(folders.len())?;
            Ok((
                Value::string(&dependency.name),
                Value::strings(
                    folders
                        .iter()
                        .filter_map(|folder| label::below(root, folder)),
                ),
            ))
        });
    Ok(Value::dict(linked.collect::<Result<_>>()?))
}

/// The Bazel packages that the content of any third-party package may come from.
pub fn peers(build: &mut Build, repository: &str) -> Result<Value> {
    let Some(importers) = importers(build, repository) else {
        return Ok(Value::None);
    };
    let folders = importers.closure(importers.peers.iter().map(String::as_str));
    budget::charge_steps(folders.len())?;
    Ok(Value::strings(folders.iter().filter_map(|folder| {
        label::below(&build.loader.layout.sites[0].folder, folder)
    })))
}

fn importers(build: &mut Build, repository: &str) -> Option<Arc<Importers>> {
    let loader = &build.loader;
    let path = loader.layout.npm_locks.get(repository)?;
    let (entry, input) = loader.probe(path);
    build.inputs.push(input.clone());
    let parse = || {
        let text = loader.read_large(&entry.filter(|entry| entry.kind.is_file())?);
        Importers::parse(&text, label::parent(path)).map(Arc::new)
    };
    loader
        .npm_locks
        .lock()
        .entry(input)
        .or_insert_with(parse)
        .clone()
}

/// The label of the target that the first-party package in a Bazel package is linked from.
pub fn target(build: &Build, repository: &str, package: &str) -> String {
    let name = match build.loader.layout.npm_target_names.get(repository) {
        Some(name) => name.replace("{dirname}", label::file_name(package)),
        None => "pkg".into(),
    };
    format!("//{package}:{name}")
}

/// The directory in a version such as `file:lib` or `lib@file:lib(react@18.0.0)`, which pnpm copies and does not link.
fn injected_directory(version: &str, lock_directory: &str) -> Option<String> {
    let without_peers = version.trim_matches('\'').split('(').next()?;
    let (_, path) = without_peers.split_once("file:")?;
    if [".tgz", ".tar.gz", ".tar"]
        .iter()
        .any(|end| path.ends_with(end))
    {
        return None;
    }
    label::normalize(lock_directory, path)
}

/// Whether it is YAML as pnpm writes it. Aliases could blow up in size, and the loader recurses into each level.
fn is_plain(text: &str) -> bool {
    let (mut parser, mut depth) = (Parser::new_from_str(text), 0);
    while depth <= budget::MAX_NESTING && text.len() <= budget::MAX_FILE_BYTES {
        match parser.next_token().map(|(event, _)| event) {
            Ok(Event::StreamEnd) => return true,
            Ok(Event::Alias(_) | Event::SequenceStart(1.., _) | Event::MappingStart(1.., _))
            | Err(_) => break,
            Ok(Event::SequenceStart(..) | Event::MappingStart(..)) => depth += 1,
            Ok(Event::SequenceEnd | Event::MappingEnd) => depth -= 1,
            Ok(_) => {}
        }
    }
    false
}

impl Importers {
    fn parse(text: &[u8], folder: &str) -> Option<Importers> {
        let lock_directory = folder;
        // pnpm may write its own dependencies first, as a document apart.
        let text = text.rsplit_str("\n---").next()?;
        // The sections after the importers are most of the file, so they are only searched.
        let (text, rest) = text.split_once_str("\npackages:").unwrap_or((text, b""));
        let links = [": link:", ": 'link:"]
            .into_iter()
            .flat_map(|start| rest.split_str(start).skip(1));
        let paths = links
            .filter_map(|after| Some(after.lines().next()?.to_str().ok()?.trim_end_matches('\'')));
        let peers = paths
            .filter_map(|path| label::normalize(folder, path))
            .collect();
        let text = text.to_str().ok().filter(|text| is_plain(text))?;
        let lock = YamlLoader::load_from_str(text).ok()?.pop()?;
        let only = [(&Yaml::Null, &lock)];
        let listed = lock["importers"]
            .as_hash()
            .map_or(only.into(), |importers| {
                importers.iter().collect::<Vec<_>>()
            });
        let importers = listed.into_iter().filter_map(|(path, importer)| {
            let folder = label::normalize(folder, path.as_str().unwrap_or("."))?;
            let sections = ["dependencies", "devDependencies", "optionalDependencies"].into_iter();
            let entries = sections.flat_map(|section| {
                importer[section]
                    .as_hash()
                    .into_iter()
                    .flatten()
                    .map(move |entry| (section, entry))
            });
            let dependencies = entries.filter_map(|(section, (name, entry))| {
                let version = entry["version"]
                    .as_str()
                    .or(entry.as_str())
                    .unwrap_or_default();
                let linked = version
                    .strip_prefix("link:")
                    .and_then(|path| label::normalize(&folder, path))
                    .or_else(|| injected_directory(version, lock_directory));
                Some(Dependency {
                    name: name.as_str()?.into(),
                    folder: linked,
                    is_dev: section == "devDependencies",
                })
            });
            Some((folder.clone(), dependencies.collect()))
        });
        let mut importers = Importers {
            dependencies: importers.collect(),
            peers,
        };
        if rest.contains_str("file:") {
            importers.add_injected(&rest.to_str_lossy(), lock_directory);
        }
        Some(importers)
    }

    /// Reads which packages depend on injected ones, from the sections of the lock file after the importers.
    fn add_injected(&mut self, sections: &str, lock_directory: &str) {
        // The directory of the package whose entry is being read, if it is injected itself.
        let mut user = None;
        for line in sections.lines() {
            let entry = line.trim_start();
            let indentation = line.len() - entry.len();
            if indentation == 2 {
                let key = entry.trim_end_matches(" {}").trim_end_matches(':');
                user = injected_directory(key, lock_directory);
            } else if indentation == 6
                && let Some((name, version)) = entry.split_once(": ")
                && let Some(directory) = injected_directory(version, lock_directory)
            {
                let Some(user) = &user else {
                    self.peers.insert(directory);
                    continue;
                };
                let dependencies = self.dependencies.entry(user.clone()).or_default();
                let is_listed = |other: &Dependency| other.folder.as_ref() == Some(&directory);
                if !dependencies.iter().any(is_listed) {
                    dependencies.push(Dependency {
                        name: name.trim_matches('\'').into(),
                        folder: Some(directory),
                        is_dev: false,
                    });
                }
            }
        }
    }

    fn of(&self, folder: &str) -> &[Dependency] {
        self.dependencies.get(folder).map_or(&[], Vec::as_slice)
    }

    fn closure<'i>(&'i self, start: impl IntoIterator<Item = &'i str>) -> BTreeSet<&'i str> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(folder) = pending.pop() {
            if found.insert(folder) {
                pending.extend(
                    self.of(folder)
                        .iter()
                        .filter(|next| !next.is_dev)
                        .filter_map(|next| next.folder.as_deref()),
                );
            }
        }
        found
    }
}
