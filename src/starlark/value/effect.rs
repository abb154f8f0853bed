//! What a builtin declares about its result, for the case that an operand is unknown.
//!
//! The body of a builtin deals only with known values, and lets the unknown error pass. Its
//! [`Effect`] then tells `call.rs` what the result may be.

/// How a builtin's result relates to its operands. When an operand is unknown, this is all that is
/// known of the result. A string in a variant is the name of the result's type.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Makes a new value, which may hold the operands' strings whole, as `sorted` does.
    Builds(&'static str),
    /// Makes text that is cut from or joined of the operands' strings, as `join` does.
    Rewrites(&'static str),
    /// Like `Rewrites`, but may also bring out text from the middle of a string, as `split` does.
    Splits(&'static str),
    /// Replaces the first argument by the second in the receiver, which is a string.
    Replaces,
    /// Fills in each `{}` of the receiver, which is a string.
    Formats,
    /// Returns a part of the receiver, which the first argument chooses, or else a later argument,
    /// as `get` does.
    Picks,
    /// Changes the receiver in place, and then may return what `Picks` does.
    Mutates(Mutation),
}

/// Which mutable values a method may put into its receiver.
#[derive(Clone, Copy)]
pub enum Mutation {
    /// Its one argument, at the end of a list.
    Append,
    /// The items of its one argument, at the end of a list.
    Extend,
    /// The items of its positional arguments, and its named arguments, as `update` does.
    Merge,
    /// Any of its arguments, as `insert` does.
    Store,
    /// None: it only removes items, or adds elements to a set, which must be immutable.
    Other,
}
