//! Works out the repository table from the flags and from the calls of one round.

use std::collections::{BTreeMap, BTreeSet};

use super::files::{Declarations, WORKSPACE_FILES};
use super::generated::generated_files;
use super::local_repos::DeclaredRepo;
use super::recorded_file::{FileKind, RecordedFile};
use crate::label::{RepoName, RepoNameBuf, RepoPath, RepoPathBuf};
use crate::loading::context::LabelContext;
use crate::loading::values::{Call, LabelValue};
use crate::package::Input;
use crate::repos::{GivenBuildFile, LocalRepo, RepoTable};
use crate::starlark::Value;

/// The argument of `npm_translate_lock` that names the target behind each first-party package.
const NPM_TARGET_NAME: &str = "npm_package_target_name";

/// The repository that each name means in one repository's files.
type Mapping = BTreeMap<RepoNameBuf, RepoNameBuf>;

/// A repository table while the calls are being read.
struct TableBuilder<'d> {
    declarations: &'d Declarations,
    /// The table that the calls ran against.
    previous: &'d RepoTable,
    table: RepoTable,
    /// The directory of each repository in the tree, other than the main one.
    directories: BTreeMap<RepoNameBuf, RepoPathBuf>,
    /// The BUILD file of each of those that `new_local_repository` declares.
    build_files: BTreeMap<RepoNameBuf, GivenBuildFile>,
    /// Each repository's mapping, as its own files give it.
    mappings: BTreeMap<RepoNameBuf, Mapping>,
    /// Each repository's `repo_mapping`, which wins over what its own files say.
    imposed_mappings: BTreeMap<RepoNameBuf, Mapping>,
    /// The directories of the local repositories that a WORKSPACE file in use declares.
    declared_in_workspace: BTreeSet<RepoPathBuf>,
    /// What was asked of the tree.
    inputs: Vec<Input>,
}

/// Returns the table that the declarations give, and adds what it reads to their inputs.
pub(super) fn repo_table(declarations: &mut Declarations) -> RepoTable {
    let mut builder = TableBuilder::new(declarations);
    for file in declarations
        .workspace_files
        .iter()
        .chain(&declarations.module_files)
    {
        for call in &file.calls {
            builder.add_call(call, file);
        }
    }
    builder.add_renamed_crate_repos();
    builder.add_local_repos();
    builder.add_unlisted_directories();
    let TableBuilder { table, inputs, .. } = builder;
    declarations.inputs.extend(inputs);
    table
}

impl<'d> TableBuilder<'d> {
    /// Starts with what the flags say, and with the generated files.
    fn new(declarations: &'d Declarations) -> Self {
        let rc_files = &declarations.rc_files;
        let previous = &*declarations.loader.repos;
        let mut directories = BTreeMap::new();
        for repo_override in rc_files.overrides() {
            let name = previous.repo_of_module(repo_override.module);
            directories.insert(name.to_owned(), repo_override.directory);
        }
        let mut inputs = Vec::new();
        let generated_files = generated_files(declarations, &mut inputs);
        Self {
            declarations,
            previous,
            table: RepoTable {
                deleted_packages: rc_files.deleted_packages(),
                optional_packages: rc_files.optional_packages(),
                globs_must_match: rc_files.globs_must_match(),
                rules_must_be_loaded: rc_files.rules_must_be_loaded(),
                native_release: rc_files.native_release(),
                generated_files,
                ..RepoTable::default()
            },
            directories,
            build_files: BTreeMap::new(),
            mappings: BTreeMap::new(),
            imposed_mappings: BTreeMap::new(),
            declared_in_workspace: BTreeSet::new(),
            inputs,
        }
    }

