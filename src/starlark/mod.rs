//! Bazel's dialect of Starlark, extended with unknown values.
//!
//! The language knows nothing of labels, packages or git. A *host* compiles a file to a
//! [`Program`], resolves its `load` statements, and runs it on a [`Thread`], which gives a
//! [`Module`]. The host adds its own [`Builtin`] functions and [`Object`] types, and says through
//! [`Conventions`] which strings refer to things.
//!
//! # Unknown values
//!
//! Much of what a file loads comes from a repository that is not on this machine. The host gives
//! each such symbol an [`Unknown`] value, and evaluation goes on. An operation that needs the
//! contents of an unknown fails with [`ErrorKind::Unknown`]. The evaluator catches that error
//! where the operation was applied, and makes a new unknown from the operands. So each builtin is
//! written for known values only, and declares an [`Effect`] that says what its result may hold.
//!
//! # Provenance
//!
//! An unknown is not a blank: its [`Provenance`] holds each string and unknown symbol that went
//! into it, as a [`Fragment`]. If `X` is unknown, `["//a"] + X` has the text `//a` and the symbol
//! `X`, and `"//b/" + X` has the prefix `//b/`. A host that finds such a value among a target's
//! dependencies can then depend on all that the value may name.
//!
//! # Choices on an unknown
//!
//! When the condition of an `if` is unknown, both sides run, each from the same variables and each
//! under a *path condition* that records the choice. Afterwards, a variable on which the sides
//! disagree is an unknown with the fragments of both. A list, dict or set that is changed under a
//! path condition becomes unknown in place, so that every reference to it sees the change. See
//! `eval/choice.rs` and `value/changes.rs`.
//!
//! # Digests
//!
//! A host needs to tell whether a value differs between two revisions, even if it is unknown in
//! both. A [`Digest`] hashes a known value by its contents, a function by its syntax tree and the
//! values that it can reach, and an unknown by the operations that computed it. Comments, layout
//! and memory addresses never count, so a digest is the same in every run.
//!
//! # Budgets
//!
//! A file may come from anyone's pull request, so every step and allocation is charged to a
//! [`budget`]. A file that passes it fails with [`ErrorKind::Limit`], however fast the machine is.
//!
//! # State outside a `Thread`
//!
//! Three things are reached without a [`Thread`], since comparing, hashing and changing a value
//! need them and have none at hand. Each file explains its own rules: the counters of `budget.rs`
//! and the clock of `value/epoch.rs`, which belong to the operating system's thread, and the
//! string table of `value/interner.rs`, which is shared and owned by its handles.

// Each of these imports only from those listed before it.
mod source;

mod error;

pub mod budget;

mod conventions;

mod value;

mod syntax;

mod library;

mod eval;

pub use conventions::{Conventions, TemplatePart};
pub(crate) use error::bail;
pub use error::{Error, ErrorKind, Result};
pub use library::{Select, SelectPart, SuffixStruct, universe};
pub use source::{Source, Span};
pub use syntax::{Dialect, Load, Program, StringArgument, string_arguments};
pub use value::{
    Args, Builtin, CrossFileCall, Digest, Effect, Fragment, Literal, Map, Module, Name, Object,
    OptionalArg, Provenance, Struct, Style, Thread, Unknown, Value,
};
