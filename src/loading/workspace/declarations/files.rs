//! Finds and runs the files that describe a workspace, against one guess at its repository table.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::recorded_file::{FileKind, RecordedFile};
use crate::label::{Label, LabelBuf, RepoName, RepoPath};
use crate::loading::context::LabelContext;
use crate::loading::loader::Loader;
use crate::loading::values::ExtensionProxy;
use crate::loading::workspace::rc::RcFiles;
use crate::package::Input;
use crate::starlark::{Error, ErrorKind, Name, Value};

/// The names of a WORKSPACE file. Which one Bazel reads depends on its release and flags, so all
/// of them count, unless that release reads none.
pub const WORKSPACE_FILES: [&str; 3] = ["WORKSPACE.bzlmod", "WORKSPACE.bazel", "WORKSPACE"];

/// The flags of a workspace, and the calls in the files that describe it.
pub struct Declarations {
    /// The loader that the files ran with, which has the repository table.
    pub loader: Arc<Loader>,
    pub rc_files: Rc<RcFiles>,
    /// The MODULE.bazel file of each repository in the tree, followed by those that it includes.
    pub module_files: Vec<RecordedFile>,
    /// The main repository's WORKSPACE files. Bazel reads those of no other.
    pub workspace_files: Vec<RecordedFile>,
    /// The REPO.bazel file of each repository in the tree.
    pub repo_files: Vec<RecordedFile>,
    /// What was asked of the tree, apart from `.bzl` files.
    pub inputs: BTreeSet<Input>,
    /// Whether the calls give the same repository table that they ran against.
    pub is_settled: bool,
    /// Whether each rule or extension that has been looked at only makes links, by its file and
    /// name. One rule may have hundreds of calls.
    pub(super) only_links: RefCell<HashMap<(LabelBuf, Name), bool>>,
}

impl Declarations {
    /// Starts with no file run. `inputs` holds what was asked of the tree for the rc files.
    pub(super) fn new(loader: Arc<Loader>, rc_files: Rc<RcFiles>, inputs: BTreeSet<Input>) -> Self {
        Self {
            loader,
            rc_files,
            module_files: Vec::new(),
            workspace_files: Vec::new(),
            repo_files: Vec::new(),
            inputs,
            is_settled: false,
            only_links: RefCell::default(),
        }
    }

    /// Runs the MODULE.bazel and REPO.bazel files of every repository in the tree.
    pub(super) fn run_module_files(&mut self) {
        let repos = self.loader.repos.clone();
        // Bazel takes a repository with a given BUILD file for no module, whatever it holds.
        for repo in repos.local_repos().filter(|repo| repo.build_file.is_none()) {
            self.run_with_includes(repo.name.label(RepoPath::ROOT, "MODULE.bazel"));
            let label = repo.name.label(RepoPath::ROOT, "REPO.bazel");
            if let Some(file) = self.run(FileKind::Repo, &label) {
                self.repo_files.push(file);
            }
        }
    }

    pub(super) fn run_workspace_files(&mut self) {
        if !self.rc_files.may_read_workspace_file() {
            return;
        }
        for name in WORKSPACE_FILES {
            let label = RepoName::MAIN.label(RepoPath::ROOT, name);
            if let Some(file) = self.run(FileKind::Workspace, &label) {
                self.workspace_files.push(file);
            }
        }
    }

    /// Runs a MODULE.bazel file, and each file that an `include()` leads to from there.
    fn run_with_includes(&mut self, module_file: LabelBuf) {
        let mut pending = vec![module_file];
        while let Some(label) = pending.pop() {
            if self.module_files.iter().any(|file| file.label == label) {
                continue;
            }
            if let Some(file) = self.run(FileKind::Module, &label) {
                pending.extend(included_labels(&file));
                self.module_files.push(file);
            } else if label.ends_with(".MODULE.bazel")
                && let Some(last_file) = self.module_files.last_mut()
            {
                // A repository may lack its own MODULE.bazel, but not a file that it includes.
                let why = format!("the included file {label} is missing");
                let error = Error::new(ErrorKind::Load, why);
                last_file.failure.get_or_insert(error);
            }
        }
    }

    /// Runs a file, if the tree has it.
    fn run(&mut self, kind: FileKind, label: &Label) -> Option<RecordedFile> {
        let path = self.loader.repos.path_of(label)?;
        let reader = &self.loader.reader;
        let text = reader.read_starlark(&reader.file(&path, &mut self.inputs)?);
        Some(RecordedFile::run(&self.loader, kind, label, path, text))
    }

    /// The definition of a repository rule or an extension that a file calls, if it is in the tree
    /// or has a model. A WORKSPACE file calls the definition itself, and MODULE.bazel a proxy.
    pub fn definition(&self, callee: &Value, context: &LabelContext) -> Option<Value> {
        let Some(proxy) = callee.downcast::<ExtensionProxy>() else {
            return Some(callee.clone());
        };
        let file = context.resolve(&proxy.file).ok()?;
        match self.loader.module(&file).ok()? {
            Some(module) => module.exported(&proxy.name),
            None => self.loader.modelled_symbol(&file, &proxy.name).ok()?,
        }
    }
}

/// The labels in a file's calls to `include()`.
fn included_labels(file: &RecordedFile) -> impl Iterator<Item = LabelBuf> {
    file.calls_to("include").filter_map(|call| {
        let text = call.args.values().next()?.text().ok()?;
        file.context.resolve(&text).ok()
    })
}