    fn add_call(&mut self, call: &Call, file: &RecordedFile) {
        let own_repo = file.context.repo();
        if call.is_to("module") || call.is_to("workspace") {
            // After `module(name = "shop")`, the label `@shop//a` means `//a`.
            for argument in ["name", "repo_name"] {
                if let Some(name) = repo_name_in(call, argument) {
                    self.mapping_of(own_repo).insert(name, own_repo.to_owned());
                }
            }
        } else if call.is_to("bazel_dep") {
            self.add_module_dependency(call, own_repo);
        } else {
            self.add_package_manager_repo(call, &file.context);
            if let Some(linked) = self.declarations.linked_repo(call, &file.context) {
                self.directories
                    .insert(linked.repo.name, linked.repo.directory);
            }
            if let Some(repo) = self.declarations.local_repo(call, &file.context) {
                self.add_local_repo(repo, call, file.kind);
            }
        }
    }

    fn mapping_of(&mut self, repo: &RepoName) -> &mut Mapping {
        self.mappings.entry(repo.to_owned()).or_default()
    }

    /// Reads a `bazel_dep` of `user`. The main repository's name for a module is the one that
    /// tapsel uses, so the names of other repositories are mapped to that.
    fn add_module_dependency(&mut self, call: &Call, user: &RepoName) {
        let Some(module) = call.text("name") else {
            return;
        };
        let name = repo_name_in(call, "repo_name");
        let name = name.unwrap_or_else(|| RepoName::new(&module).to_owned());
        if !user.is_main() {
            let repo = self.previous.repo_of_module(&module);
            self.mapping_of(user).insert(name, repo.to_owned());
        } else if name.as_str() != module {
            self.table.modules.insert(name, module);
        }
    }

    /// Notes what the models of rules_rs and rules_js need to know of a repository of packages.
    /// The call is told by its arguments, since it may be a tag or a repository rule.
    fn add_package_manager_repo(&mut self, call: &Call, context: &LabelContext) {
        let name_or = |default: &str| {
            repo_name_in(call, "name").unwrap_or_else(|| RepoName::new(default).to_owned())
        };
        if call.args.get("cargo_toml").is_some() {
            self.table
                .crate_repos_with_members
                .insert(name_or("crates"));
        }
        if call.args.get(NPM_TARGET_NAME).is_some() {
            // A name that no target has stands for the whole package.
            let target_name = call.text(NPM_TARGET_NAME).unwrap_or("<unknown>".into());
            let npm_repo = self.table.npm_repos.entry(name_or("npm")).or_default();
            npm_repo.target_name = Some(target_name);
        }
        if let Some(lock_file) = call.args.get("pnpm_lock")
            && let Ok(label) = LabelValue::resolve(lock_file, context)
            && let Some(path) = self.previous.path_of(&label)
        {
            let npm_repo = self.table.npm_repos.entry(name_or("npm")).or_default();
            npm_repo.lock_file = Some(path);
        }
    }

    /// Notes a `local_repository` or the like. The first directory for a name is the one kept.
    fn add_local_repo(&mut self, repo: DeclaredRepo, call: &Call, file_kind: FileKind) {
        if let Some(mapping) = call.args.get("repo_mapping") {
            let imposed = self.imposed_mappings.entry(repo.name.clone()).or_default();
            for (from, to) in mapping.entries().unwrap_or_default() {
                if let Some(from) = without_at_sign(&from)
                    && let Some(to) = without_at_sign(&to)
                {
                    imposed.insert(from, self.previous.repo_of_module(&to).to_owned());
                }
            }
        }
        if let Some(build_file) = repo.build_file {
            if !self.directories.contains_key(&repo.name) {
                self.build_files.insert(repo.name.clone(), build_file);
            }
        } else if file_kind == FileKind::Workspace
            && self.declarations.rc_files.reads_workspace_file()
        {
            self.declared_in_workspace.insert(repo.directory.clone());
        } else {
            self.declared_in_workspace.remove(&repo.directory);
        }
        self.directories.entry(repo.name).or_insert(repo.directory);
    }

