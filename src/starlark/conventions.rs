//! What the host tells the language about the strings and symbols of its programs.
//!
//! To the language, a string is only bytes. To a host, some strings are *references*: they name
//! something that the program depends on, as a label does in Bazel. The language keeps track of
//! such strings when it cannot compute a value, and [`Conventions`] is how it recognises them.

use std::any::Any;

/// The host's answers to the questions that the language cannot settle alone.
///
/// It is asked while a file is compiled, when an operation meets an unknown value, and when a call
/// crosses into another file.
pub trait Conventions: Sync {
    /// Returns whether `text` is plainly a reference.
    ///
    /// When an unknown string is split or has parts replaced, only such pieces are remembered.
    fn looks_like_reference(&self, text: &str) -> bool;

    /// Returns whether the strings written in an argument of a call are references.
    ///
    /// `function` is the callee if that is a plain name, and `keyword` is the argument's name if
    /// it has one. The answer becomes [`Literal::is_reference`](super::Literal::is_reference).
    fn argument_holds_references(&self, function: Option<&str>, keyword: Option<&str>) -> bool;

    /// Chooses what to remember of `template` when it is filled in with unknown text.
    ///
    /// The first `known_length` bytes come before the first placeholder. In `"text" + unknown`,
    /// they are the whole template.
    fn useful_part(&self, template: &[u8], known_length: usize) -> TemplatePart;

    /// Returns whether a call to this unknown symbol is sure to do nothing but return a value.
    fn is_pure_symbol(&self, file: &str, symbol: &str) -> bool;

    /// Returns whether the file with this context only stands in for code that cannot be seen. The
    /// real code may use arguments that such a file ignores, so the thread keeps them.
    fn is_stand_in(&self, context: &dyn Any) -> bool;
}

/// The part of a template that says where the resulting reference points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplatePart {
    /// The known start narrows the result down, whatever follows it.
    Start,
    /// The start says nothing, but a reference may begin at this byte offset.
    From(usize),
    /// No part narrows the result down.
    Nothing,
}
