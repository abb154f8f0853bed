//! Values, known and unknown, and what is needed to call one.
//!
//! Start with `types.rs` for [`Value`], then `unknown.rs` and `provenance.rs` for what is kept of a
//! value that cannot be computed. `thread.rs` and `call.rs` are here too, since a function is a
//! value and is called on a [`Thread`]. Nothing here knows the syntax of the language.
//!
//! The types are recursive, as a list holds values and a value may be a list, so the files of this
//! directory refer to each other freely.

mod access;
mod aliases;
mod args;
mod builtin;
mod call;
mod changes;
mod compare;
mod digest;
mod epoch;
mod fragments;
mod interner;
mod module;
mod mutable;
mod number;
mod object;
mod provenance;
mod structs;
mod text;
mod thread;
mod types;
mod unknown;

pub use args::{Args, OptionalArg};
pub use builtin::{Builtin, Effect, Mutation};
pub use digest::Digest;
pub use epoch::Epoch;
pub use fragments::Fragment;
pub use interner::Interner;
pub use module::Module;
pub use mutable::Mutable;
pub use number::{FloatFormat, check_int_bits, format_float, parse_int};
pub use object::{Function, Literal, Object};
pub use provenance::Provenance;
pub use structs::Struct;
pub use text::{Style, write_separated};
pub use thread::{ActiveCall, CrossFileCall, PathCondition, Thread};
pub use types::{MAP_ENTRY_BYTES, Map, Name, Str, Value, charge_container};
pub use unknown::Unknown;
