//! Reads files, and evaluates each `.bzl` file once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use parking_lot::{Mutex, RwLock};

use super::builtins::{self, LoadVisibility};
use super::layout::LabelContext;
use super::models::Models;
use super::workspace::pnpm::Importers;
use super::{Input, RepoTable};
use crate::error;
use crate::git::{Entry, Kind, Tree};
use crate::label::{self, Written};
use crate::loading::conventions::BazelConventions;
use crate::starlark::{
    Dialect, Digest, Error, ErrorKind, Load, Module, Program, Result, Source, Thread, Unknown,
    Value, budget,
};

/// What all `.bzl` files may allocate together, since they stay in memory.
const MAX_BZL_BYTES: usize = 2 * budget::MAX_BYTES;
/// Lock files and patches, which tools write.
pub const MAX_LOCK_BYTES: usize = 256 << 20;

pub struct Loader {
    pub tree: Tree,
    pub layout: Arc<RepoTable>,
    pub(super) models: Models,
    files: RwLock<HashMap<String, Arc<Bzl>>>,
    closures: RwLock<HashMap<Vec<String>, Arc<TransitiveLoads>>>,
    pub(super) npm_locks: Mutex<HashMap<Input, Option<Arc<Importers>>>>,
    bytes: AtomicUsize,
    /// The first object that git could not give. No result may be used then.
    failure: Mutex<Option<error::Error>>,
}

/// A `.bzl` file in the tree.
pub(super) struct Bzl {
    pub place: Arc<LabelContext>,
    /// The file itself first, unless it is generated.
    inputs: Vec<Input>,
    /// Absent if the file is in a submodule that is not checked out.
    pub program: Option<Result<Program>>,
    module: OnceLock<Result<(Arc<Module>, LoadVisibility)>>,
}

/// The `.bzl` files behind a file, directly or not.
#[derive(Default)]
pub(super) struct TransitiveLoads {
    pub files: Vec<Arc<Bzl>>,
    pub inputs: Arc<[Input]>,
    pub has_externals: bool,
    /// The external repositories that are loaded from.
    pub repositories: BTreeSet<String>,
    pub reads_existing_rules: bool,
}

impl Loader {
    /// `models` holds the text of the user's own models.
    pub fn new(tree: Tree, layout: RepoTable, models: &BTreeMap<String, Vec<u8>>) -> Arc<Self> {
        Arc::new(Self {
            tree,
            layout: Arc::new(layout),
            models: Models::new(models.clone()),
            files: RwLock::default(),
            closures: RwLock::default(),
            npm_locks: Mutex::default(),
            bytes: AtomicUsize::new(0),
            failure: Mutex::default(),
        })
    }

    /// The loader for another tree with the same layout. It keeps what it has evaluated, unless some file differs.
    pub fn moved_to(
        mut self,
        tree: Tree,
        mut has_changed: impl FnMut(&Input) -> error::Result<bool>,
    ) -> error::Result<Arc<Self>> {
        let inputs = self
            .files
            .get_mut()
            .values()
            .flat_map(|bzl| &bzl.inputs)
            .chain(self.npm_locks.get_mut().keys());
        if inputs
            .map(&mut has_changed)
            .process_results(|mut changes| changes.any(|changed| changed))?
        {
            return Ok(Self::new(
                tree,
                RepoTable::clone(&self.layout),
                &self.models.own,
            ));
        }
        Ok(Arc::new(Self { tree, ..self }))
    }

    /// Fails if git did, at any point so far.
    pub fn check(&self) -> error::Result<()> {
        self.failure.lock().clone().map_or(Ok(()), Err)
    }

    pub(super) fn or_note_failure<T: Default>(&self, result: error::Result<T>) -> T {
        result.unwrap_or_else(|problem| {
            self.failure.lock().get_or_insert(problem);
            T::default()
        })
    }

    pub(super) fn probe(&self, path: &str) -> (Option<Entry>, Input) {
        self.or_note_failure(Input::probe(&self.tree, path))
    }

