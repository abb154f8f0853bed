//! Cargo's path dependencies. A crate that is no member of the Cargo workspace is copied into an external repository,
//! so its whole directory is an input of the crate hub. A member is a target of the main repository, which rules_rs
//! hands out as a label and crate_universe leaves to the BUILD file.

use std::collections::BTreeMap;
use std::rc::Rc;

use toml::{Table, Value as Toml};

use crate::label::{Label, RepoPath, RepoPathBuf};
use crate::loading::build_file::Build;
use crate::loading::{Input, Loader};
use crate::pattern::Glob;
use crate::starlark::Provenance;

const NORMAL: &str = "dependencies";
const DEVELOPMENT: &str = "dev-dependencies";
const BUILD: &str = "build-dependencies";

/// Reads `Cargo.toml` files, each once. A crate is known by its directory.
pub struct Crates<'l> {
    loader: &'l Loader,
    manifests: BTreeMap<RepoPathBuf, Rc<Table>>,
    /// Every path that was looked at.
    pub inputs: Vec<Input>,
}

/// A crate that a hub reads, and how it gets there.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone)]
pub enum CrateUse {
    /// A member of the workspace, of which the hub reads only the manifest.
    Member(RepoPathBuf),
    /// A crate whose directory is copied into an external repository.
    Copied(RepoPathBuf),
}

impl<'l> Crates<'l> {
    pub fn new(loader: &'l Loader) -> Self {
        Self {
            loader,
            manifests: BTreeMap::new(),
            inputs: Vec::new(),
        }
    }

    /// Parses a TOML file. One that is missing or invalid is empty, since Cargo resolves nothing from it either.
    fn read(&mut self, path: &RepoPath) -> Table {
        let text = self.loader.text(path, &mut self.inputs);
        toml::from_slice(&text.unwrap_or_default()).unwrap_or_default()
    }

    fn manifest(&mut self, directory: &RepoPath) -> Rc<Table> {
        if let Some(manifest) = self.manifests.get(directory) {
            return manifest.clone();
        }
        let manifest = Rc::new(self.read(&directory.join("Cargo.toml")));
        self.manifests
            .insert(directory.to_owned(), manifest.clone());
        manifest
    }

    /// The directory of the Cargo workspace that a crate belongs to. A crate outside any is its own.
    pub fn workspace_of(&mut self, directory: &RepoPath) -> RepoPathBuf {
        let manifest = self.manifest(directory);
        let named = field(&manifest, "package", "workspace").and_then(Toml::as_str);
        if let Some(root) = named.and_then(|path| directory.resolve(path)) {
            return root;
        }
        for root in directory.ancestors() {
            let manifest = self.manifest(root);
            if manifest.contains_key("workspace") && !is_excluded(&manifest, root, directory) {
                return root.to_owned();
            }
        }
        directory.to_owned()
    }

