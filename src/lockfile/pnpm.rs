//! Reads `pnpm-lock.yaml`, which alone says how the npm packages of a workspace use each other.
//!
//! pnpm calls a directory with a `package.json` an *importer*. It gives an importer a first-party
//! dependency in one of two ways: as a link (`link:../lib`), or *injected* as a copy (`file:lib`).

use std::collections::BTreeSet;
use std::ops::Deref;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use yaml_rust2::parser::{MarkedEventReceiver, Parser};
use yaml_rust2::{Event, Yaml, YamlLoader};

use super::references::References;
use crate::label::{RepoPath, RepoPathBuf};

/// The size of the largest text that is parsed as YAML, whose tree takes many times that.
const MAX_YAML_BYTES: usize = 32 << 20;
/// The deepest nesting of YAML that is parsed, since the YAML library recurses into each level.
const MAX_YAML_DEPTH: usize = 1_000;

pub(super) const DEV_SECTION: &str = "devDependencies";
pub(super) const DEPENDENCY_SECTIONS: [&str; 3] =
    ["dependencies", DEV_SECTION, "optionalDependencies"];
const ARCHIVE_EXTENSIONS: [&str; 3] = [".tgz", ".tar.gz", ".tar"];

/// The first-party packages of a lock file, and what depends on them.
#[derive(Debug, Default)]
pub struct PnpmLock {
    /// The direct dependencies of each first-party package, by its directory.
    dependencies: HashMap<RepoPathBuf, Vec<NpmDependency>>,
    /// The directories that third-party packages depend on, as peers or through overrides.
    peers: BTreeSet<RepoPathBuf>,
}

/// A direct dependency of a first-party package.
#[derive(Debug)]
pub struct NpmDependency {
    /// The name under which it is in `node_modules`.
    pub name: String,
    /// Where it is in the tree, if it is first-party.
    pub directory: Option<RepoPathBuf>,
    /// Whether it is in `devDependencies`, which the package's own users do not get.
    is_dev: bool,
}

impl PnpmLock {
    /// Parses the lock file in `lock_directory`. Returns `None` unless pnpm could have written it.
    pub fn parse(text: &[u8], lock_directory: &RepoPath) -> Option<Self> {
        let text = last_document(text);
        // The sections after the importers are most of the file, so they are only searched.
        let (importers, packages) = text.split_once_str("\npackages:").unwrap_or((text, b""));
        let document = load_yaml(importers.to_str().ok()?)?;

        let mut lock = Self::default();
        match document["importers"].as_hash() {
            Some(importers) => {
                for (path, importer) in importers {
                    lock.add_importer(path.as_str().unwrap_or("."), importer, lock_directory);
                }
            }
            // Before version 9, a lock file with one importer has its sections at the top.
            None => lock.add_importer(".", &document, lock_directory),
        }
        lock.add_linked_peers(packages, lock_directory);
        if packages.contains_str("file:") {
            lock.add_injected(&packages.to_str_lossy(), lock_directory);
        }
        Some(lock)
    }

    /// The direct dependencies of the package in a directory.
    pub fn dependencies_of(&self, directory: &RepoPath) -> &[NpmDependency] {
        self.dependencies.get(directory).map_or(&[], Vec::as_slice)
    }

    /// The directories that a dependency's content comes from: its own, and those of the
    /// first-party packages that it needs at run time. A third-party one has none.
    pub fn sources_of<'l>(&'l self, dependency: &'l NpmDependency) -> BTreeSet<&'l RepoPath> {
        self.with_runtime_dependencies(Vec::from_iter(dependency.directory.as_deref()))
    }

    /// The directories that the content of any third-party package may come from.
    pub fn sources_of_peers(&self) -> BTreeSet<&RepoPath> {
        self.with_runtime_dependencies(self.peers.iter().map(|peer| &**peer).collect())
    }

