//! Declares functions and methods that are written in Rust.
//!
//! The library and the host list their [`Builtin`]s in static tables, so the constructors are
//! `const`.

use super::effect::Effect;
use super::types::{Body, Builtin, Unknown};

impl Builtin {
    /// Makes a builtin whose result may have any type, and may hold its operands.
    pub const fn new(name: &'static str, body: Body) -> Self {
        Self::with(name, Effect::Builds(Unknown::ANY_TYPE), body)
    }

    /// Makes a builtin with the given effect.
    pub const fn with(name: &'static str, effect: Effect, body: Body) -> Self {
        Self { name, effect, body }
    }

    /// Looks a name up in a table. The search is linear, so tables list common names first.
    pub fn find(table: &'static [Builtin], name: &str) -> Option<&'static Builtin> {
        table.iter().find(|builtin| builtin.name == name)
    }
}
