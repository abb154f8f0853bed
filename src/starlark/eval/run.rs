//! The two ways in which a host starts evaluation: running a file, and calling one of its functions
//! afterwards.
//!
//! Either freezes all values made so far, so everything that the file loads must have run first.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::frame::Frame;
use crate::starlark::error::Result;
use crate::starlark::syntax::Program;
use crate::starlark::syntax::ast::Stmt;
use crate::starlark::value::{ActiveCall, Args, Epoch, Module, Thread, Value};

impl Thread<'_> {
    /// Runs a file, and returns its globals.
    ///
    /// `loaded` holds the value of each symbol of each `load` statement, in order. Builtins reach
    /// `context` through [`Thread::context`] whenever code of this file runs, on any thread.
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
            // A BUILD file has no globals: it loads into locals.
            loaded_count: loaded.len().min(program.globals.len()),
            globals: program.globals.iter().map(|_| OnceLock::new()).collect(),
            context,
            failure_conditions: OnceLock::new(),
            _interner: program.interner.clone(),
        });
        self.call_stack = vec![ActiveCall {
            module: module.clone(),
            code_address: 0,
        }];

        let mut frame = Frame::new(module, program.local_count);
        let mut loaded = loaded.into_iter();
        for statement in &program.body {
            if let Stmt::Load(index) = statement {
                for (symbol, value) in program.loads[*index].symbols.iter().zip(&mut loaded) {
                    self.store(&mut frame, &symbol.local, value)?;
                }
            } else {
                self.run_statement(&mut frame, statement)?;
            }
        }
        frame
            .module
            .failure_conditions
            .get_or_init(|| self.failure_conditions);
        Ok(frame.module)
    }

    /// Calls a function of a file that has run, with one argument, as a later phase of Bazel would.
    pub fn apply(&mut self, function: &Value, argument: Value) -> Result<Value> {
        Epoch::start_file();
        self.call(function, Args::positional([argument]))
    }
}
