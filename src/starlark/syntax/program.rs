//! A compiled file.
//!
//! Compiling finds syntax errors and undefined names, and runs nothing. The host then looks at the
//! program's `load` statements, finds their values, and runs it on a `Thread`.

use std::sync::{Arc, OnceLock};

use super::ast::{Load, Stmt};
use super::dialect::Dialect;
use super::resolve::resolve;
use super::statements::parse;
use crate::starlark::budget;
use crate::starlark::conventions::Conventions;
use crate::starlark::error::Result;
use crate::starlark::source::Source;
use crate::starlark::value::{Digest, Interner, Literal, Name, Value};

/// A file that is ready to run.
pub struct Program {
    pub source: Arc<Source>,
    /// The `load` statements, in order.
    pub loads: Vec<Load>,
    /// The strings written in the file, except in docstrings and `load` statements.
    pub literals: Vec<Literal>,
    pub(in crate::starlark) body: Vec<Stmt>,
    /// The name of each global, by slot. Those that `load` statements bind come first.
    pub(in crate::starlark) globals: Vec<Name>,
    /// How many local slots the top level needs.
    pub(in crate::starlark) local_count: usize,
    /// Keeps the strings of the unknowns that are predeclared for this file or loaded into it.
    pub(in crate::starlark) interner: Interner,
    digest: OnceLock<u64>,
}

impl Program {
    /// Parses a file and resolves its names.
    ///
    /// `predeclared` gives the value of a name that the file does not define. It is asked at each
    /// use of such a name, and the value becomes part of the program.
    pub fn compile(
        source: Source,
        dialect: Dialect,
        conventions: &dyn Conventions,
        predeclared: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Self> {
        if source.text.len() > budget::MAX_FILE_BYTES {
            return Err(budget::limit_error(format!(
                "{} is larger than {} MiB",
                source.path,
                budget::MAX_FILE_BYTES >> 20
            )));
        }
        let source = Arc::new(source);
        // This must come before `predeclared` makes any unknown.
        let interner = Interner::acquire();
        let mut file = parse(&source, dialect)?;
        let resolved = resolve(&mut file, &source, dialect, conventions, predeclared)?;
        Ok(Self {
            source,
            loads: file.loads,
            literals: resolved.literals,
            body: file.body,
            globals: resolved.globals,
            local_count: resolved.local_count,
            interner,
            digest: OnceLock::new(),
        })
    }

    /// Returns a hash of the code, which comments, layout and docstrings do not change.
    pub fn digest(&self) -> u64 {
        let compute = || Digest::of((&self.loads, &self.body));
        *self.digest.get_or_init(compute)
    }
}