    /// Lists a repository of crates also under the name that `use_repo(crate, mine = "crates")`
    /// gives it.
    fn add_renamed_crate_repos(&mut self) {
        let crate_repos = &mut self.table.crate_repos_with_members;
        for file in &self.declarations.module_files {
            for (name, original) in file.calls_to("use_repo").flat_map(|call| &call.args.named) {
                if let Ok(original) = original.text()
                    && crate_repos.contains(RepoName::new(&original))
                {
                    crate_repos.insert(RepoName::new(name).to_owned());
                }
            }
        }
    }

    /// Fills in the main repository and the others in the tree, once all calls have been read.
    fn add_local_repos(&mut self) {
        for (repo, imposed) in std::mem::take(&mut self.imposed_mappings) {
            self.mapping_of(&repo).extend(imposed);
        }
        let root = &self.previous.main.directory;
        for (name, directory) in std::mem::take(&mut self.directories) {
            let has_build_file = self.build_files.contains_key(&name);
            let main_mapping = self.mapping_of(RepoName::MAIN);
            if directory == *root && !has_build_file {
                // A repository at the workspace's root is the main one under another name.
                main_mapping.insert(name, RepoName::MAIN.to_owned());
            } else if !name.is_main() && !main_mapping.contains_key(&name) {
                let repo = self.local_repo(name, directory);
                self.table.others.push(repo);
            }
        }
        self.table.main = self.local_repo(RepoName::MAIN.to_owned(), root.clone());
    }

    fn local_repo(&mut self, name: RepoNameBuf, directory: RepoPathBuf) -> LocalRepo {
        LocalRepo {
            mapping: self.mappings.remove(&name).unwrap_or_default(),
            ignored: self.read_bazelignore(&directory),
            ignored_patterns: self.ignored_patterns(&name),
            unlisted: Vec::new(),
            build_file: self.build_files.remove(&name),
            name,
            directory,
        }
    }

    fn text(&mut self, path: &RepoPath) -> Option<Vec<u8>> {
        self.declarations.loader.reader.text(path, &mut self.inputs)
    }

    /// The directories that the `.bazelignore` file in a directory lists, sorted.
    fn read_bazelignore(&mut self, directory: &RepoPath) -> Vec<RepoPathBuf> {
        let text = self
            .text(&directory.join(".bazelignore"))
            .unwrap_or_default();
        let mut ignored: Vec<RepoPathBuf> = String::from_utf8_lossy(&text)
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| RepoPath::ROOT.resolve(line))
            .filter(|path| !path.is_root())
            .collect();
        ignored.sort_unstable();
        ignored
    }

    /// The patterns that a repository's REPO.bazel file passes to `ignore_directories()`.
    fn ignored_patterns(&self, repo: &RepoName) -> Vec<String> {
        let mut patterns = Vec::new();
        let mut repo_files = self.declarations.repo_files.iter();
        if let Some(file) = repo_files.find(|file| file.label.repo() == repo) {
            for call in file.calls_to("ignore_directories") {
                for list in call.args.values() {
                    patterns.extend(list.texts().unwrap_or_default());
                }
            }
        }
        patterns
    }

    /// In a WORKSPACE build, `//...` leaves out a declared local repository that has a WORKSPACE
    /// file of its own.
    fn add_unlisted_directories(&mut self) {
        for directory in std::mem::take(&mut self.declared_in_workspace) {
            let mut names = WORKSPACE_FILES.iter();
            if names.any(|name| self.text(&directory.join(name)).is_some())
                && let Some(path) = directory.relative_to(&self.previous.main.directory)
                && !path.is_root()
            {
                self.table.main.unlisted.push(path.to_owned());
            }
        }
    }
}

/// An argument of a call, if it is a known string, as the name of a repository.
fn repo_name_in(call: &Call, argument: &str) -> Option<RepoNameBuf> {
    call.text(argument).map(RepoNameBuf::from_string)
}

/// The name in a string such as `"@zlib"`.
fn without_at_sign(value: &Value) -> Option<RepoNameBuf> {
    let text = value.text().ok()?;
    Some(RepoName::new(text.trim_start_matches('@')).to_owned())
}
