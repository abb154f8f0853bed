//! The state of one evaluation, which every builtin is handed.
//!
//! A [`Thread`] runs one file. It leads builtins to their host, knows under which unknown
//! conditions the current code runs, and gathers what the host must learn afterwards. The methods
//! that run code on it are in `eval`.

use std::any::Any;
use std::sync::Arc;

use super::provenance::Provenance;
use super::types::{CrossFileCall, Module, Thread};
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Error, Result};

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
            stand_in_arguments: Vec::new(),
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