    /// A Starlark file. One byte past the limit is enough for the parser to refuse it.
    pub(super) fn source(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read_start(file, budget::MAX_FILE_BYTES + 1))
    }

    pub(super) fn read(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read(file, budget::MAX_FILE_BYTES))
    }

    /// For a lock file or a patch, which may be far larger than what people write.
    pub(super) fn read_large(&self, file: &Entry) -> Vec<u8> {
        self.or_note_failure(self.tree.read(file, MAX_LOCK_BYTES))
    }

    /// The text of a file, if there is one.
    pub(super) fn text(&self, path: &str, inputs: &mut impl Extend<Input>) -> Option<Vec<u8>> {
        self.file(path, inputs).map(|file| self.read(&file))
    }

    pub(super) fn file(&self, path: &str, inputs: &mut impl Extend<Input>) -> Option<Entry> {
        let (entry, input) = self.probe(path);
        inputs.extend([input]);
        entry.filter(|entry| entry.kind.is_file())
    }

    /// What a directory holds. Only the names and kinds are recorded as read, and not the contents.
    pub(super) fn entries(&self, directory: &str, inputs: &mut impl Extend<Input>) -> Vec<Entry> {
        inputs.extend([self.probe(&label::join(directory, Input::LISTING)).1]);
        self.or_note_failure(super::package::entries(&self.tree, directory))
    }

    fn bzl(&self, label: &str) -> Option<Arc<Bzl>> {
        if let Some(bzl) = self.files.read().get(label) {
            return Some(bzl.clone());
        }
        let bzl = match self.layout.generated_text(label) {
            Some(text) => {
                let program = Some(self.compile(Source {
                    path: label.into(),
                    text: text.into(),
                }));
                Bzl {
                    place: LabelContext::of(&self.layout, label),
                    inputs: Vec::new(),
                    program,
                    module: OnceLock::new(),
                }
            }
            None => self.read_bzl(label, self.layout.path_of(label)?),
        };
        Some(
            self.files
                .write()
                .entry(label.to_owned())
                .or_insert(Arc::new(bzl))
                .clone(),
        )
    }

    fn compile(&self, source: Source) -> Result<Program> {
        budget::with_new_budget(|| {
            Program::compile(source, Dialect::Bzl, &BazelConventions, &|name| {
                builtins::in_bzl(self, false, name)
            })
        })
    }

    fn read_bzl(&self, label: &str, path: String) -> Bzl {
        let (entry, input) = self.probe(&path);
        // The folders from the file's own up to its label's. Only the last may be a package, and it must be one.
        let (repository, _, name) = label::split(label);
        let folders = label::ancestors(&path)
            .skip(1)
            .take(name.split('/').count())
            .filter(|_| entry.is_some());
        let mut inputs: Vec<Input> = folders
            .map(|folder| self.probe(&label::join(folder, Input::ANY_BUILD_FILE)).1)
            .collect();
        let is_package = |input: &Input| {
            input.fingerprint != 0
                && !self
                    .layout
                    .hides_package(repository, label::parent(&input.path))
        };
        let is_boundary = |input: &Input| {
            let directory = label::parent(&input.path);
            is_package(input) && !self.layout.is_optional_package(repository, directory)
        };
        let is_in_package = inputs
            .split_last()
            .is_some_and(|(own, between)| is_package(own) && !between.iter().any(is_boundary));
        inputs.insert(0, input);
        let refusal = |why: String| {
            Some(Err(Error::new(
                ErrorKind::Load,
                format!("cannot load {label}: {why}"),
            )))
        };
        let program = match entry {
            Some(entry) if entry.kind.is_file() && !is_in_package => {
                refusal(format!("{path} is not in that package"))
            }
            Some(entry) if entry.kind.is_file() => Some(self.compile(Source {
                text: self.source(&entry),
                path,
            })),
            Some(Entry {
                kind: Kind::Submodule,
                ..
            }) => None,
            _ => refusal(format!("there is no file {path}")),
        };
        Bzl {
            place: LabelContext::of(&self.layout, label),
            inputs,
            program,
            module: OnceLock::new(),
        }
    }

    /// The files with these canonical labels and all that they load, whether or not they evaluate.
    pub(super) fn behind(&self, labels: Vec<String>) -> Arc<TransitiveLoads> {
        if let Some(behind) = self.closures.read().get(&labels) {
            return behind.clone();
        }
        let (mut behind, mut pending, mut seen) = (
            TransitiveLoads::default(),
            labels.clone(),
            HashSet::default(),
        );
        while let Some(label) = pending.pop() {
            match self.bzl(&label) {
                Some(bzl) if seen.insert(label.clone()) => {
                    if let Some(Ok(program)) = &bzl.program {
                        pending.extend(loaded_labels(program, &bzl.place));
                        behind.reads_existing_rules |= reads_existing_rules(program);
                    }
                    behind.files.push(bzl);
                }
                Some(_) => {}
                None => {
                    behind.has_externals = true;
                    behind.repositories.insert(label::split(&label).0.into());
                }
            }
        }
        behind.files.sort_by(|a, b| {
            a.inputs
                .cmp(&b.inputs)
                .then_with(|| a.place.label().cmp(&b.place.label()))
        });
        behind.inputs = behind
            .files
            .iter()
            .flat_map(|bzl| &bzl.inputs)
            .cloned()
            .collect();
        self.closures
            .write()
            .entry(labels)
            .or_insert(Arc::new(behind))
            .clone()
    }

    /// The value of each symbol that a program loads. `chain` holds the files that are waiting for it.
    pub(super) fn symbols(
        &self,
        program: &Program,
        place: &LabelContext,
        chain: &mut Vec<String>,
    ) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for load in &program.loads {
            budget::nested(|| self.load(load, place, chain, &mut values))
                .map_err(|error| error.unwind().at(&program.source, load.span))?;
        }
        Ok(values)
    }

    fn load(
        &self,
        load: &Load,
        place: &LabelContext,
        chain: &mut Vec<String>,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        let written = Written::parse(&load.module);
        let label = place
            .canonical(written.ok_or_else(|| Error::new(ErrorKind::Load, "this is not a label"))?);
        // A model's loads mean other models, also when the workspace is that ruleset.
        let module = if place.is_model() {
            None
        } else {
            self.module(&label, Some(place), chain)?
        };
        for symbol in &load.symbols {
            let name = &symbol.exported;
            values.push(match &module {
                Some(module) => module
                    .exported(name)
                    .filter(|_| !name.starts_with('_'))
                    .ok_or_else(|| {
                        Error::new(
                            ErrorKind::Load,
                            format!("{} has no public symbol `{name}`", module.source.path),
                        )
                    })?,
                None => self
                    .modelled(&label, name, chain)?
                    .unwrap_or_else(|| Unknown::symbol(&label, name)),
            });
        }
        Ok(())
    }

    /// Returns nothing for a file that is not on this machine.
    pub(super) fn module(
        &self,
        label: &str,
        from: Option<&LabelContext>,
        chain: &mut Vec<String>,
    ) -> Result<Option<Arc<Module>>> {
        let Some(bzl) = self.bzl(label) else {
            return Ok(None);
        };
        let Some(program) = &bzl.program else {
            return Ok(None);
        };
        let program = program.as_ref().map_err(Error::clone)?;
        let (module, visibility) = self.once(&bzl.module, program, &bzl.place, chain)?;
        if from.is_some_and(|from| !visibility.admits(&bzl.place, from)) {
            return Err(Error::runtime(format!(
                "{label} is not visible to this package"
            )));
        }
        Ok(Some(module.clone()))
    }

    /// A file whose absence is no fault.
    pub(super) fn prelude(&self, label: &str) -> Option<Result<Arc<Module>>> {
        self.bzl(label)
            .filter(|bzl| bzl.inputs.iter().any(|input| input.fingerprint != 0))?;
        self.module(label, None, &mut Vec::new()).transpose()
    }

    /// No lock is held while the loads are evaluated, so threads cannot wait for each other in a cycle.
    pub(super) fn once<'m>(
        &self,
        slot: &'m OnceLock<Result<(Arc<Module>, LoadVisibility)>>,
        program: &Program,
        place: &Arc<LabelContext>,
        chain: &mut Vec<String>,
    ) -> Result<&'m (Arc<Module>, LoadVisibility)> {
        if let Some(done) = slot.get() {
            return done.as_ref().map_err(Error::clone);
        }
        let path = &program.source.path;
        if let Some(start) = chain.iter().position(|other| other == path) {
            return Err(Error::new(
                ErrorKind::Load,
                format!("load cycle: {} -> {path}", chain[start..].join(" -> ")),
            ));
        }
        chain.push(path.clone());
        let loaded = self.symbols(program, place, chain);
        chain.pop();
        let loaded = loaded?;
        let run = || {
            let mut visibility = LoadVisibility::default();
            let (module, bytes) = budget::with_new_budget(|| {
                let module = Thread::new(&mut visibility, &BazelConventions).run(
                    program,
                    loaded,
                    place.clone(),
                );
                (module, budget::bytes_used())
            });
            if self.bytes.fetch_add(bytes, Relaxed) + bytes > MAX_BZL_BYTES {
                let what = format!(
                    "the .bzl files allocate more than {} MiB together",
                    MAX_BZL_BYTES >> 20
                );
                self.or_note_failure::<()>(Err(
                    error::Error::past_limit(what).hint("make them compute less")
                ));
            }
            Ok((module?, visibility))
        };
        self.check()
            .map_err(|problem| Error::runtime(problem.message))?;
        slot.get_or_init(run).as_ref().map_err(Error::clone)
    }
}

