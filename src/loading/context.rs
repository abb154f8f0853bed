//! Gives written labels their meaning.
//!
//! What `:x` or `@dep//:x` names depends on the package and the repository of the file in which it
//! is written. A [`LabelContext`] is that place.

use std::sync::Arc;

use crate::label::{
    self, Label, LabelBuf, PackageIdBuf, RepoName, RepoPath, RepoPathBuf, WrittenLabel,
};
use crate::package::ImplicitNode;
use crate::repos::RepoTable;
use crate::starlark::{Error, Name, Provenance, Result};

/// The packages that Bazel gives a meaning in every repository, and that hold no target.
const PSEUDO_PACKAGES: [&str; 3] = ["conditions", "visibility", "command_line_option"];

/// A Starlark file's place in the workspace.
#[derive(Clone)]
pub struct LabelContext {
    pub repos: Arc<RepoTable>,
    repo: Name,
    package_path: Name,
    file_name: Name,
}

impl LabelContext {
    /// The context of the file with this label.
    pub fn of(repos: &Arc<RepoTable>, file: &Label) -> Arc<LabelContext> {
        Arc::new(LabelContext {
            repos: repos.clone(),
            repo: file.repo().as_str().into(),
            package_path: file.package().path().as_str().into(),
            file_name: file.name().into(),
        })
    }

    /// The context of a file in a repository's root package.
    pub fn at_root(repos: &Arc<RepoTable>, repo: &RepoName) -> Arc<LabelContext> {
        Self::of(repos, &repo.label(RepoPath::ROOT, ""))
    }

    pub fn repo(&self) -> &RepoName {
        RepoName::new(&self.repo)
    }

    /// The directory of the file's package, from its repository's root.
    pub fn package_path(&self) -> &RepoPath {
        RepoPath::new(&self.package_path)
    }

    pub fn package(&self) -> PackageIdBuf {
        self.repo().package(self.package_path())
    }

    /// The file's name in its package.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The file's own label.
    pub fn file_label(&self) -> LabelBuf {
        self.repo().label(self.package_path(), &self.file_name)
    }

    /// Whether the file is a model, which stands for a file of an external repository.
    pub fn is_model(&self) -> bool {
        self.repos.local_repo(self.repo()).is_none()
            && self.repos.generated_text(&self.file_label()).is_none()
    }

    /// The repository that this file means by a name. `written` is what follows the first `@`.
    pub fn resolve_repo<'a>(&'a self, written: &'a str) -> &'a RepoName {
        if let Some(canonical) = written.strip_prefix('@') {
            return self.resolve_canonical_repo(canonical);
        }
        let Some(own_repo) = self.repos.local_repo(self.repo()) else {
            // A model knows other repositories by their modules' names.
            return self.repos.repo_of_module(written);
        };
        match own_repo.mapping.get(RepoName::new(written)) {
            Some(repo) => repo,
            None => self.repos.mapped_in_main(RepoName::new(written)),
        }
    }

    /// Resolves one of Bazel's canonical names: `module+` or `module++extension+repository`, with
    /// `~` for `+` before Bazel 8.
    fn resolve_canonical_repo<'a>(&'a self, canonical: &'a str) -> &'a RepoName {
        match canonical.rsplit_once(['+', '~']) {
            Some((module, "")) => self.repos.repo_of_module(module),
            Some((_extension, repo)) => RepoName::new(repo),
            None => self.repos.mapped_in_main(RepoName::new(canonical)),
        }
    }

    /// The label that a parsed label means in this file.
    pub fn canonical(&self, written: WrittenLabel) -> LabelBuf {
        let package = written.package.unwrap_or(&self.package_path);
        let repo = match written.repository {
            Some(name) => self.resolve_repo(name),
            None if written.package.is_some() && PSEUDO_PACKAGES.contains(&package) => {
                RepoName::MAIN
            }
            None => self.repo(),
        };
        repo.label(RepoPath::new(package), written.name)
    }

    /// The label that text means in this file.
    pub fn resolve(&self, text: &str) -> Result<LabelBuf> {
        Ok(self.canonical(parse_label(text)?))
    }

