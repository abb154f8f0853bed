//! Node keys: the text by which the graph sorts and finds its nodes.
//!
//! A snapshot is searched in place, by binary search over one sorted table of strings, so every
//! node needs a text. A target's key is its label. An implicit node's key is an encoding of its
//! [`ImplicitNode`] that only this file knows, and that users never see.

use std::borrow::Cow;

use super::implicit::{ImplicitNode, PackageManager, Tests, ToolchainFamily};
use crate::bazelrc::Language;
use crate::label::{Label, LabelBuf, PackageId, RepoName, RepoPath, string_type};

/// The package of the implicit nodes. It sorts after every real package.
pub const IMPLICIT_PACKAGE: &PackageId = PackageId::new("~:");

/// The start of the key of every repository, and of every repository's symbols.
pub const REPOSITORY_KEY_PREFIX: &str = "~:repo";

string_type! {
    /// The key of a node: a label, or an encoded [`ImplicitNode`].
    NodeKey, NodeKeyBuf, ArchivedNodeKey
}

impl NodeKey {
    /// The package that declares the node, or would.
    pub fn package(&self) -> &PackageId {
        Label::new(self).package()
    }

    pub fn is_implicit(&self) -> bool {
        self.starts_with(IMPLICIT_PACKAGE.as_str())
    }

    /// The node's label, unless it is an implicit node.
    pub fn label(&self) -> Option<&Label> {
        if self.is_implicit() {
            return None;
        }
        Some(Label::new(self))
    }

    /// The implicit node with this key, unless the key is a label.
    pub fn implicit(&self) -> Option<ImplicitNode> {
        let encoded = self.strip_prefix(IMPLICIT_PACKAGE.as_str())?;
        let (variant, argument) = encoded.split_once('/')?;
        let repo = || RepoName::new(argument).to_owned();
        let node = match variant {
            "settings" => ImplicitNode::Settings,
            "release" => ImplicitNode::Release,
            "flag" => ImplicitNode::Flag(unescape(argument)),
            "flag-inputs" => {
                let mut parts = argument.splitn(2, '=').map(unescape);
                ImplicitNode::FlagInputs {
                    flag: parts.next()?,
                    config: parts.next(),
                }
            }
            "setting-lookup" => ImplicitNode::SettingLookup(unescape(argument)),
            "language-flags" => ImplicitNode::LanguageFlags(Language::from_name(argument)?),
            "any-language-flags" => ImplicitNode::AnyLanguageFlags,
            "modules" => ImplicitNode::Modules,
            "unknown-toolchain" => ImplicitNode::UnknownToolchain,
            "toolchain" => ImplicitNode::Toolchain(ToolchainFamily::from_name(argument)?),
            "any-toolchain" => ImplicitNode::AnyLanguageToolchain,
            "external-inputs" => ImplicitNode::ExternalBuildInputs,
            "own-repos" => ImplicitNode::OwnRepositories,
            "workspace-repos" => ImplicitNode::WorkspaceRepositories,
            "own-repo-files" => ImplicitNode::OwnRepositoryFiles,
            "workspace-repo-files" => ImplicitNode::WorkspaceRepositoryFiles,
            "labels-in" => ImplicitNode::LabelsInFile(argument.to_owned()),
            "labels-of" => {
                let (symbol, path) = argument.split_once('/')?;
                ImplicitNode::LabelsInSymbol {
                    path: path.to_owned(),
                    symbol: symbol.to_owned(),
                }
            }
            "rule" => ImplicitNode::RepositoryRule(argument.to_owned()),
            "rule-targets" => ImplicitNode::RepositoryRuleTargets(argument.to_owned()),
            "any-repo" => ImplicitNode::AnyRepository,
            "repo" => ImplicitNode::Repository(repo()),
            "repo-symbols" => ImplicitNode::RepositorySymbols(repo()),
            "name" => ImplicitNode::RepositoryName(repo()),
            "extension" => ImplicitNode::Extension(argument.to_owned()),
            "extension-targets" => ImplicitNode::ExtensionTargets(argument.to_owned()),
            "image" => ImplicitNode::Image(argument.to_owned()),
            "packages" => ImplicitNode::Packages(PackageManager::from_name(argument)?),
            "prefix" => ImplicitNode::prefix(argument),
            "prefix-without-tests" => ImplicitNode::prefix(argument).without_tests(),
            _ => return None,
        };
        Some(node)
    }