pub(super) fn loaded_labels(program: &Program, place: &LabelContext) -> Vec<String> {
    program
        .loads
        .iter()
        .filter_map(|load| place.resolve(&load.module).ok())
        .collect()
}

/// Keeping each rule's attributes is costly, so only packages that may ask for them do.
pub(super) fn reads_existing_rules(program: &Program) -> bool {
    program.source.text.contains_str("existing_rule")
}

impl TransitiveLoads {
    /// Changes with the code of any of the files, but not with comments or layout.
    pub fn digest(&self) -> u64 {
        let code = |bzl: &Arc<Bzl>| {
            bzl.program
                .as_ref()
                .and_then(|program| program.as_ref().ok())
                .map(Program::digest)
        };
        let digests: Vec<_> = self
            .files
            .iter()
            .map(|bzl| code(bzl).unwrap_or_else(|| Digest::of(&bzl.inputs)))
            .collect();
        Digest::of(digests)
    }

    /// A hash of the unknown conditions under which any of the files that have run fails to load.
    pub fn assumptions(&self) -> u64 {
        let modules = self
            .files
            .iter()
            .filter_map(|bzl| bzl.module.get()?.as_ref().ok());
        modules
            .filter_map(|(module, _)| module.failure_conditions.get())
            .fold(0, |sum, one| sum.wrapping_add(*one))
    }

    pub fn programs(&self) -> impl Iterator<Item = (&Program, &Arc<LabelContext>)> {
        self.files
            .iter()
            .filter_map(|bzl| Some((bzl.program.as_ref()?.as_ref().ok()?, &bzl.place)))
    }
}
