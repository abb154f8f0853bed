//! Finds and compiles the files that can be loaded, and keeps each for all who ask.
//!
//! No lock is held while a file is read or compiled. Two threads may then do the same work, and
//! both go on with the result that was stored first.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use foldhash::HashMap;
use parking_lot::RwLock;

use super::fact_mode::FactMode;
use super::file::{BzlFile, is_in_its_package};
use super::transitive::TransitiveLoads;
use crate::error;
use crate::facts::Facts;
use crate::git::{Kind, Tree};
use crate::label::{Label, LabelBuf, RepoName, RepoPath, RepoPathBuf};
use crate::loading::builtins::Predeclared;
use crate::loading::context::LabelContext;
use crate::loading::conventions::compile;
use crate::loading::models::{ModelSource, UserModels};
use crate::loading::reader::TreeReader;
use crate::package::Input;
use crate::repos::RepoTable;
use crate::starlark::{Dialect, Error, ErrorKind, Program, Result, Source};

/// The `.bzl` files and models of one tree, shared by all threads that evaluate its packages.
pub struct Loader {
    pub reader: Arc<TreeReader>,
    pub repos: Arc<RepoTable>,
    pub(in crate::loading) fact_mode: FactMode,
    pub(in crate::loading) predeclared: Predeclared,
    pub(super) user_models: UserModels,
    files: RwLock<HashMap<LabelBuf, Arc<BzlFile>>>,
    /// The models, each once for every repository that it was loaded as, since that is what its
    /// labels mean.
    models: RwLock<HashMap<LabelBuf, Arc<BzlFile>>>,
    /// The answers of [`Self::transitive_loads`]. Many BUILD files have the same `load` statements.
    loads: RwLock<HashMap<Vec<LabelBuf>, Arc<TransitiveLoads>>>,
    /// What the evaluated files have allocated together.
    pub(super) allocated_bytes: AtomicUsize,
}

impl Loader {
    pub fn new(tree: Tree, repos: RepoTable, user_models: &UserModels) -> Arc<Self> {
        Self::with_fact_mode(tree, repos, user_models, FactMode::Ignore)
    }

    pub fn with_fact_mode(
        tree: Tree,
        repos: RepoTable,
        user_models: &UserModels,
        fact_mode: FactMode,
    ) -> Arc<Self> {
        let repos = Arc::new(repos);
        Arc::new(Self {
            reader: Arc::new(TreeReader::new(tree)),
            predeclared: Predeclared::new(repos.clone()),
            repos,
            fact_mode,
            user_models: user_models.clone(),
            files: RwLock::default(),
            models: RwLock::default(),
            loads: RwLock::default(),
            allocated_bytes: AtomicUsize::new(0),
        })
    }

    /// The facts that are laid over the packages.
    pub fn facts(&self) -> Option<Arc<Facts>> {
        match &self.fact_mode {
            FactMode::Apply(facts) => Some(facts.clone()),
            FactMode::Ignore | FactMode::Record(_) => None,
        }
    }

    /// Returns the loader for another tree with the same repositories. It keeps what has been
    /// evaluated, unless `has_changed` holds for something that was read.
    pub fn moved_to(
        mut self,
        tree: Tree,
        mut has_changed: impl FnMut(&Input) -> error::Result<bool>,
    ) -> error::Result<Arc<Self>> {
        let lock_files = self.reader.cached_inputs();
        let bzl_files = self.files.get_mut().values().flat_map(|file| &file.inputs);
        for input in bzl_files.chain(&lock_files) {
            if has_changed(input)? {
                let repos = RepoTable::clone(&self.repos);
                return Ok(Self::with_fact_mode(
                    tree,
                    repos,
                    &self.user_models,
                    self.fact_mode,
                ));
            }
        }
        self.reader = Arc::new(self.reader.moved_to(tree));
        Ok(Arc::new(self))
    }

    /// Returns the files with these labels and all that they load, whether or not they evaluate.
    pub fn transitive_loads(&self, labels: Vec<LabelBuf>) -> Arc<TransitiveLoads> {
        if let Some(loads) = self.loads.read().get(&labels) {
            return loads.clone();
        }
        let loads = Arc::new(TransitiveLoads::of(&labels, |label| self.file(label)));
        self.loads.write().entry(labels).or_insert(loads).clone()
    }

    /// Returns the `.bzl` file with a label, unless it belongs to an external repository. A file
    /// that is missing has an error in place of its code.
    pub(super) fn file(&self, label: &Label) -> Option<Arc<BzlFile>> {
        if let Some(file) = self.files.read().get(label) {
            return Some(file.clone());
        }
        let file = Arc::new(match self.repos.generated_text(label) {
            Some(text) => self.generated_file(label, text),
            None => self.read_file(label, self.repos.path_of(label)?),
        });
        let mut files = self.files.write();
        Some(files.entry(label.to_owned()).or_insert(file).clone())
    }

    /// Compiles a file that one of the workspace's own repository rules writes.
    fn generated_file(&self, label: &Label, text: &str) -> BzlFile {
        let program = self.compile_bzl(Source {
            path: label.to_string(),
            text: text.into(),
        });
        let context = LabelContext::of(&self.repos, label);
        BzlFile::new(context, Vec::new(), Some(program))
    }

    /// Reads and compiles a file in the tree.
    fn read_file(&self, label: &Label, path: RepoPathBuf) -> BzlFile {
        let (entry, input) = self.reader.look_up(&path);
        let mut inputs = vec![input];
        let is_in_package = entry.is_some()
            && is_in_its_package(label, &path, &self.reader, &self.repos, &mut inputs);
        let program = match entry {
            Some(entry) if entry.kind.is_file() && is_in_package => {
                Some(self.compile_bzl(Source {
                    path: path.into(),
                    text: self.reader.read_starlark(&entry),
                }))
            }
            Some(entry) if entry.kind.is_file() => {
                let why = format!("cannot load {label}: {path} is not in that package");
                Some(Err(Error::new(ErrorKind::Load, why)))
            }
            Some(entry) if entry.kind == Kind::Submodule => None,
            _ => {
                let why = format!("cannot load {label}: there is no file {path}");
                Some(Err(Error::new(ErrorKind::Load, why)))
            }
        };
        BzlFile::new(LabelContext::of(&self.repos, label), inputs, program)
    }

    fn compile_bzl(&self, source: Source) -> Result<Program> {
        compile(source, Dialect::Bzl, &|name| self.predeclared.in_bzl(name))
    }

    /// Returns a model, compiled as a file of `repo`.
    pub(super) fn model(&self, repo: &RepoName, source: ModelSource) -> Arc<BzlFile> {
        let label = repo.label(RepoPath::ROOT, &source.path);
        if let Some(model) = self.models.read().get(&label) {
            return model.clone();
        }
        let context = LabelContext::of(&self.repos, &label);
        let predeclared = |name: &str| self.predeclared.in_model(&context, name);
        let program = compile(source.into(), Dialect::Bzl, &predeclared);
        let model = Arc::new(BzlFile::new(context, Vec::new(), Some(program)));
        self.models.write().entry(label).or_insert(model).clone()
    }
}