    /// The name that users see: the label, or the description of the implicit node.
    pub fn display_name(&self) -> Cow<'_, str> {
        match self.implicit() {
            Some(node) => Cow::Owned(node.to_string()),
            None => Cow::Borrowed(self.as_str()),
        }
    }
}

impl ImplicitNode {
    /// The node's key, which [`NodeKey::implicit`] turns back into the node.
    pub fn key(&self) -> NodeKeyBuf {
        let (variant, argument) = match self {
            Self::Settings => ("settings", ""),
            Self::Release => ("release", ""),
            Self::Flag(name) => return encode("flag", &escape(name)),
            Self::FlagInputs { flag, config } => match config {
                // A flag's name ends at its first `=`.
                Some(config) => return encode("flag-inputs", &escape(&format!("{flag}={config}"))),
                None => return encode("flag-inputs", &escape(flag)),
            },
            Self::SettingLookup(label) => return encode("setting-lookup", &escape(label)),
            Self::LanguageFlags(language) => ("language-flags", language.name()),
            Self::AnyLanguageFlags => ("any-language-flags", ""),
            Self::Modules => ("modules", ""),
            Self::UnknownToolchain => ("unknown-toolchain", ""),
            Self::Toolchain(family) => ("toolchain", family.name()),
            Self::AnyLanguageToolchain => ("any-toolchain", ""),
            Self::ExternalBuildInputs => ("external-inputs", ""),
            Self::OwnRepositories => ("own-repos", ""),
            Self::WorkspaceRepositories => ("workspace-repos", ""),
            Self::OwnRepositoryFiles => ("own-repo-files", ""),
            Self::WorkspaceRepositoryFiles => ("workspace-repo-files", ""),
            Self::LabelsInFile(path) => ("labels-in", path.as_str()),
            Self::LabelsInSymbol { path, symbol } => {
                return encode("labels-of", &format!("{symbol}/{path}"));
            }
            Self::RepositoryRule(name) => ("rule", name.as_str()),
            Self::RepositoryRuleTargets(name) => ("rule-targets", name.as_str()),
            Self::AnyRepository => ("any-repo", ""),
            Self::Repository(name) => ("repo", name.as_str()),
            Self::RepositorySymbols(name) => ("repo-symbols", name.as_str()),
            Self::RepositoryName(name) => ("name", name.as_str()),
            Self::Extension(name) => ("extension", name.as_str()),
            Self::ExtensionTargets(name) => ("extension-targets", name.as_str()),
            Self::Image(name) => ("image", name.as_str()),
            Self::Packages(manager) => ("packages", manager.name()),
            Self::Prefix { prefix, tests } => match tests {
                Tests::Included => ("prefix", prefix.as_str()),
                Tests::Excluded => ("prefix-without-tests", prefix.as_str()),
            },
        };
        encode(variant, argument)
    }
}

/// The package that a prefix of keys lies in, if the prefix goes on into a target's name.
pub fn package_of_name_start(prefix: &str) -> Option<&PackageId> {
    let (_, name) = prefix.split_once(':')?;
    let key = NodeKey::new(prefix);
    if name.is_empty() || key.is_implicit() {
        return None;
    }
    Some(key.package())
}

fn encode(variant: &str, argument: &str) -> NodeKeyBuf {
    NodeKeyBuf([IMPLICIT_PACKAGE.as_str(), variant, "/", argument].concat())
}

/// Hides the colons in a text, since the name of a node that a package declares can have none.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace(':', "%3A")
}

