//! Runs programs.
//!
//! An operation that meets an unknown fails with [`ErrorKind::Unknown`], and the evaluator makes an unknown result of
//! its operands. So the library needs no special cases. Choices on an unknown are in `choice.rs`.

mod args;
mod builtin;
mod choice;
mod expressions;
mod frame;
mod function;
mod operators;
mod statements;

use std::any::Any;
use std::sync::{Arc, OnceLock};

pub use args::{Args, OptionalArg};
pub use builtin::{Builtin, Effect};
use choice::PathCondition;
use frame::Frame;
pub use function::Function;
pub use operators::{binary, bounds, member, position};

use super::syntax::ast::Stmt;
use super::value::{Epoch, Interner};
use super::{Conventions, Error, ErrorKind, Name, Program, Provenance, Result, Source, Value};

/// The globals of a file that has run. Its functions work only while it is alive.
pub struct Module {
    pub source: Arc<Source>,
    names: Vec<Name>,
    /// How many of the first names come from `load` statements.
    loaded: usize,
    globals: Box<[OnceLock<Value>]>,
    context: Arc<dyn Any + Send + Sync>,
    /// [`Thread::assumptions`], once the file has run.
    pub failure_conditions: OnceLock<u64>,
    _interner: Interner,
}

impl Module {
    /// A global that the file itself defines.
    pub fn exported(&self, name: &str) -> Option<Value> {
        self.find(name, self.loaded)
    }

    /// A global that the file defines or loads.
    pub fn global(&self, name: &str) -> Option<Value> {
        self.find(name, 0)
    }

    /// The context that the host ran the file with, if it has this type.
    pub fn context<T: Any>(&self) -> Option<&T> {
        self.context.downcast_ref()
    }

    fn find(&self, name: &str, first: usize) -> Option<Value> {
        let slot = first + self.names[first..].iter().position(|other| other == name)?;
        self.globals[slot].get().cloned()
    }
}

/// The evaluation of one file.
pub struct Thread<'h> {
    host: &'h mut dyn Any,
    pub(super) conventions: &'static dyn Conventions,
    /// The file being run, then the file of each call that has not returned, with the address of the function's code.
    stack: Vec<(Arc<Module>, usize)>,
    /// The calls that went into another file and have not returned, outermost first.
    cross_file_calls: Vec<CrossFileCall>,
    /// Set while running code that may not run in Bazel.
    doubt: Option<PathCondition>,
    /// An empty list whose memory the next call can use.
    spare: Vec<Value>,
    /// Calls to unknown functions, which may have done anything.
    pub unknown_calls: Vec<UnknownCall>,
    /// A hash of the unknown conditions under which the program calls `fail`.
    pub failure_conditions: u64,
}

/// A call of a function from another file, with the arguments that Bazel's macros take by convention.
pub struct CrossFileCall {
    /// The file that defines the function.
    pub callee: Arc<Module>,
    pub name: Option<Value>,
    pub tags: Option<Value>,
}

pub struct UnknownCall {
    pub callee: Provenance,
    /// Its argument `name`, if that is known text.
    pub name: Option<Name>,
    /// The file and line, for a file's first such call.
    pub location: Option<String>,
    /// Of the callee, the arguments and the conditions under which it is made.
    pub provenance: Provenance,
}

impl<'h> Thread<'h> {
    /// Builtins reach `host` through [`Thread::host`].
    pub fn new(host: &'h mut dyn Any, conventions: &'static dyn Conventions) -> Self {
        Self {
            host,
            conventions,
            stack: Vec::new(),
            cross_file_calls: Vec::new(),
            doubt: None,
            spare: Vec::new(),
            unknown_calls: Vec::new(),
            failure_conditions: 0,
        }
    }

    /// `loaded` holds the value of each symbol of each `load` statement, in order. Builtins reach `context` through
    /// [`Thread::context`] while code of this file runs.
    pub fn run(
        &mut self,
        program: &Program,
        loaded: Vec<Value>,
        context: Arc<dyn Any + Send + Sync>,
    ) -> Result<Arc<Module>> {
        Epoch::start_file();
        let module = Arc::new(Module {
            source: program.source.clone(),
            names: program.globals.clone(),
            loaded: loaded.len().min(program.globals.len()),
            globals: program.globals.iter().map(|_| OnceLock::new()).collect(),
            context,
            failure_conditions: OnceLock::new(),
            _interner: program.interner.clone(),
        });
        self.stack = vec![(module.clone(), 0)];
        let mut frame = Frame::new(module, program.locals);
        let mut loaded = loaded.into_iter();
        for statement in &program.body {
            if let Stmt::Load(index) = statement {
                for (symbol, value) in program.loads[*index].symbols.iter().zip(&mut loaded) {
                    self.store(&mut frame, &symbol.local, value)?;
                }
            }
            self.statement(&mut frame, statement)?;
        }
        frame
            .module
            .failure_conditions
            .get_or_init(|| self.failure_conditions);
        Ok(frame.module)
    }

    /// Calls a function of a file that has run, as a later phase of Bazel would.
    pub fn apply(&mut self, function: &Value, argument: Value) -> Result<Value> {
        Epoch::start_file();
        self.call(function, Args::positional([argument]))
    }

    pub fn host<T: Any>(&mut self) -> Option<&mut T> {
        self.host.downcast_mut()
    }

    /// The file whose code is running.
    pub fn module(&self) -> Option<Arc<Module>> {
        self.stack.last().map(|(module, _)| module.clone())
    }

    /// The context of the file whose code is running.
    pub fn context<T: Any + Send + Sync>(&self) -> Result<Arc<T>> {
        let context = self
            .stack
            .last()
            .and_then(|(module, _)| module.context.clone().downcast().ok());
        context.ok_or_else(|| Error::runtime("this function is not available here"))
    }

    /// The calls that went into another file and have not returned, outermost first.
    pub fn cross_file_calls(&self) -> &[CrossFileCall] {
        &self.cross_file_calls
    }

    /// The unknown conditions under which the current code runs, if any.
    pub fn path_condition(&self) -> Option<Arc<Provenance>> {
        self.doubt.as_ref().map(|doubt| doubt.condition.clone())
    }
}

/// Falls back to `otherwise` if the operation met an unknown.
#[inline]
fn or_unknown<T>(result: Result<T>, otherwise: impl FnOnce() -> Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unknown => otherwise(),
        result => result,
    }
}
