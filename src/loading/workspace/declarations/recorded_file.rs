//! Runs one MODULE.bazel, WORKSPACE or REPO.bazel file, and keeps the calls that it makes.

use std::sync::Arc;

use crate::label::{Label, LabelBuf, RepoPathBuf};
use crate::loading::builtins;
use crate::loading::context::LabelContext;
use crate::loading::conventions::{BazelConventions, compile};
use crate::loading::loader::{Loader, TransitiveLoads, loaded_labels};
use crate::loading::values::{Call, Calls, Recorder};
use crate::starlark::{Dialect, Error, Program, Provenance, Source, Thread, Value, budget};

/// The kinds of file that describe a workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// `MODULE.bazel`, or a file that it includes.
    Module,
    /// `WORKSPACE`, under any of its names.
    Workspace,
    /// `REPO.bazel`
    Repo,
}

/// What one file did, as far as it ran.
pub struct RecordedFile {
    pub kind: FileKind,
    pub path: RepoPathBuf,
    pub label: LabelBuf,
    pub context: Arc<LabelContext>,
    /// Its code, if it compiles.
    pub program: Option<Program>,
    pub loads: Arc<TransitiveLoads>,
    /// Its calls to Bazel's functions, to repository rules and to the tags of extensions, in order.
    pub calls: Vec<Call>,
    /// Its calls to macros of external repositories, such as `go_rules_dependencies()`.
    pub unknown_calls: Vec<Provenance>,
    /// The error that stopped it, if one did.
    pub failure: Option<Error>,
}

impl RecordedFile {
    /// Runs the file with this label, path and text.
    pub fn run(
        loader: &Loader,
        kind: FileKind,
        label: &Label,
        path: RepoPathBuf,
        text: Vec<u8>,
    ) -> RecordedFile {
        let source = Source {
            path: path.to_string(),
            text,
        };
        let mut file = RecordedFile {
            kind,
            path,
            label: label.to_owned(),
            context: LabelContext::of(&loader.repos, label),
            program: None,
            loads: Arc::default(),
            calls: Vec::new(),
            unknown_calls: Vec::new(),
            failure: None,
        };
        match compile(source, Dialect::Build, &predeclared) {
            Ok(program) => file.record(loader, program),
            Err(error) => file.failure = Some(error),
        }
        file
    }

    fn record(&mut self, loader: &Loader, program: Program) {
        self.loads = loader.transitive_loads(loaded_labels(&program, &self.context));
        let mut calls = Calls::default();
        let mut thread = Thread::new(&mut calls, &BazelConventions);
        let outcome = budget::with_new_budget(|| {
            let loaded = loader.loaded_values(&program, &self.context)?;
            thread.run(&program, loaded, self.context.clone())
        });
        let unknown_calls = thread.unknown_calls.into_iter();
        self.unknown_calls = unknown_calls.map(|call| call.provenance).collect();
        self.calls = calls.0;
        self.failure = outcome.err();
        self.program = Some(program);
    }

    /// Its calls to one of Bazel's own functions.
    pub fn calls_to<'f>(&'f self, function: &'f str) -> impl Iterator<Item = &'f Call> {
        self.calls.iter().filter(move |call| call.is_to(function))
    }

    pub fn is_in_main_repo(&self) -> bool {
        self.context.repo().is_main()
    }
}

/// The value of a name that such a file does not define. Every name has one.
fn predeclared(name: &str) -> Option<Value> {
    if name == "__workspace_dir__" {
        return Some(Value::string("."));
    }
    builtins::in_every_file(name).or_else(|| Some(Value::object(Recorder(name.into()))))
}
