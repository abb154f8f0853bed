//! The types of value that Bazel adds to Starlark: labels, attributes, rule classes, and the other
//! things that a `.bzl` file can define.
//!
//! Nothing here knows of the package that is being evaluated. The functions that make these values
//! are in `builtins`, and `targets` turns the call of a rule into nodes and edges.

mod attr;
mod attr_kind;
mod build_setting;
mod calls;
mod configuration;
mod definition;
mod dependencies;
mod digest;
mod existing_repos;
mod flag_readers;
mod label;
mod load_visibility;
mod rule_class;

pub use attr::{Attr, AttrShape, EXEC_TRANSITION, TARGET_TRANSITION};
pub use attr_kind::AttrKind;
pub use calls::{Call, Callee, Calls, ExtensionProxy, Recorder};
pub use definition::{Definition, DefinitionKind};
pub use digest::{Words, digest_args};
pub use flag_readers::add_tested_flags;
pub use label::{LABEL_FUNCTION, LabelValue};
pub use load_visibility::LoadVisibility;
pub use rule_class::{Attrs, ClassDependencies, RuleClass};
