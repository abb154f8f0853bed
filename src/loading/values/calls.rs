//! The values that MODULE.bazel, WORKSPACE and REPO.bazel files call.
//!
//! Such a call does nothing but add itself to [`Calls`], which is the host of the thread that runs
//! the file. `workspace` then reads the list.

use std::sync::Arc;

use super::attr_kind::AttrKind;
use super::digest::digest_args;
use crate::starlark::{
    Args, Digest, Error, Name, Object, OptionalArg, Provenance, Result, Thread, Value, budget,
};

/// The calls that one file has made, in order.
#[derive(Default)]
pub struct Calls(pub Vec<Call>);

/// One recorded call.
#[derive(Clone)]
pub struct Call {
    pub callee: Callee,
    pub args: Args,
    /// How many unknown macros ran before it. In a WORKSPACE file, that decides whose repository
    /// wins.
    pub unknown_before: usize,
    /// The unknowns that decide whether the call is made at all.
    pub condition: Option<Arc<Provenance>>,
}

/// What a [`Call`] called.
#[derive(Clone)]
pub enum Callee {
    /// One of Bazel's own functions, such as `bazel_dep`.
    Function(Name),
    /// A repository rule: a `Definition`, or the [`ExtensionProxy`] from `use_repo_rule`.
    RepositoryRule(Value),
    /// A tag of a module extension: an [`ExtensionProxy`] that has a `tag`.
    Tag(Value),
}

/// A function of Bazel's own, by its name. Any name that these files do not define is one: a newer
/// Bazel may have more functions, and a change to a call of one must still count.
pub struct Recorder(pub Name);

/// What `use_extension` and `use_repo_rule` return.
#[derive(Clone)]
pub struct ExtensionProxy {
    /// The label of the `.bzl` file, as it is written.
    pub file: String,
    /// The symbol that the file exports.
    pub name: Name,
    /// The field that was read, as in `pip.parse`.
    pub tag: Option<Name>,
    is_dev_dependency: bool,
    is_isolated: bool,
}

impl Call {
    /// Whether it calls the function of Bazel's own that has this name.
    pub fn is_to(&self, function: &str) -> bool {
        matches!(&self.callee, Callee::Function(name) if name == function)
    }

    /// Returns a named argument, if it is a known string.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.args.get(name)?.text().ok()?.into_owned())
    }

    /// Returns the digest and the strings of the arguments, with the call's condition.
    pub fn provenance(&self) -> Result<Provenance> {
        let mut digest = Digest::collecting_text();
        digest.add(match &self.callee {
            Callee::Function(name) => name.as_str(),
            Callee::RepositoryRule(_) => "repository",
            Callee::Tag(_) => "tag",
        });
        digest_args(&self.args, &mut digest, &[])?;
        if let Some(condition) = &self.condition {
            digest.add_provenance(condition)?;
        }
        Ok(digest.into_provenance())
    }
}

impl Calls {
    /// Adds a call to the thread's host, and returns the call's result, which is `None`.
    pub fn record(thread: &mut Thread, callee: Callee, mut args: Args) -> Result<Value> {
        // The caller may go on to change its lists, so they are copied.
        for (_, value) in &mut args.named {
            *value = AttrKind::Text.map_labels(value, &|label| Ok(label.clone()), Value::list)?;
        }
        let call = Call {
            callee,
            args,
            unknown_before: thread.unknown_calls.len(),
            condition: thread.path_condition(),
        };
        let Some(Calls(calls)) = thread.host() else {
            let message = "this can only be called from a WORKSPACE file";
            return Err(Error::runtime(message));
        };
        budget::record_bytes(budget::CONTAINER_BYTES);
        calls.push(call);
        Ok(Value::None)
    }
}

impl Object for Recorder {
    fn type_name(&self) -> &'static str {
        "builtin_function_or_method"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.0);
        Ok(())
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        match self.0.as_str() {
            "use_extension" => ExtensionProxy::value(&args, "extension_bzl_file", "extension_name"),
            "use_repo_rule" => ExtensionProxy::value(&args, "repo_rule_bzl_file", "repo_rule_name"),
            _ => Calls::record(thread, Callee::Function(self.0.clone()), args),
        }
    }
}

impl ExtensionProxy {
    /// Makes the proxy for a call whose first two parameters have the given names.
    fn value(args: &Args, file_parameter: &str, name_parameter: &str) -> Result<Value> {
        let is_dev_dependency = args.get("dev_dependency").truth_or_false()?;
        let is_isolated = args.get("isolate").truth_or_false()?;
        let file = args.argument(0, file_parameter).unwrap_or(&Value::None);
        let name = args.argument(1, name_parameter).unwrap_or(&Value::None);
        Ok(Value::object(ExtensionProxy {
            file: file.text()?.into(),
            name: name.text()?.into(),
            tag: None,
            is_dev_dependency,
            is_isolated,
        }))
    }
}

impl Object for ExtensionProxy {
    fn type_name(&self) -> &'static str {
        "module_extension_proxy"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add((&self.file, &self.name, &self.tag));
        digest.add([self.is_dev_dependency, self.is_isolated]);
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(Value::object(ExtensionProxy {
            tag: Some(name.into()),
            ..self.clone()
        }))
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        let callee = match self.tag {
            Some(_) => Callee::Tag(Value::Object(self)),
            None => Callee::RepositoryRule(Value::Object(self)),
        };
        Calls::record(thread, callee, args)
    }
}
