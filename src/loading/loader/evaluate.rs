//! Evaluates loaded files, each after the files that it loads.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bstr::ByteSlice;

use super::cache::Loader;
use super::file::{BzlFile, EvaluatedFile};
use crate::error;
use crate::label::{Label, RepoName, WrittenLabel};
use crate::loading::context::LabelContext;
use crate::loading::conventions::BazelConventions;
use crate::loading::models::{self, ModelSource};
use crate::loading::values::LoadVisibility;
use crate::starlark::{
    Error, ErrorKind, Load, Module, Program, Result, Thread, Unknown, Value, budget,
};

/// What all `.bzl` files may allocate together, since they stay in memory.
const MAX_BZL_BYTES: usize = 2 * budget::MAX_BYTES;

impl Loader {
    /// Returns the value of each symbol that a program loads, in order.
    pub fn loaded_values(&self, program: &Program, context: &LabelContext) -> Result<Vec<Value>> {
        LoadStack::new(self).loaded_values(program, context)
    }

    /// Evaluates a `.bzl` file, whatever its visibility. Returns `None` for a file that is not on
    /// this machine.
    pub fn module(&self, label: &Label) -> Result<Option<Arc<Module>>> {
        LoadStack::new(self).module(label, None)
    }

    /// Evaluates a `.bzl` file whose absence is no mistake.
    pub fn optional_module(&self, label: &Label) -> Result<Option<Arc<Module>>> {
        match self.file(label) {
            Some(file) if file.inputs.iter().any(|input| input.is_yes()) => self.module(label),
            _ => Ok(None),
        }
    }

    /// Returns the value that a model gives a symbol of an external file, if one describes it.
    pub fn modelled_symbol(&self, file: &Label, symbol: &str) -> Result<Option<Value>> {
        LoadStack::new(self).modelled_symbol(file, symbol)
    }

    /// Fails if one of the user's models does not evaluate.
    pub fn check_models(&self) -> error::Result<()> {
        for (name, text) in &self.user_models {
            let model = self.model(RepoName::new(name), ModelSource::of_user(name, text));
            if let Err(error) = LoadStack::new(self).evaluate(&model) {
                return Err(error::Error::workspace(error.message())
                    .detail(error.excerpt())
                    .hint("fix the model"));
            }
        }
        Ok(())
    }

    /// Runs a file whose loads have the values `loaded`, with a budget of its own.
    fn run(&self, file: &BzlFile, program: &Program, loaded: Vec<Value>) -> Result<EvaluatedFile> {
        let mut visibility = LoadVisibility::default();
        let module = budget::with_new_budget(|| {
            let mut thread = Thread::new(&mut visibility, &BazelConventions);
            let module = thread.run(program, loaded, file.context.clone());
            self.count_allocation(budget::bytes_used());
            module
        })?;
        Ok(EvaluatedFile { module, visibility })
    }

    /// Adds to what all files have allocated. Passing the limit fails the whole run, since which
    /// file passes it depends on the order in which threads get to them.
    fn count_allocation(&self, bytes: usize) {
        let earlier = self.allocated_bytes.fetch_add(bytes, Ordering::Relaxed);
        if earlier + bytes > MAX_BZL_BYTES {
            let limit = MAX_BZL_BYTES >> 20;
            let what = format!("the .bzl files allocate more than {limit} MiB together");
            let error = error::Error::past_limit(what).hint("make them compute less");
            self.reader.note_failure(error);
        }
    }
}

/// One thread's way down through `load` statements.
struct LoadStack<'l> {
    loader: &'l Loader,
    /// The paths of the files that are waiting for their loads, the outermost first.
    waiting: Vec<String>,
}

impl<'l> LoadStack<'l> {
    fn new(loader: &'l Loader) -> Self {
        Self {
            loader,
            waiting: Vec::new(),
        }
    }

