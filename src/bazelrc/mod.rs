//! Bazel's rc files and flags, as plain data.
//!
//! `lines.rs` splits the text of an rc file, and `words.rs` makes flags of its words. `table.rs`
//! knows which flags take a value and what each can alter, and `configs.rs` which configs turn
//! which on. This module reads no file: its callers follow the imports, in a git tree or on disk.

mod configs;
mod flag;
mod lines;
mod scope;
mod table;
mod value;
mod words;

pub use configs::ConfigsInUse;
pub use flag::{Flag, Place};
pub use lines::{Arguments, Import, ImportKind, Line, parse, quote, split_words};
pub use scope::{Command, RcFileUse, Scope};
pub use table::{FlagKind, FlagTable, Language, Syntax};
pub use value::ValueType;
pub use words::{Word, parse_command_line, parse_flags, takes_next_word};
