//! The two kinds of value whose behaviour is defined elsewhere.
//!
//! An [`Object`] is a type that the library or the host adds. A [`Function`] is written in
//! Starlark, and only the evaluator implements it, since values know nothing of syntax.

use std::any::Any;
use std::sync::Arc;

use super::args::Args;
use super::builtin::Builtin;
use super::digest::Digest;
use super::text::Style;
use super::thread::Thread;
use super::types::{Name, Str, Value};
use crate::starlark::error::{Result, bail};

/// An immutable value of a type that the core language does not define.
pub trait Object: Any + Send + Sync {
    /// Returns what `type` gives.
    fn type_name(&self) -> &'static str;

    /// Adds all that tells this value from another. It must add the same in every run.
    fn digest(&self, digest: &mut Digest) -> Result<()>;

    /// Returns text that decides equality and order. Without any, a value equals only itself.
    fn comparison_key(&self) -> Option<&str> {
        None
    }

    /// Returns whether two values of this type are equal exactly when they print alike.
    fn is_compared_by_repr(&self) -> bool {
        false
    }

    /// Appends what `str` or `repr` gives.
    fn write(&self, out: &mut Vec<u8>, _style: Style) -> Result<()> {
        out.extend(format!("<{}>", self.type_name()).bytes());
        Ok(())
    }

    /// Returns the value of `object.name`, unless that is a method.
    fn field(&self, _name: &str) -> Option<Value> {
        None
    }

    /// Returns whether it is certain if the value in Bazel has this field or, with no name, which
    /// fields it has. Where it is not, `hasattr` and `dir` give an unknown.
    fn knows_field(&self, _name: Option<&str>) -> bool {
        true
    }

    fn methods(&self) -> &'static [Builtin] {
        &[]
    }

    /// Returns the length, if the value is a sequence.
    fn length(&self) -> Option<usize> {
        None
    }

    /// Returns an item of a sequence. `index` is less than [`Object::length`].
    fn element(&self, _index: usize) -> Value {
        Value::None
    }

    /// Returns what `bool` gives.
    fn is_true(&self) -> bool {
        true
    }

    fn call(self: Arc<Self>, _thread: &mut Thread, _args: Args) -> Result<Value> {
        bail!("a {} cannot be called", self.type_name())
    }

    /// Is called each time that the value is assigned to a global, so that it can take its name.
    fn assigned_to_global(&self, _name: &Name) {}
}

/// A function written in Starlark, with `def` or `lambda`.
pub trait Function: Send + Sync {
    /// Returns the names of the parameters, except `*args` and `**kwargs`.
    fn parameters(&self) -> &[Name];

    /// Returns the strings written in the body, with those of the functions nested in it.
    fn literals(&self) -> &[Literal];

    /// Returns the names that the body, or a function nested in it, uses after a dot.
    fn members(&self) -> &[Name];

    /// Returns what `repr` gives.
    fn describe(&self) -> Result<String>;

    /// Adds the code, and every value that the code can reach.
    fn digest(&self, digest: &mut Digest) -> Result<()>;

    fn call(&self, thread: &mut Thread, args: Args) -> Result<Value>;
}

/// A string that is written in the source.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: Str,
    /// Whether the string stands in an argument that holds references, by the host's
    /// [`Conventions`](crate::starlark::Conventions).
    pub is_reference: bool,
}
