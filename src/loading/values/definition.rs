//! What a `.bzl` file defines for Bazel's later phases: aspects, transitions, providers, repository
//! rules and the like.
//!
//! Loading runs none of their code. It only needs to know when one changes and what it depends on,
//! so each is kept as the arguments of the call that made it.

use std::sync::{Arc, OnceLock};

use super::calls::{Callee, Calls};
use super::digest::digest_args;
use crate::loading::context::LabelContext;
use crate::starlark::{
    Args, Digest, Name, Object, OptionalArg, Provenance, Result, Struct, Thread, Value,
};

/// The result of a call such as `aspect(...)`.
pub struct Definition {
    pub kind: DefinitionKind,
    pub args: Args,
    /// The file that the call is written in.
    pub context: Arc<LabelContext>,
    /// The first global that it was assigned to.
    name: OnceLock<Name>,
}

/// What a [`Definition`] defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Rule,
    Macro,
    Aspect,
    Transition,
    Provider,
    RepositoryRule,
    ModuleExtension,
    TagClass,
    /// One that needs no handling of its own, with the name that `type` gives for it.
    Other(&'static str),
}

impl Definition {
    /// Makes a definition in the file whose code is running.
    pub fn new(thread: &Thread, kind: DefinitionKind, args: &Args) -> Result<Definition> {
        Ok(Definition {
            kind,
            args: args.require_known()?.clone(),
            context: thread.context()?,
            name: OnceLock::new(),
        })
    }

    /// Makes such a definition as a Starlark value.
    pub fn value(thread: &Thread, kind: DefinitionKind, args: &Args) -> Result<Value> {
        Ok(Value::object(Self::new(thread, kind, args)?))
    }

    /// The name that the definition is exported under, once it has one.
    pub fn name(&self) -> Option<&Name> {
        self.name.get()
    }

    /// Makes an instance of this provider, which is a struct.
    fn instantiate_provider(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        let Some(init) = self.args.get("init").unless_none() else {
            return match Struct::from_args(&args) {
                Ok(instance) => Ok(instance),
                Err(_) => Ok(Provenance::of("", args.values())?.into_unknown("struct")),
            };
        };
        let fields = thread.call(init, args)?;
        let mut named = Args::default();
        if named.add_named(&fields).is_ok()
            && let Ok(instance) = Struct::from_args(&named)
        {
            return Ok(instance);
        }
        // What `init` returned is unknown, and stands for the instance as well as anything does.
        Ok(fields)
    }
}

impl Object for Definition {
    fn type_name(&self) -> &'static str {
        match self.kind {
            DefinitionKind::Rule => "rule",
            DefinitionKind::Macro => "macro",
            DefinitionKind::Aspect => "Aspect",
            DefinitionKind::Transition => "transition",
            DefinitionKind::Provider => "Provider",
            DefinitionKind::RepositoryRule => "repository_rule",
            DefinitionKind::ModuleExtension => "ModuleExtension",
            DefinitionKind::TagClass => "tag_class",
            DefinitionKind::Other(name) => name,
        }
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        let context = &self.context;
        digest.add((self.name(), context.repo(), context.package_path()));
        digest_args(&self.args, digest, &["doc"])
    }

    fn assigned_to_global(&self, name: &Name) {
        self.name.get_or_init(|| name.clone());
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        match self.kind {
            DefinitionKind::Provider => self.instantiate_provider(thread, args),
            DefinitionKind::RepositoryRule => {
                Calls::record(thread, Callee::RepositoryRule(Value::Object(self)), args)
            }
            _ => Err(Value::Object(self).type_error("a function")),
        }
    }
}
