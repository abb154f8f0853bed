//! Implicit nodes: the nodes of the graph that are no Bazel target.
//!
//! A test depends on much for which `bazel query` shows no edge: flags, toolchains, and the
//! definitions of external repositories. Each such thing is a node, so that one search follows
//! them all. Passing through an implicit node adds nothing to a distance.

use std::fmt;

use rkyv::{Archive, Deserialize, Serialize};

use crate::bazelrc::{Flag, Language};
use crate::label::{RepoName, RepoNameBuf};

/// The identity of an implicit node. Its `Display` is the name that users see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize)]
pub enum ImplicitNode {
    /// Bazel's flags and version. Every rule depends on it.
    Settings,
    /// The release of Bazel that the workspace asks for.
    Release,
    /// The value of a flag, by its name or by the label of its build setting.
    Flag(String),
    /// The targets and files that a flag names under one config, or under none.
    FlagInputs {
        flag: String,
        config: Option<String>,
    },
    /// Bazel's search for the build setting with this label, which a flag names. If that fails, so
    /// does every test.
    SettingLookup(String),
    /// Depends on the flags of one language.
    LanguageFlags(Language),
    /// Depends on the flags of every language, for code that may read any.
    AnyLanguageFlags,
    /// The external modules, whose versions move each other and which may bring any toolchain.
    /// Every rule depends on it.
    Modules,
    /// The toolchains and platforms whose users cannot be told. Every rule depends on it.
    UnknownToolchain,
    /// The toolchains of one language.
    Toolchain(ToolchainFamily),
    /// Depends on the toolchains of every language.
    AnyLanguageToolchain,
    /// Depends on all that may go into building a target of an external repository.
    ExternalBuildInputs,
    /// Depends on the repositories that this workspace defines, which the BUILD files of any
    /// downloaded archive may name.
    OwnRepositories,
    /// Depends on the repositories that a WORKSPACE file defines, which any other may name.
    WorkspaceRepositories,
    /// Depends on the files of the same repositories as [`Self::OwnRepositories`], which the `.bzl`
    /// files of any downloaded archive may load.
    OwnRepositoryFiles,
    /// The same for [`Self::WorkspaceRepositories`].
    WorkspaceRepositoryFiles,
    /// Depends on every external repository.
    AnyRepository,
    /// All that an external repository holds.
    Repository(RepoNameBuf),
    /// The files of an external repository, and so the symbols that are loaded from it, without
    /// the targets that they may name.
    RepositorySymbols(RepoNameBuf),
    /// The fact that a repository is declared, whatever it holds. A BUILD file that loads from
    /// the repository depends on it, since the package fails without.
    RepositoryName(RepoNameBuf),
    /// A repository rule that is defined in the tree, by its name, with the files that its code may
    /// read.
    RepositoryRule(String),
    /// The targets that such a rule's code may name in the BUILD files that it writes.
    RepositoryRuleTargets(String),
    /// The labels in a `.bzl` file of the tree that an external repository loads, and in those that
    /// it loads, by the file's path.
    LabelsInFile(String),
    /// The labels that one symbol of such a file can reach, if only that is loaded.
    LabelsInSymbol { path: String, symbol: String },
    /// A module extension, by its name, with its code and its tags.
    Extension(String),
    /// The targets of the main repository that an extension's repositories use. Unlike the
    /// extension itself, they cannot affect other modules.
    ExtensionTargets(String),
    /// A container image that a tag such as `oci.pull` declares, by its name.
    Image(String),
    /// The packages of a package manager, whose repositories other modules share.
    Packages(PackageManager),
    /// Depends on every node whose key starts with `prefix`. It stands in for a label of which
    /// only the start is known.
    Prefix { prefix: String, tests: Tests },
}

/// Whether a prefix node depends on the tests under its prefix.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum Tests {
    /// For a flag, a toolchain or another repository, which has no use for this one's tests.
    Excluded,
    Included,
}

/// The toolchains of one language, which reach only the rules of that language.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum ToolchainFamily {
    Cc,
    Go,
    Java,
    Node,
    Proto,
    Python,
    Rust,
    Shell,
}

/// A package manager that a module extension or a repository rule drives.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub enum PackageManager {
    Cargo,
    Go,
    Images,
    Maven,
    Npm,
    Pip,
}

impl ImplicitNode {
    /// The nodes that every rule depends on. The graph has no edges for that: the search adds them.
    pub const GLOBAL: [ImplicitNode; 3] = [Self::Settings, Self::Modules, Self::UnknownToolchain];

    /// The repository that stands for the version in `module()`. That version is an unknown symbol
    /// of this repository, so that a release bump reaches only the targets that read it.
    pub const MODULE_VERSION_REPO: &RepoName = RepoName::new("the.module.version");

    /// The node of the targets and files that this use of a flag names.
    pub fn inputs_of(flag: &Flag) -> Self {
        Self::FlagInputs {
            flag: flag.name.clone(),
            config: flag.scope.config.clone(),
        }
    }

    /// Whether the node stands for Bazel's flags or its release.
    pub fn is_about_flags(&self) -> bool {
        matches!(
            self,
            Self::Settings
                | Self::Release
                | Self::Flag(_)
                | Self::FlagInputs { .. }
                | Self::SettingLookup(_)
                | Self::LanguageFlags(_)
                | Self::AnyLanguageFlags
        )
    }