fn unescape(text: &str) -> String {
    text.replace("%3A", ":").replace("%25", "%")
}

impl RepoName {
    /// The key of this repository's [`ImplicitNode::Repository`]. Every external label needs it,
    /// so it is made without copying the name into a node first.
    pub fn node_key(&self) -> NodeKeyBuf {
        encode("repo", self)
    }
}

impl ImplicitNode {
    /// The keys that a target depends on if it may use anything that this node stands for.
    ///
    /// For a repository they include the wildcard `@repo//:*`. It tells the target from those that
    /// use only the labels which they name, and which a lock file can spare.
    pub fn keys_for_user(&self) -> Vec<NodeKeyBuf> {
        match self {
            Self::Repository(repo) => vec![self.key(), repo.label(RepoPath::ROOT, "*").into()],
            _ => vec![self.key()],
        }
    }
}

impl Label {
    /// The key of the node with this label.
    pub fn key(&self) -> &NodeKey {
        NodeKey::new(self)
    }
}

impl From<LabelBuf> for NodeKeyBuf {
    fn from(label: LabelBuf) -> Self {
        Self(label.into())
    }
}

impl From<ImplicitNode> for NodeKeyBuf {
    fn from(node: ImplicitNode) -> Self {
        node.key()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_of_each() -> Vec<ImplicitNode> {
        let repo = RepoName::new("pip_six");
        vec![
            ImplicitNode::Settings,
            ImplicitNode::Release,
            ImplicitNode::Flag("//a:b".into()),
            ImplicitNode::FlagInputs {
                flag: "//a:b".into(),
                config: Some("c=d".into()),
            },
            ImplicitNode::FlagInputs {
                flag: "copt".into(),
                config: None,
            },
            ImplicitNode::SettingLookup("//a:b".into()),
            ImplicitNode::LanguageFlags(Language::Java),
            ImplicitNode::AnyLanguageFlags,
            ImplicitNode::Modules,
            ImplicitNode::UnknownToolchain,
            ImplicitNode::Toolchain(ToolchainFamily::Shell),
            ImplicitNode::AnyLanguageToolchain,
            ImplicitNode::ExternalBuildInputs,
            ImplicitNode::OwnRepositories,
            ImplicitNode::WorkspaceRepositories,
            ImplicitNode::OwnRepositoryFiles,
            ImplicitNode::WorkspaceRepositoryFiles,
            ImplicitNode::LabelsInFile("tools/defs.bzl".into()),
            ImplicitNode::LabelsInSymbol {
                path: "tools/defs.bzl".into(),
                symbol: "library".into(),
            },
            ImplicitNode::RepositoryRule("archive".into()),
            ImplicitNode::RepositoryRuleTargets("archive".into()),
            ImplicitNode::AnyRepository,
            ImplicitNode::repository(repo),
            ImplicitNode::RepositorySymbols(repo.to_owned()),
            ImplicitNode::RepositoryName(repo.to_owned()),
            ImplicitNode::Extension("pip".into()),
            ImplicitNode::ExtensionTargets("pip".into()),
            ImplicitNode::Image("base".into()),
            ImplicitNode::Packages(PackageManager::Maven),
            ImplicitNode::prefix("//a/b:"),
            ImplicitNode::prefix("@local//").without_tests(),
        ]
    }

    #[test]
    fn a_key_gives_back_its_implicit_node() {
        for node in one_of_each() {
            assert_eq!(node.key().package(), IMPLICIT_PACKAGE);
            assert_eq!(node.key().implicit(), Some(node));
        }
    }

    #[test]
    fn the_repository_prefix_covers_repositories_and_their_symbols() {
        for node in one_of_each() {
            let is_repository = matches!(
                node,
                ImplicitNode::Repository(_) | ImplicitNode::RepositorySymbols(_)
            );
            assert_eq!(node.key().starts_with(REPOSITORY_KEY_PREFIX), is_repository);
        }
    }
}
