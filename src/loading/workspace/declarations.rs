//! Runs the files that describe the workspace, and works out its layout from what they call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::calls::{Call, Proxy, Recording};
use super::rc::Flags;
use crate::error::Result;
use crate::git::Tree;
use crate::label;
use crate::loading::builtins::{Definition, Label};
use crate::loading::layout::LabelContext;
use crate::loading::{Input, Loader, LocalRepo, RepoTable};
use crate::starlark::{Digest, Error, ErrorKind, Source, Value, budget};

/// Each round can learn of names and repositories that the next one loads files from.
const MAX_ROUNDS: usize = 32;
/// The argument of `npm_translate_lock` that names the target behind each first-party package.
const NPM_TARGET_NAME: &str = "npm_package_target_name";
pub const WORKSPACE_FILES: [&str; 3] = ["WORKSPACE.bzlmod", "WORKSPACE.bazel", "WORKSPACE"];

/// The ways in which a repository rule makes a file that is not the folder's own.
const WRITES: [&str; 7] = [
    "download",
    "download_and_extract",
    "execute",
    "extract",
    "file",
    "patch",
    "template",
];

pub struct Declarations {
    pub loader: Arc<Loader>,
    pub flags: Flags,
    /// Of every module in the tree, with what they include.
    pub module_files: Vec<Recording>,
    pub workspace_files: Vec<Recording>,
    pub repo_files: Vec<Recording>,
    pub inputs: BTreeSet<Input>,
    /// Whether another round would find the same layout. If not, any file may belong to a repository that is missing.
    pub is_settled: bool,
}

impl Declarations {
    pub fn read(tree: &Tree, root: &str, models: &BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let mut layout = RepoTable {
            sites: vec![LocalRepo {
                folder: root.into(),
                ..LocalRepo::default()
            }],
            ..RepoTable::default()
        };
        let mut rounds = 0;
        loop {
            let loader = Loader::new(tree.clone(), layout, models);
            let mut inputs = BTreeSet::new();
            let flags = Flags::read(&loader, &mut inputs);
            let (module_files, workspace_files, repo_files) = Default::default();
            let mut read = Self {
                loader,
                flags,
                module_files,
                workspace_files,
                repo_files,
                inputs,
                is_settled: false,
            };
            read.run_module_files();
            // WORKSPACE files are the slow ones, so they wait until the names are right.
            layout = read.layout();
            if rounds > 0 || layout == *read.loader.layout {
                read.run_workspace_files();
                layout = read.layout();
            }
            read.loader.check()?;
            rounds += 1;
            read.is_settled = layout == *read.loader.layout;
            if read.is_settled || rounds == MAX_ROUNDS {
                return Ok(read);
            }
        }
    }

    fn text(&mut self, path: &str) -> Option<Vec<u8>> {
        self.loader.text(path, &mut self.inputs)
    }

    fn run(&mut self, label: &str) -> Option<Recording> {
        let path = self.loader.layout.path_of(label)?;
        let source = Source {
            text: self
                .loader
                .source(&self.loader.file(&path, &mut self.inputs)?),
            path,
        };
        Some(Recording::of(&self.loader, label, source))
    }

    fn run_module_files(&mut self) {
        for site in &self.loader.clone().layout.sites {
            let mut pending = vec![label::canonical(&site.repository, "", "MODULE.bazel")];
            while let Some(label) = pending.pop() {
                let is_new = self.module_files.iter().all(|file| file.label != label);
                let Some(file) = is_new.then(|| self.run(&label)).flatten() else {
                    let is_missing = is_new && label.ends_with(".MODULE.bazel");
                    if let Some(includer) = self.module_files.last_mut().filter(|_| is_missing) {
                        let why = format!("the included file {label} is missing");
                        includer
                            .failure
                            .get_or_insert(Error::new(ErrorKind::Load, why));
                    }
                    continue;
                };
                let place = LabelContext::of(&self.loader.layout, &label);
                let included = file.named("include").filter_map(|call| {
                    place.resolve(&call.args.values().next()?.text().ok()?).ok()
                });
                pending.extend(included);
                self.module_files.push(file);
            }
            let repo_file = self.run(&label::canonical(&site.repository, "", "REPO.bazel"));
            self.repo_files.extend(repo_file);
        }
    }