    /// The directories of a crate's path dependencies in some of its tables, for any platform.
    pub fn path_dependencies(&mut self, directory: &RepoPath, tables: &[&str]) -> Vec<RepoPathBuf> {
        let manifest = self.manifest(directory);
        let mut sections = vec![&*manifest];
        let platforms = entries(manifest.get("target"));
        sections.extend(platforms.filter_map(|(_, section)| section.as_table()));

        let mut paths = Vec::new();
        for (key, dependencies) in sections.into_iter().flatten() {
            // Editions before 2024 also accept `dev_dependencies`.
            if !tables.contains(&key.replace('_', "-").as_str()) {
                continue;
            }
            for (name, dependency) in entries(Some(dependencies)) {
                if dependency.get("workspace").is_some() {
                    paths.extend(self.inherited_path(directory, name));
                } else {
                    paths.extend(path_of(dependency, directory));
                }
            }
        }
        paths.retain(|path| path.as_str() != directory.as_str());
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// The path that `[workspace.dependencies]` gives a dependency of the crate in `directory`.
    fn inherited_path(&mut self, directory: &RepoPath, name: &str) -> Option<RepoPathBuf> {
        let root = self.workspace_of(directory);
        let manifest = self.manifest(&root);
        path_of(field(&manifest, "workspace", NORMAL)?.get(name)?, &root)
    }

    /// The crates that a workspace's root names: itself, its members, and those that replace crates of a registry.
    pub fn named_by_root(&mut self, root: &RepoPath) -> Vec<CrateUse> {
        let manifest = self.manifest(root);
        let mut crates = vec![CrateUse::Member(root.to_owned())];
        for pattern in workspace_paths(&manifest, "members", root) {
            for directory in self.expand(&pattern) {
                if !is_excluded(&manifest, root, &directory) {
                    crates.push(CrateUse::Member(directory));
                }
            }
        }
        let mut replacements = replaced_crates(&manifest, root);
        for directory in root.ancestors() {
            let settings = self.read(&directory.join(".cargo/config.toml"));
            replacements.extend(replaced_crates(&settings, directory));
        }
        crates.extend(replacements.into_iter().map(CrateUse::Copied));
        crates
    }

    /// The crates that one crate of the workspace at `root` brings in by path.
    pub fn used_by(&mut self, user: &CrateUse, root: &RepoPath) -> Vec<CrateUse> {
        match user {
            // Cargo does not resolve the development dependencies of a crate that is no member.
            CrateUse::Copied(directory) => {
                let paths = self.path_dependencies(directory, &[NORMAL, BUILD]);
                paths.into_iter().map(CrateUse::Copied).collect()
            }
            CrateUse::Member(directory) => {
                let mut crates = Vec::new();
                for path in self.path_dependencies(directory, &[NORMAL, DEVELOPMENT, BUILD]) {
                    if self.workspace_of(&path).as_str() == root.as_str() {
                        crates.push(CrateUse::Member(path));
                    } else {
                        crates.push(CrateUse::Copied(path));
                    }
                }
                crates
            }
        }
    }

    /// The directories that a pattern such as `crates/*` may match. A bracket is taken to match any name.
    fn expand(&mut self, pattern: &RepoPath) -> Vec<RepoPathBuf> {
        let mut found = vec![RepoPath::ROOT.to_owned()];
        for part in pattern.split('/') {
            let mut pending = std::mem::take(&mut found);
            while let Some(directory) = pending.pop() {
                if !part.contains(['*', '?', '[']) {
                    found.push(directory.join(part));
                    continue;
                }
                for entry in self.loader.entries(&directory, &mut self.inputs) {
                    if part == "**" {
                        if entry.kind == crate::git::Kind::Folder {
                            pending.push(directory.join(&entry.name));
                        }
                    } else if !entry.kind.is_file()
                        && (part.contains('[') || Glob::new(part).matches(&entry.name))
                    {
                        found.push(directory.join(&entry.name));
                    }
                }
                if part == "**" {
                    found.push(directory);
                }
            }
        }
        found
    }
}

/// The default targets of the Bazel packages that some tables of a package's `Cargo.toml` name by path.
pub fn member_labels(build: &mut Build, package: &str, tables: &[&str]) -> Vec<String> {
    let root = RepoPath::new(&build.loader.layout.sites[0].folder);
    let mut crates = Crates::new(&build.loader);
    let mut labels = Vec::new();
    for directory in crates.path_dependencies(&root.join(package), tables) {
        let (_, build_file) = build.loader.probe(&directory.join(Input::ANY_BUILD_FILE));
        if build_file.fingerprint != 0
            && let Some(path) = directory.relative_to(root)
        {
            // The root package has no default target. A name that no target has stands for the whole package.
            let name = if path.is_root() {
                "<crate>"
            } else {
                path.file_name()
            };
            labels.push(format!("@@//{path}:{name}"));
        }
        build.inputs.push(build_file);
    }
    build.inputs.extend(crates.inputs);
    labels
}

/// The members that an unknown may hold because it comes from `DEP_DATA`, the table behind rules_rs's `all_crate_deps`.
pub fn members_in_unknown(build: &mut Build, unknown: &Provenance) -> Vec<String> {
    let hubs = &build.loader.layout.hubs_with_members;
    let is_from_table = unknown.unknown_symbols().any(|(file, symbol)| {
        symbol == "DEP_DATA" && hubs.contains(Label::new(&file).repo().as_str())
    });
    if !is_from_table {
        return Vec::new();
    }
    let package = build.place.package.clone();
    member_labels(build, &package, &[NORMAL, DEVELOPMENT, BUILD])
}

fn field<'t>(manifest: &'t Table, section: &str, key: &str) -> Option<&'t Toml> {
    manifest.get(section)?.get(key)
}

/// The entries of a value, if it is a table.
fn entries(value: Option<&Toml>) -> impl Iterator<Item = (&String, &Toml)> {
    value.and_then(Toml::as_table).into_iter().flatten()
}

fn path_of(dependency: &Toml, directory: &RepoPath) -> Option<RepoPathBuf> {
    directory.resolve(dependency.get("path")?.as_str()?)
}

/// The paths in a list of the `[workspace]` section.
fn workspace_paths(manifest: &Table, key: &str, root: &RepoPath) -> Vec<RepoPathBuf> {
    let Some(Toml::Array(list)) = field(manifest, "workspace", key) else {
        return Vec::new();
    };
    list.iter()
        .filter_map(|path| root.resolve(path.as_str()?))
        .collect()
}

/// Whether a workspace leaves a directory out. As in Cargo, a member that is spelled out wins over `exclude`.
fn is_excluded(manifest: &Table, root: &RepoPath, directory: &RepoPath) -> bool {
    let is_listed = |key: &str| {
        let paths = workspace_paths(manifest, key, root);
        paths.iter().any(|path| directory.is_within(path))
    };
    is_listed("exclude") && !is_listed("members")
}

/// The directories in the `[patch]` and `[replace]` sections.
fn replaced_crates(manifest: &Table, directory: &RepoPath) -> Vec<RepoPathBuf> {
    let registries = entries(manifest.get("patch")).map(|(_, crates)| crates);
    let mut paths = Vec::new();
    for crates in registries.chain(manifest.get("replace")) {
        paths.extend(entries(Some(crates)).filter_map(|(_, new)| path_of(new, directory)));
    }
    paths
}
