//! The names that Bazel predeclares in BUILD and `.bzl` files, and those that tapsel adds for models.

mod attrs;
mod definitions;
pub mod existing;
mod labels;
mod macros;
mod model_functions;
mod native;
mod rules;

pub use attrs::{Attr, AttrKind};
pub use definitions::{Definition, LoadVisibility};
pub use labels::Label;
pub use macros::Macro;
pub use rules::RuleClass;

use super::Loader;
use super::layout::LabelContext;
use crate::starlark::{Builtin, Struct, Unknown, Value, universe};

/// Bazel's own symbols that only rule implementations look into, apart from providers named `...Info`.
const ANALYSIS_SYMBOLS: &[&str] = &[
    "Actions",
    "PackageSpecificationProvider",
    "ProguardSpecProvider",
    "PyCcLinkParamsProvider",
    "cc_proto_aspect",
    "proto_common_do_not_use",
    "py_internal",
    "proto",
    "android_data",
    "android_common",
    "apple_common",
    "cc_common",
    "coverage_common",
    "java_common",
    "platform_common",
];

pub fn in_build(loader: &Loader, name: &str) -> Option<Value> {
    native::member(loader.native_rules(), name).or_else(|| shared(name))
}

pub fn in_bzl(loader: &Loader, is_model: bool, name: &str) -> Option<Value> {
    let functions = [definitions::FUNCTIONS, rules::FUNCTIONS, macros::FUNCTIONS];
    match name {
        "native" => {
            let lacks_languages = loader.layout.rules_must_be_loaded && !is_model;
            Some(Value::object(native::Native {
                rules: loader.native_rules().clone(),
                lacks_languages,
            }))
        }
        "attr" => Some(Struct::namespace(attrs::FUNCTIONS)),
        "config" => Some(Struct::namespace(definitions::CONFIG)),
        "config_common" | "testing" => Some(Value::object(definitions::Namespace(name.into()))),
        _ if ANALYSIS_SYMBOLS.contains(&name) || name.ends_with("Info") => {
            Some(Unknown::symbol("", name))
        }
        _ => shared(name).or_else(|| {
            functions
                .into_iter()
                .find_map(|table| Builtin::find(table, name))
                .map(Value::Builtin)
        }),
    }
}

pub fn in_model(place: &LabelContext, name: &str) -> Option<Value> {
    match name {
        "REPOSITORY" => Some(Value::string(format!("@@{}", place.repository))),
        _ => Builtin::find(model_functions::FUNCTIONS, name).map(Value::Builtin),
    }
}

pub fn shared(name: &str) -> Option<Value> {
    universe(name).or_else(|| (name == "Label").then_some(Value::Builtin(&labels::CONSTRUCTOR)))
}