    fn loaded_values(&mut self, program: &Program, context: &LabelContext) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for load in &program.loads {
            budget::nested(|| self.load(load, context, &mut values))
                .map_err(|error| error.unwind().at(&program.source, load.span))?;
        }
        Ok(values)
    }

    /// Adds the value of each symbol in one `load` statement.
    fn load(&mut self, load: &Load, context: &LabelContext, values: &mut Vec<Value>) -> Result<()> {
        let Some(written) = WrittenLabel::parse(&load.module) else {
            return Err(Error::new(ErrorKind::Load, "this is not a label"));
        };
        let label = context.canonical(written);
        // A model's loads mean other models, even when the workspace is that very ruleset.
        let module = if context.is_model() {
            None
        } else {
            self.module(&label, Some(context))?
        };
        for symbol in &load.symbols {
            let name = &symbol.exported;
            values.push(match &module {
                Some(module) => public_symbol(module, name)?,
                None if !context.is_model() && context.repos.is_contradicted(&label, name) => {
                    Unknown::symbol(&label, name)
                }
                None => match self.modelled_symbol(&label, name)? {
                    Some(value) => value,
                    None => Unknown::symbol(&label, name),
                },
            });
        }
        Ok(())
    }

    /// Evaluates a file that is on this machine, and checks that `user` may load it.
    fn module(
        &mut self,
        label: &Label,
        user: Option<&LabelContext>,
    ) -> Result<Option<Arc<Module>>> {
        let Some(file) = self.loader.file(label) else {
            return Ok(None);
        };
        let Some(evaluated) = self.evaluate(&file)? else {
            return Ok(None);
        };
        if let Some(user) = user
            && !evaluated.visibility.admits(&file.context, user)
        {
            let message = format!("{label} is not visible to this package");
            return Err(Error::runtime(message));
        }
        Ok(Some(evaluated.module.clone()))
    }

    fn modelled_symbol(&mut self, file: &Label, symbol: &str) -> Result<Option<Value>> {
        let loader = self.loader;
        let is_loading = |path: &str| self.waiting.iter().any(|waiting| waiting == path);
        for source in models::candidates(file, &loader.repos, &loader.user_models, is_loading) {
            // A search of the text saves evaluating the models that cannot have the symbol.
            if !source.text.contains_str(symbol) {
                continue;
            }
            let model = loader.model(file.repo(), source);
            if let Some(evaluated) = self.evaluate(&model)?
                && let Some(value) = evaluated.module.exported(symbol)
            {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Runs a file, unless some thread has. Returns `None` if it has no code.
    fn evaluate<'f>(&mut self, file: &'f BzlFile) -> Result<Option<&'f EvaluatedFile>> {
        let program = match &file.program {
            Some(Ok(program)) => program,
            Some(Err(error)) => return Err(error.clone()),
            None => return Ok(None),
        };
        let outcome = match file.evaluated.get() {
            Some(outcome) => outcome,
            None => {
                // The loads are evaluated before the cell is locked, so that threads cannot wait
                // for each other in a cycle.
                let loaded = self.values_loaded_by(program, &file.context)?;
                if let Err(failure) = self.loader.reader.check() {
                    return Err(Error::runtime(failure.message));
                }
                let run = || self.loader.run(file, program, loaded);
                file.evaluated.get_or_init(run)
            }
        };
        outcome.as_ref().map(Some).map_err(Error::clone)
    }

    /// Evaluates the loads of a file that is itself being loaded, and fails on a cycle.
    fn values_loaded_by(
        &mut self,
        program: &Program,
        context: &LabelContext,
    ) -> Result<Vec<Value>> {
        let path = &program.source.path;
        if let Some(start) = self.waiting.iter().position(|waiting| waiting == path) {
            let cycle = self.waiting[start..].join(" -> ");
            let message = format!("load cycle: {cycle} -> {path}");
            return Err(Error::new(ErrorKind::Load, message));
        }
        self.waiting.push(path.clone());
        let loaded = self.loaded_values(program, context);
        self.waiting.pop();
        loaded
    }
}

/// Returns a symbol that other files may load from a module.
fn public_symbol(module: &Module, name: &str) -> Result<Value> {
    match module.exported(name) {
        Some(value) if !name.starts_with('_') => Ok(value),
        _ => {
            let message = format!("{} has no public symbol `{name}`", module.source.path);
            Err(Error::new(ErrorKind::Load, message))
        }
    }
}
