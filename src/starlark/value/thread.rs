//! The state of one evaluation, which every builtin is handed.
//!
//! A [`Thread`] runs one file. It leads builtins to their host, knows under which unknown
//! conditions the current code runs, and gathers what the host must learn afterwards. The methods
//! that run code on it are in `eval`.

use std::any::Any;
use std::sync::Arc;

use super::epoch::Epoch;
use super::module::Module;
use super::provenance::Provenance;
use super::types::{Name, Value};
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Error, Result};

/// The evaluation of one file. The name is Starlark's own, and no thread is spawned.
pub struct Thread<'h> {
    host: &'h mut dyn Any,
    pub(in crate::starlark) conventions: &'static dyn Conventions,
    /// The top level of the file, then each call of a Starlark function that has not returned.
    pub(in crate::starlark) call_stack: Vec<ActiveCall>,
    pub(in crate::starlark) cross_file_calls: Vec<CrossFileCall>,
    /// Set while the current code may not run in Bazel.
    pub(in crate::starlark) condition: Option<PathCondition>,
    /// An empty vector whose memory the next call can use for its positional arguments.
    pub(in crate::starlark) spare_arguments: Vec<Value>,
    /// The calls to unknown functions so far, which may have done anything.
    pub unknown_calls: Vec<UnknownCall>,
    /// A hash of the unknown conditions under which the program calls `fail`. Evaluation assumes
    /// that none of them holds, so this is the only trace that a change to one of them leaves.
    pub failure_conditions: u64,
}

/// An entry of the call stack.
pub struct ActiveCall {
    /// The file that the running code is written in.
    pub module: Arc<Module>,
    /// The address of the function's code, by which recursion is found. It is 0 for the top level.
    pub code_address: usize,
}

/// A call of a function that is written in another file than its caller.
pub struct CrossFileCall {
    /// The file that defines the function.
    pub callee: Arc<Module>,
    /// The argument `name`, which macros take by convention.
    pub name: Option<Value>,
    /// The argument `tags`, which macros pass on to their targets by convention.
    pub tags: Option<Value>,
}

/// The choices on unknown values that lead to the code which is now running.
#[derive(Clone)]
pub struct PathCondition {
    /// The unknown symbols that decide those choices, and a digest of the sides taken.
    pub provenance: Arc<Provenance>,
    /// When the innermost side was entered. Other sides can see the containers that are older.
    pub since: Epoch,
}

/// A call to a function that is unknown.
pub struct UnknownCall {
    pub callee: Provenance,
    /// The argument `name`, if that is a known string.
    pub name: Option<Name>,
    /// The file and line, as `path:line`. Only a thread's first unknown call has them.
    pub location: Option<String>,
    /// The provenance of the callee, the arguments and the path condition together.
    pub provenance: Provenance,
}

impl<'h> Thread<'h> {
    /// Makes a thread on which builtins reach `host` through [`Thread::host`].
    pub fn new(host: &'h mut dyn Any, conventions: &'static dyn Conventions) -> Self {
        Self {
            host,
            conventions,
            call_stack: Vec::new(),
            cross_file_calls: Vec::new(),
            condition: None,
            spare_arguments: Vec::new(),
            unknown_calls: Vec::new(),
            failure_conditions: 0,
        }
    }

    /// Returns the host, if it has the type `T`.
    pub fn host<T: Any>(&mut self) -> Option<&mut T> {
        self.host.downcast_mut()
    }

    /// Returns the file whose code is running. Within a function, that is the function's file.
    pub fn module(&self) -> Option<Arc<Module>> {
        Some(self.call_stack.last()?.module.clone())
    }

    /// Returns the context that the host gave for the file whose code is running. It fails unless
    /// that has the type `T`.
    pub fn context<T: Any + Send + Sync>(&self) -> Result<Arc<T>> {
        if let Some(call) = self.call_stack.last()
            && let Ok(context) = call.module.context.clone().downcast()
        {
            return Ok(context);
        }
        Err(Error::runtime("this function is not available here"))
    }

    /// Returns the calls that went into another file and have not returned, outermost first.
    pub fn cross_file_calls(&self) -> &[CrossFileCall] {
        &self.cross_file_calls
    }

    /// Returns the unknown conditions under which the current code runs, or `None` if it is sure
    /// to run.
    pub fn path_condition(&self) -> Option<Arc<Provenance>> {
        Some(self.condition.as_ref()?.provenance.clone())
    }

    /// Combines the provenance of something that happens now with the path condition.
    pub(super) fn under_path_condition(&self, provenance: Provenance) -> Provenance {
        match &self.condition {
            Some(condition) => provenance.combine(&condition.provenance),
            None => provenance.combine(&Provenance::default()),
        }
    }
}
