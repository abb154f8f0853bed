//! Runs programs, by walking their syntax trees.
//!
//! All of it is methods of [`Thread`](super::Thread). `run.rs` is the entry, and `statements.rs`
//! and `expressions.rs` are an ordinary interpreter. They hand over to `choice.rs` and `loops.rs`
//! when a condition or a sequence is unknown, and so more than one path through the code must be
//! followed. Read the paragraph of `choice.rs` first for how that works.

mod assignment;
mod calls;
mod choice;
mod closure;
mod comprehension;
mod expressions;
mod frame;
mod loops;
mod memo;
mod paths;
mod run;
mod statements;
