//! The local variables of a call.

use std::sync::Arc;

use parking_lot::Mutex;

use super::choice::Exits;
use super::{Module, Thread};
use crate::starlark::syntax::ast::{Binding, Expr, ExprKind, Variable};
use crate::starlark::{Error, Result, Unknown, Value};

pub struct Frame {
    pub module: Arc<Module>,
    pub slots: Vec<Slot>,
    pub exits: Exits,
}

pub type Shared = Arc<Mutex<Option<Value>>>;

#[derive(Clone)]
pub enum Slot {
    Own(Option<Value>),
    /// A variable that a nested function has captured.
    Shared(Shared),
}

impl Slot {
    pub fn get(&self) -> Option<Value> {
        match self {
            Slot::Own(value) => value.clone(),
            Slot::Shared(shared) => shared.lock().clone(),
        }
    }

    /// Whether both surely hold the same, which is quick to tell for most variables after a choice.
    pub fn is_same(&self, other: &Slot) -> bool {
        match (self, other) {
            (Slot::Own(Some(a)), Slot::Own(Some(b))) => a.is_identical(b),
            (Slot::Own(a), Slot::Own(b)) => a.is_none() && b.is_none(),
            _ => false,
        }
    }

    pub fn share(&mut self) -> Shared {
        let shared = match self {
            Slot::Own(value) => Arc::new(Mutex::new(value.take())),
            Slot::Shared(shared) => shared.clone(),
        };
        *self = Slot::Shared(shared.clone());
        shared
    }
}

impl Frame {
    pub fn new(module: Arc<Module>, locals: usize) -> Self {
        Self {
            module,
            slots: vec![Slot::Own(None); locals],
            exits: Exits::default(),
        }
    }

    /// The value of a constant or a plain variable, without a copy. Most expressions are one.
    #[inline]
    pub fn peek<'v>(&'v self, expression: &'v Expr) -> Option<&'v Value> {
        match &expression.kind {
            ExprKind::Constant(value)
            | ExprKind::Variable(Variable {
                binding: Binding::Predeclared(value),
                ..
            }) => Some(value),
            ExprKind::Variable(Variable {
                binding: Binding::Local(slot),
                ..
            }) => match &self.slots[*slot] {
                Slot::Own(value) => value.as_ref(),
                Slot::Shared(_) => None,
            },
            ExprKind::Variable(Variable {
                binding: Binding::Global(slot),
                ..
            }) => self.module.globals[*slot].get(),
            _ => None,
        }
    }

    pub fn load(&self, variable: &Variable) -> Result<Value> {
        let value = match &variable.binding {
            Binding::Local(slot) => self.slots[*slot].get(),
            Binding::Global(slot) => self.module.globals[*slot].get().cloned(),
            Binding::Predeclared(value) => Some(value.clone()),
            Binding::Unresolved => None,
        };
        value.ok_or_else(|| {
            Error::runtime(format!("`{}` is used before it is assigned", variable.name))
        })
    }
}

impl Thread<'_> {
    #[inline]
    pub(super) fn store(&self, frame: &mut Frame, variable: &Variable, value: Value) -> Result<()> {
        match variable.binding {
            Binding::Local(slot) => match &mut frame.slots[slot] {
                Slot::Own(own) => *own = Some(value),
                Slot::Shared(shared) => {
                    // The sides of a choice share this variable, so each keeps what the other may have left.
                    let old = shared.lock().clone();
                    let new = match (&self.doubt, old) {
                        (Some(doubt), Some(old)) => {
                            Unknown::either(&doubt.condition, &[&old, &value])?
                        }
                        _ => value,
                    };
                    *shared.lock() = Some(new);
                }
            },
            Binding::Global(slot) => {
                if let Value::Object(object) = &value {
                    object.assigned_to_global(&variable.name);
                }
                frame.module.globals[slot].get_or_init(|| value);
            }
            Binding::Predeclared(_) | Binding::Unresolved => {}
        }
        Ok(())
    }
}
