//! The operators, functions, methods and types that every Starlark file of Bazel has.
//!
//! The functions and methods are tables of [`Builtin`](super::Builtin)s, written for known values
//! only. The operators are called by the evaluator directly, so each makes its own unknown result.
//! Behaviour follows Bazel rather than the specification where the two differ, and
//! `testdata/starlark-probes.jsonl` holds what Bazel was seen to do.

mod arithmetic;
mod depset;
mod dicts;
mod format;
mod functions;
mod indexing;
mod json;
mod lists;
mod members;
mod operators;
mod range;
mod select;
mod sets;
mod sorting;
mod strings;
mod suffix_struct;

pub use functions::universe;
pub use indexing::{get_item, set_item, slice};
pub use members::{find_method, get_member, in_place_method};
pub use operators::{binary, unary};
pub use select::{Select, SelectPart};
pub use suffix_struct::SuffixStruct;
