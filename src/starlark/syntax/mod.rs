//! From text to a tree whose names are resolved.

pub mod ast;
mod expressions;
mod lexer;
mod parser;
mod resolve;
mod source;
mod token;

use std::sync::{Arc, OnceLock};

pub use ast::{Literal, Load};
pub use source::{Source, Span};

use super::value::Interner;
use super::{Conventions, Digest, Name, Result, Value, budget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `.bzl` files: functions, and globals that are assigned once.
    Bzl,
    /// BUILD, WORKSPACE and MODULE.bazel files: no functions, and globals that can be reassigned.
    Build,
}

/// A file that is ready to run.
pub struct Program {
    pub source: Arc<Source>,
    pub loads: Vec<Load>,
    /// The strings written in the file, except in docstrings and `load` statements.
    pub literals: Vec<Literal>,
    pub(super) body: Vec<ast::Stmt>,
    pub(super) globals: Vec<Name>,
    pub(super) locals: usize,
    pub(super) interner: Interner,
    digest: OnceLock<u64>,
}

impl Program {
    /// `predeclared` gives the value of a name that the file does not define.
    pub fn compile(
        source: Source,
        dialect: Dialect,
        conventions: &dyn Conventions,
        predeclared: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Self> {
        let source = Arc::new(source);
        if source.text.len() > budget::MAX_FILE_BYTES {
            let what = format!(
                "{} is larger than {} MiB",
                source.path,
                budget::MAX_FILE_BYTES >> 20
            );
            return Err(budget::limit_error(what));
        }
        let (loads, body) = parser::parse(&source, dialect)?;
        let (literals, globals, digest) = Default::default();
        let mut program = Self {
            source,
            loads,
            body,
            literals,
            globals,
            locals: 0,
            interner: Interner::acquire(),
            digest,
        };
        resolve::resolve(&mut program, dialect, conventions, predeclared)?;
        Ok(program)
    }

    /// A hash of the code that comments, layout and docstrings do not change.
    pub fn digest(&self) -> u64 {
        *self
            .digest
            .get_or_init(|| Digest::of((&self.loads, &self.body)))
    }
}
