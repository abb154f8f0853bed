//! Bazel's dialect of Starlark, extended with [unknown values](Unknown).
//!
//! The language knows nothing of packages or git. A host adds its own [`Builtin`] functions and [`Object`] types,
//! and resolves `load` statements before it runs a [`Program`].

pub mod budget;
mod conventions;
mod error;
mod eval;
mod library;
mod syntax;
mod value;

pub use conventions::{Conventions, TemplatePart};
pub(crate) use error::bail;
pub use error::{Error, ErrorKind, Result};
pub use eval::{Args, Builtin, CrossFileCall, Effect, Function, Module, OptionalArg, Thread};
pub use library::{Select, SelectPart, Struct, SuffixStruct, universe};
pub use syntax::{Dialect, Literal, Load, Program, Source, Span};
pub use value::{Digest, Fragment, Map, Name, Object, Provenance, Str, Style, Unknown, Value};