    pub fn repository(name: &RepoName) -> Self {
        Self::Repository(name.to_owned())
    }

    /// The node that depends on everything whose key starts with `prefix`, tests included.
    pub fn prefix(prefix: &str) -> Self {
        Self::Prefix {
            prefix: prefix.to_owned(),
            tests: Tests::Included,
        }
    }

    /// The same node, but for a prefix node the one that leaves out tests.
    pub fn without_tests(self) -> Self {
        match self {
            Self::Prefix { prefix, .. } => Self::Prefix {
                prefix,
                tests: Tests::Excluded,
            },
            other => other,
        }
    }

    /// The nodes that stand in for this one when the workspace does not declare it.
    pub fn stand_ins(&self) -> Vec<ImplicitNode> {
        match self {
            Self::RepositorySymbols(name) => vec![Self::repository(name)],
            Self::Repository(name) => {
                let mut stand_ins = Vec::new();
                // A package manager names its repositories after its main one: `pip_requests`.
                if let Some((parent, _)) = name.rsplit_once('_') {
                    stand_ins.push(Self::repository(RepoName::new(parent)));
                }
                stand_ins.push(Self::WorkspaceRepositories);
                stand_ins
            }
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for ImplicitNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settings => write!(f, "Bazel's settings"),
            Self::Release => write!(f, "Bazel's release"),
            Self::Flag(name) => write!(f, "--{name}"),
            Self::FlagInputs { flag, config } => match config {
                Some(config) => write!(f, "what --{flag} names under --config={config}"),
                None => write!(f, "what --{flag} names"),
            },
            Self::SettingLookup(label) => write!(f, "the build setting behind --{label}"),
            Self::LanguageFlags(language) => write!(f, "the {} flags", language.name()),
            Self::AnyLanguageFlags => write!(f, "a language's flags"),
            Self::Modules => write!(f, "the external modules"),
            Self::UnknownToolchain => write!(f, "a toolchain that any rule may use"),
            Self::Toolchain(family) => write!(f, "the {} toolchain", family.name()),
            Self::AnyLanguageToolchain => write!(f, "a language's toolchain"),
            Self::ExternalBuildInputs => write!(f, "what external targets are built from"),
            Self::OwnRepositories => write!(f, "a repository that other repositories may use"),
            Self::WorkspaceRepositories => write!(f, "a repository in the WORKSPACE file"),
            Self::OwnRepositoryFiles => write!(f, "a repository that others may load from"),
            Self::WorkspaceRepositoryFiles => {
                write!(f, "the files of a repository in the WORKSPACE file")
            }
            Self::LabelsInFile(path) => write!(f, "the labels in {path}"),
            Self::LabelsInSymbol { path, symbol } => write!(f, "the labels in {symbol} of {path}"),
            Self::RepositoryRule(name) => write!(f, "repository rule {name}"),
            Self::RepositoryRuleTargets(name) => {
                write!(f, "the targets that repository rule {name} names")
            }
            Self::AnyRepository => write!(f, "any external repository"),
            Self::Repository(name) => write!(f, "@{name}"),
            Self::RepositorySymbols(name) => write!(f, "@{name}'s files"),
            Self::RepositoryName(name) => write!(f, "the name @{name}"),
            Self::Extension(name) => write!(f, "extension {name}"),
            Self::ExtensionTargets(name) => write!(f, "extension {name}'s targets"),
            Self::Image(name) => write!(f, "the image {name}"),
            Self::Packages(manager) => write!(f, "the {} packages", manager.name()),
            // Only labels start with a slash or an at sign. The one other prefix is the repositories'.
            Self::Prefix { prefix, .. } if !prefix.starts_with(['/', '@']) => {
                write!(f, "anything in an external repository")
            }
            Self::Prefix { prefix, tests } => match tests {
                Tests::Included => write!(f, "anything in {prefix}"),
                Tests::Excluded => write!(f, "anything but tests in {prefix}"),
            },
        }
    }
}

impl ToolchainFamily {
    pub const ALL: [Self; 8] = [
        Self::Cc,
        Self::Go,
        Self::Java,
        Self::Node,
        Self::Proto,
        Self::Python,
        Self::Rust,
        Self::Shell,
    ];

    /// The name that models and users know it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cc => "cc",
            Self::Go => "go",
            Self::Java => "java",
            Self::Node => "node",
            Self::Proto => "proto",
            Self::Python => "python",
            Self::Rust => "rust",
            Self::Shell => "sh",
        }
    }

    /// The family whose rules a language's flags are for.
    pub fn of_language(language: Language) -> Self {
        match language {
            Language::Cc => Self::Cc,
            Language::Java => Self::Java,
            Language::Proto => Self::Proto,
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|family| family.name() == name)
    }
}

impl PackageManager {
    pub const ALL: [Self; 6] = [
        Self::Cargo,
        Self::Go,
        Self::Images,
        Self::Maven,
        Self::Npm,
        Self::Pip,
    ];

    /// The name that models and users know it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Go => "go",
            Self::Images => "images",
            Self::Maven => "maven",
            Self::Npm => "npm",
            Self::Pip => "pip",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|manager| manager.name() == name)
    }
}