    /// The path that a file would have if `text` were its label, if that is in the tree.
    pub fn path_of_text(&self, text: &str) -> Option<RepoPathBuf> {
        self.repos.path_of(&self.resolve(text).ok()?)
    }

    /// Whether an unknown may name a target of an external repository, which any toolchain may
    /// build. `@platforms` has nothing to build.
    pub fn may_build_externals(&self, provenance: &Provenance) -> bool {
        if provenance.has_unknown_text {
            return true;
        }
        for text in provenance.texts() {
            if text.starts_with('@')
                && let Ok(label) = self.resolve(&text)
                && let Some(repo) = self.repos.external_repo(&label)
                && repo != "platforms"
            {
                return true;
            }
        }
        false
    }

    /// The node that depends on every target whose label may start with `text`, which is the start
    /// of a label, a template or a target pattern. Text that is not absolute stays in this package.
    pub fn prefix_node(&self, text: &str) -> ImplicitNode {
        let text = &text[..text.find(['{', '%', '*']).unwrap_or(text.len())];
        let (repo, rest) = match text.split_once("//") {
            Some(("", rest)) => (self.repo(), rest),
            Some((name, rest)) if name.starts_with('@') => (self.resolve_repo(&name[1..]), rest),
            None if text.starts_with('@') => return ImplicitNode::AnyRepository,
            _ => return ImplicitNode::prefix(&self.package()),
        };
        if self.repos.local_repo(repo).is_none() {
            return ImplicitNode::repository(repo);
        }
        let path = rest.split(':').next().unwrap_or_default();
        let package = repo.package(RepoPath::new(path));
        if let Some((above, _)) = package.split_once("...") {
            // `//a/...` covers `//a:x` as well as `//a/b:x`, so the slash goes. That of `//` stays.
            return match above.strip_suffix('/') {
                Some(without_slash) if !without_slash.ends_with('/') => {
                    ImplicitNode::prefix(without_slash)
                }
                _ => ImplicitNode::prefix(above),
            };
        }
        if rest.contains(':') {
            ImplicitNode::prefix(&package)
        } else {
            // The package's own path may go on.
            ImplicitNode::prefix(package.without_colon())
        }
    }

    /// The same for the exact start of a label, which may also say how the target's name starts.
    pub fn start_node(&self, start: &str) -> ImplicitNode {
        let whole = self.prefix_node(start);
        let name = match start.split_once(':') {
            Some((_, name)) => name,
            None if label::looks_like_label(start) => "",
            None => start,
        };
        match whole {
            // Any other character may be a placeholder of a template that is filled in later.
            ImplicitNode::Prefix { prefix, .. }
                if prefix.ends_with(':') && name.bytes().all(is_plain_in_name) =>
            {
                ImplicitNode::prefix(&(prefix + name))
            }
            other => other,
        }
    }
}

fn is_plain_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-./".contains(&byte)
}

/// Parses a label, with the error that a Starlark file gets for a malformed one.
pub fn parse_label(text: &str) -> Result<WrittenLabel<'_>> {
    WrittenLabel::parse(text).ok_or_else(|| Error::runtime(format!("invalid label {text:?}")))
}

/// Checks a target's `name`, which may start with `@` and still mean no repository.
pub fn target_name(text: &str) -> Result<&str> {
    if label::is_path(text) {
        return Ok(text);
    }
    Ok(parse_label(text)?.name)
}

/// Whether a label is one that Bazel gives a meaning and no target, such as
/// `//conditions:default` or `//a:__pkg__`.
pub fn is_pseudo_label(label: &Label) -> bool {
    let is_in_pseudo_package =
        label.starts_with("//") && PSEUDO_PACKAGES.contains(&label.package().path().as_str());
    is_in_pseudo_package || is_pseudo_name(label.name())
}

/// Whether a target's name is one that means packages in a `visibility`.
pub fn is_pseudo_name(name: &str) -> bool {
    matches!(name, "__pkg__" | "__subpackages__")
}
