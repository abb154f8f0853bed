//! The functions, methods and types that every Bazel file has.

mod collections;
mod depset;
mod format;
mod functions;
mod json;
mod range;
mod select;
mod sets;
mod strings;
mod structs;

pub use format::percent;
pub use select::{Select, SelectPart};
pub use sets::combine as combine_sets;
pub use structs::{Struct, SuffixStruct};

use super::syntax::ast::Operator;
use super::{Builtin, Unknown, Value};

/// The value of a name that needs no host.
pub fn universe(name: &str) -> Option<Value> {
    match name {
        "None" => Some(Value::None),
        "True" => Some(Value::Bool(true)),
        "False" => Some(Value::Bool(false)),
        "json" => Some(Struct::namespace(json::FUNCTIONS)),
        _ => Builtin::find(functions::FUNCTIONS, name).map(Value::Builtin),
    }
}

fn methods(value: &Value) -> &'static [Builtin] {
    match (value, value.type_name()) {
        (Value::Object(object), _) => object.methods(),
        (_, "string") => strings::METHODS,
        (_, "list") => collections::LIST_METHODS,
        (_, "dict") => collections::DICT_METHODS,
        (_, "set") => sets::METHODS,
        (_, "depset") => depset::METHODS,
        _ => &[],
    }
}

/// A value of unknown type is taken to have the methods of strings, lists, dicts and depsets.
pub fn method(value: &Value, name: &str) -> Option<&'static Builtin> {
    if matches!(value, Value::Unknown(unknown) if unknown.type_name == Unknown::ANY_TYPE) {
        let tables = [
            strings::METHODS,
            collections::DICT_METHODS,
            collections::LIST_METHODS,
            depset::METHODS,
        ];
        return tables
            .into_iter()
            .find_map(|table| Builtin::find(table, name));
    }
    Builtin::find(methods(value), name)
}

/// The method that `x OP= y` calls when both have this type.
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
