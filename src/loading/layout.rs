//! Where the repositories are in the tree, and what their names mean.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};

use super::hubs;
use crate::label::{self, Written};
use crate::pattern::Glob;
use crate::starlark::{Error, Name, Provenance, Result};

/// All that packages depend on outside their own files. When it changes, none can be reused.
#[derive(Clone, Debug, Default, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct RepoTable {
    /// The main repository first.
    pub sites: Vec<LocalRepo>,
    /// The module behind each name that the main repository gives a module, where the two differ.
    pub modules: BTreeMap<String, String>,
    pub deleted_packages: Vec<String>,
    /// Packages that only some runs of Bazel delete. Each is loaded, and its files belong to the package around it too.
    pub optional_packages: BTreeSet<String>,
    /// Whether a glob that matches nothing is an error unless it allows that.
    pub globs_must_match: bool,
    /// Whether the rules of languages are no longer built in.
    pub rules_must_be_loaded: bool,
    /// The text of `.bzl` files that the workspace's own repository rules write, by label in the root package.
    pub generated: BTreeMap<String, String>,
    /// The path of the pnpm lock file behind each repository of npm packages.
    pub npm_locks: BTreeMap<String, String>,
    /// The `npm_package_target_name` of each such repository that sets one.
    pub npm_target_names: BTreeMap<String, String>,
    /// The repositories of crates that also hand out the members of the Cargo workspace, as those of rules_rs do.
    pub hubs_with_members: BTreeSet<String>,
}

/// A repository whose files are in the tree.
#[derive(Clone, Debug, Default, PartialEq, Hash, Archive, Serialize, Deserialize)]
pub struct LocalRepo {
    /// As the main repository knows it. Empty for that one.
    pub repository: String,
    /// From the root of the git repository, as all paths are.
    pub folder: String,
    /// The names that mean another repository here than in the main one.
    pub names: BTreeMap<String, String>,
    pub ignored: Vec<String>,
    pub ignored_patterns: Vec<String>,
    /// Folders that `//...` leaves out and globs enter.
    pub unlisted: Vec<String>,
}

impl LocalRepo {
    pub fn ignores(&self, folder: &str) -> bool {
        self.ignored.iter().any(|ignored| ignored == folder)
            || self
                .ignored_patterns
                .iter()
                .any(|pattern| Glob::new(pattern).with_dotfiles().matches(folder))
    }
}

impl RepoTable {
    pub fn site(&self, repository: &str) -> Option<&LocalRepo> {
        if repository.is_empty() {
            self.sites.first()
        } else {
            self.sites.iter().find(|it| it.repository == repository)
        }
    }

    pub fn module_of<'a>(&'a self, repository: &'a str) -> &'a str {
        self.modules
            .get(repository)
            .map_or(repository, String::as_str)
    }

    pub fn repository_of<'a>(&'a self, module: &'a str) -> &'a str {
        let named = self
            .modules
            .iter()
            .find(|(_, other)| *other == module)
            .map_or(module, |(name, _)| name);
        self.sites[0].names.get(named).map_or(named, String::as_str)
    }

    /// Where a canonical label's file would be, if its repository is in the tree.
    pub fn path_of(&self, label: &str) -> Option<String> {
        let (repository, package, name) = label::split(label);
        Some(label::join(
            &label::join(&self.site(repository)?.folder, package),
            name,
        ))
    }

    /// Whether a folder of a repository is no package, whatever it holds.
    pub fn hides_package(&self, repository: &str, path: &str) -> bool {
        let Some((site, folder)) = self
            .site(repository)
            .and_then(|site| Some((site, label::below(&site.folder, path)?)))
        else {
            return false;
        };
        label::ancestors(folder).any(|folder| !folder.is_empty() && site.ignores(folder))
            || self
                .deleted_packages
                .contains(&label::canonical(repository, folder, ""))
    }

    /// Whether only some runs of Bazel delete the package at a path from the root of the git repository.
    pub fn is_optional_package(&self, repository: &str, path: &str) -> bool {
        let Some(site) = self.site(repository) else {
            return false;
        };
        label::below(&site.folder, path).is_some_and(|package| {
            self.optional_packages
                .contains(&label::canonical(repository, package, ""))
        })
    }

    pub fn generated_text(&self, label: &str) -> Option<&str> {
        let (repository, package, name) = label::split(label);
        let in_root = (!self.generated.is_empty())
            .then(|| label::canonical(repository, "", &label::join(package, name)))?;
        self.generated.get(&in_root).map(String::as_str)
    }

    /// The repository of a canonical label, unless it is in the tree.
    pub fn external<'l>(&self, label: &'l str) -> Option<&'l str> {
        let repository = label.strip_prefix('@')?.split_once("//")?.0;
        self.site(repository).is_none().then_some(repository)
    }

    /// The node that stands for what a `.bzl` file with this canonical label holds.
    pub fn symbols(&self, file: &str) -> String {
        self.external(file).map_or_else(
            || file.to_owned(),
            |repository| hubs::symbols(&hubs::repository(repository)),
        )
    }

    /// The node that stands for a canonical label.
    pub fn node(&self, label: &str) -> String {
        self.external(label)
            .map_or_else(|| label.to_owned(), hubs::repository)
    }
}