    /// Which of these Bazel reads depends on its release and flags, so all count.
    fn run_workspace_files(&mut self) {
        self.workspace_files = WORKSPACE_FILES
            .iter()
            .filter_map(|name| self.run(&format!("//:{name}")))
            .collect();
    }

    /// The definition of a repository rule or an extension, if it is in the tree or has a model.
    pub fn definition(&self, subject: &Value, place: &LabelContext) -> Option<Value> {
        let Some(proxy) = subject.downcast::<Proxy>() else {
            return Some(subject.clone());
        };
        let file = place.resolve(&proxy.file).ok()?;
        match self.loader.module(&file, None, &mut Vec::new()).ok()? {
            Some(module) => module.exported(&proxy.name),
            None => self
                .loader
                .modelled(&file, &proxy.name, &mut Vec::new())
                .ok()?,
        }
    }

    /// The name and folder of the repository that a call declares, if it is a folder of the tree with BUILD files.
    pub fn local_repository(&self, call: &Call, place: &LabelContext) -> Option<(String, String)> {
        let path = call.text("path")?;
        let is_local = |rule: Value| {
            rule.downcast::<Definition>()
                .is_some_and(|rule| rule.place.is_model() && rule.args.get("local").is_some())
        };
        let name = match call.function.as_str() {
            "local_path_override" if place.repository.is_empty() => self
                .loader
                .layout
                .repository_of(&call.text("module_name")?)
                .to_owned(),
            "local_repository" => call.text("name")?,
            "repository" if self.definition(&call.subject, place).is_some_and(is_local) => {
                call.text("name")?
            }
            _ => return None,
        };
        Some((
            name,
            label::normalize(&self.loader.layout.sites[0].folder, &path)?,
        ))
    }

    /// The name and folder of a repository that the workspace's own code makes by linking a folder with BUILD files.
    pub fn mirror(&self, call: &Call, place: &LabelContext) -> Option<(String, String)> {
        let name = call
            .text("name")
            .filter(|_| matches!(call.function.as_str(), "tag" | "repository"))?;
        let definition = self.definition(&call.subject, place);
        let code = definition.filter(|code| {
            code.downcast::<Definition>()
                .is_some_and(|code| !code.place.is_model())
        })?;
        let mut digest = Digest::collecting_text();
        budget::with_new_budget(|| digest.add_value(&code)).ok()?;
        let uses = |name: &str| digest.members.iter().any(|member| member == name);
        if !uses("symlink") || !uses("readdir") || WRITES.into_iter().any(uses) {
            return None;
        }
        let labels = call
            .facts()
            .ok()?
            .texts()
            .filter(|text| label::looks_like_label(text));
        let folder = labels
            .filter_map(|text| place.layout.path_of(&place.resolve(&text).ok()?))
            .exactly_one()
            .ok()?;
        Some((name, folder))
    }

