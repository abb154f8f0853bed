//! Finds what `value.name` means: a field, or a method of the value's type.
//!
//! An unknown whose type is known has that type's methods, so that their effects apply to it. An
//! unknown of any type is taken to have the methods of the types that macros use most.

use std::sync::Arc;

use super::{depset, dicts, json, lists, sets, strings};
use crate::starlark::error::{Result, bail};
use crate::starlark::syntax::Operator;
use crate::starlark::value::{Builtin, Provenance, Struct, Unknown, Value, charge_container};

/// Returns what `object.name` gives when it is not called at once.
pub fn get_member(object: &Value, name: &str) -> Result<Value> {
    if let Value::Object(object) = object
        && let Some(value) = object.field(name)
    {
        return Ok(value);
    }
    // Without a call, a member of an unknown of any type is as likely to be a field.
    if object.type_name() != Unknown::ANY_TYPE
        && let Some(method) = find_method(object, name)
    {
        charge_container(0);
        return Ok(Value::Method(method, Arc::new(object.clone())));
    }
    if object.as_unknown().is_some() {
        return Unknown::part_of(&Provenance::of(name, [])?, object, &[]);
    }
    bail!("a {} has no field or method `{name}`", object.type_name())
}

/// Returns the method that `value.name(...)` calls, if there is one.
pub fn find_method(value: &Value, name: &str) -> Option<&'static Builtin> {
    if let Value::Unknown(unknown) = value
        && unknown.type_name == Unknown::ANY_TYPE
    {
        let tables = [
            strings::METHODS,
            dicts::METHODS,
            lists::METHODS,
            depset::METHODS,
        ];
        return tables
            .into_iter()
            .find_map(|table| Builtin::find(table, name));
    }
    Builtin::find(methods_of(value), name)
}

/// Returns the methods of a value's type.
pub(super) fn methods_of(value: &Value) -> &'static [Builtin] {
    if let Value::Object(object) = value {
        if value.downcast::<Struct>().is_some() {
            return json::STRUCT_METHODS;
        }
        return object.methods();
    }
    // The name of the type, unlike the variant, also serves for an unknown.
    match value.type_name() {
        "string" => strings::METHODS,
        "list" => lists::METHODS,
        "dict" => dicts::METHODS,
        "set" => sets::METHODS,
        "depset" => depset::METHODS,
        _ => &[],
    }
}

/// Returns the name of the method by which `x += y` and its like change `x` in place, when both
/// have this type.
pub fn in_place_method(type_name: &str, operator: Operator) -> Option<&'static str> {
    match (type_name, operator) {
        ("list", Operator::Add) => Some("extend"),
        ("dict" | "set", Operator::BitOr) => Some("update"),
        ("set", Operator::BitAnd) => Some("intersection_update"),
        ("set", Operator::Subtract) => Some("difference_update"),
        ("set", Operator::BitXor) => Some("symmetric_difference_update"),
        _ => None,
    }
}