    fn with_runtime_dependencies<'l>(
        &'l self,
        mut pending: Vec<&'l RepoPath>,
    ) -> BTreeSet<&'l RepoPath> {
        let mut found = HashSet::default();
        while let Some(directory) = pending.pop() {
            if !found.insert(directory) {
                continue;
            }
            for dependency in self.dependencies_of(directory) {
                if let Some(next) = &dependency.directory
                    && !dependency.is_dev
                {
                    pending.push(next);
                }
            }
        }
        found.into_iter().collect()
    }

    /// Reads the dependencies of the importer at `path`, from the lock file's directory.
    fn add_importer(&mut self, path: &str, importer: &Yaml, lock_directory: &RepoPath) {
        let Some(importer_directory) = lock_directory.resolve(path) else {
            return;
        };
        let mut dependencies = Vec::new();
        for section in DEPENDENCY_SECTIONS {
            for (name, entry) in importer[section].as_hash().into_iter().flatten() {
                let Some(name) = name.as_str() else { continue };
                // Before version 6, the entry is the version itself.
                let version = entry["version"].as_str().or(entry.as_str());
                let version = version.unwrap_or_default();
                let directory = linked_directory(version, &importer_directory)
                    .or_else(|| injected_directory(version, lock_directory));
                dependencies.push(NpmDependency {
                    name: name.to_owned(),
                    directory,
                    is_dev: section == DEV_SECTION,
                });
            }
        }
        self.dependencies.insert(importer_directory, dependencies);
    }

    /// Finds the links in the entries of third-party packages, such as `react: link:vendor/react`.
    fn add_linked_peers(&mut self, packages: &[u8], lock_directory: &RepoPath) {
        for marker in [": link:", ": 'link:"] {
            for rest in packages.split_str(marker).skip(1) {
                if let Some(line) = rest.lines().next()
                    && let Ok(path) = line.to_str()
                    && let Some(directory) = lock_directory.resolve(path.trim_end_matches('\''))
                {
                    self.peers.insert(directory);
                }
            }
        }
    }

    /// Finds which packages depend on injected ones. Such an entry is told by its indentation:
    ///
    /// ```yaml
    ///   app@file:app:
    ///     dependencies:
    ///       lib: file:lib(react@18.0.0)
    /// ```
    fn add_injected(&mut self, packages: &str, lock_directory: &RepoPath) {
        // The directory of the package whose entry is being read, if it is injected itself.
        let mut user = None;
        for line in packages.lines() {
            let entry = line.trim_start();
            let indentation = line.len() - entry.len();
            if indentation == 2 {
                let key = entry.trim_end_matches(" {}").trim_end_matches(':');
                user = injected_directory(key, lock_directory);
            } else if indentation == 6
                && let Some((name, version)) = entry.split_once(": ")
                && let Some(directory) = injected_directory(version, lock_directory)
            {
                match &user {
                    Some(user) => self.add_dependency(user, name.trim_matches('\''), directory),
                    None => {
                        self.peers.insert(directory);
                    }
                }
            }
        }
    }

    /// Adds a first-party dependency, unless the user has one on that directory already.
    fn add_dependency(&mut self, user: &RepoPath, name: &str, directory: RepoPathBuf) {
        let directory = Some(directory);
        let listed = self.dependencies.entry(user.to_owned()).or_default();
        if listed.iter().all(|other| other.directory != directory) {
            listed.push(NpmDependency {
                name: name.to_owned(),
                directory,
                is_dev: false,
            });
        }
    }
}

/// The directory in a version such as `link:../lib`.
fn linked_directory(version: &str, importer_directory: &RepoPath) -> Option<RepoPathBuf> {
    importer_directory.resolve(version.strip_prefix("link:")?)
}

/// The directory in a version such as `file:lib` or `lib@file:lib(react@18.0.0)`.
fn injected_directory(version: &str, lock_directory: &RepoPath) -> Option<RepoPathBuf> {
    let without_peers = version.trim_matches('\'').split('(').next()?;
    let (_, path) = without_peers.split_once("file:")?;
    if ARCHIVE_EXTENSIONS.iter().any(|end| path.ends_with(end)) {
        return None;
    }
    lock_directory.resolve(path)
}

