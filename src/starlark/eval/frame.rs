//! The state of one call: its local variables, and its paths that have left early.
//!
//! The top level of a file has a frame too. Variables are slots that the resolver has numbered, so
//! saving all of them before a choice is one copy of a vector.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::starlark::error::{Error, Result, bail};
use crate::starlark::syntax::ast::{Binding, Expr, ExprKind, Variable};
use crate::starlark::value::{Module, Provenance, Value};

/// A call that has not returned.
pub struct Frame {
    /// The file that the running code is written in.
    pub module: Arc<Module>,
    pub slots: Vec<Slot>,
    pub exits: EarlyExits,
}

/// A variable that a function shares with those nested in it. It is `None` until it is assigned.
pub type SharedVariable = Arc<Mutex<Option<Value>>>;

/// A local variable.
#[derive(Clone)]
pub enum Slot {
    /// One that only this frame sees. It is `None` until it is assigned.
    Own(Option<Value>),
    /// One that a nested function has captured. Cloning the slot does not copy the variable.
    Shared(SharedVariable),
}

/// One way through the code, and what it ended with: a result, or the variables.
pub struct Path<T> {
    /// The path condition at its end.
    pub condition: Arc<Provenance>,
    pub outcome: T,
}

/// The paths that left early while others went on. Each waits here until evaluation reaches the
/// place where it was headed, and is then joined with the others.
#[derive(Default)]
pub struct EarlyExits {
    /// Headed for the end of the function.
    pub returned: Vec<Path<Value>>,
    /// Headed for the end of the innermost loop.
    pub broke: Vec<Path<Vec<Slot>>>,
    /// Headed for the end of the current pass of the innermost loop.
    pub continued: Vec<Path<Vec<Slot>>>,
    /// The error of the last path that called `fail`. It is raised only if no path returns.
    pub failure: Option<Error>,
}

impl EarlyExits {
    /// Returns how many paths are waiting. A path that failed is not one of them.
    pub fn count(&self) -> usize {
        self.returned.len() + self.broke.len() + self.continued.len()
    }
}

/// How a statement or a block ended.
pub enum Flow {
    /// It ran to its end, and the next statement follows.
    Next,
    Break,
    Continue,
    Return(Value),
    /// Every side of a choice has failed or is among the frame's [`EarlyExits`].
    NoPathLeft,
}

impl Slot {
    /// Returns the value of the variable, if it is assigned.
    pub fn get(&self) -> Option<Value> {
        match self {
            Slot::Own(value) => value.clone(),
            Slot::Shared(shared) => shared.lock().clone(),
        }
    }

    /// Returns whether both slots surely hold the same. It lets a join skip most variables.
    pub fn is_surely_same(&self, other: &Slot) -> bool {
        match (self, other) {
            (Slot::Own(Some(a)), Slot::Own(Some(b))) => a.is_identical(b),
            (Slot::Own(None), Slot::Own(None)) => true,
            _ => false,
        }
    }

    /// Makes the variable a shared one, and returns it for a nested function to capture.
    pub fn share(&mut self) -> SharedVariable {
        match self {
            Slot::Shared(shared) => shared.clone(),
            Slot::Own(value) => {
                let shared = Arc::new(Mutex::new(value.take()));
                *self = Slot::Shared(shared.clone());
                shared
            }
        }
    }
}

impl Frame {
    /// Makes a frame in which no variable is assigned yet.
    pub fn new(module: Arc<Module>, local_count: usize) -> Self {
        Self {
            module,
            slots: vec![Slot::Own(None); local_count],
            exits: EarlyExits::default(),
        }
    }

    /// Borrows the value of a constant, or of a variable that is assigned and not shared.
    ///
    /// Most expressions are one of these, and borrowing saves a step and a reference count.
    #[inline]
    pub fn peek<'v>(&'v self, expression: &'v Expr) -> Option<&'v Value> {
        match &expression.kind {
            ExprKind::Constant(value) => Some(value),
            ExprKind::Variable(variable) => match &variable.binding {
                Binding::Predeclared(value) => Some(value),
                Binding::Local(slot) => match &self.slots[*slot] {
                    Slot::Own(value) => value.as_ref(),
                    Slot::Shared(_) => None,
                },
                Binding::Global(slot) => self.module.globals[*slot].get(),
                Binding::Unresolved => None,
            },
            _ => None,
        }
    }

    /// Returns the value of any variable.
    pub fn load(&self, variable: &Variable) -> Result<Value> {
        let value = match &variable.binding {
            Binding::Local(slot) => self.slots[*slot].get(),
            Binding::Global(slot) => self.module.globals[*slot].get().cloned(),
            Binding::Predeclared(value) => Some(value.clone()),
            Binding::Unresolved => None,
        };
        let Some(value) = value else {
            bail!("`{}` is used before it is assigned", variable.name);
        };
        Ok(value)
    }
}
