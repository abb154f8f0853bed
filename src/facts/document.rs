//! The stored form of a sync: gzipped JSON.
//!
//! The names of these fields are part of the format. They hold labels, paths in the repository, tags
//! and hashes, and never an attribute's value or a message of Bazel's, which may hold a URL or a
//! path of the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::needs::Needs;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::label::{LabelBuf, PackageIdBuf, RepoNameBuf, RepoPathBuf};
use crate::package::NodeKeyBuf;

/// The size of the largest document, before compression.
const MAX_JSON_BYTES: usize = 512 << 20;

/// All that one sync found.
#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    pub version: u32,
    /// The commit that Bazel was asked about.
    pub commit: String,
    pub scope: QueryScope,
    pub workspace: WorkspaceFacts,
    pub external: ExternalFacts,
    pub needs: Vec<Needs>,
    pub packages: BTreeMap<PackageIdBuf, PackageFacts>,
}

/// How much Bazel is asked.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum QueryScope {
    /// The targets of the main repository.
    #[default]
    Main,
    /// Those, and all that they depend on in other repositories.
    All,
}

/// The facts that belong to no one package.
#[derive(Default, Serialize, Deserialize)]
pub struct WorkspaceFacts {
    /// The definitions that facts rest on, each under the digest that it had.
    pub definitions: BTreeMap<u64, Definition>,
    /// The symbols whose model Bazel has contradicted.
    pub contradicted: BTreeSet<Symbol>,
    /// What repository rules read, where the workspace's own files do not show it.
    pub reads: BTreeSet<FileRead>,
}

/// What decides the contents of some external repositories.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Definition {
    /// The implicit nodes that define them.
    pub nodes: BTreeSet<NodeKeyBuf>,
    /// The files and directories whose contents count besides.
    pub contents: BTreeSet<RepoPathBuf>,
    /// The directories of which only the listing counts.
    pub listings: BTreeSet<RepoPathBuf>,
}

/// A symbol that an external repository exports.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct Symbol {
    pub repo: RepoNameBuf,
    pub name: String,
}

/// Some paths that went into an external repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileRead {
    /// A glob from the root of the git repository.
    pub pattern: String,
    /// The implicit node that changes with them.
    pub node: NodeKeyBuf,
}

/// Where the edges of external targets lead.
///
/// Only the ends of those paths are kept: targets in the tree, and the other repositories that the
/// workspace defines.
#[derive(Default, Serialize, Deserialize)]
pub struct ExternalFacts {
    /// The definitions of all repositories on those paths.
    pub definitions: BTreeSet<u64>,
    /// For each of `repos`, the definitions that decide the paths from it up to their first end.
    pub repo_definitions: BTreeMap<RepoNameBuf, BTreeSet<u64>>,
    /// What each external target leads to, of those that the main repository uses. A repository is
    /// left out if none of its targets leads anywhere.
    pub targets: BTreeMap<LabelBuf, BTreeSet<NodeKeyBuf>>,
    /// What any target of a repository leads to.
    pub repos: BTreeMap<RepoNameBuf, BTreeSet<NodeKeyBuf>>,
    /// Those of `targets` that rules of some class use without naming them.
    pub classes: BTreeMap<String, BTreeSet<LabelBuf>>,
    /// What the macros of a repository depend on without being given it: labels in the tree, and
    /// those of `targets`.
    pub macros: BTreeMap<RepoNameBuf, BTreeSet<LabelBuf>>,
}

/// How Bazel's package differs from the one that tapsel evaluates.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PackageFacts {
    /// A hash of the package as tapsel evaluated it, and of the names of its files.
    pub key: u64,
    /// The definitions of all that it loads from outside the tree.
    pub definitions: BTreeSet<u64>,
    /// Whether Bazel gave no usable answer, so that there is nothing else here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_left_out: bool,
    /// The names of the nodes that stood for something unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
    /// The targets that tapsel lacks, or has otherwise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetFact>,
    /// What each rule that tapsel lacks depends on with no edge in a query, such as toolchains.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub implied: BTreeSet<NodeKeyBuf>,
    /// What went into unknown calls, and came out as no rule's input.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unexplained: BTreeSet<NodeKeyBuf>,
    /// The `.bzl` files in the tree that only external ones load for it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden_loads: BTreeSet<LabelBuf>,
}

/// One target as Bazel has it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetFact {
    pub name: String,
    /// Its kind, unless tapsel has the kind, the size and the tags right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<FactKind>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub class: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub size: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Whether it can make a dependency of a string, as a transition can.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reads_strings: bool,
    /// The dependencies that tapsel lacks.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub inputs: BTreeSet<NodeKeyBuf>,
}

/// What a name stands for in Bazel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FactKind {
    Source,
    Generated,
    Group,
    Rule,
    Test,
    Suite,
    /// Nothing, though tapsel has a rule of that name.
    Absent,
}

/// The platform of this machine. A repository rule may write other files on another.
pub fn host() -> String {
    format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)
}

impl Document {
    /// The version of the format.
    pub const VERSION: u32 = 1;

    /// Returns the bytes to keep.
    pub fn encode(&self) -> Result<Vec<u8>> {
        const ENCODING: &str = "cannot encode the facts";
        let json = serde_json::to_vec(self).context(ErrorKind::Io, ENCODING)?;
        if json.len() > MAX_JSON_BYTES {
            let limit = MAX_JSON_BYTES >> 20;
            return Err(Error::past_limit(format!(
                "the facts take more than {limit} MiB"
            )));
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&json).context(ErrorKind::Io, ENCODING)?;
        encoder.finish().context(ErrorKind::Io, ENCODING)
    }

    /// Reads what [`Document::encode`] gave.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        const DECODING: &str = "they are damaged, or another version of tapsel wrote them";
        let mut json = Vec::new();
        GzDecoder::new(bytes)
            .take(MAX_JSON_BYTES as u64)
            .read_to_end(&mut json)
            .context(ErrorKind::Io, DECODING)?;
        let document: Self = serde_json::from_slice(&json).context(ErrorKind::Io, DECODING)?;
        if document.version != Self::VERSION {
            return Err(Error::io(DECODING));
        }
        Ok(document)
    }
}
