//! The nodes of the graph, and their kinds.

use rkyv::{Archive, Deserialize, Serialize};

/// A target, a file or an implicit node, as its package declares it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Node {
    pub kind: NodeKind,
    /// An index into the package's `rule_infos`.
    pub rule_info: u32,
    /// A hash of the definition. Two revisions define a node alike if its digests are equal.
    pub digest: u64,
}

impl Node {
    /// The digest of a file that no target of its package names.
    pub const UNUSED_FILE_DIGEST: u64 = 0;
    /// The digest of the package's BUILD file, if no target names it.
    pub const BUILD_FILE_DIGEST: u64 = 1;
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum NodeKind {
    /// A source file, or a directory that is used as one.
    Source,
    /// A file that a rule generates.
    Generated,
    /// A `package_group`.
    PackageGroup,
    Rule,
    Test,
    Suite,
    /// A rule that `//...` leaves out, because of its `manual` tag or of where its package is.
    ManualRule,
    ManualTest,
    ManualSuite,
    /// A `toolchain_type`. The registered toolchains of that type reach their users through it.
    ToolchainType,
    /// A rule that a model's macro declares under a name of its own making, which Bazel may not
    /// have. It needs no build of its own: it is manual, or a rule with a certain name uses it.
    Helper,
    /// A rule like [`NodeKind::Helper`] that only its package's wildcard builds.
    StandaloneHelper,
    /// A rule whose name or existence is unknown.
    UnknownRule,
    /// `//pkg:all`, which depends on the package's unknown rules that may be tests.
    Wildcard,
    /// The possible inputs of something unknown, such as a prefix node.
    Unsure,
    /// An implicit node for external repositories, modules or extensions.
    External,
    /// An implicit node for toolchains.
    Toolchain,
    /// An implicit node for Bazel's flags or version.
    Settings,
    /// A target of a repository that is not in the tree.
    ExternalTarget,
    /// A label in the tree that is depended on, and that no package declares.
    Missing,
}

impl NodeKind {
    pub fn is_test(self) -> bool {
        matches!(self, Self::Test | Self::ManualTest)
    }

    pub fn is_suite(self) -> bool {
        matches!(self, Self::Suite | Self::ManualSuite)
    }

    /// Whether it is a rule whose name comes from a model, and so must not be given to Bazel.
    pub fn is_helper(self) -> bool {
        matches!(self, Self::Helper | Self::StandaloneHelper)
    }

    /// Whether it is a rule that Bazel can build, tests and suites included.
    pub fn is_rule(self) -> bool {
        self.is_test()
            || self.is_suite()
            || self.is_helper()
            || matches!(self, Self::Rule | Self::ManualRule | Self::UnknownRule)
    }

    /// Whether it is an implicit node for repositories, toolchains or flags.
    pub fn is_workspace_wide(self) -> bool {
        matches!(self, Self::External | Self::Toolchain | Self::Settings)
    }

    /// Whether entering such a node adds one to a path's distance.
    pub fn adds_distance(self) -> bool {
        let only_passes_on = matches!(
            self,
            Self::ToolchainType | Self::Wildcard | Self::Unsure | Self::ExternalTarget
        );
        !only_passes_on && !self.is_workspace_wide()
    }

    /// The kind that the same target has if `//...` leaves it out.
    pub fn manual(self) -> Self {
        match self {
            Self::Rule => Self::ManualRule,
            Self::Test => Self::ManualTest,
            Self::Suite => Self::ManualSuite,
            Self::StandaloneHelper => Self::Helper,
            Self::Wildcard => Self::Unsure,
            other => other,
        }
    }
}

/// A node of a real package that has no name in Bazel.
#[derive(Clone, Copy, Debug)]
pub enum Placeholder<'a> {
    /// The targets that code which could not be followed may have declared.
    UnknownTargets,
    /// What those targets may depend on: the labels that the package's files spell out.
    UnknownInputs,
    /// A rule of this class whose name is an unknown with this digest.
    UnnamedRule { class: &'a str, digest: u64 },
    /// The flags in the package's `PROJECT.scl` file.
    ProjectFlags,
    /// The crate in the root package, which has no default target. Nothing declares this name, so
    /// it stands for the whole package.
    RootCrate,
}

impl Placeholder<'_> {
    /// The node's name in its package, which users see in a path. The brackets set it apart from
    /// the names of targets.
    pub fn name(self) -> String {
        match self {
            Self::UnknownTargets => "<unknown targets>".into(),
            Self::UnknownInputs => "<labels in its files>".into(),
            Self::UnnamedRule { class, digest } => format!("<{class} {:04x}>", digest as u16),
            Self::ProjectFlags => "<project flags>".into(),
            Self::RootCrate => "<crate>".into(),
        }
    }
}
