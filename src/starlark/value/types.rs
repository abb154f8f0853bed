//! [`Value`], and every type that is defined in terms of it and in turn defines it.
//!
//! A list holds values, and a value may be a list. A function is a value, and is called with
//! [`Args`] on a [`Thread`], which holds the globals of each [`Module`]. So these types are
//! declared together. Their methods are in the files named after them, such as `unknown.rs`.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};

use num_bigint::BigInt;
use parking_lot::{Mutex, RwLock};

use super::digest::Digest;
use super::effect::Effect;
use super::epoch::Epoch;
use super::interner::Interner;
use super::names::{Literal, Name, Str};
use super::provenance::{Provenance, StoredProvenance};
use crate::starlark::conventions::Conventions;
use crate::starlark::error::{Result, bail};
use crate::starlark::source::Source;

/// Any Starlark value. It is cheap to clone, since all that is large is behind a reference count.
///
/// A list, dict or set can become unknown in place, so ask [`Value::as_unknown`] or
/// [`Value::require_known`] before looking inside one.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// An integer that does not fit in [`Value::Int`].
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Str),
    List(Arc<Mutable<Vec<Value>>>),
    Tuple(Arc<[Value]>),
    Dict(Arc<Mutable<Map>>),
    /// The elements are the keys. Every value in the map is `None`.
    Set(Arc<Mutable<Map>>),
    /// A function written in Starlark.
    Function(Arc<dyn Function>),
    /// A function written in Rust.
    Builtin(&'static Builtin),
    /// A builtin that is bound to its receiver, as in `add = items.append`.
    Method(&'static Builtin, Arc<Value>),
    Object(Arc<dyn Object>),
    Unknown(Arc<Unknown>),
}

/// The entries of a dict or a set, in order of insertion. Keys must pass [`Value::hashable`].
pub type Map = indexmap::IndexMap<Value, Value, foldhash::fast::RandomState>;

/// The contents of a list, dict or set.
pub struct Mutable<T> {
    pub(super) contents: RwLock<T>,
    pub(super) state: ContainerState,
}

/// What decides whether a container may change, and what a change to it means.
pub struct ContainerState {
    pub(super) created: Epoch,
    /// Set when the container becomes unknown. From then on this stands for the container, and the
    /// contents are out of date.
    pub(super) unknown: OnceLock<Arc<Unknown>>,
    /// Whether some unknown may be this container, or may hold it.
    pub(super) is_aliased: AtomicBool,
    /// How many loops are running over the container.
    pub(super) active_loops: AtomicU32,
}

/// A value whose contents are not known.
pub struct Unknown {
    /// What `type` would give, or [`Unknown::ANY_TYPE`].
    pub type_name: &'static str,
    pub(super) created: Epoch,
    pub(super) history: Mutex<History>,
    /// The mutable values that this one may be, then those that it may hold. A change to any of
    /// them is a change to this value.
    pub(super) aliases: Vec<Value>,
    /// How many of the first aliases this value may be. A change to this value is a change to each
    /// of them.
    pub(super) identity_count: usize,
    /// Further aliases, which changes in place may have put into this value.
    pub(super) added_aliases: Mutex<Vec<Value>>,
    /// The items of a known list that became unknown only by having known items appended to it.
    pub(super) possible_items: Mutex<Option<Vec<PossibleItem>>>,
}

/// How an unknown came to be what it now is.
pub(super) struct History {
    /// Grows each time that the program changes the value in place.
    pub provenance: StoredProvenance,
    /// When the program last did so, or [`Epoch::EARLIEST`].
    pub last_change: Epoch,
}

/// An item that an unknown list may have.
#[derive(Clone)]
pub struct PossibleItem {
    pub value: Value,
    /// Whether the item is there on every path.
    pub is_certain: bool,
}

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

    /// Returns what `hasattr` gives, if that is certain.
    fn has_field(&self, name: &str) -> Option<bool> {
        let mut methods = self.methods().iter();
        Some(self.field(name).is_some() || methods.any(|method| method.name == name))
    }

    /// Returns what `dir` gives, in any order, if that is certain.
    fn field_names(&self) -> Option<Vec<&str>> {
        Some(self.methods().iter().map(|method| method.name).collect())
    }

    /// Returns the methods of the type.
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

    /// Carries out `object(args)`.
    fn call(self: Arc<Self>, _thread: &mut Thread, _args: Args) -> Result<Value> {
        bail!("a {} cannot be called", self.type_name())
    }

    /// Is called each time that the value is assigned to a global, so that it can take its name.
    fn assigned_to_global(&self, _name: &Name) {}
}

/// Which of Starlark's two ways to print a value is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// As `str` does: a string is printed as it is.
    Str,
    /// As `repr` does: a string is quoted.
    Repr,
}

/// A function written in Starlark, with `def` or `lambda`. Only the evaluator implements it, since
/// values know nothing of syntax.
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

    /// Runs the function with these arguments, and returns its result.
    fn call(&self, thread: &mut Thread, args: Args) -> Result<Value>;
}

/// A function or method that is written in Rust.
pub struct Builtin {
    pub name: &'static str,
    pub(super) effect: Effect,
    pub(super) body: Body,
}

/// The code of a builtin. Its second argument is the receiver, or `None` for a plain function.
pub(super) type Body = fn(&mut Thread, &Value, &Args) -> Result<Value>;

/// The arguments of one call.
#[derive(Clone, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Name, Value)>,
    /// The unknowns that were passed with `*` or `**`. They may supply any further argument.
    pub unknown_unpacked: Vec<Value>,
}

/// The evaluation of one file. The name is Starlark's own, and no thread is spawned.
pub struct Thread<'h> {
    /// The state that the host's builtins work on.
    pub(super) host: &'h mut dyn Any,
    pub(in crate::starlark) conventions: &'static dyn Conventions,
    /// The top level of the file, then each call of a Starlark function that has not returned.
    pub(in crate::starlark) call_stack: Vec<ActiveCall>,
    /// The calls that went into another file and have not returned, outermost first.
    pub(in crate::starlark) cross_file_calls: Vec<CrossFileCall>,
    /// Set while the current code may not run in Bazel.
    pub(in crate::starlark) condition: Option<PathCondition>,
    /// An empty vector whose memory the next call can use for its positional arguments.
    pub(in crate::starlark) spare_arguments: Vec<Value>,
    /// The calls to unknown functions so far, which may have done anything.
    pub unknown_calls: Vec<UnknownCall>,
    /// The arguments of the calls so far into files that stand in for unseen code.
    pub stand_in_arguments: Vec<Value>,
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

/// The globals of one file. The file's functions can be called only while it is alive.
pub struct Module {
    pub source: Arc<Source>,
    /// The name of each global, by slot. Those that `load` statements bind come first.
    pub(in crate::starlark) names: Vec<Name>,
    /// How many of the globals `load` statements bind.
    pub(in crate::starlark) loaded_count: usize,
    /// The value of each global, by slot, once it is assigned.
    pub(in crate::starlark) globals: Box<[OnceLock<Value>]>,
    /// What the host keeps about this file. See [`Thread::context`].
    pub(in crate::starlark) context: Arc<dyn Any + Send + Sync>,
    /// [`Thread::failure_conditions`], once the file has run.
    pub failure_conditions: OnceLock<u64>,
    /// Keeps the strings that the unknowns among the globals refer to.
    pub(in crate::starlark) _interner: Interner,
}
