//! The syntax tree, which the evaluator walks directly.
//!
//! The parser builds it with every name unresolved, and the resolver fills in the bindings. Its
//! `Hash` is the digest of code: it covers what the code means, and leaves out spans and slots, so
//! that an edit elsewhere in a file does not change the digest of a function.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::operator::{Operator, UnaryOperator};
use crate::starlark::source::Span;
use crate::starlark::value::{Literal, Name, Value};

/// The statements of a file.
pub struct File {
    pub loads: Vec<Load>,
    pub body: Vec<Stmt>,
}

/// A `load` statement.
#[derive(Hash)]
pub struct Load {
    /// The first argument, as it is written. Only the host knows which file that is.
    pub module: String,
    pub symbols: Vec<LoadedSymbol>,
    pub span: Span,
}

/// One symbol of a `load` statement: `local = "exported"`, or just `"exported"`.
#[derive(Hash)]
pub struct LoadedSymbol {
    pub local: Variable,
    pub exported: Name,
}

/// A statement. `pass` and docstrings have none, and `def` is an assignment of a function.
#[derive(Hash)]
pub enum Stmt {
    Expr(Expr),
    Assign {
        target: Expr,
        value: Expr,
    },
    /// An assignment such as `target += value`.
    AugmentedAssign {
        operator: Operator,
        target: Expr,
        value: Expr,
    },
    /// An `elif` is an `If` that stands alone in `otherwise`.
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Expr,
        sequence: Expr,
        body: Vec<Stmt>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    /// An index into [`File::loads`]. A load keeps its place among the statements, because a
    /// WORKSPACE file can load a name anew halfway through.
    Load(usize),
}

/// An expression, and where it is written.
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        // A value's own hash is for keys, among which `1.0` is the same as `1`.
        if let ExprKind::Constant(Value::Float(number)) = self.kind {
            number.to_bits().hash(state);
        }
    }
}

/// The forms of an expression. Operands share one box, to save allocations.
#[derive(Hash)]
pub enum ExprKind {
    /// A string or a number.
    Constant(Value),
    Variable(Variable),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<DictEntry>),
    Comprehension(Box<Comprehension>),
    /// `object.name`
    Member(Box<Expr>, Name),
    /// The container and the key.
    Index(Box<[Expr; 2]>),
    /// The sequence, start, stop and step. One that is left out is the constant `None`.
    Slice(Box<[Expr; 4]>),
    /// The callee and the arguments.
    Call(Box<Expr>, Vec<Argument>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, the result if it holds, and the result if it does not.
    Conditional(Box<[Expr; 3]>),
    /// A `def` or a `lambda`, and the default of each named parameter.
    Function(Arc<FunctionDef>, Vec<Option<Expr>>),
}

/// A use of a name, or an assignment to one.
pub struct Variable {
    pub name: Name,
    pub binding: Binding,
}

impl Variable {
    /// Makes a variable whose binding the resolver has yet to fill in.
    pub(super) fn unresolved(name: Name) -> Self {
        Self {
            name,
            binding: Binding::Unresolved,
        }
    }
}

/// Hashes only the name, since slots shift when unrelated names come and go.
impl Hash for Variable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Where the value of a variable is.
pub enum Binding {
    /// The resolver has not run yet.
    Unresolved,
    /// In this slot of the running function's frame.
    Local(usize),
    /// In this slot of the module.
    Global(usize),
    /// Here: the host gave the value when the file was compiled.
    Predeclared(Value),
}

/// One `key: value` of a dict literal.
#[derive(Hash)]
pub struct DictEntry {
    pub key: Expr,
    pub value: Expr,
}

/// `[value for ...]` or `{key: value for ...}`.
#[derive(Hash)]
pub struct Comprehension {
    /// Present in a dict comprehension.
    pub key: Option<Expr>,
    pub value: Expr,
    /// Outermost first. The first is always a `for`.
    pub clauses: Vec<Clause>,
}

/// A `for` or an `if` of a comprehension.
#[derive(Hash)]
pub enum Clause {
    For { target: Expr, sequence: Expr },
    If(Expr),
}

/// One argument of a call.
#[derive(Hash)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub value: Expr,
}

/// How an argument is passed.
#[derive(Hash, PartialEq)]
pub enum ArgumentKind {
    Positional,
    Named(Name),
    /// `*value`
    Star,
    /// `**value`
    StarStar,
}

/// The code of a function. Defaults are not part of it, since the enclosing code evaluates them.
#[derive(Default)]
pub struct FunctionDef {
    pub name: Name,
    /// The named parameters. They take the first local slots. The next two slots are for `*args`
    /// and `**kwargs`, whether or not the function has them.
    pub parameters: Vec<Name>,
    /// How many of the named parameters can be passed by position.
    pub positional_count: usize,
    /// The name of `*args`.
    pub args: Option<Name>,
    /// The name of `**kwargs`.
    pub kwargs: Option<Name>,
    pub body: Vec<Stmt>,
    pub uses: Uses,
}

/// Leaves out the name, so that a function is the same under any name.
impl Hash for FunctionDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parameters.hash(state);
        self.positional_count.hash(state);
        self.args.hash(state);
        self.kwargs.hash(state);
        self.body.hash(state);
    }
}

/// What the resolver finds that a function uses.
#[derive(Default)]
pub struct Uses {
    /// How many slots a frame of the function needs.
    pub local_count: usize,
    pub captures: Vec<Capture>,
    /// The slot of each global that the function, or one nested in it, names.
    pub globals: Vec<usize>,
    /// The strings written in the function, or in one nested in it.
    pub literals: Vec<Literal>,
    /// The names that the function, or one nested in it, uses after a dot.
    pub members: Vec<Name>,
    /// Whether the function, or one nested in it, names anything predeclared but a pure builtin.
    pub may_reach_host: bool,
}

/// A variable of the enclosing function that a nested function uses.
pub struct Capture {
    pub outer_slot: usize,
    pub inner_slot: usize,
}
