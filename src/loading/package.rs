//! What loading a package gives.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};

use super::StringTable;
use crate::error::Result;
use crate::git::{self, Entry, Tree};
use crate::pattern::TagFilter;

#[derive(Clone, Debug, Default)]
pub struct Package {
    /// What its labels start with, such as `//net:`.
    pub name: String,
    /// Its targets and files, sorted.
    pub names: StringTable,
    pub nodes: Vec<Node>,
    /// The distinct [`Details`] of its nodes.
    pub details: StringTable,
    /// Labels that it names and does not declare. They are numbered after the nodes.
    pub foreign: StringTable,
    /// A node, and what it depends on.
    pub edges: Vec<(u32, u32)>,
    /// Each toolchain, and the node through which it reaches its users once it is registered.
    pub toolchains: Vec<(u32, String)>,
    /// Whether it may have targets that no node stands for.
    pub is_approximate: bool,
    /// What it read, apart from its own folder and BUILD file.
    pub inputs: Arc<[Input]>,
    pub note: Option<Note>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Node {
    pub kind: Kind,
    pub details: u32,
    /// Changes when the definition does.
    pub digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum Kind {
    /// A file, or a folder that is used as one.
    Source,
    Generated,
    Group,
    Rule,
    Test,
    Suite,
    ManualRule,
    ManualTest,
    ManualSuite,
    ToolchainType,
    /// A rule that a model's macro declares under a name of its own making, which Bazel may not have. It needs no
    /// build of its own: it is manual, or a target with a certain name depends on it.
    Helper,
    /// A rule like [`Kind::Helper`] that only its package's wildcard builds.
    StandaloneHelper,
    /// A rule whose name or existence is unknown.
    Hidden,
    /// `//pkg:all`, which depends on the hidden rules that may be tests.
    Wildcard,
    /// Stands for a set of inputs of something unknown.
    Unsure,
    ExternalHub,
    ToolchainHub,
    GlobalHub,
    /// A label that no package declares.
    Missing,
}

impl Kind {
    pub fn is_test(self) -> bool {
        matches!(self, Kind::Test | Kind::ManualTest)
    }

    pub fn is_rule(self) -> bool {
        self.is_test()
            || self.is_suite()
            || self.is_helper()
            || matches!(self, Kind::Rule | Kind::ManualRule | Kind::Hidden)
    }

    /// Whether it is a rule whose name comes from a model, and so must not be given to Bazel.
    pub fn is_helper(self) -> bool {
        matches!(self, Kind::Helper | Kind::StandaloneHelper)
    }

    pub fn is_suite(self) -> bool {
        matches!(self, Kind::Suite | Kind::ManualSuite)
    }

    /// The same kind for a target that wildcards leave out.
    pub fn manual(self) -> Kind {
        match self {
            Kind::Rule => Kind::ManualRule,
            Kind::Test => Kind::ManualTest,
            Kind::Suite => Kind::ManualSuite,
            Kind::StandaloneHelper => Kind::Helper,
            Kind::Wildcard => Kind::Unsure,
            other => other,
        }
    }

    /// Whether a path through such a node is no longer for it.
    pub fn is_free(self) -> bool {
        matches!(self, Kind::ToolchainType | Kind::Wildcard | Kind::Unsure) || self.is_hub()
    }

    pub fn is_hub(self) -> bool {
        matches!(
            self,
            Kind::ExternalHub | Kind::ToolchainHub | Kind::GlobalHub
        )
    }
}

/// A rule's class, size and tags, a line each.
#[derive(Clone, Copy)]
pub struct Details<'t>(pub &'t str);

impl<'t> Details<'t> {
    /// Stands among tags that are not all known.
    pub const UNKNOWN_TAG: &'static str = "<unknown>";

    pub fn class(self) -> &'t str {
        self.0.lines().next().unwrap_or_default()
    }

