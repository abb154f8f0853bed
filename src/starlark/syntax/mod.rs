//! Turns the text of a file into a [`Program`]: a syntax tree whose names are resolved.
//!
//! The lexer gives tokens one at a time to a recursive-descent parser in `parser.rs`, whose rules
//! start in `statements.rs`. The resolver then binds each name to a slot. The grammar is that of
//! Bazel 7 to 9, and accepts what any of them accepts.

pub mod ast;
mod dialect;
mod expressions;
mod lexer;
mod operands;
mod operator;
mod parameters;
mod parser;
mod program;
mod resolve;
mod scope;
mod statements;
mod strings;
mod token;

pub use ast::Load;
pub use dialect::Dialect;
pub use operator::{Operator, UnaryOperator};
pub use program::Program;
pub use strings::{StringArgument, string_arguments};
