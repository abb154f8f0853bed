//! `rule` and `testing.analysis_test`, and the value that a BUILD file calls to declare a target.

use std::sync::Arc;

use bstr::ByteVec;

use crate::loading::targets::declare_target;
use crate::loading::values::{Attr, Attrs, Definition, DefinitionKind, RuleClass};
use crate::starlark::{
    Args, Builtin, Digest, Name, Object, OptionalArg, Result, Style, Thread, Value,
};

pub static RULE: Builtin = Builtin::new("rule", rule);
pub static ANALYSIS_TEST: Builtin = Builtin::new("analysis_test", analysis_test);

/// A rule class as a Starlark value. Calling it declares a target.
pub struct RuleValue(pub Arc<RuleClass>);

/// Carries out `rule(...)`.
fn rule(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    Ok(Value::object(RuleValue(Arc::new(define(thread, args)?))))
}

/// Carries out `testing.analysis_test(...)`, which defines a rule and calls it at once.
fn analysis_test(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([name, _], [_, _, _, attr_values]) = args.bind(
        ["name", "implementation"],
        ["attrs", "fragments", "toolchains", "attr_values"],
    )?;
    let mut rule_args = args.clone();
    rule_args.set("attr_values", Value::None);
    rule_args.set("test", Value::Bool(true));
    let class = define(thread, &rule_args)?;
    let class_name = name.text().unwrap_or("analysis_test".into());
    class.definition.assigned_to_global(&class_name.into());

    let mut target_args = Args::named(vec![("name".into(), name.clone())]);
    if let Some(values) = attr_values.unless_none() {
        if values.as_unknown().is_some() {
            target_args.unknown_unpacked.push(values.clone());
        } else {
            target_args.add_named(values)?;
        }
    }
    declare_target(thread, &class, target_args)?;
    Ok(Value::None)
}

/// Makes the class that the arguments of `rule()` describe.
fn define(thread: &Thread, args: &Args) -> Result<RuleClass> {
    let definition = Definition::new(thread, DefinitionKind::Rule, args)?;
    let parent = match args.get("parent").unless_none() {
        Some(parent) => parent.require_known()?.downcast::<RuleValue>(),
        None => None,
    };
    let mut attrs = Attrs::default();
    let mut lists_all_attrs = true;
    let mut is_test = declares_test(args);
    if let Some(RuleValue(parent)) = parent {
        attrs = parent.attrs.clone();
        lists_all_attrs = parent.lists_all_attrs;
        is_test = parent.is_test;
    }
    if let Some(own_attrs) = args.get("attrs").unless_none() {
        lists_all_attrs &= add_known_attrs(own_attrs, &mut attrs)?;
    }
    let mut class = RuleClass::new(definition, attrs, is_test);
    class.lists_all_attrs = lists_all_attrs;
    class.parent = parent.map(|parent| parent.0.clone());
    Ok(class)
}

/// Returns whether the arguments of `rule()` make it a test, if that is known.
fn declares_test(args: &Args) -> Option<bool> {
    let is_test = args.get("test").truth_or_false().ok()?;
    let is_analysis_test = args.get("analysis_test").truth_or_false().ok()?;
    Some(is_test || is_analysis_test)
}

/// Adds the attributes in a dict to `attrs`, and returns whether all of them are known.
///
/// The kind of an unknown attribute is guessed at each call, and what its default may name is among
/// the dependencies of the class.
fn add_known_attrs(dict: &Value, attrs: &mut Attrs) -> Result<bool> {
    let Ok(entries) = dict.entries() else {
        return Ok(false);
    };
    let mut are_all_known = true;
    for (name, value) in entries {
        match value.downcast::<Attr>() {
            Some(attr) => {
                attrs.insert(name.text()?.into(), attr.clone());
            }
            None => are_all_known = false,
        }
    }
    Ok(are_all_known)
}

impl Object for RuleValue {
    fn type_name(&self) -> &'static str {
        "rule"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        self.0.definition.digest(digest)
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        let class = &self.0;
        let adjective = if class.is_native() { "built-in " } else { "" };
        out.push_str(format!("<{adjective}rule {}>", class.name()));
        Ok(())
    }

    fn assigned_to_global(&self, name: &Name) {
        self.0.definition.assigned_to_global(name);
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        declare_target(thread, &self.0, args)?;
        Ok(Value::None)
    }
}
