//! Decides which implicit node each flag and each call belongs to, and how those nodes depend on
//! each other.
//!
//! This is what says how far a change reaches. What goes to `Settings`, `Modules` or
//! `UnknownToolchain` reaches every test, and what goes to a repository or an extension reaches
//! only its users.

mod call_site;
mod calls;
mod extensions;
mod fixed;
mod flags;
mod own_rules;
mod packages;
mod repositories;
mod toolchains;

pub use calls::add_calls;
pub use fixed::add_fixed_nodes;
pub use flags::add_flags;
