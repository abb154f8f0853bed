//! Values, known and unknown, and what is needed to call one.
//!
//! Start with `types.rs`, which declares [`Value`] and the types around it. Then read `unknown.rs`
//! and `provenance.rs` for what is kept of a value that cannot be computed. [`Thread`] is here too,
//! since a function is a value and is called on one. Nothing here knows the syntax of the language.

mod access;
mod aliases;
mod args;
mod builtin;
mod call;
mod changes;
mod compare;
mod construct;
mod digest;
mod effect;
mod epoch;
mod fragments;
mod interner;
mod module;
mod mutable;
mod names;
mod number;
mod plain;
mod provenance;
mod structs;
mod text;
mod thread;
mod types;
mod unknown;
mod walk;

pub use args::OptionalArg;
pub use construct::{MAP_ENTRY_BYTES, charge_container};
pub use digest::Digest;
pub use effect::{Effect, Mutation};
pub use epoch::Epoch;
pub use fragments::Fragment;
pub use interner::Interner;
pub use names::{Literal, Name, Str};
pub use number::{FloatFormat, check_int_bits, format_float, parse_int};
pub use plain::PlainData;
pub use provenance::Provenance;
pub use structs::Struct;
pub use text::write_separated;
pub use types::{
    ActiveCall, Args, Builtin, CrossFileCall, Function, Map, Module, Mutable, Object,
    PathCondition, Style, Thread, Unknown, Value,
};
