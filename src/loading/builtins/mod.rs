//! The names that Bazel predeclares in BUILD and `.bzl` files, and those that tapsel adds for
//! models.
//!
//! [`Predeclared`] says which names each kind of file has. The other files hold the functions.

mod attrs;
mod definitions;
mod glob;
mod macros;
mod model_functions;
mod native;
mod native_members;
mod predeclared;
mod rules;

pub use predeclared::{Predeclared, in_every_file};
