//! Finds the line at which a target, a repository, a toolchain or a flag is written.
//!
//! It reads the files as text and runs nothing. Where a name is computed so that no line shows it,
//! the answer is the file alone, or none.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::git::Tree;
use crate::graph::Graph;
use crate::label::{BUILD_FILES, Label, PackageId, RepoPath, RepoPathBuf};
use crate::package::ImplicitNode;
use crate::pattern::TargetPattern;
use crate::repos::WORKSPACE_MARKERS;
use crate::starlark::budget::MAX_FILE_BYTES;
use crate::starlark::{StringArgument, string_arguments};

/// A place in the tree.
#[derive(Clone, Serialize)]
pub struct Location {
    /// The path from the root of the git repository.
    pub file: String,
    pub line: Option<usize>,
}

impl Location {
    pub fn new(file: &str, line: Option<usize>) -> Self {
        let file = file.to_owned();
        Self { file, line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

/// Looks things up in the files of the tree that a graph was loaded from.
#[derive(Clone, Copy)]
pub struct Locator<'l> {
    pub graph: &'l Graph,
    pub tree: &'l Tree,
}

impl Locator<'_> {
    /// A file's content. One that cannot be read only costs a line number, so that is no error.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let (_, entry) = self.tree.resolve(path).ok()??;
        if !entry.kind.is_file() {
            return None;
        }
        self.tree.read(&entry, MAX_FILE_BYTES).ok()
    }

    /// The path and the content of a package's BUILD file.
    fn build_file(&self, package: &PackageId) -> Option<(RepoPathBuf, Vec<u8>)> {
        let directory = self.graph.workspace.repos.directory_of(package)?;
        BUILD_FILES.iter().find_map(|name| {
            let path = directory.join(name);
            let text = self.read(&path)?;
            Some((path, text))
        })
    }

    /// A package's BUILD file.
    pub fn package(&self, package: &PackageId) -> Option<Location> {
        let (path, _) = self.build_file(package)?;
        Some(Location::new(&path, None))
    }

    /// The call in a BUILD file that declares a rule, itself or through a macro.
    pub fn rule(&self, label: &Label) -> Option<Location> {
        let (path, text) = self.build_file(label.package())?;
        let mut names = string_arguments(text);
        names.retain(|string| string.place.keyword == "name");
        let exact = names.iter().find(|name| name.text == label.name());
        let call = exact.or_else(|| self.likely_macro(label, &names));
        Some(Location::new(&path, call.map(|name| name.place.call_line)))
    }

    /// The call whose `name` has the longest share in a label's, since a macro names its targets
    /// after its own name.
    fn likely_macro<'n>(
        &self,
        label: &Label,
        names: &'n [StringArgument],
    ) -> Option<&'n StringArgument> {
        let shared_length = |name: &StringArgument| {
            let parts = name.text.split("%s").flat_map(|part| part.split("{}"));
            let mut length = 0;
            for part in parts {
                label.name().find(part)?;
                length += part.len();
            }
            Some(length)
        };
        // A call that declares a target of its own name and class is most likely a plain rule.
        let is_rule = |name: &StringArgument| {
            let target = self.graph.find(&label.package().label(&name.text));
            target.is_some_and(|target| self.graph.rule_info(target).class == name.place.callee)
        };
        let mut matching = names.iter().collect_vec();
        matching.retain(|name| shared_length(name).is_some_and(|length| length > 0));
        let in_order = matching.into_iter().rev();
        in_order.max_by_key(|name| (!is_rule(name), shared_length(name)))
    }

    /// The call that declares a repository or uses an extension of this name, which `node` is for.
    pub fn declaration(&self, node: &ImplicitNode, name: &str) -> Option<Location> {
        let declares = |string: &StringArgument| {
            let place = &string.place;
            string.text == name
                && (matches!(&*place.keyword, "name" | "repo_name" | "hub_name")
                    || matches!(&*place.callee, "use_repo" | "use_extension"))
        };
        if let Some(found) = self.in_workspace_files(declares) {
            return Some(found);
        }
        let mut sources = self.graph.workspace.sources.iter();
        let source = sources.find(|source| source.node == *node && is_starlark(&source.path))?;
        Some(Location::new(&source.path, None))
    }

    /// The call that registers a target as a toolchain or an execution platform. A label with an
    /// empty name stands for any target of its repository.
    pub fn registration(&self, label: &Label) -> Option<Location> {
        self.in_workspace_files(|string| {
            let covers = |pattern: TargetPattern| match label.name() {
                "" => Label::new(&pattern.prefix()).starts_with(label.package().without_colon()),
                _ => pattern.matches(label),
            };
            string.place.callee.starts_with("register_")
                && TargetPattern::parse(&string.text, "").is_ok_and(covers)
        })
    }

    /// The first wanted string in the files that define the workspace, those at its root first.
    fn in_workspace_files(&self, is_wanted: impl Fn(&StringArgument) -> bool) -> Option<Location> {
        let sources = self.graph.workspace.sources.iter();
        let paths = sources.map(|source| &*source.path).dedup();
        let paths = paths.filter(|path| is_starlark(path));
        for path in paths.sorted_by_key(|path| path.ends_with(".bzl")) {
            let strings = string_arguments(self.read(path).unwrap_or_default());
            if let Some(string) = strings.iter().find(|string| is_wanted(string)) {
                return Some(Location::new(path, Some(string.line)));
            }
        }
        None
    }
}

/// Whether a file may declare repositories.
fn is_starlark(path: &RepoPath) -> bool {
    let name = path.file_name();
    WORKSPACE_MARKERS.contains(&name)
        || [".bzl", ".MODULE.bazel", ".bzlmod"]
            .iter()
            .any(|end| name.ends_with(end))
}
