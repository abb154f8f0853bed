//! Symbolic macros: what `macro()` defines.
//!
//! Unlike a plain function, such a macro has typed attributes. Bazel converts the arguments before
//! the implementation sees them, and the implementation's code may rely on that.

use std::sync::Arc;

use super::rules::RuleValue;
use crate::loading::context::LabelContext;
use crate::loading::targets::{MacroInvocation, PackageState};
use crate::loading::values::{Attr, AttrKind, Attrs, Definition, DefinitionKind};
use crate::starlark::{
    Args, Builtin, Digest, Object, OptionalArg, Result, Select, SelectPart, Thread, Unknown, Value,
    bail,
};

/// The common attributes that cannot be a `select`.
const NOT_CONFIGURABLE: [&str; 14] = [
    "applicable_licenses",
    "compatible_with",
    "deprecation",
    "exec_compatible_with",
    "flaky",
    "local",
    "package_metadata",
    "restricted_to",
    "size",
    "tags",
    "testonly",
    "timeout",
    "toolchains",
    "visibility",
];

pub static MACRO: Builtin = Builtin::new("macro", define);

/// A symbolic macro.
struct Macro {
    definition: Definition,
    implementation: Value,
    /// Its own attributes, without the inherited ones.
    attrs: Attrs,
}

/// How the argument for one attribute is converted.
struct Conversion {
    kind: AttrKind,
    /// Whether the implementation sees the value as a `select`.
    is_configurable: bool,
}

/// Carries out `macro(...)`.
fn define(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([implementation], [own_attrs, ..]) = args.bind(
        ["implementation"],
        ["attrs", "inherit_attrs", "finalizer", "doc"],
    )?;
    let mut attrs = Attrs::default();
    if let Some(own_attrs) = own_attrs.unless_none() {
        for (name, value) in own_attrs.entries()? {
            // `None` in place of an attribute removes an inherited one.
            if let Some(attr) = value.require_known()?.downcast::<Attr>() {
                attrs.insert(name.text()?.into(), attr.clone());
            }
        }
    }
    Ok(Value::object(Macro {
        definition: Definition::new(thread, DefinitionKind::Macro, args)?,
        implementation: implementation.clone(),
        attrs,
    }))
}

impl Object for Macro {
    fn type_name(&self) -> &'static str {
        "macro"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        self.definition.digest(digest)
    }

    fn call(self: Arc<Self>, thread: &mut Thread, mut args: Args) -> Result<Value> {
        if !args.positional.is_empty() {
            bail!("a symbolic macro takes only named arguments");
        }
        let is_conditional = thread.path_condition().is_some();
        let state = PackageState::of(thread)?;
        self.prepare_args(&mut args, state)?;
        let invocation = MacroInvocation {
            implementation: self.implementation.clone(),
            package: self.definition.context.package_path().as_str().into(),
            args,
        };
        let is_finalizer = self.definition.args.get("finalizer").truth_or_false()?;
        if is_finalizer && !is_conditional {
            state.finalizers.push(invocation);
        } else {
            // A finalizer must run while its condition is in force, and so misses later rules.
            state.omits_rules |= is_finalizer;
            invocation.run(thread)?;
        }
        Ok(Value::None)
    }
}

impl Macro {
    /// Turns the arguments of a call into those that the implementation gets.
    fn prepare_args(&self, args: &mut Args, state: &PackageState) -> Result<()> {
        let context = &state.context;
        let visibility = visibility_argument(args.get("visibility").unless_none(), state);
        // An unknown `**kwargs` may hold any attribute, so none can be taken to be unset.
        let are_all_known = args.unknown_unpacked.is_empty();
        for (name, attr) in &self.attrs {
            if are_all_known && args.get(name).unless_none().is_none() {
                args.set(name, attr.unset_value());
            }
        }
        for (name, value) in &mut args.named {
            if name != "name" {
                *value = self.conversion_for(name).apply(value, context)?;
            }
        }
        let visibility = AttrKind::Condition.resolve_labels(&visibility, context)?;
        args.set("visibility", visibility);
        // Inherited attributes are `None` unless they are set.
        if are_all_known && let Value::Function(function) = &self.implementation {
            for name in function.parameters() {
                if args.get(name).is_none() {
                    args.set(name, Value::None);
                }
            }
        }
        Ok(())
    }

    fn conversion_for(&self, name: &str) -> Conversion {
        if let Some(attr) = self.attrs.get(name) {
            let configurable = attr.args.get("configurable").map(Value::truth);
            return Conversion::new(attr.kind, !matches!(configurable, Some(Ok(false))));
        }
        let parent = self.definition.args.get("inherit_attrs");
        if let Some(parent) = parent.and_then(Value::downcast::<Macro>) {
            return parent.conversion_for(name);
        }
        let kind = match parent.and_then(Value::downcast::<RuleValue>) {
            Some(RuleValue(class)) => class.kind_of(name),
            None => AttrKind::of_common(name).unwrap_or(AttrKind::Guess),
        };
        Conversion::new(kind, !NOT_CONFIGURABLE.contains(&name))
    }
}

impl Conversion {
    fn new(kind: AttrKind, allows_select: bool) -> Self {
        Self {
            kind,
            is_configurable: allows_select && kind != AttrKind::Output,
        }
    }

    fn apply(&self, value: &Value, context: &LabelContext) -> Result<Value> {
        let value = self.kind.resolve_labels(value, context)?;
        let stays = matches!(value.type_name(), "NoneType" | "select" | Unknown::ANY_TYPE);
        if stays || !self.is_configurable {
            return Ok(value);
        }
        let only_branch = (Value::string("//conditions:default"), value);
        Ok(Select::of(vec![SelectPart::Branches(vec![only_branch])]))
    }
}

/// Returns what a macro's `visibility` parameter gets: what was given or else the package's
/// default, and the calling package.
fn visibility_argument(given: Option<&Value>, state: &PackageState) -> Value {
    let own_package = Value::string(format!("//{}:__pkg__", state.context.package_path()));
    let listed = match (given, &state.defaults.visibility) {
        (Some(given), _) => given,
        // A macro that another one calls does not get the default.
        (None, Some(default)) if state.macro_packages.is_empty() => default,
        (None, _) => return Value::list(vec![own_package]),
    };
    let Ok(mut labels) = listed.items() else {
        return listed.clone();
    };
    labels.push(own_package);
    Value::list(labels)
}
