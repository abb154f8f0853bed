//! Tells the format of a package manager's file from its path, and picks its parser.

use super::references::References;
use super::{go, pip, pnpm};
use crate::label::RepoPath;

/// The format of a manifest or a lock file that tapsel looks into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ManifestFormat {
    /// pip's `requirements.txt` or `requirements.in`.
    Requirements,
    /// `go.mod`
    GoModule,
    /// `go.work`
    GoWork,
    /// `Cargo.toml`
    Cargo,
    /// `pnpm-lock.yaml`
    PnpmLock,
}

/// Whether a file's name is that of a package manager's lock file or manifest, of any format.
pub fn is_lock_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    let mut words = name.split(['.', '-', '_']);
    ManifestFormat::of(path).is_some()
        || matches!(name, "go.sum" | "package.json")
        || name.ends_with("_install.json")
        || words.any(|word| word == "lock")
}

impl ManifestFormat {
    /// The format that a file at this path has by convention, if any.
    pub fn of(path: &RepoPath) -> Option<Self> {
        let name = path.file_name();
        let is_text = name.ends_with(".txt") || name.ends_with(".in");
        match name {
            "go.mod" => Some(Self::GoModule),
            "go.work" => Some(Self::GoWork),
            "Cargo.toml" => Some(Self::Cargo),
            "pnpm-lock.yaml" => Some(Self::PnpmLock),
            // The word may be in a directory's name, as in `requirements/test.txt`.
            _ if is_text && path.contains("requirements") => Some(Self::Requirements),
            _ => None,
        }
    }

    /// Whether a tool writes such files, so that they may be far larger than what people write.
    pub fn is_generated(self) -> bool {
        self == Self::PnpmLock
    }

    /// Finds the paths that a file of this format in `directory` names.
    pub fn references<'t>(self, text: &'t str, directory: &RepoPath) -> References<'t> {
        match self {
            Self::Requirements => pip::references(text, directory),
            Self::GoModule => go::module_references(text, directory),
            Self::GoWork => go::workspace_references(text, directory),
            Self::PnpmLock => pnpm::references(text, directory),
            // What a crate's paths mean depends on the other manifests of its Cargo workspace, so
            // the caller follows them through `CargoManifest`.
            Self::Cargo => References::default(),
        }
    }
}