/// The workspace's part of a lock file. pnpm may write its own dependencies first, as a document
/// apart.
pub(super) fn last_document(text: &[u8]) -> &[u8] {
    text.rsplit_str("\n---").next().unwrap_or(text)
}

/// A parsed YAML text, which stands for its last document.
pub(super) struct YamlFile(YamlLoader);

impl Deref for YamlFile {
    type Target = Yaml;

    fn deref(&self) -> &Yaml {
        self.0.documents().last().unwrap_or(&Yaml::BadValue)
    }
}

/// Parses one of pnpm's files, if it is valid, within the limits, and free of anchors and aliases.
/// pnpm writes none of those, and they could make a small file fill the memory.
pub(super) fn load_yaml(text: &str) -> Option<YamlFile> {
    if text.len() > MAX_YAML_BYTES {
        return None;
    }
    let mut parser = Parser::new_from_str(text);
    let mut loader = YamlLoader::default();
    let mut document_count = 0;
    let mut depth = 0;
    while depth <= MAX_YAML_DEPTH {
        let (event, position) = parser.next_token().ok()?;
        match event {
            Event::StreamEnd => {
                // The loader ends no more documents once it has met a mistake, such as a key twice.
                let is_whole = document_count > 0 && loader.documents().len() == document_count;
                return is_whole.then_some(YamlFile(loader));
            }
            Event::Alias(_) => return None,
            Event::SequenceStart(0, _) | Event::MappingStart(0, _) => depth += 1,
            Event::SequenceStart(..) | Event::MappingStart(..) => return None,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            Event::DocumentEnd => document_count += 1,
            _ => {}
        }
        loader.on_event(event, position);
    }
    None
}

/// Finds the patches that a lock file in `directory` applies, and the packages that it copies from
/// the tree.
pub fn references<'t>(text: &'t str, directory: &RepoPath) -> References<'t> {
    let is_separator =
        |character: char| character.is_whitespace() || "\"',{}()".contains(character);
    let paths = text.split(is_separator).filter_map(path_in_word);
    References {
        paths: paths.filter_map(|path| directory.resolve(path)).collect(),
        ..References::default()
    }
}

/// The path in a word such as `patches/ms.patch` or `ms@file:tools/ms.tgz:`.
fn path_in_word(word: &str) -> Option<&str> {
    let path = match word.split_once("file:") {
        Some((_, path)) => path.trim_end_matches(':'),
        None if word.ends_with(".patch") => word,
        None => return None,
    };
    match path {
        "" | "." => None,
        _ => Some(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_brings_what_it_needs_at_run_time() {
        let text = "importers:
  app: {dependencies: {lib: {version: 'link:../lib'}, ms: {version: 2.1.3}}}
  lib:
    dependencies: {core: {version: 'file:core(ms@2.1.3)'}}
    devDependencies: {fake: {version: 'link:../fake'}}
packages:
  plugin@1.0.0:
    dependencies:
      host: link:host
";
        let lock = PnpmLock::parse(text.as_bytes(), RepoPath::new("js")).unwrap();
        let [lib, ms] = lock.dependencies_of(RepoPath::new("js/app")) else {
            panic!("{lock:?}");
        };
        assert_eq!(Vec::from_iter(lock.sources_of(lib)), ["js/core", "js/lib"]);
        assert!(lock.sources_of(ms).is_empty());
        assert_eq!(Vec::from_iter(lock.sources_of_peers()), ["js/host"]);
    }

    #[test]
    fn aliases_are_refused() {
        assert!(PnpmLock::parse(b"a: &x [1]\nb: *x\n", RepoPath::ROOT).is_none());
    }

    #[test]
    fn a_key_twice_is_refused_in_any_document() {
        assert!(load_yaml("a: 1\n---\nb: 1\n").is_some());
        assert!(load_yaml("a: 1\n---\nb: 1\nb: 2\n").is_none());
        assert!(load_yaml("").is_none());
    }
}
