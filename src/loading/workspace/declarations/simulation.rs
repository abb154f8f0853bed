//! Runs the implementation of a repository rule or a module extension, with a `ctx` that does
//! nothing.
//!
//! The `ctx` knows the attributes or the tags. Each call to one of its methods is recorded and
//! gives an unknown, so the code goes on along both sides of every choice that depends on the
//! machine or the network.

use std::sync::Arc;

use crate::loading::context::LabelContext;
use crate::loading::conventions::BazelConventions;
use crate::loading::values::{Attr, Call, Callee, Calls, Definition, LabelValue};
use crate::starlark::{
    Args, Digest, Name, Object, OptionalArg, Provenance, Result, Thread, Unknown, Value, bail,
    budget,
};

/// The fields of `ctx` that are no methods, and that only Bazel knows.
const UNKNOWN_FIELDS: [&str; 6] = [
    "facts",
    "name",
    "original_name",
    "os",
    "root_module_has_non_dev_dependency",
    "workspace_root",
];

/// The methods that have no effect on what a repository holds.
const INERT_METHODS: [&str; 3] = ["extension_metadata", "repo_metadata", "report_progress"];

/// The methods that write a file, and give nothing back.
const WRITING_METHODS: [&str; 2] = ["file", "template"];

/// The methods that look at the machine, the network or the files.
const OTHER_METHODS: [&str; 15] = [
    "delete",
    "download",
    "download_and_extract",
    "execute",
    "extract",
    "getenv",
    "is_dev_dependency",
    "patch",
    "path",
    "read",
    "rename",
    "symlink",
    "watch",
    "watch_tree",
    "which",
];

/// Any other member of `ctx` is an unknown symbol of this file, so a call to it is an unknown call.
const FILE_OF_OTHER_MEMBERS: &str = "@bazel_tools//:ctx";

/// The most steps of a run that goes on past effects. Code that parses what it has read takes both
/// sides of every choice, and may never end.
const MAX_STEPS_PAST_EFFECTS: usize = 200_000;

/// What a run does at a method that reads, downloads or executes something.
#[derive(Clone, Copy, PartialEq)]
pub enum OnEffect {
    /// It fails. This saves time for a caller that has no use for such code.
    Stop,
    Continue,
}

/// What an implementation did in a run that came to its end.
pub struct Simulation {
    /// Its calls to repository rules, and to the methods of `ctx` as [`Callee::Function`].
    pub calls: Vec<Call>,
    /// Its calls to functions of external repositories.
    pub unknown_calls: Vec<Provenance>,
    /// A hash of the unknown conditions under which it would call `fail`, or zero.
    pub failure_conditions: u64,
    /// The steps that it took.
    pub steps: usize,
}

impl Simulation {
    /// Runs the implementation of `definition`. Its `ctx` has one known field.
    pub(super) fn run(
        definition: &Definition,
        field_name: &'static str,
        field: Value,
        on_effect: OnEffect,
    ) -> Option<Self> {
        let implementation = definition.args.argument(0, "implementation")?;
        let ctx = Value::object(Context {
            field_name,
            field,
            on_effect,
        });
        let mut calls = Calls::default();
        let mut thread = Thread::new(&mut calls, &BazelConventions);
        let steps = budget::with_new_budget(|| {
            let withheld = match on_effect {
                OnEffect::Stop => 0,
                OnEffect::Continue => budget::MAX_STEPS - MAX_STEPS_PAST_EFFECTS,
            };
            budget::charge_steps(withheld).ok()?;
            thread.apply(implementation, ctx).ok()?;
            Some(budget::steps_used() - withheld)
        })?;
        let failure_conditions = thread.failure_conditions;
        let unknown_calls = thread.unknown_calls.into_iter();
        let unknown_calls = unknown_calls.map(|call| call.provenance).collect();
        Some(Self {
            calls: calls.0,
            unknown_calls,
            failure_conditions,
            steps,
        })
    }
}

/// A `repository_ctx` or a `module_ctx`.
struct Context {
    field_name: &'static str,
    field: Value,
    on_effect: OnEffect,
}

impl Object for Context {
    fn type_name(&self) -> &'static str {
        "repository_ctx"
    }

    /// An unknown function that is given `ctx` may use all that it holds.
    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_value(&self.field)
    }

    fn field(&self, name: &str) -> Option<Value> {
        if name == self.field_name {
            return Some(self.field.clone());
        }
        if UNKNOWN_FIELDS.contains(&name) {
            return Some(Unknown::symbol("", name));
        }
        let methods = [&INERT_METHODS[..], &WRITING_METHODS, &OTHER_METHODS];
        if !methods.iter().any(|methods| methods.contains(&name)) {
            return Some(Unknown::symbol(FILE_OF_OTHER_MEMBERS, name));
        }
        Some(Value::object(Method {
            name: name.into(),
            on_effect: self.on_effect,
        }))
    }

    /// Which methods there are depends on Bazel's release.
    fn has_field(&self, name: &str) -> Option<bool> {
        if name == self.field_name {
            return Some(true);
        }
        None
    }

    fn field_names(&self) -> Option<Vec<&str>> {
        None
    }
}

/// A method of a [`Context`].
struct Method {
    name: Name,
    on_effect: OnEffect,
}

impl Object for Method {
    fn type_name(&self) -> &'static str {
        "builtin_function_or_method"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.name);
        Ok(())
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        let name = self.name.as_str();
        if INERT_METHODS.contains(&name) {
            return Ok(Value::None);
        }
        Calls::record(thread, Callee::Function(self.name.clone()), args.clone())?;
        if WRITING_METHODS.contains(&name) {
            return Ok(Value::None);
        }
        if self.on_effect == OnEffect::Stop {
            bail!("`{name}` cannot be simulated");
        }
        let result = Provenance::of_symbol("", name).combine(&Provenance::of(name, args.values())?);
        Ok(result.into_unknown(Unknown::ANY_TYPE))
    }
}

/// A call's attributes, with the defaults of `class` filled in and the labels resolved.
pub(super) fn attributes(
    class: &Definition,
    call: &Call,
    context: &LabelContext,
) -> Option<Vec<(Name, Value)>> {
    if !call.args.unknown_unpacked.is_empty() {
        return None;
    }
    let to_label = |text: &Value| LabelValue::convert(text, context);
    let mut fields = Vec::new();
    for (name, attr) in entries_of(class, "attrs")? {
        let name = Name::from(name.text().ok()?);
        let attr = attr.downcast::<Attr>()?;
        let value = match call.args.get(&name).unless_none() {
            Some(value) => value.clone(),
            None => attr.unset_value(),
        };
        let value = attr.kind.map_labels(&value, &to_label, Value::list).ok()?;
        fields.push((name, value));
    }
    Some(fields)
}

/// The entries of the dict in an optional argument of a definition. `None` if it is no known dict.
pub(super) fn entries_of(definition: &Definition, argument: &str) -> Option<Vec<(Value, Value)>> {
    match definition.args.get(argument) {
        Some(dict) => dict.entries().ok(),
        None => Some(Vec::new()),
    }
}