/// Where a file is, which gives its labels their meaning.
#[derive(Clone)]
pub struct LabelContext {
    pub layout: Arc<RepoTable>,
    pub repository: Name,
    pub package: Name,
    pub file: Name,
}

impl LabelContext {
    /// The place of the file with this canonical label.
    pub fn of(layout: &Arc<RepoTable>, label: &str) -> Arc<LabelContext> {
        let (repository, package, file) = label::split(label);
        Arc::new(LabelContext {
            layout: layout.clone(),
            repository: repository.into(),
            package: package.into(),
            file: file.into(),
        })
    }

    pub fn label(&self) -> String {
        label::canonical(&self.repository, &self.package, &self.file)
    }

    /// Whether this is a model, which stands for a file of an external repository.
    pub fn is_model(&self) -> bool {
        self.layout.site(&self.repository).is_none()
            && self.layout.generated_text(&self.label()).is_none()
    }

    /// The main repository's name for what is called `written` here.
    pub fn repository_named<'a>(&'a self, written: &'a str) -> &'a str {
        let layout = self.layout.as_ref();
        match (written.strip_prefix('@'), layout.site(&self.repository)) {
            // Bazel's canonical names: `module+` and `module++extension+repository`, with `~` before release 8.
            (Some(canonical), _) => match canonical.rsplit_once(['+', '~']) {
                Some((module, "")) => layout.repository_of(module),
                Some((_, repository)) => repository,
                None => layout.sites[0]
                    .names
                    .get(canonical)
                    .map_or(canonical, String::as_str),
            },
            (None, Some(site)) => site
                .names
                .get(written)
                .or(layout.sites[0].names.get(written))
                .map_or(written, String::as_str),
            (None, None) => layout.repository_of(written),
        }
    }

    pub fn canonical(&self, written: Written) -> String {
        let repository = match written {
            Written {
                repository: Some(name),
                ..
            } => self.repository_named(name),
            Written {
                package: Some("conditions" | "visibility" | "command_line_option"),
                ..
            } => "",
            _ => &self.repository,
        };
        label::canonical(
            repository,
            written.package.unwrap_or(&self.package),
            written.name,
        )
    }

    pub fn resolve(&self, text: &str) -> Result<String> {
        Ok(self.canonical(parse(text)?))
    }

    /// Whether a value may name a target of an external repository, which any toolchain may build.
    pub fn may_build_externals(&self, facts: &Provenance) -> bool {
        let mut labels = facts
            .texts()
            .filter(|text| text.starts_with('@'))
            .filter_map(|text| self.resolve(&text).ok());
        facts.has_unknown_text
            || labels.any(|label| {
                self.layout
                    .external(&label)
                    .is_some_and(|name| name != "platforms")
            })
    }

    /// The node for any label that starts with `text`. Text that is no absolute label stays in this package.
    pub fn area(&self, text: &str) -> String {
        let text = &text[..text.find(['{', '%', '*']).unwrap_or(text.len())];
        let (repository, path) = match text.split_once("//") {
            Some(("", path)) => (self.repository.as_str(), path),
            Some((name, path)) if name.starts_with('@') => {
                (self.repository_named(&name[1..]), path)
            }
            None if text.starts_with('@') => return hubs::ANY_REPOSITORY.into(),
            _ => return hubs::area(&label::canonical(&self.repository, &self.package, "")),
        };
        if self.layout.site(repository).is_none() {
            return hubs::repository(repository);
        }
        let package = label::canonical(repository, path.split(':').next().unwrap_or_default(), "");
        match package.split_once("...") {
            Some((above, _)) => hubs::area(
                above
                    .strip_suffix('/')
                    .filter(|rest| !rest.ends_with('/'))
                    .unwrap_or(above),
            ),
            None => hubs::area(if path.contains(':') {
                &package
            } else {
                package.trim_end_matches(':')
            }),
        }
    }
}

pub fn parse(text: &str) -> Result<Written<'_>> {
    Written::parse(text).ok_or_else(|| Error::runtime(format!("invalid label {text:?}")))
}

/// A target's `name`, which may start with `@` and still mean no repository.
pub fn target_name(text: &str) -> Result<&str> {
    if label::is_path(text) {
        Ok(text)
    } else {
        Ok(parse(text)?.name)
    }
}

/// Whether a canonical label is one of those that Bazel gives a meaning and no target.
pub fn is_pseudo(label: &str) -> bool {
    ["//conditions:", "//visibility:", "//command_line_option:"]
        .iter()
        .any(|package| label.starts_with(package))
        || label.ends_with(":__pkg__")
        || label.ends_with(":__subpackages__")
}