    fn layout(&mut self) -> RepoTable {
        let old = self.loader.layout.clone();
        let root = &old.sites[0].folder;
        let mut layout = RepoTable {
            deleted_packages: self.flags.deleted_packages(),
            optional_packages: self.flags.optional_packages(),
            globs_must_match: self.flags.globs_must_match(),
            rules_must_be_loaded: self.flags.rules_must_be_loaded(),
            generated: self.generated(),
            ..RepoTable::default()
        };
        let (mut folders, mut names) = (
            BTreeMap::new(),
            BTreeMap::<String, BTreeMap<String, String>>::new(),
        );
        let (mut not_in_main, mut mappings) = (BTreeSet::new(), Vec::new());
        let overridden = self
            .flags
            .overrides(root)
            .map(|(name, folder)| (old.repository_of(&name).to_owned(), folder));
        folders.extend(overridden);
        for (index, file) in self
            .workspace_files
            .iter()
            .chain(&self.module_files)
            .enumerate()
        {
            let place = LabelContext::of(&old, &file.label);
            let own_names = names.entry(place.repository.to_string()).or_default();
            for call in &file.calls {
                let (name, alias) = (call.text("name"), call.text("repo_name"));
                match (call.function.as_str(), name, alias) {
                    ("module" | "workspace", name, alias) => {
                        own_names.extend(
                            name.into_iter()
                                .chain(alias)
                                .map(|name| (name, place.repository.to_string())),
                        );
                    }
                    ("bazel_dep", Some(module), Some(alias))
                        if place.repository.is_empty() && module != alias =>
                    {
                        layout.modules.insert(alias, module);
                    }
                    ("bazel_dep", Some(module), alias) if !place.repository.is_empty() => {
                        own_names.insert(
                            alias.unwrap_or(module.clone()),
                            old.repository_of(&module).into(),
                        );
                    }
                    (_, name, _) => {
                        if call.args.get("cargo_toml").is_some() {
                            let hub = name.clone().unwrap_or("crates".into());
                            layout.hubs_with_members.insert(hub);
                        }
                        if call.args.get(NPM_TARGET_NAME).is_some() {
                            // A name that no target has stands for the whole package.
                            let target = call.text(NPM_TARGET_NAME).unwrap_or("<unknown>".into());
                            let hub = name.clone().unwrap_or("npm".into());
                            layout.npm_target_names.insert(hub, target);
                        }
                        if let Some(lock) = call.args.get("pnpm_lock") {
                            let lock = Label::resolve(lock, &place).ok();
                            layout.npm_locks.extend(
                                name.or(Some("npm".into()))
                                    .zip(lock.and_then(|lock| old.path_of(&lock))),
                            );
                        }
                        folders.extend(self.mirror(call, &place));
                        if let Some((name, folder)) = self.local_repository(call, &place) {
                            let mapping = call
                                .args
                                .get("repo_mapping")
                                .and_then(|mapping| mapping.entries().ok())
                                .unwrap_or_default();
                            let plain = |name: &Value| {
                                Some(name.text().ok()?.trim_start_matches('@').to_owned())
                            };
                            mappings.extend(mapping.iter().filter_map(|(from, to)| {
                                Some((name.clone(), plain(from)?, plain(to)?))
                            }));
                            if index < self.workspace_files.len()
                                && self.flags.reads_workspace_file()
                            {
                                not_in_main.insert(folder.clone());
                            } else {
                                not_in_main.remove(&folder);
                            }
                            folders.entry(name).or_insert(folder);
                        }
                    }
                }
            }
        }
        self.add_renamed_hubs(&mut layout);
        for (repository, from, to) in mappings {
            let to = old.repository_of(&to).to_owned();
            names.entry(repository).or_default().insert(from, to);
        }
        // A repository at the workspace's root is the main one under another name.
        let main_names = names.entry(String::new()).or_default();
        main_names.extend(
            folders
                .extract_if(.., |_, folder| folder == root)
                .map(|(name, _)| (name, String::new())),
        );
        folders.retain(|name, _| !name.is_empty() && !main_names.contains_key(name));
        for (repository, folder) in [(String::new(), root.clone())].into_iter().chain(folders) {
            let names = names.remove(&repository).unwrap_or_default();
            layout.sites.push(self.site(LocalRepo {
                repository,
                folder,
                names,
                ..LocalRepo::default()
            }));
        }
        // In a WORKSPACE build, `//...` leaves out a declared repository that has a WORKSPACE file.
        for folder in not_in_main {
            if WORKSPACE_FILES
                .iter()
                .any(|name| self.text(&label::join(&folder, name)).is_some())
            {
                layout.sites[0].unlisted.extend(
                    label::below(root, &folder)
                        .filter(|path| !path.is_empty())
                        .map(String::from),
                );
            }
        }
        layout
    }

    /// Lists a hub of crates also under the name that `use_repo` gives it.
    fn add_renamed_hubs(&self, layout: &mut RepoTable) {
        for file in &self.module_files {
            for (name, original) in file.named("use_repo").flat_map(|call| &call.args.named) {
                if let Ok(original) = original.text()
                    && layout.hubs_with_members.contains(&*original)
                {
                    layout.hubs_with_members.insert(name.to_string());
                }
            }
        }
    }

    fn site(&mut self, mut site: LocalRepo) -> LocalRepo {
        let text = self
            .text(&label::join(&site.folder, ".bazelignore"))
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        site.ignored = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| label::normalize("", line))
            .collect();
        site.ignored.retain(|folder| !folder.is_empty());
        site.ignored.sort_unstable();
        let own = self
            .repo_files
            .iter()
            .filter(|file| label::split(&file.label).0 == site.repository);
        let lists = own
            .flat_map(|file| file.named("ignore_directories"))
            .flat_map(|call| call.args.values());
        site.ignored_patterns = lists
            .filter_map(|patterns| patterns.texts().ok())
            .flatten()
            .collect();
        site
    }
}
