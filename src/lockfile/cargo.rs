//! Reads what a `Cargo.toml` file says about other directories: its path dependencies, and the
//! members of its workspace.

use std::collections::BTreeMap;

use toml::{Table, Value as Toml};

use crate::label::{RepoPath, RepoPathBuf};

/// The paths in a `Cargo.toml` file, each resolved from the file's directory.
#[derive(Debug, Default)]
pub struct CargoManifest {
    /// The root of the crate's workspace, if `package.workspace` names it.
    pub workspace_root: Option<RepoPathBuf>,
    /// The `[workspace]` section, which only a workspace's root has.
    pub workspace: Option<CargoWorkspace>,
    /// The dependencies that may be in the tree, for any platform.
    pub dependencies: Vec<CrateDependency>,
    /// The directories that `[patch]` and `[replace]` put in the place of a registry's crates.
    pub replacements: Vec<RepoPathBuf>,
}

/// The `[workspace]` section of a manifest.
#[derive(Debug)]
pub struct CargoWorkspace {
    /// The members' directories. They may hold wildcards, as in `crates/*`.
    pub members: Vec<RepoPathBuf>,
    excluded: Vec<RepoPathBuf>,
    /// The directory of each crate in `[workspace.dependencies]` that has a `path`.
    pub dependency_paths: BTreeMap<String, RepoPathBuf>,
}

/// A dependency that does not plainly come from a registry or from git.
#[derive(Debug)]
pub struct CrateDependency {
    pub kind: DependencyKind,
    pub source: CrateSource,
}

/// Where a dependency comes from.
#[derive(Debug, PartialEq, Eq)]
pub enum CrateSource {
    /// `util = { path = "../util" }`
    Path(RepoPathBuf),
    /// `util = { workspace = true }`: the workspace's root has an entry of this name.
    Inherited(String),
}

/// The table of a manifest in which a dependency is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyKind {
    Normal,
    Development,
    Build,
}

impl DependencyKind {
    pub const ALL: [Self; 3] = [Self::Normal, Self::Development, Self::Build];

    /// The kind that a table such as `dev-dependencies` lists. Editions before 2024 also accept
    /// `dev_dependencies`.
    pub fn from_table_name(name: &str) -> Option<Self> {
        match name {
            "dependencies" => Some(Self::Normal),
            "dev-dependencies" | "dev_dependencies" => Some(Self::Development),
            "build-dependencies" | "build_dependencies" => Some(Self::Build),
            _ => None,
        }
    }
}

impl CargoManifest {
    /// Parses the manifest in `directory`, or its `.cargo/config.toml`, which may have `[patch]`
    /// too. An invalid file is empty, since Cargo resolves nothing from it either.
    pub fn parse(text: &[u8], directory: &RepoPath) -> Self {
        let manifest: Table = toml::from_slice(text).unwrap_or_default();
        let package = manifest.get("package");
        let workspace = manifest.get("workspace");
        Self {
            workspace_root: package.and_then(|package| path_in(package, "workspace", directory)),
            workspace: workspace.map(|section| CargoWorkspace::parse(section, directory)),
            dependencies: dependencies(&manifest, directory),
            replacements: replacements(&manifest, directory),
        }
    }
}

impl CargoWorkspace {
    fn parse(section: &Toml, root: &RepoPath) -> Self {
        let mut dependency_paths = BTreeMap::new();
        for (name, dependency) in entries(section.get("dependencies")) {
            if let Some(path) = path_in(dependency, "path", root) {
                dependency_paths.insert(name.clone(), path);
            }
        }
        Self {
            members: paths_in(section, "members", root),
            excluded: paths_in(section, "exclude", root),
            dependency_paths,
        }
    }

    /// Whether the workspace leaves a directory out. As in Cargo, a member that is spelled out
    /// wins over `exclude`.
    pub fn excludes(&self, directory: &RepoPath) -> bool {
        self.excluded.iter().any(|path| directory.is_within(path))
            && !self.members.iter().any(|path| directory.is_within(path))
    }
}

/// The dependencies in a manifest's own tables, and in those under `[target.'cfg(unix)']`.
fn dependencies(manifest: &Table, directory: &RepoPath) -> Vec<CrateDependency> {
    let mut sections = vec![manifest];
    let platforms = entries(manifest.get("target"));
    sections.extend(platforms.filter_map(|(_, section)| section.as_table()));

    let mut dependencies = Vec::new();
    for (table_name, table) in sections.into_iter().flatten() {
        let Some(kind) = DependencyKind::from_table_name(table_name) else {
            continue;
        };
        for (name, dependency) in entries(Some(table)) {
            let source = if dependency.get("workspace").is_some() {
                CrateSource::Inherited(name.clone())
            } else if let Some(path) = path_in(dependency, "path", directory) {
                CrateSource::Path(path)
            } else {
                continue;
            };
            dependencies.push(CrateDependency { kind, source });
        }
    }
    dependencies
}

/// The directories in `[patch.<registry>]` and `[replace]`.
fn replacements(manifest: &Table, directory: &RepoPath) -> Vec<RepoPathBuf> {
    let patches = entries(manifest.get("patch")).map(|(_registry, table)| table);
    let mut paths = Vec::new();
    for table in patches.chain(manifest.get("replace")) {
        for (_name, replacement) in entries(Some(table)) {
            if let Some(path) = path_in(replacement, "path", directory) {
                paths.push(path);
            }
        }
    }
    paths
}

/// The entries of a value, if it is a table.
fn entries(value: Option<&Toml>) -> impl Iterator<Item = (&String, &Toml)> {
    value.and_then(Toml::as_table).into_iter().flatten()
}

/// The path under a key of a table, unless it leads out of the tree.
fn path_in(table: &Toml, key: &str, directory: &RepoPath) -> Option<RepoPathBuf> {
    directory.resolve(table.get(key)?.as_str()?)
}

/// The paths in the list under a key of a table.
fn paths_in(table: &Toml, key: &str, directory: &RepoPath) -> Vec<RepoPathBuf> {
    let Some(Toml::Array(list)) = table.get(key) else {
        return Vec::new();
    };
    list.iter()
        .filter_map(|path| directory.resolve(path.as_str()?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_come_from_every_table_and_platform() {
        let text = "[dependencies]\nserde = '1'\nutil = { path = '../util' }\n\
                    [target.'cfg(unix)'.dev_dependencies]\nfake.workspace = true\n";
        let manifest = CargoManifest::parse(text.as_bytes(), RepoPath::new("app"));
        let [util, fake] = &manifest.dependencies[..] else {
            panic!("{:?}", manifest.dependencies);
        };
        assert_eq!(util.kind, DependencyKind::Normal);
        assert_eq!(util.source, CrateSource::Path(RepoPath::new("util").into()));
        assert_eq!(fake.kind, DependencyKind::Development);
        assert_eq!(fake.source, CrateSource::Inherited("fake".into()));
    }

    #[test]
    fn a_member_that_is_spelled_out_wins_over_exclude() {
        let text = b"[workspace]\nmembers = ['vendor/own']\nexclude = ['vendor']\n";
        let manifest = CargoManifest::parse(text, RepoPath::ROOT);
        let workspace = manifest.workspace.unwrap();
        assert!(workspace.excludes(RepoPath::new("vendor/other")));
        assert!(!workspace.excludes(RepoPath::new("vendor/own")));
    }
}