    pub fn size(self) -> &'t str {
        self.0.lines().nth(1).unwrap_or_default()
    }

    pub fn tags(self) -> impl Iterator<Item = &'t str> {
        self.0.lines().skip(2)
    }

    pub fn has_tag(self, tag: &str) -> bool {
        self.tags().any(|other| other == tag)
    }

    /// What a suite with these tags asks of its tests.
    pub fn suite_filter(self) -> TagFilter {
        TagFilter::new(
            self.tags()
                .filter(|tag| !["manual", Self::UNKNOWN_TAG].contains(tag)),
        )
    }

    /// Whether a suite with this filter may hold a test with these details.
    pub fn passes(self, filter: &TagFilter) -> bool {
        self.has_tag(Self::UNKNOWN_TAG)
            || filter.passes_all(|tag| self.has_tag(tag) || self.size() == tag)
    }
}

/// A path that was looked up, and what was there.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub struct Input {
    pub path: String,
    /// Zero if nothing was.
    pub fingerprint: u64,
}

impl Input {
    /// The name to probe to learn only whether a folder is a package.
    pub const ANY_BUILD_FILE: &str = "<BUILD file>";
    /// The name to probe to learn only whether a folder is still one.
    pub const ANY_CONTENT: &str = "<anything>";

    /// The name to probe to learn only the names and kinds of what a directory holds.
    pub const LISTING: &str = "<listing>";

    /// What is at a path, and the record of having looked.
    pub fn probe(tree: &Tree, path: &str) -> Result<(Option<Entry>, Input)> {
        if let Some(folder) = path.strip_suffix(Self::ANY_BUILD_FILE) {
            let is_file = |name: &str| {
                tree.resolve(&[folder, name].concat())
                    .map(|found| found.is_some_and(|(_, entry)| entry.kind.is_file()))
            };
            let fingerprint = u64::from(is_file("BUILD.bazel")? || is_file("BUILD")?);
            return Ok((
                None,
                Input {
                    path: path.to_owned(),
                    fingerprint,
                },
            ));
        }
        if let Some(folder) = path.strip_suffix(Self::ANY_CONTENT) {
            let is_folder = tree
                .resolve(folder)?
                .is_some_and(|(_, entry)| entry.kind == git::Kind::Folder);
            return Ok((
                None,
                Input {
                    path: path.to_owned(),
                    fingerprint: is_folder.into(),
                },
            ));
        }
        if let Some(directory) = path.strip_suffix(Self::LISTING) {
            let entries = entries(tree, directory)?;
            let names = entries.iter().map(|entry| (&entry.name, entry.kind));
            let input = Input {
                path: path.to_owned(),
                fingerprint: crate::starlark::Digest::of(Vec::from_iter(names)),
            };
            return Ok((None, input));
        }
        let entry = tree.resolve(path)?.map(|(_, entry)| entry);
        let fingerprint = entry
            .as_ref()
            .map_or(0, |entry| entry.fingerprint() ^ entry.kind as u64);
        Ok((
            entry,
            Input {
                path: path.to_owned(),
                fingerprint,
            },
        ))
    }
}

/// What a directory holds, or nothing if the path is no directory.
pub(super) fn entries(tree: &Tree, directory: &str) -> Result<Vec<Entry>> {
    match tree.resolve(directory)? {
        Some((_, entry)) if entry.kind == git::Kind::Folder => {
            Ok(tree.listing(entry.id)?.iter().cloned().collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// Why a package is unsure.
#[derive(Clone, Debug, Hash, Archive, Serialize, Deserialize)]
pub struct Note {
    pub why: String,
    /// Where evaluation failed, if it did.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub excerpt: String,
    /// The files on the way to the fault.
    pub files: Vec<String>,
    /// Whether it is surely the file's fault, and no gap in tapsel.
    pub is_certain: bool,
    pub is_past_limit: bool,
}

impl Note {
    pub fn of(error: &crate::starlark::Error) -> Self {
        use crate::starlark::ErrorKind::{Limit, Load, Syntax};
        let failure = Failure {
            message: error.message().to_owned(),
            excerpt: error.excerpt(),
            files: error.files().map(str::to_owned).collect(),
            is_certain: matches!(error.kind(), Syntax | Load | Limit),
            is_past_limit: error.kind() == Limit,
        };
        Self {
            why: error.to_string(),
            failure: Some(failure),
        }
    }

    pub fn is_broken(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.is_certain)
    }
}
