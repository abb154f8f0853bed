//! The formats of lock files, and the manifests that go with them.

use super::{cargo, maven, pnpm, python};
use crate::label::{Label, RepoPath};
use crate::lockfile::packages::{LockedPackages, Requests};
use crate::package::PackageManager;

/// The format of a lock file whose versions tapsel compares package by package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockFormat {
    /// `Cargo.lock`
    Cargo,
    /// rules_jvm_external's `maven_install.json`
    Maven,
    /// `pnpm-lock.yaml`
    Pnpm,
    /// pip's requirements, as `pip-compile` and `uv pip compile` write them.
    Requirements,
    /// `uv.lock`
    Uv,
}

impl LockFormat {
    /// The format of a lock file that a package manager is given.
    pub fn of(manager: PackageManager, path: &RepoPath) -> Option<Self> {
        match manager {
            PackageManager::Cargo => Some(Self::Cargo),
            PackageManager::Maven => Some(Self::Maven),
            PackageManager::Npm => Some(Self::Pnpm),
            PackageManager::Pip if path.ends_with("uv.lock") => Some(Self::Uv),
            PackageManager::Pip => Some(Self::Requirements),
            // `go.mod` does not say which module needs which, and images have no lock file.
            PackageManager::Go | PackageManager::Images => None,
        }
    }

    /// Parses the lock file at `path`.
    pub fn parse(self, bytes: &[u8], path: &RepoPath) -> Option<LockedPackages> {
        let text = str::from_utf8(bytes).ok()?;
        match self {
            Self::Cargo => cargo::parse_lock(text),
            Self::Maven => maven::parse_lock(text),
            Self::Pnpm => pnpm::parse_lock(text, path.parent()),
            Self::Requirements => Some(python::parse_requirements(text)),
            Self::Uv => python::parse_uv_lock(text),
        }
    }

    /// The name under which a lock file lists what a label of its repository stands for. `root` is
    /// the workspace's directory.
    pub fn target_name(self, label: &Label, root: &RepoPath) -> String {
        let package = label.package().path();
        match self {
            // `@crates//:serde` and `@maven//:com_google_guava_guava`.
            Self::Cargo | Self::Maven => package.join(label.name()).into(),
            // The model of `npm_link_all_packages` writes `@npm//web:react`.
            Self::Pnpm => pnpm::target_name(&root.join(package), label.name()),
            // `@pypi//six` and `@pypi//six:whl`.
            Self::Requirements | Self::Uv => package.to_string(),
        }
    }
}

/// Whether a package manager reads files of this name, at or below the directory of its lock file.
pub fn is_manifest(manager: PackageManager, path: &RepoPath) -> bool {
    matches!(
        (manager, path.file_name()),
        (PackageManager::Cargo, "Cargo.toml")
            | (PackageManager::Npm, "package.json" | "pnpm-workspace.yaml")
    )
}

/// Parses a file for which [`is_manifest`] holds.
pub fn parse_manifest(bytes: &[u8], path: &RepoPath) -> Option<Requests> {
    let text = str::from_utf8(bytes).ok()?;
    match path.file_name() {
        "Cargo.toml" => cargo::parse_manifest(text),
        "package.json" => pnpm::parse_package_json(text),
        "pnpm-workspace.yaml" => pnpm::parse_workspace(text),
        _ => None,
    }
}
