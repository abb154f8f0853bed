//! Bazel's dialect of Starlark, extended with [unknown values](Unknown).
//!
//! The language knows nothing of packages or git. A host adds its own [`Builtin`] functions and [`Object`] types,
//! and resolves `load` statements before it runs a [`Program`].

pub mod budget;
mod error;
mod eval;
mod library;
mod syntax;
mod value;

pub(crate) use error::bail;
pub use error::{Error, ErrorKind, Result};
pub use eval::{Args, Builtin, CrossFileCall, Effect, Function, Given, Module, Thread};
pub use library::{BySuffix, Select, SelectPart, Struct, universe};
pub use syntax::{Dialect, Literal, Load, Program, Source, Span};
pub use value::{Digest, Interner, Map, Mention, Name, Object, Provenance, Str, Unknown, Value};
