//! The types of strings and names, which hold no other value.
//!
//! Both keep short text inline and share long text, so a clone never allocates.

/// The contents of a Starlark string, which are bytes.
pub type Str = ecow::EcoBytes;

/// The name of a variable, a field or a keyword argument.
pub type Name = ecow::EcoString;

/// A string that is written in the source.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: Str,
    /// Whether the string stands in an argument that holds references, by the host's
    /// [`Conventions`](crate::starlark::Conventions).
    pub is_reference: bool,
}
